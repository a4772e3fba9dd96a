from datetime import datetime, timedelta

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from tools.testing.clinician import until
from xcyt.app.desktop.dialogs import daily_backup
from xcyt.app.desktop.dialogs.cases import backup_and_export
from xcyt.archive.backups.daily_backup import Plan, save_plan
from xcyt.archive.backups.encryption import is_encrypted


def test_a_daily_backup_is_set_up_encrypted_and_restored(bare, tmp_path, monkeypatch):
    button, folder, key = bare.window.backups.button, tmp_path / "disk", tmp_path / "secret.key"
    case_id = bare.workspace.case.id
    until(lambda: button.text() == "No backup yet")
    monkeypatch.setattr(daily_backup, "ask_save_path", lambda *_: key)

    def set_up(dialog):
        dialog.folder.insert(str(folder))
        dialog.proceed.click()
        assert "no such folder" in dialog.fault.text()
        folder.mkdir()
        dialog.new_key.click()
        dialog.proceed.click()

    with bare.answering(daily_backup.DailyBackupDialog, set_up):
        button.click()
    until(lambda: button.text() == "Backed up today")
    (backup,) = folder.iterdir()
    assert is_encrypted(backup)

    bare.window.commands["case.bin"].trigger()
    answers = iter([backup, key])
    monkeypatch.setattr(backup_and_export, "ask_open_path", lambda *_: next(answers))
    monkeypatch.setattr(backup_and_export, "confirm", lambda *_: True)
    bare.window.commands["archive.restore"].trigger()
    until(lambda: isinstance(QApplication.activeModalWidget(), QMessageBox))
    QApplication.activeModalWidget().accept()
    assert bare.window.worklist.cases.ids == [case_id]


def test_a_backup_that_fails_is_said_and_stays_in_sight(user, message, tmp_path):
    (tmp_path / "disk").mkdir()
    save_plan(user.workspace.archive, Plan(tmp_path / "disk"))
    (tmp_path / "disk").rmdir()
    user.window.backups.run_if_due()
    until(QApplication.activeModalWidget)
    assert "Connect its disk" in message()
    assert user.window.backups.button.text() == "The daily backup failed. No backup yet"


@pytest.mark.parametrize(("days", "stale"), [(3, False), (9, True)])
def test_the_age_of_the_last_backup_is_in_sight(user, days, stale):
    backups = user.window.backups
    backups.show_last((datetime.now() - timedelta(days)).astimezone())
    assert backups.button.text() == f"Backed up {days} days ago"
    assert backups.button.property("wrong") == stale


def test_the_archive_is_checked_for_damage(bare, message, home):
    (image,) = (home / "archive.images").iterdir()
    image.write_bytes(image.read_bytes()[:-9])
    bare.window.commands["archive.verify"].trigger()
    until(QApplication.activeModalWidget)
    assert f"Case {bare.workspace.case.id[:8]}" in message()
