"""`xcyt users`: the people of the archive."""

import json
from dataclasses import replace
from typing import Annotated

import typer

from xcyt.archive.people import Person, Role
from xcyt.errors import InputError

from ..options import JsonOption
from ..output import print_columns
from .cases.common import existing_archive

app = typer.Typer()

Login = Annotated[str, typer.Argument(help="A login of the database server.")]
_NAME = typer.Option(help="The name that their reports print.")


@app.command("list")
def list_users(
    as_json: JsonOption = False,
) -> None:
    """List each person's login, role and printed name. A star marks you."""
    with existing_archive() as archive:
        me, people = archive.people.me(), archive.people.all()
    if as_json:
        typer.echo(json.dumps([vars(person) for person in people], indent=2))
        return
    rows = [("*" * (each == me), each.login, each.role, each.name) for each in people]
    print_columns(rows, "llll", indent=0)


@app.command()
def add(
    login: Login,
    role: Annotated[Role, typer.Option(help="What they may do.")],
    name: Annotated[str, _NAME] = "",
) -> None:
    """Let a login of the server use the archive."""
    with existing_archive() as archive:
        if any(person.login == login for person in archive.people.all()):
            raise InputError(f"{login} is here already; change them with `xcyt users set`")
        archive.people.put(Person(login=login, name=name or login, role=role))


@app.command("set")
def set_user(
    login: Login,
    role: Annotated[Role | None, typer.Option(help="What they may do.")] = None,
    name: Annotated[str | None, _NAME] = None,
) -> None:
    """Change a person's role or printed name. Reports that are signed keep the old name."""
    if role is None and name is None:
        raise InputError("give --role, --name or both")
    with existing_archive() as archive:
        old = next((person for person in archive.people.all() if person.login == login), None)
        if old is None:
            raise InputError(f'"{login}" is not one of this archive\'s people')
        archive.people.put(replace(old, name=name or old.name, role=role or old.role))


@app.command()
def remove(login: Login) -> None:
    """Take away a login's access. What they signed stays."""
    with existing_archive() as archive:
        archive.people.remove(login)
