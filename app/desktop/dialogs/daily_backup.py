"""Where this computer's daily backups go, how many are kept, and whether they are encrypted."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from xcyt.archive.backups.daily_backup import Plan, load_plan, save_plan
from xcyt.archive.backups.encryption import new_key
from xcyt.archive.store import Archive
from xcyt.errors import InputError, XcytError

from ..widgets.controls import NumberEdit, button, label
from ..widgets.file_dialogs import ask_save_path
from ..widgets.form_dialog import FormDialog
from ..widgets.layouts import row


class DailyBackupDialog(FormDialog):
    """`failure` is why the last attempt failed, if it did."""

    def __init__(
        self, archive: Archive, parent: QWidget | None = None, *, failure: str = ""
    ) -> None:
        about = (
            "Made once a day while Xcyt is open, with every record checked. An old one is deleted "
            "only after the new one is sound. Choose a disk other than the archive’s."
        )
        super().__init__("Daily backup", "OK", parent, about=about, width=600)
        self._archive = archive
        try:
            plan = load_plan(archive)
        except XcytError as error:
            plan, failure = None, str(error)
        self.on = self.add_wide(QCheckBox("Back up every &day from this computer"))
        self.on.setChecked(True)
        folder, title = plan.folder if plan else None, "The folder for the daily backups"
        self.folder = self.add_folder_row("Folder", folder, "C&hoose…", title)
        self.keep = self.add_row("Backups to &keep", NumberEdit((plan or Plan).keep, whole=True))
        self.keep.setFixedWidth(70)
        self.key = QLineEdit(plan.encrypt_to if plan else "")
        self.key.setPlaceholderText("Blank for no encryption")
        self.key.setAccessibleName("Public key")
        self.new_key = button("&Make a key…", self._make_key)
        self.form.addRow("Public key", row(self.key, self.new_key, spacing=8))
        caution = (
            "An encrypted backup is restored only with the key’s file. Keep that file away from "
            "this computer and from the backups: if it is lost, so are they."
        )
        self.add_row("", label(caution, "muted"))
        self.finish(self.folder)
        self.show_text(self.fault, failure)

    def commit(self) -> None:
        plan = None
        if self.on.isChecked():
            if not (folder := self.folder.text().strip()):
                raise InputError("Choose the folder for the backups")
            plan = Plan(Path(folder), int(self.keep.value() or 0), self.key.text().strip())
        save_plan(self._archive, plan)

    def _make_key(self) -> None:
        if path := ask_save_path(self, "Save the secret key", "xcyt-backup", {"Key": "key"}):
            self.attempt(lambda: self.key.setText(new_key(path)))
