"""The cases in a folder: each picture or slide directly in it, and each subfolder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from xcyt.errors import InputError, XcytError, one_line
from xcyt.imaging.reader import SUFFIXES
from xcyt.imaging.slide import SLIDE_SUFFIXES, Slide


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One case's files, under the name of its file or subfolder."""

    name: str
    paths: tuple[Path, ...]

    def cause(self, error: XcytError | OSError) -> str:
        """What went wrong with it, naming files without their folder."""
        return one_line(error).replace(f"{self.paths[0].parent}{os.sep}", "")


def cases_in(folder: Path, ours: Iterable[Path] = ()) -> tuple[list[Entry], tuple[str, ...]]:
    """The cases in order of name, and the names of what holds no picture.

    Args:
        ours: The caller's own outputs, which are neither.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    skipped = {path.resolve() for path in ours}
    entries, passed_over = [], []
    for path in _visible(folder.resolve()):
        if path in skipped:
            continue
        if pictures := tuple(_pictures(path)):
            entries.append(Entry(name=path.name, paths=pictures))
        else:
            passed_over.append(path.name)
    if not entries:
        raise InputError(f"{folder}: it holds no picture ({', '.join(SUFFIXES)}) and no slide")
    return entries, tuple(passed_over)


def each_slide_once(paths: Iterable[Path]) -> list[Path]:
    """A DICOM slide is several files, any of which opens all of it."""
    by_slide = {
        Slide(path).series if path.suffix.lower() == ".dcm" else place: path
        for place, path in enumerate(paths)
    }
    return list(by_slide.values())


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _pictures(path: Path) -> Iterator[Path]:
    """A folder that cannot be listed stands for itself, so that its case gets the reason."""
    if not path.is_dir():
        if path.suffix.lower() in SUFFIXES + SLIDE_SUFFIXES:
            yield path
    elif not os.access(path, os.R_OK | os.X_OK):
        yield path
    elif not any(map(path.samefile, path.parents)):  # A link may lead back up.
        for inner in _visible(path):
            yield from _pictures(inner)
