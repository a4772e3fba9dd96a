"""The guided set-up: from a folder of old benign pictures to a working, checked profile."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.laboratory.outlook import ENOUGH_CANCERS, ENOUGH_REFERENCES
from xcyt.models.profile import Profile

from ..widgets import button, label
from .members import Members
from .microscope import MicroscopeDialog

_STEPS = {
    Confirmed.BENIGN: (
        "Add confirmed-benign cases",
        f"Step 2 of 3. Choose a folder of about {ENOUGH_REFERENCES} old benign cases from this "
        "microscope; a picture, or a subfolder of them, is one case. Take consecutive cases, not "
        "only those that went to biopsy: their nuclei are larger, and would make the profile miss "
        "cancers. Each is kept as a draft, so that you can review its outlines.",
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
    first.exec()
    first.deleteLater()
    if first.profile is None:
        return None
    rest = SetUpDialog(archive, first.profile, parent)
    rest.exec()
    rest.deleteLater()
    return rest.members.profile


class SetUpDialog(QDialog):
    """The second and third steps, for a profile that is already stored."""

    def __init__(self, archive: Archive, profile: Profile, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Set up {profile.name}")
        self.resize(860, 640)
        self.diagnosis = Confirmed.BENIGN
        self.title, self.about = label("", "title"), label("", "muted")
        self.members = Members(archive, profile)
        self.add = button("Choose a &folder…", lambda: self.members.ask_folder(self.diagnosis))
        self.remove = button("&Remove", self.members.remove_chosen)
        self.back = button("&Back", lambda: self._go(Confirmed.BENIGN))
        self.onward = button("", self._next, primary=True)

        buttons = QHBoxLayout()
        buttons.addWidget(self.add)
        buttons.addWidget(self.remove)
        buttons.addStretch()
        buttons.addWidget(self.back)
        buttons.addWidget(self.onward)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.setSpacing(10)
        layout.addWidget(self.title)
        layout.addWidget(self.about)
        layout.addWidget(self.members, 1)
        layout.addLayout(buttons)

        self.members.busy_changed.connect(self._enable)
        self.members.table.itemSelectionChanged.connect(self._enable)
        self.finished.connect(self.members.stop)
        self._go(Confirmed.BENIGN)

    def _go(self, diagnosis: Confirmed) -> None:
        self.diagnosis = diagnosis
        title, about = _STEPS[diagnosis]
        self.title.setText(title)
        self.about.setText(about)
        self.onward.setText("&Next" if diagnosis is Confirmed.BENIGN else "F&inish")
        self._enable()
        self.add.setFocus(Qt.FocusReason.TabFocusReason)

    def _next(self) -> None:
        if self.diagnosis is Confirmed.BENIGN:
            self._go(Confirmed.MALIGNANT)
        else:
            self.accept()

    def _enable(self) -> None:
        idle = not self.members.busy
        self.add.setEnabled(idle)
        self.onward.setEnabled(idle)
        self.remove.setEnabled(idle and bool(self.members.chosen))
        self.back.setEnabled(idle and self.diagnosis is Confirmed.MALIGNANT)
