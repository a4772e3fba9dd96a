"""What SQLite and PostgreSQL have in common: transactions, from any thread."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Executable, Table, create_engine, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

Row = Any
"""A result's row, with an attribute for each column."""


class Transaction:
    """Runs statements. One that writes knows its `account`, that one's `role`, and `now`."""

    account: str
    role: str
    now: datetime

    def __init__(self, database: "Database", connection: Connection) -> None:
        self.database = database
        self.connection = connection

    def run(
        self, statement: Executable | str, rows: Sequence[Mapping[str, Any]] | None = None
    ) -> list[Row]:
        """The rows that a statement returns. Given `rows`, it is run once for each of them."""
        if rows is not None and not rows:
            return []
        # Here, so that a fault names its own database when two are open.
        with self.database.explained():
            result = self.connection.execute(
                text(statement) if isinstance(statement, str) else statement, rows
            )
            return list(result.all()) if result.returns_rows else []

    def first(self, statement: Executable | str) -> Row | None:
        return next(iter(self.run(statement)), None)

    def column(self, statement: Executable | str) -> list[Any]:
        return [row[0] for row in self.run(statement)]

    def value(self, statement: Executable | str) -> Any:
        """The first column of the first row; None if there is no row."""
        return next(iter(self.column(statement)), None)

    def put(self, table: Table, **values: object) -> None:
        """Insert a row, or replace the one that has its primary key."""
        insert = self.database.insert(table).values(values)
        changes = {name: insert.excluded[name] for name in values if not table.c[name].primary_key}
        self.run(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes))

    def add_many(self, table: Table, rows: list[tuple[object, ...]]) -> None:
        """Insert whole rows, whose text is `storable`, in half the time that `run` takes."""
        mark = "?" if self.connection.dialect.paramstyle == "qmark" else "%s"
        statement = f"INSERT INTO {table.name} VALUES ({', '.join([mark] * len(table.c))})"
        with self.database.explained():
            self.connection.exec_driver_sql(statement, rows)

    def add_if_new(self, table: Table, **values: object) -> None:
        self.run(self.database.insert(table).values(values).on_conflict_do_nothing())


class Database(ABC):
    """Lends a connection to each transaction, so that a long read never holds up an edit."""

    name: object
    """What messages call it."""
    account: str
    read_only = False
    shared = False
    insert: Callable[[Table], Any]
    """The dialect's INSERT, which can be told what to do on a conflict."""
    _explained: Callable[[Any], AbstractContextManager[None]]
    _BEGIN_READING = "BEGIN"

    def __init__(self, dialect: str, connect: Callable[[], Any], **options: Any) -> None:
        self._engine = create_engine(
            f"{dialect}://",
            creator=connect,
            # Each database begins its transactions in its own words.
            isolation_level="AUTOCOMMIT",
            poolclass=QueuePool,
            pool_use_lifo=True,
            max_overflow=-1,
            hide_parameters=True,
            **options,
        )

    def close(self) -> None:
        """Drop the idle connections. The next transaction makes a new one."""
        self._engine.dispose()

    @contextmanager
    def connection(self) -> Iterator[Transaction]:
        """A connection outside any transaction, for the statements that allow none."""
        with self.explained(), self._engine.connect() as connection:
            yield Transaction(self, connection)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """The database as it was at one moment."""
        with self.connection() as db:
            db.run(self._BEGIN_READING)
            yield db

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Transaction]:
        """One transaction: on the disk when the block ends, and undone if it raises.

        With `alone`, every other writer waits for it. In SQLite they always do.
        """
        with self.connection() as db:
            self._begin_writing(db, alone)
            yield db
            db.run("COMMIT")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the database's faults into errors that name it."""
        with self._explained(self.name):
            try:
                yield
            except DBAPIError as error:
                raise error.orig or error from None

    @abstractmethod
    def take_turn(self, db: Transaction, key: str) -> None:
        """Wait until no other writer has this key, and keep it until the transaction ends."""

    @abstractmethod
    def change_token(self) -> object:
        """A value that differs after any commit."""

    @abstractmethod
    def check(self) -> None:
        """Raise DamagedError if the database's own structures are out of order."""

    @abstractmethod
    def scrub(self) -> None:
        """Clear away what deleted rows have left in the database's files."""

    @abstractmethod
    def _begin_writing(self, db: Transaction, alone: bool) -> None: ...
