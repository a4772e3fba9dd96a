"""The Report tab: the request, the category and the report's words, saved as they are typed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QGridLayout, QLabel, QScrollArea, QSizePolicy, QWidget

from xcyt.archive.reporting.phrases import Phrase
from xcyt.case import Adequacy, BiRads, Case, Category, Sex, Specimen
from xcyt.errors import InputError
from xcyt.workflows.reporting import drafting, report_text
from xcyt.workflows.reporting.triple_test import discordance

from ...report import wording
from ..jobs import call_soon
from ..widgets.controls import capitalised, label, set_text_or_hide, tool_button
from ..widgets.layouts import row
from ..widgets.typed_boxes import Box, ChoiceBox, DateBox, LineBox, TextBox
from ..workspace import Workspace
from .panel import Panel

_UNSTATED = {None: "–"}
_SPECIMENS = {Specimen.BREAST: "Breast", Specimen.AXILLARY_NODE: "Lymph node"}
_CLEAR_PX = 8
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class ReportEditor(Panel):
    """`categories` are the commands that choose each category.

    Attributes:
        boxes: By the name of the attribute of `Details` or `Narrative` that each one edits.
    """

    left = Signal()
    """Escape was pressed, to go back to the picture."""

    def __init__(self, workspace: Workspace, categories: Mapping[Category, QAction]) -> None:
        super().__init__(workspace)
        self.boxes: dict[str, Box] = {}
        self._labels: dict[QWidget, QLabel] = {}
        self._entered = self._shown_id = workspace.case.id
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(6)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnStretch(3, 1)
        self.follow_up, self.fault, self.triple_test = (label(role="warning") for _ in range(3))
        self.stray = label(role="warning")
        self.addenda, self.blind_read = label(), label(role="muted")
        self.addenda.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.categories = {category: tool_button(each) for category, each in categories.items()}
        for choice in self.categories.values():
            choice.setProperty("role", "segment")
            choice.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.phrase = ChoiceBox({})
        self.phrase.committed.connect(self._use_phrase)

        self.lay_out(self.follow_up, self.addenda, self._grid, None, margins=(10, 8, 8, 8))
        self._add_request()
        self._add_report()
        self.fault.hide()
        workspace.leaving.connect(self._take_typing)
        workspace.opened.connect(self._arrive, Qt.ConnectionType.QueuedConnection)
        workspace.written.connect(self._show_phrase)

    @property
    def in_use(self) -> bool:
        """Whether it has the keyboard, for a draft that was open before this moment."""
        focus = self.window().focusWidget()
        same = self._entered == self.workspace.case.id and self.workspace.status.editable
        return bool(focus and self.isAncestorOf(focus)) and same

    def begin(self) -> None:
        """Put the keyboard where the writing goes on: the categories, or else the description."""
        if self.workspace.chosen_category is None and self.workspace.editable:
            self.categories[Category.INSUFFICIENT].setFocus()
            self._keep_in_view(self.categories[Category.INSUFFICIENT])
        else:
            self.boxes["description"].setFocus()
            words = self.boxes["recommendation"], self._labels[self.boxes["description"]]
            warnings = [each for each in (self.stray, self.triple_test) if not each.isHidden()]
            wanted = [*words, *warnings] if self.workspace.editable else [self.follow_up]
            self._keep_in_view(*wanted)

    def event(self, event: QEvent) -> bool:
        # The window has letters and Delete for the nuclei. Here they belong to the boxes.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            function = Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F35
            if not (function or event.modifiers() & _COMMAND_KEYS):
                event.accept()
                return True
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self.left.emit()
            return True
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # On X11 a text box would keep these for itself, and the second empties it.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            return QKeySequence(event.keyCombination()).toString() in ("Ctrl+E", "Ctrl+U")
        return False

    def refresh(self) -> None:
        workspace, case = self.workspace, self._shown_case()
        values = vars(case.details) | vars(case.narrative)
        another, self._shown_id = case.id != self._shown_id, case.id
        for name, box in self.boxes.items():
            if another:
                box.forget()
            if not box.pending():
                box.show_value(values[name], editable=workspace.editable)
        wanting = case.narrative.adequacy in (Adequacy.LIMITED, Adequacy.INADEQUATE)
        self._reveal("adequacy_reason", wanting or bool(case.narrative.adequacy_reason))
        # New reports have a place for everything, so this is for the notes that a case came with.
        self._reveal("notes", bool(case.details.notes) or self.boxes["notes"].hasFocus())
        self._show_phrase()
        triple_test = discordance(case.details, workspace.chosen_category)
        set_text_or_hide(self.triple_test, triple_test and f"Triple test. {triple_test}")
        read, state = workspace.report.blind_read, workspace.report
        set_text_or_hide(self.blind_read, wording.blind_read(read) if read else None)
        category = workspace.reported_category
        contradiction = category and wording.contradiction(category, state.follow_up)
        set_text_or_hide(self.follow_up, contradiction)
        later = [f"{a.heading}: {a.text}" for a in report_text.addendum_sections(state.addenda)]
        if (state.follow_up.histology or state.follow_up.diagnosis) and not contradiction:
            later.append(f"Follow-up: {wording.follow_up(state.follow_up)}.")
        set_text_or_hide(self.addenda, "\n\n".join(later))

    def _add_request(self) -> None:
        self._add_row(
            self._box("specimen", "Specimen", ChoiceBox(_SPECIMENS)),
            self._box("sex", "Sex", ChoiceBox(_UNSTATED | capitalised(Sex))),
        )
        self._add_row(
            self._box("taken_on", "Taken", DateBox()),
            self._box("received_on", "Received", DateBox()),
        )
        self._add_row(self._box("requester", "Requester", LineBox()))
        self._add_row(
            self._box(
                "examination", "Examination", ChoiceBox(_UNSTATED | report_text.EXAMINATIONS)
            ),
            self._box("imaging", "BI-RADS", ChoiceBox(_UNSTATED | {each: each for each in BiRads})),
        )
        self._add_row(self._box("history", "History", TextBox()))
        self._add_wide(self.fault)

    def _add_report(self) -> None:
        categories = row(*self.categories.values(), spacing=3, margins=(0, 8, 0, 2))
        self._grid.addLayout(categories, self._grid.rowCount(), 0, 1, 4)
        self._add_wide(self.blind_read)
        self._add_wide(self.triple_test)
        self._add_wide(self.stray)
        self._add_row(self._named(self.phrase, "Phrase"))
        self._add_row(
            self._box("adequacy", "Adequacy", ChoiceBox(_UNSTATED | capitalised(Adequacy)))
        )
        self._add_row(self._box("adequacy_reason", "Reason", LineBox()))
        for name, words, lines in (
            ("description", "Description", 3),
            ("conclusion", "Conclusion", 2),
            ("ancillary_tests", "Ancillary tests", 1),
            ("recommendation", "Recommendation", 1),
            ("notes", "Notes", 2),
        ):
            box = self._box(name, words, TextBox(lines))
            self._add_wide(self._labels[box])
            self._add_wide(box)

    def _box(self, name: str, words: str, box: Box) -> QWidget:
        self.boxes[name] = box
        box.committed.connect(partial(self._commit, name))
        box.refused.connect(self._refuse)
        box.installEventFilter(self)
        if isinstance(box, TextBox):
            box.grown.connect(lambda: self._keep_in_view(box) if box.hasFocus() else None)
        return self._named(box, words)

    def _named(self, box: QWidget, words: str) -> QWidget:
        box.setAccessibleName(words)
        self._labels[box] = label(words, "muted", wrap=False)
        return box

    def _add_row(self, *boxes: QWidget) -> None:
        at = self._grid.rowCount()
        for place, box in enumerate(boxes):
            self._grid.addWidget(self._labels[box], at, 2 * place)
            self._grid.addWidget(box, at, 2 * place + 1, 1, 1 if len(boxes) > 1 else 3)

    def _add_wide(self, widget: QWidget) -> None:
        self._grid.addWidget(widget, self._grid.rowCount(), 0, 1, 4)

    def _keep_in_view(self, *widgets: QWidget) -> None:
        """Scroll to each in turn, so that the last is in view if they do not all fit."""

        def scroll(area: QScrollArea) -> None:
            # Boxes that have just grown have only asked for their room.
            for _ in range(2):
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for widget in widgets:
                box = widget.geometry()
                area.ensureVisible(0, box.center().y(), 0, box.height() // 2 + _CLEAR_PX)

        area = (viewport := self.parentWidget()) and viewport.parentWidget()
        if isinstance(area, QScrollArea):
            call_soon(self, partial(scroll, area))

    def _reveal(self, name: str, shown: bool) -> None:
        for widget in (self.boxes[name], self._labels[self.boxes[name]]):
            widget.setVisible(shown)

    def _shown_case(self) -> Case:
        """With any words that are only waiting for the archive, so that they stay in sight."""
        held = self.workspace.unsaved.get(self.workspace.case.id)
        return held.after if held and not held.conflict else self.workspace.case

    def _show_phrase(self) -> None:
        workspace, case = self.workspace, self.workspace.case
        offered = workspace.phrases.offered(workspace.chosen_category, case.details.specimen)
        self.phrase.offer({None: "None", **{each: each.name for each in offered}})
        used = next((each for each in offered if each.is_in(case.narrative)), None)
        self.phrase.show_value(used, editable=workspace.editable and bool(offered))
        writing = workspace.editable and workspace.chosen_category is not None
        set_text_or_hide(self.stray, drafting.stray_words(case, workspace.phrases) * writing)

    def _use_phrase(self, phrase: Phrase | None) -> None:
        workspace = self.workspace
        workspace.apply(
            "Use a phrase", drafting.with_phrase(workspace.case, phrase, workspace.phrases)
        )

    def _commit(self, name: str, value: Any) -> None:
        workspace, case, box = self.workspace, self.workspace.case, self.boxes[name]
        part = "details" if hasattr(case.details, name) else "narrative"
        self.fault.hide()
        if value == getattr(getattr(case, part), name):
            return
        changed: dict[str, Any] = {part: replace(getattr(case, part), **{name: value})}
        after = replace(case, **changed)
        step = f"Edit the {box.accessibleName().lower()}"
        if name == "specimen":
            worded = drafting.with_specimen(case, value, workspace.phrases)
            workspace.apply(step, drafting.with_first_phrase(worded, workspace.phrases))
        elif isinstance(value, str) and not isinstance(box, ChoiceBox):
            workspace.write(step, after)
        elif not isinstance(box, DateBox) or self._dates_fit(after):
            workspace.apply(step, after)

    def _dates_fit(self, case: Case) -> bool:
        try:
            case.details.check()
        except InputError as error:
            self._refuse(f"Not saved. {error}")
            return False
        return True

    def _refuse(self, words: str) -> None:
        set_text_or_hide(self.fault, f"{words}.")
        self.workspace.status_message.emit(f"{words}.")
        self.refresh()

    def _arrive(self) -> None:
        if self._entered != self.workspace.case.id:
            self.fault.hide()
            self._keep_in_view(self.boxes["specimen"])
        self._entered = self.workspace.case.id

    def _take_typing(self) -> None:
        for box in self.boxes.values():
            if box.pending():
                box.take()
