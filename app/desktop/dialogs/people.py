"""The people of a shared archive with their roles, and one's own printed name on a single desk."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from xcyt.archive.people import Person, Role
from xcyt.archive.store import Archive

from ..widgets.controls import Choice, button, capitalised, confirm, label
from ..widgets.form_dialog import FormDialog
from ..widgets.text_table import TextTable


class NameDialog(FormDialog):
    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        self._archive, self._me = archive, archive.people.me()
        about = f"Reports signed from the account {self._me.login} print this name beside it."
        super().__init__("Your printed name", "OK", parent, about=about)
        self.name = self.add_row("&Name", QLineEdit(self._me.name))
        self.finish(self.name)

    def commit(self) -> None:
        self._archive.people.put(replace(self._me, name=self.name.text()))


class PeopleDialog(FormDialog):
    """Anyone may look; an administrator adds, changes and removes."""

    closes_on_commit = False

    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        about = (
            "A trainee drafts and proposes a category. A pathologist also signs. An administrator "
            "also erases, restores and manages people."
        )
        super().__init__("People", "&Save", parent, about=about, width=620)
        self._archive = archive
        self.table = TextTable("People", ("Login", "Printed name", "Role"), height=200)
        self.login, self.name, self.role = QLineEdit(), QLineEdit(), Choice(capitalised(Role))
        self.login.setPlaceholderText("One that the server already has")
        self.remove = button("Re&move…", self._remove)
        self.cancel.setText("Close")
        self.add_wide(self.table)
        if archive.people.me().role.administers:
            self.add_wide(label("Select someone to change, or type a new login.", "muted"))
            self.add_row("&Login", self.login)
            self.add_row("Printed &name", self.name)
            self.add_row("&Role", self.role)
            self.buttons.insertWidget(0, self.remove)
        else:
            self.proceed.hide()
        self.table.itemSelectionChanged.connect(self._show_selected)
        self._list()
        self.finish(self.login if self.login.parent() else self.table)

    def commit(self) -> None:
        login, role = self.login.text().strip(), self.role.value()
        self._archive.people.put(Person(login=login, name=self.name.text(), role=role))
        self._list()

    def _list(self) -> None:
        self._people = self._archive.people.all()
        self.table.show_rows((p.login, p.name, p.role.capitalize()) for p in self._people)
        self._show_selected()

    def _show_selected(self) -> None:
        rows = self.table.selected_rows()
        person = self._people[rows[0]] if rows else Person(login="", role=Role.TRAINEE)
        self.login.setText(person.login)
        self.name.setText(person.name)
        self.role.set_value(person.role)
        self.remove.setEnabled(bool(rows))

    def _remove(self) -> None:
        person = self._people[self.table.selected_rows()[0]]
        words = f"Take away {person.title}’s access? What they signed stays as it is."
        if confirm(self, "Remove a person", words, "Remove"):
            self.attempt(lambda: self._archive.people.remove(person.login))
            self._list()
