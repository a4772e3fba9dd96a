"""The guided set-up: from a folder of old benign pictures to a working, checked profile."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.laboratory.status import ENOUGH_CANCERS, ENOUGH_REFERENCES, profile_status

from ...widgets.controls import button, label, restyle, run_dialog
from ...widgets.layouts import DIALOG_MARGINS, column, row
from .microscope import MicroscopeDialog
from .references import ReferenceList

_STEPS = {
    Confirmed.BENIGN: (
        "Add confirmed-benign cases",
        f"Step 2 of 3. Choose a folder of about {ENOUGH_REFERENCES} old benign cases from this "
        "microscope; a picture, or a subfolder of them, is one case. Take consecutive cases, not "
        "only those that went to biopsy: their nuclei are larger, and would make the profile miss "
        "cancers. You can review their outlines afterwards, under References in the worklist.",
    ),
    Confirmed.MALIGNANT: (
        "Check it on confirmed cancers",
        f"Step 3 of 3. Choose a folder of {ENOUGH_CANCERS} or more confirmed cancers from this "
        "microscope, low-grade ones among them if you have any. They do not shape the profile. If "
        "it calls them benign, it will give no benign calls until its references are put right.",
    ),
}


def set_up(
    archive: Archive, parent: QWidget | None = None, *, um_per_px: float | None = None
) -> Profile | None:
    """Run all three steps. The profile stands from the first, so leaving early loses nothing."""
    first = MicroscopeDialog(archive, parent=parent, um_per_px=um_per_px)
    if not run_dialog(first) or first.profile is None:
        return None
    rest = SetUpDialog(archive, first.profile, parent)
    run_dialog(rest)
    return rest.members.profile


class SetUpDialog(QDialog):
    """The second and third steps, for a profile that is already stored."""

    def __init__(self, archive: Archive, profile: Profile, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Set up {profile.name}")
        self.resize(860, 640)
        self.diagnosis = Confirmed.BENIGN
        self.title, self.about = label("", "title"), label("", "muted")
        self.members = ReferenceList(archive, profile)
        self.add = button("Choose a &folder…", lambda: self.members.ask_folder(self.diagnosis))
        self.remove = button("&Remove", self.members.remove_chosen)
        self.back = button("&Back", lambda: self._go(Confirmed.BENIGN))
        self.onward = button("", self._next)

        buttons = row(self.add, self.remove, None, self.back, self.onward)
        parts = (self.title, self.about, self.members, buttons)
        self.setLayout(column(*parts, grow=self.members, spacing=10, margins=DIALOG_MARGINS))

        self.members.busy_changed.connect(self._enable)
        self.members.table.itemSelectionChanged.connect(self._enable)
        self.finished.connect(self.members.stop)
        self._go(Confirmed.BENIGN)

    def _go(self, diagnosis: Confirmed) -> None:
        self.diagnosis = diagnosis
        title, about = _STEPS[diagnosis]
        self.title.setText(title)
        self.about.setText(about)
        self._enable()
        self.add.setFocus(Qt.FocusReason.TabFocusReason)

    def _next(self) -> None:
        if self.diagnosis is Confirmed.BENIGN:
            self._go(Confirmed.MALIGNANT)
        else:
            self.accept()

    def _enable(self) -> None:
        idle, found = not self.members.busy, profile_status(self.members.profile)
        cancers = self.diagnosis is Confirmed.MALIGNANT
        added = any(member.cancer == cancers for member in found.members)
        # Enter does what the step is for, until that has been done.
        for each, primary in ((self.add, not added), (self.onward, added)):
            each.setDefault(primary)
            restyle(each, "primary", primary)
        self.onward.setText("F&inish" if cancers else "&Next" if added else "&Not now")
        self.add.setEnabled(idle)
        self.onward.setEnabled(idle)
        self.remove.setEnabled(idle and bool(self.members.chosen))
        self.back.setEnabled(idle and cancers)
