"""Assigns a case to a colleague, and shows and takes second opinions."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from xcyt.archive.signature import Opinion
from xcyt.archive.store import Archive
from xcyt.case import Case, Category
from xcyt.errors import InputError

from ....report.wording import moment
from ...widgets.controls import Choice, capitalised, label
from ...widgets.form_dialog import CaseForm

_BY_FILE = (
    "Case ▸ Export for a second opinion makes a file to send. When it comes back signed, "
    "importing it attaches that opinion here."
)


class AssignDialog(CaseForm):
    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Assign the case", "Assign", archive, case, parent)
        people = {each.login: f"{each.title} ({each.role})" for each in archive.people.all()}
        assignee = next((entry.assignee for entry in archive.entries([case.id])), "")
        self.person = self.add_row("&Assigned to", Choice({"": "Nobody"} | people, assignee))
        self.finish(self.person)

    def commit(self) -> None:
        self._archive.assign(self._case.id, self.person.value())


class OpinionsDialog(CaseForm):
    """Lists the opinions. On a server it also takes this person's own."""

    writes_on_case = True

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Second opinions", "&Add my opinion", archive, case, parent, width=620)
        given = "\n\n".join(map(_in_full, archive.opinions(case.id)))
        self.given = QPlainTextEdit(given or "None yet.", readOnly=True, tabChangesFocus=True)
        self.given.setAccessibleName("Opinions")
        self.given.setFixedHeight(170)
        self.category = Choice({None: "Choose…"} | capitalised(Category))
        self.comment = QPlainTextEdit(tabChangesFocus=True)
        self.comment.setFixedHeight(76)
        self.cancel.setText("Close")
        self.add_wide(self.given)
        if archive.shared:
            self.add_row("Your &category", self.category)
            self.add_row("Co&mment", self.comment)
        else:
            self.proceed.hide()
        self.add_wide(label(f"An opinion changes nothing in the report. {_BY_FILE}", "muted"))
        self.finish(self.category if archive.shared else self.given)

    def commit(self) -> None:
        if (category := self.category.value()) is None:
            raise InputError("Choose a category")
        self._archive.add_opinion(self._case.id, category, self.comment.toPlainText())


def _in_full(opinion: Opinion) -> str:
    author = opinion.author or "An unnamed pathologist"
    how = f"from a file that {opinion.account} imported" if opinion.from_file else opinion.account
    head = f"{opinion.category.capitalize()}: {author} ({how}), {moment(opinion.time)}"
    return f"{head}\n{opinion.comment}".strip()
