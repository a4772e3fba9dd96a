"""Asks which files or folder to read, and where to save."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QDir
from PySide6.QtWidgets import QFileDialog, QWidget

from .controls import run_dialog

Kinds = Mapping[str, Iterable[str]]
"""The suffixes, such as ".png", of each kind of file that is offered."""

_Mode = QFileDialog.FileMode
_last_folders: dict[str, str] = {}
"""By a dialog's title, so that reports are not saved among the pictures."""


def ask_save_path(parent: QWidget, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
    """Ask where to write a file. `kinds` gives the suffix of each kind that is offered."""
    suffixes = {f"{kind} (*.{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, _start(title), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(stem)
    # The dialog adds the suffix itself, so that it asks before replacing the file that is written.
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    return next(iter(_run(dialog)), None)


def ask_open_path(parent: QWidget | None, title: str, kinds: Kinds) -> Path | None:
    return next(iter(_run(_to_open(parent, title, kinds, _Mode.ExistingFile))), None)


def ask_open_paths(parent: QWidget, title: str, kinds: Kinds, *, start: str) -> list[Path]:
    """`start` is the folder to show first."""
    dialog = _to_open(parent, title, kinds, _Mode.ExistingFiles)
    if start:
        dialog.setDirectory(start)
    return _run(dialog)


def ask_folder(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title, _start(title))
    dialog.setFileMode(_Mode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_run(dialog)), None)


def _to_open(parent: QWidget | None, title: str, kinds: Kinds, mode: _Mode) -> QFileDialog:
    dialog = QFileDialog(parent, title, _start(title), _filters(kinds))
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return dialog


def _start(title: str) -> str:
    return _last_folders.get(title) or _last_folders.get("", "")


def _run(dialog: QFileDialog) -> list[Path]:
    """Show the dialog, and return what was chosen.

    Qt stores a dialog's folders as it is freed, on Windows in the registry. They may be named
    after patients, so the last is remembered here and the dialog is sent home first.
    """
    chosen = dialog.selectedFiles() if run_dialog(dialog) else []
    _last_folders[""] = _last_folders[dialog.windowTitle()] = dialog.directory().absolutePath()
    dialog.setDirectory(QDir.home())
    dialog.setHistory([])
    return [Path(name) for name in chosen]


def _filters(kinds: Kinds) -> str:
    """Cameras write their suffixes in capitals, and some desktops' dialogs mind the case."""
    filters = [
        f"{kind} ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in suffixes)})"
        for kind, suffixes in kinds.items()
    ]
    return ";;".join([*filters, "All files (*)"])
