"""The archive's database on a PostgreSQL server. `roles.sql` holds the rules that it enforces."""

from contextlib import closing
from functools import partial
from importlib.resources import files
from typing import Any
from zlib import crc32

from sqlalchemy import func, select
from sqlalchemy.dialects import postgresql

from xcyt.archive import location
from xcyt.archive.database import tables
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.errors import explained_on_server
from xcyt.errors import InputError


class ServerDatabase(Database):
    name: str
    shared = True
    insert = staticmethod(postgresql.insert)
    _explained = staticmethod(explained_on_server)
    _BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, address: str, *, prepared: bool = True) -> None:
        self.name = location.without_password(address)
        connect = partial(location.connect_to_server, address, prepared=prepared)
        location.check_address(address)
        # Testing each connection as it is lent is what makes a server's restart go unnoticed.
        super().__init__("postgresql+psycopg", connect, pool_pre_ping=True, use_native_hstore=False)
        with self.connection() as db:
            self.account = db.value("SELECT session_user::text")

    def take_turn(self, db: Transaction, key: str) -> None:
        # Beyond 32 bits, so that it is never the lock of `begin_writing`.
        db.run(select(func.pg_advisory_xact_lock(crc32(key.encode(errors="replace")) + 2**32)))

    def change_token(self) -> object:
        with self.connection() as db:
            return db.value("SELECT pg_current_snapshot()::text")

    def check(self) -> None:
        """The server checks its own pages as it reads them."""

    def scrub(self) -> None:
        # For any login but the owner's this does nothing, and the server's autovacuum follows.
        with self.connection() as db:
            db.run(f"VACUUM (SKIP_LOCKED) {', '.join(tables.metadata.tables)}")

    def _begin_writing(self, db: Transaction, alone: bool) -> None:
        db.run("BEGIN ISOLATION LEVEL READ COMMITTED")
        options = {"alone": alone, "wait": round(1000 * location.BUSY_SECONDS)}
        (login,) = db.run("SELECT * FROM begin_writing(:alone, :wait)", [options])
        location.check_format(self.name, login.format)
        db.account, db.role = self.account, login.role
        # The server's clock, so that a workstation's own cannot misdate a signature.
        db.now = login.moment.astimezone().replace(microsecond=0)


def create_archive(address: str, name: str = "") -> str:
    """Create the tables and their rules in an empty database, and return its administrator's login.

    That is this login, and `name` is its printed name.
    """
    with closing(ServerDatabase(address, prepared=False)) as server, server.connection() as db:
        if db.value("SELECT to_regnamespace('xcyt')"):
            raise InputError(f"{server.name}: there is an archive here already")
        if db.value("SHOW server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise InputError(f"{server.name}: it cannot hold every name; create it as UTF8")
        db.run("BEGIN")
        db.run("CREATE SCHEMA xcyt")
        tables.metadata.create_all(db.connection)
        first = {"login": server.account, "name": " ".join(name.split()), "role": "administrator"}
        db.run(tables.people.insert(), [first])
        rules = files(__package__).joinpath("roles.sql").read_text("utf-8")
        driver: Any = db.connection.connection.driver_connection
        driver.execute(rules.replace("{FORMAT}", str(location.FORMAT)))
        db.run("COMMIT")
        return server.account
