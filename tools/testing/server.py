"""A PostgreSQL cluster of its own, on loopback, for tests and measurements."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, Self

import psutil
import psycopg

from xcyt.archive.database.postgres import create_archive
from xcyt.archive.people import Person, Role
from xcyt.archive.store import Archive

NAMES = {"administrator": "Tester", "pathologist": "Test pathologist", "trainee": "Test trainee"}
"""There is a login for each role, called by the role's name."""
PASSWORD = "test password"
"""Of the login `guarded`. Every other login is trusted."""
_START_SECONDS = 60


def server_programs() -> Path | None:
    """The folder with PostgreSQL's `initdb` and `postgres`; None if they are not installed."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).resolve().parent for each in found if each), None)


class Server:
    """Starts on entry, and is deleted on exit. With `durable` off, its commits skip the disk."""

    def __init__(self, *, durable: bool = True) -> None:
        self._programs = server_programs() or Path()
        self._durable = durable
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
        self._numbers = count()
        self._process: subprocess.Popen[bytes] | None = None
        self.database = "postgres"
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp())
        if self._user:
            shutil.chown(self.folder, self._user)
        options = ["-U", "superuser", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust"]
        self._run("initdb", *options).wait()
        rules = "host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        (self.folder / "pg_hba.conf").write_text(rules)
        self.start()
        with self.connect("superuser") as db:
            db.execute(f"CREATE ROLE guarded LOGIN PASSWORD '{PASSWORD}'")
            for login in (*NAMES, "stranger"):
                db.execute(f"CREATE ROLE {login} LOGIN")
        self.new_database("prepared")
        create_archive(self.address("administrator"), NAMES["administrator"])
        with Archive(address=self.address("administrator")) as archive:
            for login, name in NAMES.items():
                archive.people.put(Person(login=login, name=name, role=Role(login)))
        return self

    def __exit__(self, *_: object) -> None:
        # Not killed, so that it gives back its shared memory.
        self.start()
        assert self._process
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        shutil.rmtree(self.folder)

    def address(self, login: str = "administrator") -> str:
        return f"postgresql://{login}@127.0.0.1:{self.port}/{self.database}"

    def connect(self, login: str) -> psycopg.Connection[Any]:
        """A plain connection, as `psql` would make."""
        return psycopg.connect(self.address(login), autocommit=True, options="-c search_path=xcyt")

    def new_database(self, name: str = "", *, template: str = "template0") -> None:
        """Make a database that `administrator` owns, and use it from now on."""
        self.database, name = "postgres", name or f"archive_{next(self._numbers)}"
        with self.connect("superuser") as db:
            db.execute(f"CREATE DATABASE {name} OWNER administrator TEMPLATE {template}")
        self.database = name

    def new_archive(self) -> None:
        """Use a new archive from now on, which has one person in each role and no cases."""
        self.new_database(template="prepared")

    def drop_database(self) -> None:
        self.database, name = "postgres", self.database
        with self.connect("superuser") as db:
            db.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def start(self) -> None:
        """Start the server unless it is running, and wait until it answers."""
        if self._process:
            return
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._process = self._run("postgres", *options, *([] if self._durable else ["-F"]))
        deadline = time.monotonic() + _START_SECONDS
        while psycopg.pq.PGconn.ping(self.address().encode()) != psycopg.pq.Ping.OK:
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("PostgreSQL did not start")
            time.sleep(0.02)

    def stop(self) -> None:
        """Kill the server and all of its processes, with no warning, as a crash would."""
        if self._process:
            leader = psutil.Process(self._process.pid)
            leader.suspend()
            processes = [leader, *leader.children()]
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self._process.wait()
            self._process = None
            while any(map(_is_alive, processes)):
                time.sleep(0.005)

    @contextlib.contextmanager
    def hung(self, *, logins_too: bool = True) -> Iterator[None]:
        """Suspend the server's processes. The system keeps their connections open."""
        assert self._process
        leader = psutil.Process(self._process.pid)
        processes = [leader] * logins_too + leader.children()
        try:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.resume()

    def _run(self, program: str, *options: str) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        command = [str(self._programs / program), "-D", str(self.folder), *options]
        return subprocess.Popen(command, user=self._user, cwd="/", stdout=quiet, stderr=quiet)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
