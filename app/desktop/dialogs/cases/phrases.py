"""Edits the laboratory's phrases, one category and specimen at a time."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QListWidget, QPlainTextEdit, QWidget

from xcyt.archive.errors import ConflictError
from xcyt.archive.reporting.phrases import Phrase, Phrases
from xcyt.archive.store import Archive
from xcyt.case import Category, Specimen
from xcyt.workflows.reporting.report_text import CATEGORIES, SPECIMENS

from ...widgets.controls import Choice, button, label
from ...widgets.form_dialog import FormDialog
from ...widgets.layouts import column, row

_USE = (
    "The first phrase of a category fills an empty report when that category is chosen. Changes "
    "apply to the whole laboratory, and to no report that is written already."
)


class PhrasesDialog(FormDialog):
    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        super().__init__("Report phrases", "Save", parent, width=680)
        self._archive, self._known = archive, archive.phrases()
        self._groups = {
            (category, specimen): self._known.offered(category, specimen)
            for specimen in Specimen
            for category in Category
        }
        self.category = self.add_row("&Category", Choice(CATEGORIES))
        self.specimen = self.add_row("&Specimen", Choice(SPECIMENS))
        self.list = QListWidget()
        self.list.setAccessibleName("Phrases")
        self.list.setFixedHeight(112)
        self.new, self.remove = button("&New", self._add), button("Re&move", self._remove)
        self.first = button("Make it the &first", self._make_first)
        actions = column(self.new, self.remove, self.first, None, spacing=6)
        self.form.addRow("Phrases", row(self.list, actions, grow=self.list, spacing=8))
        self.name = self.add_row("N&ame", QLineEdit())
        self.reason = self.add_row("Reas&on", QLineEdit())
        self.texts: dict[str, QPlainTextEdit] = {}
        for words in ("&Description", "Conc&lusion", "&Recommendation"):
            name = words.replace("&", "").lower()
            box = self.texts[name] = self.add_row(words, QPlainTextEdit(tabChangesFocus=True))
            box.setFixedHeight(76 if name == "description" else 56)
            box.textChanged.connect(self._keep)
        self.add_wide(label(_USE, "muted"))
        for line in (self.name, self.reason):
            line.textEdited.connect(self._keep)
        for choice in (self.category, self.specimen):
            choice.currentIndexChanged.connect(lambda: self._list(0))
        self.list.currentRowChanged.connect(self._show)
        self._list(0)
        self.finish(self.category)

    def commit(self) -> None:
        if (stored := self._archive.phrases()) != self._known:
            self._known = stored
            raise ConflictError(
                "Someone else has just changed the phrases. Save again replaces theirs with yours"
            )
        items = tuple(phrase for group in self._groups.values() for phrase in group)
        self._archive.set_phrases(Phrases(items=items))

    @property
    def _key(self) -> tuple[Category, Specimen]:
        return self.category.value(), self.specimen.value()

    def _list(self, place: int) -> None:
        group = self._groups[self._key]
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([each.name for each in group])
            self.list.setCurrentRow(min(place, len(group) - 1))
        self._show()

    def _show(self) -> None:
        group, category = self._groups[self._key], self._key[0]
        phrase = group[self.list.currentRow()] if group else Phrase(name="", category=category)
        self.name.setText(phrase.name)
        self.reason.setText(phrase.adequacy_reason)
        for name, box in self.texts.items():
            with QSignalBlocker(box):
                box.setPlainText(getattr(phrase, name))
        for widget in (self.name, *self.texts.values(), self.remove, self.first):
            widget.setEnabled(bool(group))
        self.reason.setEnabled(bool(group) and category is Category.INSUFFICIENT)

    def _keep(self) -> None:
        group, place = self._groups[self._key], self.list.currentRow()
        texts: dict[str, Any] = {
            name: box.toPlainText().strip() for name, box in self.texts.items()
        }
        name, reason = self.name.text().strip(), self.reason.text().strip()
        group[place] = replace(group[place], name=name, adequacy_reason=reason, **texts)
        self.list.item(place).setText(name)

    def _add(self) -> None:
        (category, specimen), group = self._key, self._groups[self._key]
        group.append(Phrase(name="New phrase", category=category, specimen=specimen))
        self._list(len(group))
        self.name.setFocus()
        self.name.selectAll()

    def _remove(self) -> None:
        del self._groups[self._key][place := self.list.currentRow()]
        self._list(place)

    def _make_first(self) -> None:
        group = self._groups[self._key]
        group.insert(0, group.pop(self.list.currentRow()))
        self._list(0)
