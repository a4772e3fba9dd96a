"""Keeps the scan of each of a case's slides, so that nobody waits for it twice.

A scan follows from its slide. It belongs to no version, and may be renewed for a signed case.
"""

from sqlalchemy import delete, select

from xcyt.archive.case_rows import find_row
from xcyt.archive.database.tables import scans
from xcyt.archive.encoding import checked, with_checksum
from xcyt.archive.errors import UnreadableError
from xcyt.archive.history import next_number
from xcyt.archive.store import Archive
from xcyt.archive.versions import WORKING, read_content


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
