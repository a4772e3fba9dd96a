"""Makes a confirmed case of the archive a profile's reference, or its check if it is a cancer."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.case import Case
from xcyt.errors import InputError
from xcyt.laboratory.enrolment import add_cases
from xcyt.laboratory.outlook import outlook
from xcyt.models.profile import Profile

from ..cases.form import FormDialog, whose
from ..cases.waiting import Waiting
from ..widgets import label, tell

_USES = {
    Confirmed.BENIGN: "It is confirmed benign, so it will help to link this microscope to the "
    "cohort. Add benign cases as they come, not only those that went to biopsy. It is never used "
    "for its own result.",
    Confirmed.MALIGNANT: "It is a confirmed cancer, so it will check the link without shaping it.",
    None: "Record the case’s confirmed diagnosis in its follow-up first.",
}


class ReferenceDialog(FormDialog):
    changed = Signal(object)
    """The profile's new version."""

    closes_on_commit = False

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Use as a reference", "Add", parent, about=whose(case.details))
        self._archive, self._case_id = archive, case.id
        diagnosis = archive.follow_up(case.id).diagnosis
        names = [profile.name for profile in archive.profiles.all()]
        self.names = QComboBox()
        self.names.addItems(names)
        self.names.setCurrentText(case.profile.name if case.profile else "")
        self.form.addRow("&Profile", self.names)
        words = _USES[diagnosis] if names else "Set up a profile for this microscope first."
        self.form.addRow(label(words, "muted" if diagnosis and names else "warning"))
        self.proceed.setEnabled(bool(diagnosis and names))
        self.finish(self.names)

    def commit(self) -> None:
        profile = self._archive.profiles.get(self.names.currentText())
        if profile is None:
            raise InputError("That profile has been deleted")
        if self._case_id in profile.case_ids:
            raise InputError(f"{profile.name} has this case already")
        Waiting("Adding the case", self, reads_only=False).run(
            lambda progress: add_cases(self._archive, profile, [self._case_id], progress=progress),
            self._added,
        )

    def _added(self, profile: Profile) -> None:
        found = outlook(profile)
        verdicts = {each.case_id: each.verdict for each in found.members}
        verdict = verdicts.get(self._case_id, "Not used, having too few nuclei at this scale")
        self.accept()
        self.changed.emit(profile)
        tell(self.parentWidget(), profile.title, f"This case: {verdict}.\n\n{found.advice}")
