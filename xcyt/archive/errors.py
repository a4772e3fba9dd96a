"""What can go wrong with an archive, each in words that say what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xcyt.errors import InputError, XcytError


class ConflictError(XcytError):
    """The case in the archive is no longer the one that was loaded: load it again."""


class LockedError(XcytError):
    """The case's status does not allow the change."""


class NotAllowedError(XcytError):
    """The person's role does not allow it."""


class ConnectionLostError(XcytError):
    """The server does not answer. The next call connects again."""

    def __init__(self, server: str, cause: str) -> None:
        super().__init__(
            f"{server}: there is no connection to the server ({cause}). All that was shown as "
            "saved is safe. Try again when it is back"
        )


class LoginError(XcytError):
    """The server refused the login, or could not be trusted. It may just need a password."""

    def __init__(self, server: str, cause: str, *, needs_password: bool) -> None:
        advice = ". The shell takes it from PGPASSWORD or PostgreSQL's own password file"
        super().__init__(f"{server}: cannot log in: {cause}{advice * needs_password}")
        self.needs_password = needs_password


class NotPreparedError(XcytError):
    """The server's database holds no archive."""

    def __init__(self, server: str) -> None:
        super().__init__(f"{server}: there is no archive here. Prepare one with `xcyt cases init`")


class KeyNeededError(InputError):
    """The backup is encrypted, and its key was not given."""


class DamagedBackupError(XcytError):
    """A backup was written under a new name, but lacks what is damaged in the archive."""


class DamagedError(XcytError):
    """A file of the archive is not as it was written."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(
            f"{path}: the archive is damaged ({cause}) and has been left as it is. "
            "Restore a backup with `xcyt cases restore FILE`"
        )
        self.path, self.cause = path, cause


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


_SERVER_CAUSES = {
    "53100": "full",
    "25006": "read-only",
    "55P03": "busy",
    "40001": "busy",
    "40P01": "busy",
    "23505": "busy",
}
_DISCONNECTED = ("08", "57P", "25P03")


@contextmanager
def explained_on_server(name: str) -> Iterator[None]:
    """Turn the faults of PostgreSQL and of the network into one line that names the server."""
    import psycopg

    try:
        yield
    except UnreadableError as error:
        raise DamagedError(name, str(error)) from None
    except psycopg.Error as error:
        # The first line alone: the details may quote a patient's row.
        state, cause = error.sqlstate or "08", str(error).partition("\n")[0]
        if state == "42501":
            raise NotAllowedError(cause) from None
        if state.startswith(_DISCONNECTED):
            raise ConnectionLostError(name, cause.rpartition("failed: ")[2]) from None
        if state in ("XX001", "XX002"):
            raise DamagedError(name, cause) from None
        raise XcytError(f"{name}: {_ADVICE.get(_SERVER_CAUSES.get(state, ''), cause)}") from None
