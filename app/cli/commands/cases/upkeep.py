"""Preparing, checking, backing up and restoring the archive."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.backups import backup as backups
from xcyt.archive.backups import encryption
from xcyt.archive.backups.daily_backup import Plan, last_good, load_plan, run_if_due, save_plan
from xcyt.archive.backups.verify import verify
from xcyt.archive.database.postgres import create_archive
from xcyt.archive.errors import DamagedBackupError
from xcyt.archive.location import configured_address
from xcyt.errors import InputError

from ...output import say, warn
from .common import existing_archive, print_line

app = typer.Typer()

KeyFile = Annotated[Path | None, typer.Option(help="The secret key of an encrypted backup.")]
EncryptTo = Annotated[str, typer.Option(help="A public key from `cases new-key`.")]


@app.command()
def init(
    name: Annotated[str, typer.Option(help="Your name, as your reports will print it.")] = "",
) -> None:
    """Prepare the empty database that XCYT_DATABASE names. You become its administrator."""
    if (address := configured_address()) is None:
        raise InputError(
            "set XCYT_DATABASE to a server's database, as postgresql://user@host/name. The archive "
            "on this computer needs no preparing"
        )
    say(f"The archive is ready, and {create_archive(address, name)} is its administrator.")


@app.command("verify")
def verify_archive(
    file: Annotated[Path | None, typer.Argument(help="A backup to check instead.")] = None,
    key: KeyFile = None,
) -> None:
    """Read every record and image, and list any that is damaged. It exits 1 if there is one."""
    if file:
        found = backups.verify_backup(file, key=key)
    else:
        with existing_archive() as archive:
            found, last = verify(archive), last_good(archive)
        say(f"Last good backup: {f'{last:%Y-%m-%d %H:%M}' if last else 'none'}.")
    _finish(found.summary, found.faults)


@app.command()
def backup(file: Path, encrypt_to: EncryptTo = "") -> None:
    """Check the whole archive, and write it to one file."""
    with existing_archive() as archive, _exit_1_if_damaged():
        say(backups.back_up(archive, file, encrypt_to=encrypt_to).summary)


@app.command()
def daily_backup(
    folder: Annotated[Path | None, typer.Argument(help="Where to put them from now on.")] = None,
    keep: Annotated[int | None, typer.Option(help="How many to keep; 7 by default.")] = None,
    encrypt_to: EncryptTo = "",
    off: Annotated[bool, typer.Option("--off", help="Make no more of them.")] = False,
) -> None:
    """Make today's backup unless it is there. With a folder, set daily backups up first."""
    with existing_archive() as archive, _exit_1_if_damaged():
        if off:
            save_plan(archive, None)
            return
        if folder:
            save_plan(archive, Plan(folder, Plan.keep if keep is None else keep, encrypt_to))
        elif keep is not None or encrypt_to or not load_plan(archive):
            raise InputError("give the folder that the daily backups are to go in")
        done = run_if_due(archive)
    say(f"{done.summary} {done.path}" if done else "Today's backup is there already.")


@app.command()
def new_key(file: Path) -> None:
    """Make a secret key for backups, and print its public key."""
    say(encryption.new_key(file))
    say(f"Keep {file} off this computer. Without it, no such backup opens.", err=True)


@app.command()
def restore(file: Path, key: KeyFile = None) -> None:
    """Replace the archive by a backup. The present one is kept, and can be restored in turn."""
    restored = backups.restore(file, key=key)
    _finish(restored.summary, restored.faults)


def _finish(summary: str, faults: Sequence[str]) -> None:
    for fault in faults:
        print_line(fault)
    say(summary)
    if faults:
        raise typer.Exit(1)


@contextmanager
def _exit_1_if_damaged() -> Iterator[None]:
    try:
        yield
    except DamagedBackupError as error:
        warn(str(error))
        raise typer.Exit(1) from None
