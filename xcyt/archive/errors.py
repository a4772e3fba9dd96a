"""What can go wrong with an archive, each in words that say what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xcyt.errors import XcytError


class ConflictError(XcytError):
    """The case in the archive is no longer the one that was loaded: load it again."""


class LockedError(XcytError):
    """The case's status does not allow the change."""


class DamagedError(XcytError):
    """A file of the archive is not as it was written."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(
            f"{path}: the archive is damaged ({cause}) and has been left as it is. "
            "Restore a backup with `xcyt cases restore FILE`"
        )
        self.cause = cause


class UnreadableError(Exception):
    """Stored bytes do not hold what they should. Whoever knows their file names it."""


@contextmanager
def parsing() -> Iterator[None]:
    """For reading columns that have no checksum: a word or a date that is none shows damage."""
    try:
        yield
    except (TypeError, ValueError):
        raise UnreadableError("a status or a date cannot be read") from None


_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "full",
    sqlite3.SQLITE_READONLY: "read-only",
    sqlite3.SQLITE_PERM: "read-only",
    sqlite3.SQLITE_CANTOPEN: "closed",
    sqlite3.SQLITE_BUSY: "busy",
    sqlite3.SQLITE_IOERR: "failing",
}
_SYSTEM_CAUSES = {
    errno.ENOSPC: "full",
    errno.EDQUOT: "full",
    errno.EFBIG: "full",
    errno.EROFS: "read-only",
    errno.EACCES: "read-only",
    errno.EPERM: "read-only",
}
_ADVICE = {
    "full": "the disk is full, so this change was not made. Free some space and try again",
    "read-only": "the archive is read-only, so this change was not made. Check its permissions",
    "closed": "the archive cannot be opened. Check its permissions",
    "busy": "another window is busy with the archive, so this change was not made. Try again",
    "failing": "the disk failed or is full, so nothing was changed. Check it and try again",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the faults of the disk and of SQLite into one line that names `path`."""
    try:
        yield
    except UnreadableError as error:
        raise DamagedError(path, str(error)) from None
    except UnicodeDecodeError:
        raise DamagedError(path, "some text cannot be read") from None
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        # The low byte is the primary code. Text that is not UTF-8 is reported with no code.
        code = getattr(error, "sqlite_errorcode", None)
        if code is None:
            raise DamagedError(path, "some text cannot be read") from None
        if cause := _SQLITE_CAUSES.get(code & 0xFF):
            raise XcytError(f"{path}: {_ADVICE[cause]}") from error
        raise DamagedError(path, str(error)) from error
    except OSError as error:
        cause = _SYSTEM_CAUSES.get(error.errno or 0)
        raise XcytError(f"{path}: {_ADVICE[cause] if cause else error.strerror}") from error
