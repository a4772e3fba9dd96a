"""The laboratory's profiles, each with the cases that it rests on."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile

from ....report.laboratory_wording import profile_facts
from ...widgets.controls import button, confirm, label, open_dialog, restyle
from ...widgets.layouts import DIALOG_MARGINS, column, row
from .microscope import MicroscopeDialog
from .references import ReferenceList
from .setup import set_up
from .validation import show_validation

_NONE_YET = (
    "There is no profile yet. A profile learns the diagnosis for one microscope, objective and "
    "preparation from your own confirmed benign and malignant cases."
)


class ProfilesDialog(QDialog):
    case_requested = Signal(str)
    """The id of a case to open for review; the dialog has closed."""

    def __init__(self, archive: Archive, parent: QWidget | None = None, *, name: str = "") -> None:
        """`name` is the profile to show first."""
        super().__init__(parent)
        self.setWindowTitle("Profiles")
        self.resize(1220, 660)
        self._archive = archive
        self.names = QListWidget()
        self.names.setAccessibleName("Profiles")
        self.names.setFixedWidth(210)
        self.title, self.facts = label("", "title"), label("", "muted")
        self.members = members = ReferenceList(archive, Profile(name=""))
        self.new = button("&Set up a microscope…", self._set_up)
        self.edit = button("&Edit…", self._edit)
        self.delete = button("&Delete…", self._delete)
        self.validation = button(
            "&Validation…", lambda: show_validation(archive, self, members.profile.name)
        )
        self.add_benign = button("Add &benign…", lambda: members.ask_folder(Confirmed.BENIGN))
        self.add_cancers = button("Add &cancers…", lambda: members.ask_folder(Confirmed.MALIGNANT))
        self.review = button("Review &outlines", self._review)
        self.again = button("&Measure again", members.measure_again)
        self.again.setToolTip("Take in the changes made to these cases’ outlines")
        self.remove = button("&Remove", members.remove_chosen)
        self._lay_out()

        self.names.currentTextChanged.connect(self._show)
        members.changed.connect(self._describe)
        members.busy_changed.connect(self._enable)
        members.table.itemSelectionChanged.connect(self._enable)
        members.table.itemDoubleClicked.connect(self.review.click)
        self.finished.connect(members.stop)
        self._list(name)

    def _lay_out(self) -> None:
        left = column(self.names, self.new, grow=self.names)
        top = row(self.title, self.validation, self.edit, self.delete, grow=self.title)
        changes = (self.add_benign, self.add_cancers, self.review, self.again, self.remove)
        bottom = row(*changes, None, button("Close", self.reject))
        right = column(top, self.facts, self.members, None, bottom, grow=self.members, spacing=10)
        self.setLayout(row(left, right, grow=right, spacing=16, margins=DIALOG_MARGINS))

    def _list(self, chosen: str = "") -> None:
        names = [profile.name for profile in self._archive.profiles.all()]
        self.names.clear()
        self.names.addItems(names)
        self.members.setVisible(bool(names))
        if names:
            self.names.setCurrentRow(names.index(chosen) if chosen in names else 0)
        else:
            self.title.setText("Profiles")
            self.facts.setText(_NONE_YET)
        self._enable()

    def _show(self, name: str) -> None:
        if profile := self._archive.profiles.get(name):
            self.members.show_profile(profile)
            self._describe(profile)

    def _describe(self, profile: Profile) -> None:
        self.title.setText(profile.name)
        self.facts.setText(" · ".join([f"Version {profile.version}", *profile_facts(profile)]))

    def _enable(self) -> None:
        idle, members = not self.members.busy, self.members
        ready = idle and self.names.count() > 0
        self.names.setEnabled(idle)
        self.new.setEnabled(idle)
        restyle(self.new, "primary", not self.names.count())
        for each in (self.edit, self.delete, self.validation, self.add_benign, self.add_cancers):
            each.setEnabled(ready)
        self.again.setEnabled(ready and bool(members.profile.case_ids))
        self.remove.setEnabled(ready and bool(members.chosen))
        self.review.setEnabled(ready and len(members.chosen) == 1)

    def _set_up(self) -> None:
        if profile := set_up(self._archive, self):
            self._list(profile.name)

    def _edit(self) -> None:
        dialog = MicroscopeDialog(self._archive, self.members.profile, self)
        dialog.accepted.connect(lambda: self._list(self.members.profile.name))
        open_dialog(dialog)

    def _delete(self) -> None:
        name = self.members.profile.name
        words = f"Delete the profile {name}? Its cases stay, with the version that they have."
        if confirm(self, "Delete profile", words, "Delete"):
            self._archive.profiles.remove(name)
            self._list()

    def _review(self) -> None:
        (case_id,) = self.members.chosen
        self.accept()
        self.case_requested.emit(case_id)
