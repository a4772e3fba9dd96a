"""The guided set-up: from folders of old benign and malignant cases to a working profile."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.diagnosis.profile_classifier import FEWEST_OF_EACH
from xcyt.workflows.laboratory.status import ADVISED_OF_EACH

from ...widgets.controls import button, label, restyle, run_dialog
from ...widgets.layouts import DIALOG_MARGINS, column, row
from .microscope import MicroscopeDialog
from .references import ReferenceList

_HOW_MANY = f"at least {FEWEST_OF_EACH}, and better {ADVISED_OF_EACH},"
_STEPS = {
    Confirmed.BENIGN: (
        "Add confirmed-benign cases",
        f"Step 2 of 3. Choose a folder of {_HOW_MANY} old benign cases from this microscope; a "
        "picture, or a subfolder of them, is one patient. Take consecutive cases, with fields "
        "chosen as you will choose new ones. You can review their outlines afterwards, under "
        "References in the worklist.",
    ),
    Confirmed.MALIGNANT: (
        "Add confirmed cancers",
        f"Step 3 of 3. Choose a folder of {_HOW_MANY} confirmed cancers from this microscope, "
        "low-grade ones among them: the profile can catch only cancers like those it has seen. "
        "With no old cases, finish now; each new case joins it when its diagnosis is confirmed.",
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
        self.resize(1000, 660)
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
        idle = not self.members.busy
        cancers = self.diagnosis is Confirmed.MALIGNANT
        added = any(each.malignant == cancers for each in self.members.profile.references)
        # Enter does what the step is for, until that has been done.
        for each, primary in ((self.add, not added), (self.onward, added)):
            each.setDefault(primary)
            restyle(each, "primary", primary)
        self.onward.setText("F&inish" if cancers else "&Next" if added else "&Not now")
        self.add.setEnabled(idle)
        self.onward.setEnabled(idle)
        self.remove.setEnabled(idle and bool(self.members.chosen))
        self.back.setEnabled(idle and cancers)
