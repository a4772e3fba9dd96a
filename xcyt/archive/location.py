"""Where the archive is, in a folder or on a server, and a checked connection to it.

It does not import SQLAlchemy, so that a command which only reads a profile starts quickly.
"""

from __future__ import annotations

import os
import re
import sqlite3
import sys
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from platformdirs import user_data_path

from xcyt.archive.errors import (
    ConnectionLostError,
    DamagedError,
    LoginError,
    NotPreparedError,
    explained,
    explained_on_server,
)
from xcyt.atomic import replacing
from xcyt.errors import InputError, XcytError

if TYPE_CHECKING:
    import psycopg

FORMAT = 2
"""Of the archive, the backup and the case file."""
APPLICATION_ID = int.from_bytes(b"Xcyt")
BUSY_SECONDS = 5.0
DATABASE_FILE, IMAGES_FOLDER = "archive.sqlite", "archive.images"
_ADDRESS_FILE = "server.address"
_PASSWORD = re.compile(r"(^[^/]*//[^:/@]*):.*(?=@)|(?<=[?&])\w*password=[^&]*&?")
# A cable that is pulled is noticed in seconds. The address may override any of these.
_TIMEOUTS = {
    "connect_timeout": 4,
    "tcp_user_timeout": 4000,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "keepalives_count": 3,
}
_CUT = re.compile("closed the connection|SSL SYSCALL|could not (receive|send)")
_TLS = re.compile("certificate|support SSL")
_passwords: dict[str, str] = {}


def home_folder() -> Path:
    """`XCYT_HOME`, or the user's own data folder."""
    chosen = os.environ.get("XCYT_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("xcyt", appauthor=False)


def configured_address() -> str | None:
    """The server's address from `XCYT_DATABASE`, or else the saved one; None for no server."""
    if "XCYT_DATABASE" in os.environ:
        return os.environ["XCYT_DATABASE"].strip() or None
    saved = home_folder() / _ADDRESS_FILE
    return saved.read_text("utf-8").strip() if saved.exists() else None


def save_address(address: str | None) -> None:
    """Use this server from now on, in the window and the shell; with None, the local archive."""
    saved = home_folder() / _ADDRESS_FILE
    if address is None:
        saved.unlink(missing_ok=True)
        return
    if check_address(address).keys() & {"password", "sslpassword"}:
        raise InputError("Leave the password out of the address: Xcyt keeps none in its files")
    saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(saved) as temporary:
        temporary.write_text(address.strip(), "utf-8")


def use_password(address: str, password: str) -> None:
    """Log in to this server with a password, which is held in memory until the program ends."""
    _passwords[address] = password


def archive_exists() -> bool:
    """Whether a server is configured or the folder has an archive, sound or not. It makes none."""
    paths = (home_folder() / name for name in (DATABASE_FILE, IMAGES_FOLDER))
    return bool(configured_address()) or any(map(Path.exists, paths))


def without_password(address: str) -> str:
    return _PASSWORD.sub(lambda found: found[1] or "", address.strip()).rstrip("?&")


def system_account() -> str:
    """The operating system's account, from its own records and never from the environment."""
    if sys.platform == "win32":
        return os.getlogin()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user {os.getuid()}"


def check_format(name: object, found: int) -> None:
    if found > FORMAT:
        raise XcytError(
            f"{name}: the archive is from a newer version of Xcyt (format {found}; this one reads "
            f"up to {FORMAT}). Update Xcyt to open it"
        )


def check_not_lost(home: Path) -> None:
    """To SQLite an empty file is a new database, which would hide the loss of every case."""
    path = home / DATABASE_FILE
    with explained(home):
        if not (path.exists() and path.stat().st_size) and any(home.glob(f"{IMAGES_FOLDER}/*.tif")):
            raise DamagedError(path, "it is missing or empty, but its images remain")


def is_read_only(path: Path) -> bool:
    """Whether SQLite could not write the file, or its log beside it."""
    try:
        # Windows gives its permissions only to a real attempt. Elsewhere, closing a second
        # descriptor of the file would drop SQLite's locks on it.
        if sys.platform == "win32":
            path.open("rb+").close()
    except PermissionError:
        return True
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def file_uri(path: PurePath, *, read_only: bool) -> str:
    """SQLite's address for an absolute path."""
    # Reading with a log needs the right to write beside it, unless there is no log to read.
    settled = read_only and not Path(f"{path}-wal").exists()
    mode = "ro&immutable=1" if settled else "ro" if read_only else "rw"
    # SQLite accepts no host in a URI, so a network path keeps its two slashes after an empty one.
    name = path.as_posix()
    return (
        f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), '/:')}?mode={mode}"
    )


