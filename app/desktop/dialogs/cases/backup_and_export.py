"""What the menu does to move cases into and out of the archive."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from xcyt.archive import case_file
from xcyt.archive.backups import backup
from xcyt.archive.backups.daily_backup import load_plan
from xcyt.archive.backups.encryption import is_encrypted
from xcyt.archive.backups.verify import Verified, verify
from xcyt.archive.home import Home
from xcyt.archive.location import home_folder
from xcyt.archive.store import Archive
from xcyt.case import Case
from xcyt.tables.dates import day
from xcyt.workflows.export_archive import write_cases_csv

from ....report.wording import counted
from ...widgets.controls import confirm, label, message_box, open_dialog, show_message
from ...widgets.file_dialogs import ask_open_path, ask_save_path
from ...widgets.form_dialog import CaseForm
from ...widgets.progress import ProgressDialog


def back_up_archive(archive: Archive, parent: QWidget) -> None:
    """It is encrypted if the daily backups are."""
    kinds, plan = {"Xcyt backup": backup.SUFFIX[1:]}, load_plan(archive)
    key = plan.encrypt_to if plan else ""
    how = " It is encrypted with the daily backups’ key." if key else ""
    if path := ask_save_path(parent, "Back up the archive", f"xcyt-{date.today()}", kinds):
        ProgressDialog("Backing up", parent, reads_only=True).run(
            lambda progress: backup.back_up(archive, path, encrypt_to=key, progress=progress),
            lambda result: show_message(parent, "Backed up", f"{result.summary}{how}\n{path}"),
        )


def verify_archive(archive: Archive, parent: QWidget) -> None:
    def done(found: Verified) -> None:
        box = message_box(parent, "Checked", found.summary)
        box.setDetailedText("\n".join(found.faults))
        open_dialog(box)

    ProgressDialog("Checking the archive", parent, reads_only=True).run(
        lambda progress: verify(archive, progress=progress), done
    )


def restore_archive(
    archive: Archive | None, parent: QWidget | None, restored: Callable[[], object]
) -> ProgressDialog | None:
    """`archive` is None if it would not open. Returns the progress dialog, unless declined."""
    home = archive.home if archive else Home(home_folder())
    kinds = {"Xcyt backup": [backup.SUFFIX, ".zip", ".age", ".sqlite"]}
    path = ask_open_path(parent, "Restore a backup", kinds)
    question = (
        "The worklist, the profiles and the settings become those of the backup. Work done since "
        "then goes, signed reports too, but the present archive is kept in "
        f"{home.copies} and can be restored in turn."
    )
    if archive and archive.shared:
        question = f"This replaces the archive for everyone on the server. {question}"
    if path is None:
        return None
    written = day(date.fromtimestamp(path.stat().st_mtime))
    question = f"Restore {path.name}, last written on {written}?\n\n{question}"
    if not confirm(parent, "Restore a backup", question, "Restore"):
        return None
    key = None
    if is_encrypted(path) and not (
        key := ask_open_path(parent, "The backup’s key", {"Key": [".key"]})
    ):
        return None
    folder = home.folder if archive and not archive.shared else None
    if archive:
        archive.close()

    def done(result: backup.Restored) -> None:
        restored()
        waiting.show_outcome("Restored", result.summary)

    waiting = ProgressDialog("Restoring", parent, reads_only=False)
    waiting.run(lambda progress: backup.restore(path, folder, key=key, progress=progress), done)
    return waiting


class ExportDialog(CaseForm):
    """Writes one case as a file. Identifiers are left out unless they are asked for."""

    def __init__(self, archive: Archive, case: Case, parent: QWidget) -> None:
        super().__init__("Export for a second opinion", "&Export…", archive, case, parent)
        self._window = parent
        self.add_wide(label("The file holds the images, outlines, findings, profile and model."))
        self.identifiers = self.add_wide(QCheckBox("&Include the patient’s identifiers"))
        without = (
            "Without them it has no name, ID, accession, date, site, note or file name, and lines "
            "of text in the pictures are covered. Look for any that is pale, aslant, handwritten "
            "or only a few letters: that can stay."
        )
        self.add_wide(label(without, "muted"))
        self.finish(self.identifiers)

    def commit(self) -> None:
        archive, case_id, identifiers = self._archive, self._case.id, self.identifiers.isChecked()
        window, kinds = self._window, {"Xcyt case": case_file.SUFFIX[1:]}
        if path := ask_save_path(self, "Export the case", "case", kinds):
            ProgressDialog("Exporting", window, reads_only=False).run(
                lambda _: case_file.export_case(archive, case_id, path, identifiers=identifiers),
                lambda covered: show_message(
                    window, "Exported", f"{covered} The case is in {path}".lstrip()
                ),
            )


def import_case_file(
    archive: Archive, parent: QWidget, imported: Callable[[str], object], path: Path | None = None
) -> None:
    """Calls `imported` with the new case's id. With no `path`, it asks for one."""
    source = path or ask_open_path(parent, "Import a case", {"Xcyt case": [case_file.SUFFIX]})
    if source is None:
        return

    def done(result: case_file.Imported) -> None:
        imported(result.case_id)
        show_message(parent, "Imported", result.summary)

    ProgressDialog("Importing", parent, reads_only=False).run(
        lambda _: case_file.import_case(archive, source), done
    )


def export_table(archive: Archive, parent: QWidget) -> None:
    if path := ask_save_path(parent, "Export all cases as a table", "cases", {"CSV": "csv"}):
        ProgressDialog("Writing the table", parent, reads_only=True).run(
            lambda progress: write_cases_csv(archive, path, progress=progress),
            lambda count: show_message(
                parent, "Exported", f"{path} holds {counted(count, 'case')}, with identifiers."
            ),
        )
