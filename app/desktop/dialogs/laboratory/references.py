"""Lists a profile's confirmed cases, and adds a case of the archive to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.case import Case, OutlinedField
from xcyt.charts.diagnosis import class_densities
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress
from xcyt.workflows.laboratory import references
from xcyt.workflows.laboratory.references import AddedFolder, add_cases
from xcyt.workflows.laboratory.status import profile_status

from ....report.field_figure import field_svg
from ....report.wording import counted
from ...jobs import Jobs
from ...widgets.chart_view import ChartView
from ...widgets.controls import Choice, ProgressBar, button, label, set_text_or_hide, show_message
from ...widgets.file_dialogs import ask_folder
from ...widgets.form_dialog import CaseForm
from ...widgets.layouts import NO_MARGINS, container, row
from ...widgets.progress import ProgressDialog
from ...widgets.theme import colours

_ID = Qt.ItemDataRole.UserRole
_MOST_REFUSALS_SHOWN = 3

_USE = (
    "It is confirmed {}, and will join the cases that the profile’s model is fitted to. "
    "It is never used for its own result."
)


class ReferenceList(QWidget):
    """Lists one profile's references, and changes them in the background."""

    changed = Signal(object)
    """The profile's new version."""
    busy_changed = Signal(bool)

    def __init__(self, archive: Archive, profile: Profile) -> None:
        super().__init__()
        self._archive, self.profile = archive, profile
        self._jobs, self._previews = Jobs(self), Jobs(self)

        self.table = QTreeWidget()
        self.table.setAccessibleName("Confirmed cases")
        self.table.setHeaderLabels(["Case", "Confirmed", "Nuclei", "Use"])
        self.table.setRootIsDecorated(False)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.header().setStretchLastSection(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.itemSelectionChanged.connect(self._preview)
        self.picture = QSvgWidget()
        self.picture.setAccessibleName("The chosen case with its outlines")
        self.picture.setFixedSize(290, 200)
        self.densities = ChartView(height=170, name="The references’ held-out scores")
        self.advice = label()
        self.trouble = label("", "warning")
        self.bar = ProgressBar()
        doing = label("Finding and measuring nuclei…", "muted", wrap=False)
        stop = button("Stop", self.stop)
        self._working = container(row(doing, self.bar, stop, grow=self.bar, margins=NO_MARGINS))

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(10)
        grid.addWidget(self.table, 0, 0, 2, 1)
        grid.addWidget(self.picture, 0, 1)
        grid.addWidget(self.densities, 1, 1)
        for place, below in enumerate((self._working, self.trouble, self.advice), 2):
            grid.addWidget(below, place, 0, 1, 2)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(1, 290)
        grid.setRowStretch(0, 1)
        grid.setRowStretch(1, 1)
        self._working.hide()
        self._jobs.busy_changed.connect(self._on_busy)
        self.show_profile(profile)

    @property
    def busy(self) -> bool:
        return self._jobs.busy

    @property
    def chosen(self) -> list[str]:
        """The ids of the selected cases."""
        return [item.data(0, _ID) for item in self.table.selectedItems()]

    def show_profile(self, profile: Profile, note: str = "") -> None:
        self.profile, found = profile, profile_status(profile)
        titles = {each.case_id: each.title for each in self._archive.entries(profile.case_ids)}
        self.table.clear()
        doubts = []
        for each in sorted(
            found.references, key=lambda each: (not each.troubled, not each.reference.malignant)
        ):
            reference, title = each.reference, titles.get(each.reference.case_id, "")
            kind = "Malignant" if reference.malignant else "Benign"
            item = QTreeWidgetItem(
                [title, kind, str(reference.nuclei), each.verdict.partition(". ")[0]]
            )
            item.setData(0, _ID, reference.case_id)
            if each.troubled:
                doubts.append(f"{title}, {kind.lower()}: {each.verdict}.")
                for place in range(item.columnCount()):
                    item.setBackground(place, QColor(colours().warning_ground))
            self.table.addTopLevelItem(item)
        troubles = [found.advice if found.barred else "", note, *_first_few(doubts)]
        set_text_or_hide(self.trouble, "\n".join(filter(None, troubles)))
        self.advice.setText("" if found.barred else f"{found.state}. {found.advice}")
        self.densities.setVisible(found.classifier is not None)
        if found.classifier:
            self.densities.set_chart(class_densities, found.classifier)
        if first := self.table.topLevelItem(0):
            self.table.setCurrentItem(first)

    def ask_folder(self, diagnosis: Confirmed) -> None:
        if folder := ask_folder(self, f"A folder of confirmed {diagnosis} cases"):
            self.add_folder(folder, diagnosis)

    def add_folder(self, folder: Path, diagnosis: Confirmed) -> None:
        add = partial(references.add_folder, self._archive, self.profile, folder, diagnosis)
        self._change(lambda progress: add(progress=progress))

    def remove_chosen(self) -> None:
        remove = partial(references.remove_cases, self._archive, self.profile, self.chosen)
        self._change(lambda _: remove())

    def measure_again(self) -> None:
        self._change(partial(references.measure_again, self._archive, self.profile))

    def stop(self) -> None:
        self._jobs.cancel_all()

    def _change(self, work: Callable[[Progress], Profile | AddedFolder]) -> None:
        self.bar.setRange(0, 0)
        self._jobs.start(work, self._done, failed=self._failed, progress=self.bar.advance)

    def _done(self, result: Profile | AddedFolder) -> None:
        if isinstance(result, Profile):
            self.show_profile(result)
        else:
            refused = [f"Not used: {refusal}" for refusal in result.refused]
            self.show_profile(result.profile, "\n".join(_first_few(refused)))
        self.changed.emit(self.profile)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, XcytError | OSError):
            raise error
        self.show_profile(self._stored(), str(error))

    def _on_busy(self, busy: bool) -> None:
        self._working.setVisible(busy)
        # Work that was stopped too late to be undone has still made a new version.
        if not busy and (stored := self._stored()) != self.profile:
            self._done(stored)
        self.busy_changed.emit(busy)

    def _stored(self) -> Profile:
        return self._archive.profiles.get(self.profile.name) or self.profile

    def _preview(self) -> None:
        self._previews.cancel_all()
        self.picture.load(b"<svg/>")
        if chosen := self.chosen:
            self._previews.start(
                lambda _: self._archive.load(chosen[0]).case.fields[:1],
                self._show_picture,
            )

    def _show_picture(self, fields: tuple[OutlinedField, ...]) -> None:
        if fields:
            self.picture.load(field_svg(fields[0], 290, 200)[0].encode())
            self.picture.renderer().setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_REFUSALS_SHOWN:
        return lines
    shown = _MOST_REFUSALS_SHOWN - 1
    return [*lines[:shown], f"And {counted(len(lines) - shown, 'other')}."]


