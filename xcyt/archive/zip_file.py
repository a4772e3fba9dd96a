"""The ZIP file in which a backup or a case leaves the archive."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from xcyt.archive.errors import UnreadableError
from xcyt.archive.location import FORMAT
from xcyt.errors import InputError

MANIFEST = "xcyt.json"
ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)
"""What `zipfile` raises depends on which byte is wrong."""
_MOST_EXPANSION = 100
"""Real content shrinks by less than a tenth of this."""


def add(bundle: ZipFile, name: str, data: bytes, *, compress: bool = False) -> None:
    """Add a member with no date, which could tell when a patient was seen."""
    bundle.writestr(ZipInfo(name), data, ZIP_DEFLATED if compress else ZIP_STORED)


@contextmanager
def writing_bundle(path: Path, kind: str) -> Iterator[ZipFile]:
    with ZipFile(path, "w") as bundle:
        add(bundle, MANIFEST, json.dumps({"kind": kind, "format": FORMAT}).encode())
        yield bundle


@contextmanager
def reading_bundle(path: Path, kind: str, *, decrypted: Path | None = None) -> Iterator[ZipFile]:
    """Open a bundle of this kind. Damage found in the block is reported with the file's name."""
    try:
        file = (decrypted or path).open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    try:
        with file, ZipFile(file) as bundle:
            size = sum(member.file_size for member in bundle.infolist())
            if size > _MOST_EXPANSION * path.stat().st_size + 10_000_000:
                raise UnreadableError("it unpacks to an impossible size")
            _check_manifest(path, json.loads(bundle.read(MANIFEST)), kind)
            yield bundle
    except InputError:
        raise
    except UnreadableError as error:
        raise InputError(f"{path}: this {kind} is damaged: {error}") from None
    except ZIP_FAULTS as error:
        raise InputError(f"{path}: damaged or incomplete, or not an Xcyt {kind}") from error


def format_of(bundle: ZipFile) -> int:
    return int(json.loads(bundle.read(MANIFEST))["format"])


def _check_manifest(path: Path, manifest: object, kind: str) -> None:
    match manifest:
        case {"kind": str(found)} if found != kind:
            raise InputError(f"{path}: this is a {found[:20]}, not a {kind}")
        case {"kind": str(), "format": int(found)}:
            if found > FORMAT:
                raise InputError(f"{path}: from a newer version of Xcyt. Update Xcyt to open it")
        case _:
            raise UnreadableError("it does not say what it holds")
