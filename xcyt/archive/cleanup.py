"""Clears the archive of what no case needs any more."""

from collections.abc import Collection
from contextlib import closing, suppress

from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.exchange.folders import results_folder
from xcyt.archive.home import Home
from xcyt.archive.images import Images
from xcyt.archive.settings import ARCHIVES_OWN, set_setting, setting
from xcyt.archive.versions import images_in_use
from xcyt.errors import XcytError

_UNFINISHED = "archive.unfinished_erasure"


def sweep_images(
    home: Home, database: Database, images: Images, *, deleted: Collection[str] = ()
) -> int:
    """Delete the images that neither a case nor a kept copy uses.

    Nobody can tell which images a damaged copy needs, so while there is one only those of cases
    just `deleted` go. Returns how many of those a sound copy still keeps.
    """
    kept: set[str] = set()
    for path in [] if database.shared else home.sound_copies():
        with closing(SqliteDatabase(path)) as copy, copy.reading() as db:
            kept |= images_in_use(db)
    cautious = not database.shared and home.damaged_copies()
    # With the lock held, no window can bring an image back into use meanwhile.
    with database.writing(alone=True) as db:
        unused = (set(deleted) if cautious else images.digests(db)) - images_in_use(db)
        images.remove(db, unused - kept)
    return len(unused.intersection(kept, deleted))


def begin_erasure(db: Transaction) -> None:
    """Note, in the transaction that deletes a patient, that the files are not clean yet."""
    set_setting(db, ARCHIVES_OWN, _UNFINISHED, "yes")


def finish_erasure(home: Home, database: Database, images: Images) -> None:
    home.clear_debris()
    if folder := results_folder(home, database):
        folder.sweep(database)
    sweep_images(home, database, images)
    database.scrub()
    with database.writing() as db:
        set_setting(db, ARCHIVES_OWN, _UNFINISHED, None)


def after_crash(home: Home, database: Database, images: Images) -> None:
    """Finish an erasure and clear up after a killed job, or leave that for next time."""
    if database.read_only:
        return
    with database.reading() as db:
        unfinished = setting(db, ARCHIVES_OWN, _UNFINISHED) is not None
    with suppress(XcytError):
        if unfinished:
            finish_erasure(home, database, images)
        elif home.clear_debris() and not database.shared:
            sweep_images(home, database, images)
