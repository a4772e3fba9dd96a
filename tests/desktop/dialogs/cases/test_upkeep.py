from dataclasses import replace
from threading import Event

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from xcyt.app.desktop.dialogs.cases import backup_and_export, bin_and_erase
from xcyt.app.desktop.widgets.progress import ProgressDialog
from xcyt.archive.backups.backup import back_up
from xcyt.archive.store import Status
from xcyt.case import Case, Details


@pytest.fixture
def window(shown):
    return shown(QWidget())


@pytest.fixture
def chosen_file(monkeypatch, tmp_path):
    """The file that every file dialog answers with; every question is answered yes."""
    path = tmp_path / "chosen"
    for name in ("ask_save_path", "ask_open_path"):
        monkeypatch.setattr(backup_and_export, name, lambda *_: path)
    for module in (backup_and_export, bin_and_erase):
        monkeypatch.setattr(module, "confirm", lambda *_: True)
    return path


@pytest.fixture
def message(qtbot, window):
    """Waits for the next message, and closes it."""

    def read():
        def boxes():
            return [box for box in window.findChildren(QMessageBox) if box.isVisible()]

        qtbot.waitUntil(lambda: bool(boxes()), timeout=30_000)
        (box,) = boxes()
        text = box.text()
        box.close()
        return text

    return read


def test_back_up_then_restore(archive, draft, window, chosen_file, message):
    backup_and_export.back_up_archive(archive, window)
    assert "backed up: 2" in message()
    archive.bin(draft.id)
    seen = []
    backup_and_export.restore_archive(
        archive, window, lambda: seen.append(archive.load(draft.id).status)
    )
    assert "is kept as" in message()
    assert seen == [Status.DRAFT]


def test_an_archive_that_will_not_open_is_restored_before_there_is_a_window(
    qapp, archive, chosen_file
):
    back_up(archive, chosen_file)
    archive.close()
    archive.home.database.write_text("Damaged")
    read = []

    def read_message():
        if isinstance(box := qapp.activeModalWidget(), QMessageBox):
            read.append(box.text())
            box.close()

    timer = QTimer(interval=10, timeout=read_message)
    timer.start()
    backup_and_export.restore_archive(None, None, lambda: None).exec()
    timer.stop()
    assert read[0].startswith("Cases restored: 2")
    assert len(archive.search()) == 2


def test_export_leaves_identifiers_out_unless_asked(
    archive, signed, window, chosen_file, message, shown, press
):
    press(shown(backup_and_export.ExportDialog(archive, signed, window)).proceed)
    assert str(chosen_file) in message()
    imported = []
    backup_and_export.import_case_file(archive, window, imported.append)
    assert "new draft" in message()
    assert archive.details(imported[0]) == Details(side="Left")


def test_a_damaged_case_file_gets_a_message(archive, window, chosen_file, message):
    chosen_file.write_text("A letter")
    backup_and_export.import_case_file(archive, window, pytest.fail)
    assert "not an Xcyt case file" in message()


def test_the_table_is_written(archive, window, chosen_file, message):
    backup_and_export.export_table(archive, window)
    assert "2 cases" in message()
    assert "TEST-1" in chosen_file.read_text(encoding="utf-8")


def test_work_that_changes_the_archive_cannot_be_walked_away_from(qtbot, window):
    release, results = Event(), []
    waiting = ProgressDialog("Working", window, reads_only=False)
    waiting.run(lambda _: release.wait(30), results.append)
    qtbot.keyClick(waiting, Qt.Key.Key_Escape)
    waiting.close()
    still_there = waiting.isVisible()
    release.set()
    qtbot.waitUntil(lambda: results == [True], timeout=30_000)
    assert still_there


def test_the_bin_gives_a_draft_back_until_it_is_emptied(
    qtbot, archive, draft, chosen_file, shown, press
):
    archive.bin(draft.id)
    dialog = shown(bin_and_erase.BinDialog(archive))
    press(dialog.proceed)
    assert dialog.recovered == [draft.id]
    archive.bin(draft.id)
    dialog = shown(bin_and_erase.BinDialog(archive))
    press(dialog.empty)
    qtbot.waitUntil(lambda: not dialog.empty.isEnabled(), timeout=30_000)
    assert archive.entries([draft.id]) == []


def test_a_long_name_leaves_the_date_and_status_of_a_case_to_erase_in_sight(archive, shown):
    name = "Featherstonehaugh-Cholmondeley, Alexandrina Wilhelmina Bernadette"
    case = Case(details=Details(patient_name=name, patient_id="H-0012345", accession="C27-00123"))
    archive.save(None, case)
    table = shown(bin_and_erase.EraseDialog(archive, case)).cases
    assert table.header().length() <= table.viewport().width()
    assert table.columnWidth(0) > 150


def test_erasing_needs_the_id_typed_and_spares_unticked_namesakes(
    qtbot, archive, signed, draft, shown
):
    for case_id in ("hers", "another's"):
        archive.save(None, Case(id=case_id, details=replace(signed.details, patient_id="")))
    dialog = shown(bin_and_erase.EraseDialog(archive, signed))
    dialog.namesakes["hers"].setCheckState(0, Qt.CheckState.Checked)
    qtbot.keyClicks(dialog.focusWidget(), "TEST-\r")
    assert len(archive.search()) == 4
    with qtbot.waitSignal(dialog.changed, timeout=30_000):
        qtbot.keyClicks(dialog.focusWidget(), "1\r")
    assert archive.search() == ["another's", draft.id]
