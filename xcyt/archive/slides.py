"""Finds a case's slide, whose file stays outside the archive, and keeps its scan.

Where a moved file was found is one of the person's settings and no part of the case, so a signed
case stays as it was signed, and each workstation may have its own path. A scan follows from its
slide, so it too belongs to no version, and may be renewed for a signed case.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from sqlalchemy import delete, select

from xcyt.archive.cases_table import find_row
from xcyt.archive.database.tables import scans
from xcyt.archive.encoding import checked, with_checksum
from xcyt.archive.errors import UnreadableError
from xcyt.archive.history import next_number
from xcyt.archive.settings import set_setting, setting
from xcyt.archive.store import Archive
from xcyt.archive.versions import WORKING, read_content
from xcyt.case import CaseSlide
from xcyt.errors import InputError, XcytError, one_line
from xcyt.imaging.slide import Slide

_FOLDERS = "slide_folder"
"""An erasure forgets every setting whose key ends so, and any whose value has the case's id."""
_REMEMBERED = 5


def find_slide(archive: Archive, case_id: str, wanted: CaseSlide) -> Slide:
    """Open a slide where it was last found, or under a folder to which others have moved.

    Raises:
        InputError: It is at none of those places. The message says what is there instead.
    """
    faults = []
    for path in dict.fromkeys(_places(archive, case_id, wanted)):
        try:
            if path.is_file():
                return _checked(path, wanted)
        except (InputError, OSError) as error:
            faults.append(one_line(error))
    where = f"is no longer at {wanted.path}" if wanted.path else "has not been opened here"
    raise InputError(faults[0] if faults else f"{wanted.name} {where}.")


def relocate(archive: Archive, case_id: str, wanted: CaseSlide, path: Path) -> Slide:
    """Open a slide at its new place, and remember that place if the archive can be written.

    Raises:
        InputError: The file cannot be read, or is another slide.
    """
    path = path.absolute()
    slide, folder = _checked(path, wanted), path.parent
    # The folder that took the old one's place, above whatever the two paths end with in common.
    for name in reversed(_parts(wanted)[:-1]):
        if folder.name != name:
            break
        folder = folder.parent
    key = f"slide {case_id} {wanted.key}"
    with suppress(XcytError), archive.database.writing() as db:
        if find_row(db, case_id):
            for name, first in ((key, [case_id, str(path)]), (_FOLDERS, [str(folder)])):
                known = dict.fromkeys(first + json.loads(setting(db, db.account, name) or "[]"))
                set_setting(db, db.account, name, json.dumps([*known][: _REMEMBERED + 1]))
    return slide


def _places(archive: Archive, case_id: str, wanted: CaseSlide) -> Iterator[Path]:
    yield from map(Path, json.loads(archive.setting(f"slide {case_id} {wanted.key}") or "[]")[1:])
    if wanted.path:
        yield Path(wanted.path)
    parts = _parts(wanted)
    for folder in json.loads(archive.setting(_FOLDERS) or "[]"):
        yield from (Path(folder, *parts[start:]) for start in range(len(parts)))


def _parts(slide: CaseSlide) -> tuple[str, ...]:
    """The folders and the name in its path, whichever system wrote that, less any drive."""
    path = PureWindowsPath(slide.path)
    return path.parts[bool(path.anchor) :] or (PureWindowsPath(slide.name).name,)


def _checked(path: Path, wanted: CaseSlide) -> Slide:
    if (slide := Slide(path, name=wanted.name)).key != wanted.key:
        raise InputError(f"{path} is not this case's slide: its picture is another.")
    return slide


def keep_scan(archive: Archive, case_id: str, slide_key: str, data: bytes) -> None:
    """Store a scan in place of any earlier one; nothing, if the case or its slide has gone."""
    record = with_checksum(data)
    with archive.database.writing() as db:
        if find_row(db, case_id, lock=True) is None:
            return
        keys = [slide.key for slide in read_content(db, case_id, WORKING).slides]
        if slide_key in keys:
            outdated = (scans.c.slide == slide_key) | scans.c.slide.not_in(keys)
            db.run(delete(scans).where(scans.c.case_id == case_id, outdated))
            row = {"case_id": case_id, "number": next_number(db, scans, case_id)}
            db.run(scans.insert(), [row | {"slide": slide_key, "scan": record}])


def kept_scan(archive: Archive, case_id: str, slide_key: str) -> bytes | None:
    """The data that `keep_scan` was given; None if there is none, or it is damaged."""
    with archive.database.reading() as db:
        record = db.value(select(scans.c.scan).filter_by(case_id=case_id, slide=slide_key))
    try:
        return checked(record)
    except UnreadableError:
        return None
