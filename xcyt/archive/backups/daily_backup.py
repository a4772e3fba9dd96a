"""A backup each day to a chosen folder, with the latest few kept."""

import platform
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from xcyt.archive.backups import encryption
from xcyt.archive.backups.backup import LAST_GOOD, SUFFIX, BackedUp, back_up
from xcyt.archive.errors import DamagedBackupError, parsing
from xcyt.archive.home import short_hash
from xcyt.archive.settings import ARCHIVES_OWN, setting
from xcyt.archive.store import Archive
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress

_PLAN = "daily-backup"


@dataclass(frozen=True)
class Plan:
    """Where this computer puts its daily backups, how many it keeps, and any public key."""

    folder: Path
    keep: int = 7
    encrypt_to: str = ""


def load_plan(archive: Archive) -> Plan | None:
    return archive.home.read_choice(_PLAN, archive.database, Plan, "the daily backup's folder")


def save_plan(archive: Archive, plan: Plan | None) -> None:
    """Start daily backups from this computer, or stop them with None."""
    if plan:
        folder = archive.home.folder_outside(plan.folder)
        if plan.keep < 1:
            raise InputError("At least one daily backup must be kept")
        if plan.encrypt_to:
            encryption.recipient(plan.encrypt_to)
        plan = Plan(folder, plan.keep, plan.encrypt_to.strip())
    archive.home.write_choice(_PLAN, archive.database, plan)


def run_if_due(
    archive: Archive, *, progress: Progress | None = None, today: date | None = None
) -> BackedUp | None:
    """Make today's backup unless it is there, then delete the oldest beyond those to keep.

    Nothing is deleted unless today's is sound. Returns None if there was nothing to do.
    """
    if (plan := load_plan(archive)) is None:
        return None
    # Other archives and computers may use the same folder.
    prefix = f"xcyt-daily-{short_hash(platform.node() + archive.name)}"
    path = plan.folder / f"{prefix}-{today or date.today()}{SUFFIX}"
    if path.exists():
        return None
    if not plan.folder.is_dir():
        raise XcytError(f"{plan.folder}: the daily backup's folder is not there. Connect its disk")
    try:
        done = back_up(archive, path, encrypt_to=plan.encrypt_to, progress=progress)
    except DamagedBackupError as error:
        aside = path.replace(path.with_name(f"{prefix}-damaged{SUFFIX}"))
        raise DamagedBackupError(str(error).replace(str(path), str(aside))) from None
    earlier = set(plan.folder.glob(f"{prefix}-????-??-??{SUFFIX}")) - {path}
    for old in sorted(earlier, reverse=True)[plan.keep - 1 :]:
        old.unlink(missing_ok=True)
    return done


def last_good(archive: Archive) -> datetime | None:
    """When anybody last made a sound backup of the archive, daily or not."""
    with archive.database.reading() as db, parsing():
        when = setting(db, ARCHIVES_OWN, LAST_GOOD)
        return datetime.fromisoformat(when) if when else None
