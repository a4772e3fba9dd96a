"""Clears the archive's folder of what no case needs any more."""

import sqlite3
from contextlib import closing, suppress

from xcyt.archive.database import Database
from xcyt.archive.errors import explained
from xcyt.archive.home import Home
from xcyt.archive.images import Images
from xcyt.archive.versions import images_in_use
from xcyt.errors import XcytError

_UNFINISHED = "archive.unfinished_erasure"


def sweep_images(home: Home, database: Database) -> None:
    """Delete the images that neither a case nor a kept copy uses."""
    if home.damaged_copies():
        # Nobody can tell which images those need.
        return
    needed: set[str] = set()
    for path in home.sound_copies():
        with closing(Database(path)) as copy, copy.reading() as db:
            needed |= images_in_use(db)
    # With the lock held, no window can bring an image back into use meanwhile.
    with database.writing() as db:
        Images(home.images).remove_all_but(needed | images_in_use(db))


def begin_erasure(db: sqlite3.Connection) -> None:
    """Note, in the transaction that deletes a patient, that the files are not clean yet."""
    db.execute("REPLACE INTO settings VALUES (?, '')", (_UNFINISHED,))


def finish_erasure(home: Home, database: Database) -> None:
    with explained(home.folder):
        for path in home.scratch.iterdir():
            path.unlink()
    sweep_images(home, database)
    database.scrub()
    with database.writing() as db:
        db.execute("DELETE FROM settings WHERE key = ?", (_UNFINISHED,))


def resume_erasure(home: Home, database: Database) -> None:
    """Finish an erasure that a crash or a full disk cut short, or leave it for next time."""
    with database.reading() as db:
        unfinished = db.execute("SELECT 1 FROM settings WHERE key = ?", (_UNFINISHED,)).fetchone()
    if unfinished and not database.read_only:
        with suppress(XcytError):
            finish_erasure(home, database)
