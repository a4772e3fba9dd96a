"""Takes orders from a file, or from a folder that an integration engine writes to."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex

from xcyt.archive.errors import NotAllowedError
from xcyt.archive.exchange import set_aside
from xcyt.archive.exchange.intake import Taken, take
from xcyt.archive.exchange.set_aside import SetAside
from xcyt.archive.store import Archive
from xcyt.atomic import PART_PREFIX
from xcyt.errors import InputError, one_line
from xcyt.progress import Progress, tracked
from xcyt.workflows.exchange import hl7
from xcyt.workflows.exchange.order_message import orders_in, patient_ids

MOST_BYTES = 20_000_000
QUIET_SECONDS = 2.0
"""How long a file must have stayed the same before it is taken."""
UNENDED_SECONDS, UNCLOSED_SECONDS = 10.0, 60.0
"""The same, for one that does not end its last line, and for one with an open frame or batch."""
_IGNORED = re.compile(
    r"^[.~]|\.(tmp|temp|part|partial|filepart|lock|lck|sem)$|^(thumbs\.db|desktop\.ini)$", re.I
)
_CLAIMED = f"{PART_PREFIX}order-"


@dataclass
class Received:
    """`left` says of each file that is still in the folder why it was not taken."""

    taken: list[Taken] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    left: list[str] = field(default_factory=list)

    def add(self, other: "Received") -> None:
        self.taken += other.taken
        self.set_aside += other.set_aside
        self.left += other.left


def read_file(path: Path) -> list[bytes]:
    """The messages in a file. Raises InputError if it is too large, or is not HL7."""
    data = _read(path)
    if not (found := hl7.messages(data)) and not _is_empty_batch(data):
        raise InputError(f"{path}: {hl7.NOT_HL7}")
    return found


def receive(
    archive: Archive, messages: list[bytes], source: str, progress: Progress | None = None
) -> Received:
    """Take each order in the messages. A message with any that cannot be is set aside too."""
    received = Received()
    waiting = {each.id for each in set_aside.listed(archive.database)}
    for message in tracked(messages, progress):
        causes, segments, orders = [], [], []
        try:
            segments = hl7.segments(message)
            orders = orders_in(segments)
        except InputError as error:
            causes.append(str(error))
        for order in orders:
            if isinstance(order, InputError):
                causes.append(str(order))
                continue
            try:
                received.taken.append(take(archive.database, archive.images, order))
            except InputError as error:
                causes.append(f"order {order.details.accession}: {error}")
        if causes:
            cause = "; ".join(dict.fromkeys(causes))
            cause, ids = cause[0].upper() + cause[1:], patient_ids(segments)
            received.set_aside.append(
                set_aside.put(
                    archive.database, message, source=source, cause=cause, patient_ids=ids
                )
            )
        elif set_aside.identifier(message) in waiting:
            with suppress(NotAllowedError):  # A trainee's success leaves it for another to clear.
                set_aside.remove(archive.database, [set_aside.identifier(message)])
    return received


def try_again(archive: Archive, aside: SetAside) -> Received:
    """Take a message that was set aside, once whatever stood in its way has been put right."""
    return receive(archive, [set_aside.message_of(archive.database, aside.id)], aside.source)


class Inbox:
    """An orders folder, which other workstations may be watching too.

    A finished file is renamed out of its sender's way, taken, and then deleted. Anyone takes a
    renamed file that they find, so a crash loses none, and taking one twice changes nothing.
    """

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self.folder, self._clock = folder, clock
        self.unsettled = False
        """Whether the last look left a file because it may still be growing."""
        self._since: dict[tuple[Path, int, int], float] = {}
        self._refused: dict[tuple[Path, int, int], str] = {}

    def collect(self, archive: Archive, progress: Progress | None = None) -> Received:
        """Take the files that are finished, oldest first."""
        received = Received(left=list(self._claim()))
        for *_, path in sorted(_stamped(self.folder.glob(f"{_CLAIMED}*"))):
            try:
                data = path.read_bytes()
            except FileNotFoundError:  # Another workstation has dealt with it.
                continue
            messages = hl7.messages(data) or [data] * (not _is_empty_batch(data))
            received.add(receive(archive, messages, _own_name(path), progress))
            # On Windows it cannot go while another workstation reads it, which then deletes it.
            with suppress(FileNotFoundError, PermissionError):
                path.unlink()
        return received

    def _claim(self) -> Iterator[str]:
        """Rename each finished file of orders. Yields why any other is left as it is."""
        now, self.unsettled = self._clock(), False
        paths = (each for each in self.folder.iterdir() if not _IGNORED.search(each.name))
        stamps = [(path, size, written) for written, _, size, path in sorted(_stamped(paths))]
        self._since = {stamp: self._since.get(stamp, now) for stamp in stamps}
        self._refused = {stamp: self._refused[stamp] for stamp in stamps if stamp in self._refused}
        for stamp, since in self._since.items():
            path, _, written = stamp
            if stamp in self._refused:
                yield self._refused[stamp]
                continue
            if now - since < QUIET_SECONDS:
                self.unsettled = True
                continue
            # A share's clock may be wrong, so a file's own time can shorten only the longer waits.
            age = max(now - since, time.time() - written / 1e9)
            try:
                data = _read(path)
                unended = UNENDED_SECONDS * (not hl7.ends_its_line(data))
                if age < (unended if hl7.is_closed(data) else UNCLOSED_SECONDS):
                    self.unsettled = True
                    continue
                # Somebody's own file, in a folder that was chosen by mistake, must not be deleted.
                if path.suffix.lower() != ".hl7" and not hl7.is_hl7(data):
                    raise InputError(f"{path}: {hl7.NOT_HL7}")
                path.rename(path.with_name(f"{_CLAIMED}{token_hex(4)}-{path.name[-100:]}"))
            except FileNotFoundError:
                continue
            except InputError as error:
                self._refused[stamp] = str(error)
                yield str(error)
            except OSError as error:  # Windows refuses while the sender still has it open.
                if age >= UNENDED_SECONDS:
                    yield one_line(error)


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise InputError(f"{path}: a file of orders has at most {MOST_BYTES // 10**6} MB")
    return data


def _is_empty_batch(data: bytes) -> bool:
    return hl7.is_hl7(data) and not hl7.messages(data)


def _own_name(claimed: Path) -> str:
    return claimed.name.removeprefix(_CLAIMED).partition("-")[2]


def _stamped(paths: Iterator[Path]) -> Iterator[tuple[int, str, int, Path]]:
    """For each file: when it was written, its sender's name for it, its size and its path."""
    for path in paths:
        with suppress(FileNotFoundError):
            if path.is_file():
                found, claimed = path.stat(), path.name.startswith(_CLAIMED)
                yield (
                    found.st_mtime_ns,
                    _own_name(path) if claimed else path.name,
                    found.st_size,
                    path,
                )