def connect_to_file(uri: str) -> sqlite3.Connection:
    """A connection whose commits reach the disk, and whose deletions are overwritten."""
    db = sqlite3.connect(
        uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        db.executescript(
            """PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
            PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;
            PRAGMA journal_size_limit = 8000000"""
        )
    except sqlite3.Error:
        db.close()
        raise
    return db


def format_of_file(db: sqlite3.Connection, name: Path) -> int:
    """The format of an SQLite archive that this version can read; 0 while it has no tables."""
    used = db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    if used and db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise DamagedError(name, "it is another program's database")
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    check_format(name, found)
    return found


def connect_to_server(address: str, *, prepared: bool = True) -> psycopg.Connection[Any]:
    """A connection as one of the archive's people, or as anyone if it is not `prepared` yet.

    Raises:
        LoginError: The server refused the login.
        ConnectionLostError: It did not answer.
        NotPreparedError: The database holds no archive.
        NotAllowedError: The login has no role in the archive.
    """
    options: dict[str, Any] = _TIMEOUTS | check_address(address)
    name = without_password(address)
    if address in _passwords:
        options["password"] = _passwords[address]
    db = _log_in(name, options)
    with ExitStack() as on_error, explained_on_server(name):
        on_error.callback(db.close)
        db.execute("SET search_path = xcyt, pg_temp; SET synchronous_commit = on; SET jit = off")
        if prepared:
            if db.execute("SELECT to_regnamespace('xcyt')").fetchall() == [(None,)]:
                raise NotPreparedError(name)
            check_format(name, db.execute("SELECT format FROM login()").fetchall()[0][0])
        on_error.pop_all()
    return db


def _log_in(
    name: str, options: dict[str, Any], *, last_try: bool = False
) -> psycopg.Connection[Any]:
    import psycopg
    from psycopg import pq

    from xcyt.archive.watched_connection import WatchedConnection

    target = psycopg.conninfo.make_conninfo(**options, client_encoding="utf8")
    try:
        db = WatchedConnection.connect(target, autocommit=True, fallback_application_name="xcyt")
    except psycopg.OperationalError as error:
        # A failed login has no error code, so its cause is told from what else is known.
        cause = str(error).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:  ")
        if isinstance(error, psycopg.errors.ConnectionTimeout) or _CUT.search(str(error)):
            raise ConnectionLostError(name, cause) from None
        asked = bool(error.pgconn and (error.pgconn.needs_password or error.pgconn.used_password))
        if asked or _TLS.search(cause):
            raise LoginError(name, cause, needs_password=asked) from None
        if pq.PGconn.ping(target.encode()) != pq.Ping.OK:
            raise ConnectionLostError(name, cause) from None
        if last_try:
            raise LoginError(name, cause, needs_password=False) from None
    else:
        db.target = target
        return db
    # It may have come up only this moment.
    return _log_in(name, options, last_try=True)


def check_address(address: str) -> dict[str, Any]:
    """The connection options in an address. Raises InputError if it is not one."""
    try:
        import psycopg
    except ImportError:
        raise XcytError("An archive on a server needs `pip install 'xcyt[postgres]'`") from None
    try:
        if address.strip().startswith(("postgresql://", "postgres://")):
            return psycopg.conninfo.conninfo_to_dict(address.strip())
    except psycopg.ProgrammingError:
        pass  # Its message would quote any password.
    raise InputError("The server's address must be like postgresql://user@host/name")
