"""This computer's orders folder and results folder, and the files that Xcyt has in the latter.

A result is finished in a hidden folder of its own, and is then moved out of it under its real
name. That folder stays until the archive has noted the move, so an empty one is the proof that
the file was handed over, even when the engine has taken it since.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from xcyt.archive.database.transactions import Database
from xcyt.archive.exchange import outbox
from xcyt.archive.exchange.outbox import Result
from xcyt.archive.home import Home
from xcyt.atomic import PART_PREFIX, flush_folder, write_errors
from xcyt.errors import InputError

_CHOICE = "exchange"
_UNFINISHED = "result.part"


@dataclass(frozen=True)
class Folders:
    """Where orders arrive and where results go, as this computer reaches them."""

    orders: Path | None = None
    results: Path | None = None


def load_folders(home: Home, database: Database) -> Folders:
    return home.read_choice(_CHOICE, database, Folders, "the folders") or Folders()


def save_folders(home: Home, database: Database, folders: Folders, *, sending: bool | None) -> None:
    """Choose this computer's folders, and whether results are queued, which holds for everyone.

    None leaves that as it is.
    """
    orders, results = (
        each and home.folder_outside(each) for each in (folders.orders, folders.results)
    )
    if orders and orders == results:
        raise InputError("Orders and results need a folder each")
    if sending is not None:
        with database.writing() as db:
            outbox.set_sending(db, sending)
    home.write_choice(_CHOICE, database, Folders(orders, results))


@dataclass(frozen=True)
class ResultsFolder:
    """`tag` is the archive's."""

    path: Path
    tag: str

    def stage(self, result: Result, message: bytes) -> None:
        """Put the whole message on the disk, out of the engine's sight."""
        folder = self._staging(result)
        with write_errors(self.path):
            folder.mkdir()
            with (folder / _UNFINISHED).open("xb") as file:
                # The engine and the other workstations run under other accounts, so the folder's
                # own permissions decide who may read it. Some file systems have none to set.
                with suppress(OSError):
                    mode = stat.S_IMODE(self.path.stat().st_mode)
                    folder.chmod(mode)
                    (folder / _UNFINISHED).chmod(mode & 0o666)
                file.write(message)
                file.flush()
                os.fsync(file.fileno())
            _flush(folder, self.path)

    def hand_over(self, result: Result) -> bool:
        """Show the engine a staged result, unless that is done. False if it is not staged here."""
        folder = self._staging(result)
        with write_errors(self.path):
            with suppress(FileNotFoundError):
                (folder / _UNFINISHED).rename(self.file(result))
            try:
                handed = not any(folder.iterdir())
            except FileNotFoundError:
                return False
            _flush(self.path)
            return handed

    def file(self, result: Result) -> Path:
        """Names sort in the order of delivery, and say nothing of the patient."""
        when = f"{result.time.astimezone(UTC):%Y%m%d%H%M%S}"
        return self.path / f"{when}-{result.number:03}-{result.control_id}.hl7"

    def take_back(self, results: Iterable[Result]) -> None:
        """Delete those of these results that the engine has not taken yet."""
        with write_errors(self.path):
            for result in results:
                self.file(result).unlink(missing_ok=True)

    def sweep(self, database: Database) -> None:
        """Delete what was staged for results that are sent or erased, or by a losing attempt."""
        # Listed before the queue is read, so that an attempt which begins meanwhile is safe.
        if not (staged := list(self.path.glob(f"{PART_PREFIX}{self.tag}-*-*"))):
            return
        with database.reading() as db:
            attempts = {each.control_id: each.attempt for each in outbox.waiting(db)}
        for folder in staged:
            control_id, attempt = folder.name.split("-")[-2:]
            if attempts.get(control_id) not in ("", attempt):
                shutil.rmtree(folder, ignore_errors=True)

    def _staging(self, result: Result) -> Path:
        return self.path / f"{PART_PREFIX}{self.tag}-{result.control_id}-{result.attempt}"


def results_folder(home: Home, database: Database) -> ResultsFolder | None:
    """This computer's, if it has one."""
    if (path := load_folders(home, database).results) is None:
        return None
    with database.reading() as db:
        return ResultsFolder(path, outbox.tag(db))


def _flush(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):  # Some shares refuse, and need none.
            flush_folder(folder)
