"""A backup each day to a chosen folder, with the latest few kept."""

import platform
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from xcyt.archive import encryption
from xcyt.archive.backup import LAST_GOOD, SUFFIX, BackedUp, back_up
from xcyt.archive.encoding import from_json, to_json
from xcyt.archive.errors import DamagedBackupError, UnreadableError, parsing
from xcyt.archive.home import short_hash
from xcyt.archive.settings import ARCHIVES_OWN, setting
from xcyt.archive.store import Archive
from xcyt.atomic import replacing
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress


@dataclass(frozen=True)
class Plan:
    """Where this computer puts its daily backups, how many it keeps, and any public key."""

    folder: Path
    keep: int = 7
    encrypt_to: str = ""


def load_plan(archive: Archive) -> Plan | None:
    path = _plan_file(archive)
    try:
        return from_json(Plan, path.read_bytes()) if path.exists() else None
    except UnreadableError:
        raise XcytError(
            f"{path}: it cannot be read. Choose the daily backup's folder again"
        ) from None


def save_plan(archive: Archive, plan: Plan | None) -> None:
    """Start daily backups from this computer, or stop them with None."""
    if plan is None:
        _plan_file(archive).unlink(missing_ok=True)
        return
    folder = plan.folder.expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{plan.folder}: there is no such folder")
    if folder.is_relative_to(archive.home.folder.resolve()):
        raise InputError(f"{plan.folder}: choose a place outside the archive's own folder")
    if plan.keep < 1:
        raise InputError("At least one daily backup must be kept")
    if plan.encrypt_to:
        encryption.recipient(plan.encrypt_to)
    archive.home.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(_plan_file(archive)) as temporary:
        temporary.write_bytes(to_json(Plan(folder, plan.keep, plan.encrypt_to.strip())))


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


def _plan_file(archive: Archive) -> Path:
    return archive.home.choices_file("daily-backup", archive.database)
