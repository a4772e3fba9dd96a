"""Writes a file whole or not at all, for its owner alone, and never over one of another kind."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from shutil import copymode

from xcyt.errors import InputError, XcytError

PART_PREFIX = ".xcyt-"
_UNKNOWN = "a file of another kind"
_TEXT = "a table or text"
# How each kind of file begins, and the suffixes that it goes by. The first that matches counts.
_KINDS = {
    "a backup": (rb"PK.{28}xcyt\.json.*archive\.sqlite|age-encryption", ".xcytbackup"),
    "a case file": (rb"PK.{28}xcyt\.json", ".xcytcase"),
    "a ZIP file": (rb"PK\x03\x04", ".zip .xlsx"),
    "a database": (rb"SQLite format", ".sqlite"),
    "a secret key": (rb"[^\0]*AGE-SECRET-KEY-", ""),
    "a PDF": (rb"%PDF", ".pdf"),
    "a PNG picture": (rb"\x89PNG", ".png"),
    "a JPEG picture": (rb"\xff\xd8\xff", ".jpg .jpeg"),
    "a TIFF picture": (rb"II[*+]\0|MM\0[*+]", ".tif .tiff"),
    "a JSON file": (rb"\s*[\[{]", ".json .geojson"),
    "an XML file": (rb"<[?!]|<svg", ".svg .xml .html"),
    _TEXT: (rb"\xff\xfe|\xfe\xff|[^\0]*\Z", ""),
}


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if the block succeeds.

    A new file can be read by its owner only. One that was there keeps its permissions, and is
    untouched by a failure or a power cut.

    Raises:
        InputError: What is there is of another kind, such as a backup where a PDF was written.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise XcytError(f"{path}: cannot be written: it is a folder or a device, not a file")
    temporary = target.with_name(f"{PART_PREFIX}{token_hex(6)}{Path(path).suffix}")
    try:
        with write_errors(path):
            temporary.touch(mode=0o600)
            if target.exists():
                copymode(target, temporary)
            yield temporary
            _check_same_kind(path, target, temporary)
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
    finally:
        if temporary.exists():
            temporary.unlink()


@contextmanager
def write_errors(path: str | Path) -> Iterator[None]:
    """Turn a fault of the disk into an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise XcytError(f"{path}: cannot be written: {error.strerror or error}") from error


def flush_folder(folder: Path) -> None:
    """Make a folder's list of names outlast a power cut. Windows needs nothing for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _check_same_kind(name: str | Path, target: Path, temporary: Path) -> None:
    if not (target.exists() and target.stat().st_size):
        return
    old, new = _kind(target), _kind(temporary)
    # What is not recognised, under the right suffix, is a damaged file of the same kind.
    named_so = new in _KINDS and target.suffix.lower() in _KINDS[new][1].split()
    if old != new and not (named_so and old in (_UNKNOWN, _TEXT)):
        raise InputError(f"{name}: not replaced, since it is {old}. Choose another name")


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(400)
    found = (kind for kind, (magic, _) in _KINDS.items() if re.match(magic, start, re.DOTALL))
    return next(found, _UNKNOWN)
