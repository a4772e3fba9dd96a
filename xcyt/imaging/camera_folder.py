"""Notices the pictures that a microscope camera's own software saves into a folder."""

import filecmp
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from time import monotonic

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import reading
from xcyt.imaging.field import Field
from xcyt.imaging.folder import may_be_picture
from xcyt.imaging.reader import read_fields
from xcyt.imaging.suitability import shrunk

State = tuple[int, int]
"""A file's size, and when it was last written."""

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload")
_STILL_S = 1.0
_PATIENCE_S = 10.0
_THUMBNAIL_PX = 160


@dataclass(frozen=True, kw_only=True, eq=False)
class Arrival:
    """A new file: a picture that has been read through to its end, or why it is not offered.

    `key` is the same for the same pixels, under any name.
    """

    path: Path
    key: object
    thumbnail: Pixels | None = None
    fault: str | None = None


@dataclass(kw_only=True)
class _NewFile:
    state: State
    still_since: float
    arrival: Arrival | None = None


class FolderWatch:
    """Watches a folder and those directly in it. What is there already is another patient's.

    It asks the file system each time, since network shares send no notice of changes.
    """

    def __init__(
        self,
        folder: Path,
        *,
        filed_in: Callable[[Field], str | None] = lambda _: None,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        """`filed_in` names the case that already has a picture's pixels, if any has."""
        self.folder = folder
        self._filed_in = filed_in
        self._clock = clock
        self._old = self._states()
        self._new: dict[Path, _NewFile] = {}

    def poll(self, *, bit_depth: int | None = None) -> list[Arrival]:
        """The new files that are now complete, oldest first, each as the same object every time.

        A file that changes again leaves the list, and comes back as another arrival.
        """
        now = self._clock()
        self._new = {
            path: known
            if (known := self._new.get(path)) and known.state == state
            else _NewFile(state=state, still_since=now)
            for path, state in sorted(self._states().items(), key=lambda item: item[1][1])
            if self._old.get(path) != state
        }
        for path, file in self._new.items():
            if file.arrival is None and now - file.still_since >= _STILL_S:
                try:
                    file.arrival = self._arrival(path, file.state, bit_depth)
                except InputError as error:
                    # A slow writer may have paused, or may still have the file locked.
                    if now - file.still_since >= _PATIENCE_S:
                        fault = str(error).replace(str(path), path.name)
                        file.arrival = Arrival(path=path, key=(path, file.state), fault=fault)
        return [file.arrival for file in self._new.values() if file.arrival]

    def _arrival(self, path: Path, state: State, bit_depth: int | None) -> Arrival:
        if self._was_there(path, state):
            fault = f"{path.name} is not new: it was in the folder before, under another name."
            return Arrival(path=path, key=(path, state), fault=fault)
        field, *_ = read_fields(path, bit_depth=bit_depth)
        key = blake2b(field.pixels.tobytes()).digest()
        if case := self._filed_in(field):
            fault = f"{path.name} is not new: that picture is already in the case “{case}”."
            return Arrival(path=path, key=key, fault=fault)
        return Arrival(path=path, key=key, thumbnail=shrunk(field.pixels, _THUMBNAIL_PX))

    def _was_there(self, path: Path, state: State) -> bool:
        """Whether a file is one of the old ones, renamed or copied. They are too many to decode."""
        for old, old_state in self._old.items():
            with suppress(OSError):
                copied = old != path and old_state[0] == state[0]
                if old_state == state or (copied and filecmp.cmp(old, path, shallow=False)):
                    return True
        return False

    def _states(self) -> dict[Path, State]:
        with reading(self.folder):
            return dict(_pictures(self.folder, depth=1))


def _pictures(folder: Path, *, depth: int) -> Iterator[tuple[Path, State]]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        with suppress(OSError):  # Renamed or removed since it was listed.
            if path.is_dir():
                yield from _pictures(path, depth=depth - 1) if depth else ()
            elif path.suffix.lower() not in _UNFINISHED and may_be_picture(path):
                status = path.stat()
                yield path, (status.st_size, status.st_mtime_ns)
