"""Asks which files or folder to read, and where to save."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import (
    QFileDialog,
    QWidget,
)

from .controls import run_dialog

Kinds = Mapping[str, Iterable[str]]
"""The suffixes, such as ".png", of each kind of file that is offered."""

_NAMES_ONLY = QFileDialog.Option.HideNameFilterDetails


def ask_save_path(parent: QWidget, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
    """Ask where to write a file. `kinds` gives the suffix of each kind that is offered."""
    suffixes = {f"{kind} (*.{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, stem, ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that it asks before replacing the file that is written.
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    return Path(dialog.selectedFiles()[0]) if run_dialog(dialog) else None


def keep_no_history() -> None:
    """Qt's own file dialog would note each folder, which may name a patient, in its settings."""
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, os.devnull)


def ask_open_path(parent: QWidget | None, title: str, kinds: Kinds) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, "", _filters(kinds), options=_NAMES_ONLY)
    return Path(name) if name else None


def ask_open_paths(parent: QWidget, title: str, kinds: Kinds, *, start: str) -> list[Path]:
    """`start` is the folder to show first."""
    names, _ = QFileDialog.getOpenFileNames(
        parent, title, start, _filters(kinds), options=_NAMES_ONLY
    )
    return [Path(name) for name in names]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def _filters(kinds: Kinds) -> str:
    """Cameras write their suffixes in capitals, and some desktops' dialogs mind the case."""
    filters = [
        f"{kind} ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in suffixes)})"
        for kind, suffixes in kinds.items()
    ]
    return ";;".join([*filters, "All files (*)"])
