"""The people of an archive: the server's logins, or the operating system's accounts."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import delete, select, update

from xcyt.archive.database import tables
from xcyt.archive.database.tables import people, storable
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.encoding import from_row
from xcyt.archive.errors import NotAllowedError
from xcyt.errors import InputError

_LONGEST_NAME = 120
_UNBOUND = """SELECT pg_has_role(login.oid, nspowner, 'MEMBER') FROM pg_roles login, pg_namespace
    WHERE rolname = :login AND rolcanlogin AND nspname = 'xcyt'"""
"""Whether a login is a superuser or the archive's owner, whom no rule on the server can bind."""


class Role(StrEnum):
    """A trainee drafts and proposes; a pathologist also signs; an administrator does anything."""

    TRAINEE = "trainee"
    PATHOLOGIST = "pathologist"
    ADMINISTRATOR = "administrator"

    @property
    def signs(self) -> bool:
        """Whether it may sign, amend, void, record a follow-up, and change profiles and models."""
        return self is not Role.TRAINEE

    @property
    def administers(self) -> bool:
        """Whether it may erase, empty the bin, restore, and manage people."""
        return self is Role.ADMINISTRATOR


@dataclass(frozen=True, kw_only=True)
class Person:
    """`name` is printed on the reports that `login` signs; it is empty until it is set."""

    login: str
    name: str = ""
    role: Role = Role.ADMINISTRATOR

    @property
    def title(self) -> str:
        return self.name or self.login


class People:
    """Without a server there are no roles: each account is an administrator, and names itself."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def me(self) -> Person:
        with self._database.reading() as db:
            if db.database.shared:
                db.run("SELECT login()")  # Refuses someone who has been removed.
            return person(db, self._database.account)

    def all(self) -> list[Person]:
        with self._database.reading() as db:
            logins = {self._database.account, *db.column(select(people.c.login))}
            return [person(db, login) for login in sorted(logins)]

    def put(self, new: Person) -> None:
        """Add a person, or change one's name or role."""
        with self._database.writing() as db:
            put_person(db, new)

    def remove(self, login: str) -> None:
        """Take away a login's access. What it signed stays, and its cases are unassigned."""
        with self._database.writing(alone=True) as db:
            require_administrator(db, "manage people")
            if login == db.account:
                raise InputError("You cannot remove yourself; ask another administrator")
            if not db.first(select(people).where(people.c.login == login)):
                raise InputError(f'"{login}" is not one of this archive\'s people')
            if db.database.shared and _unbound(db, login):
                raise InputError(f"{login} owns the archive or the server, so cannot be kept out")
            db.run(delete(people).where(people.c.login == login))
            db.run(delete(tables.settings).where(tables.settings.c.account == login))
            db.run(update(tables.cases).where(tables.cases.c.assignee == login).values(assignee=""))


def person(db: Transaction, login: str) -> Person:
    row = db.first(select(people).where(people.c.login == login))
    return from_row(Person, row) if row else Person(login=login)


def put_person(db: Transaction, new: Person) -> None:
    require_administrator(db, "manage people")
    name = " ".join(storable(new.name).split())
    if len(name) > _LONGEST_NAME:
        raise InputError(f"A printed name has at most {_LONGEST_NAME} characters")
    if not db.database.shared:
        if (new.login, new.role) != (db.account, Role.ADMINISTRATOR):
            raise InputError("Other people and roles need an archive on a server")
    elif (unbound := _unbound(db, new.login)) is None:
        raise InputError(
            f'The server has no login "{new.login}". Its administrator makes one with `createuser`'
        )
    elif not new.role.administers and unbound:
        raise InputError(f"{new.login} owns the archive or the server, so is an administrator")
    elif not new.role.administers and new.login == db.account:
        raise InputError("You cannot lower your own role; ask another administrator")
    db.put(people, login=new.login, name=name, role=new.role.value)


def printed_name(db: Transaction, given: str = "") -> str:
    """The name to sign under. `given` can name an account that has no name yet, and no other."""
    me, given = person(db, db.account), " ".join(given.split())
    if me.name and given not in ("", me.name):
        raise InputError(f"The account {me.login} signs as {me.name}, and under no other name")
    if not me.name and given and me.role.administers:
        put_person(db, Person(login=me.login, name=given))
        return printed_name(db)
    if not me.name:
        raise InputError(
            f"A signature needs the signer's name, and the account {me.login} has none yet. "
            "An administrator can set it with `xcyt users set`"
        )
    return me.name


def require_pathologist(db: Transaction, act: str) -> None:
    if not Role(db.role).signs:
        raise NotAllowedError(f"Only a pathologist can {act}; {db.account} is a {db.role}")


def require_administrator(db: Transaction, act: str) -> None:
    if not Role(db.role).administers:
        raise NotAllowedError(f"Only an administrator can {act}; {db.account} is a {db.role}")


def _unbound(db: Transaction, login: str) -> bool | None:
    """None if the server has no such login."""
    return next((bool(row[0]) for row in db.run(_UNBOUND, [{"login": storable(login)}])), None)