class ReferenceDialog(CaseForm):
    closes_on_commit = False

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Use as a reference", "Add", archive, case, parent)
        diagnosis = archive.follow_up(case.id).diagnosis
        names = {profile.name: profile.name for profile in archive.profiles.all()}
        self.names = Choice(names, case.profile.name if case.profile else "")
        self.add_row("&Profile", self.names)
        if not names:
            words = "Set up a profile for this microscope first."
        elif not diagnosis:
            words = "Record the case’s confirmed diagnosis in its follow-up first."
        else:
            words = _USE.format(diagnosis)
        self.add_wide(label(words, "muted" if diagnosis and names else "warning"))
        self.proceed.setEnabled(bool(diagnosis and names))
        self.finish(self.names)

    def commit(self) -> None:
        profile = self._archive.profiles.get(self.names.currentText())
        if profile is None:
            raise InputError("That profile has been deleted")
        if self._case.id in profile.case_ids:
            raise InputError(f"{profile.name} has this case already")
        ProgressDialog("Adding the case", self, reads_only=False).run(
            lambda _: add_cases(self._archive, profile, [self._case.id]),
            self._added,
        )

    def _added(self, profile: Profile) -> None:
        found = profile_status(profile)
        verdict = found.references[profile.case_ids.index(self._case.id)].verdict
        self.accept()
        show_message(
            self.parentWidget(),
            profile.title,
            f"This case: {verdict}.\n\n{found.state}. {found.advice}",
        )
