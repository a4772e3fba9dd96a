from pathlib import Path

from xcyt.app.desktop.widgets import file_dialogs


def test_each_kind_of_dialog_comes_back_to_its_own_folder(qapp, tmp_path, monkeypatch):
    folders = [tmp_path / name for name in ("reports", "pictures", "reports")]
    started, chosen = [], iter(folders)

    def browse(dialog):
        started.append(Path(dialog.directory().absolutePath()))
        (folder := next(chosen)).mkdir(exist_ok=True)
        dialog.setDirectory(str(folder))

    monkeypatch.setattr(file_dialogs, "run_dialog", browse)
    monkeypatch.setattr(file_dialogs, "_last_folders", {})
    file_dialogs.ask_save_path(None, "Save as PDF", "report", {"PDF": "pdf"})
    file_dialogs.ask_open_path(None, "Open pictures", {"Pictures": [".png"]})
    file_dialogs.ask_save_path(None, "Save as PDF", "report", {"PDF": "pdf"})
    assert started[1:] == [folders[0], folders[0]]
