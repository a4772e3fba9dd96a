"""A batch's CSV file, which is also its only record of what has been done.

Each row ends in a digest of the row and of what it was made from. A row that a crash tore, that
somebody edited, or whose pictures or settings have changed, does not match and is done again.
"""

import csv
import shutil
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from io import StringIO
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from xcyt.errors import InputError
from xcyt.tables.writing import save_table, write_csv
from xcyt.workflows.export import CASE_COLUMNS

COLUMNS = ["case", *CASE_COLUMNS, "pictures", "passed_over", "check"]


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


class _Checks(NamedTuple):
    """A row's digest says whether its report was written with it, or may be an older one."""

    plain: str
    reported: str


class BatchTable:
    """Appends each row as it comes, and leaves them in the cases' order when it is closed.

    Args:
        keys: For each case by name, a digest of all that its result depends on.
        has_report: Whether a case's report is there; None when no reports are wanted.

    Attributes:
        previous: A copy of the earlier table, made if any of its results is not being kept.
    """

    def __init__(
        self, path: Path, keys: Mapping[str, str], *, has_report: Callable[[str], bool] | None
    ) -> None:
        self._path, self._keys, self._reporting = path, keys, has_report is not None
        self._rows: dict[str, list[str]] = {}
        self.previous: Path | None = None
        for name, row in self._earlier_results():
            if name is None or row[-1] not in (checks := self._checks(name, row[:-1])):
                self.previous = self.previous or _copy_aside(path)
            elif has_report is None or (row[-1] == checks.reported and has_report(name)):
                self._rows[name] = row

    def __enter__(self) -> Self:
        self._rewrite()
        self._file = self._path.open("a", encoding="utf-8", newline="")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._rewrite()

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, name: str, values: Sequence[object]) -> None:
        cells = _as_written([name, *values])
        checks = self._checks(name, cells)
        self._append(name, [*cells, checks.reported if self._reporting else checks.plain])

    def add_failure(self, name: str, values: Sequence[object]) -> None:
        """Add a row that the next run tries again, since the fault may have been mended."""
        self._append(name, _as_written([name, *values, None]))

    def _append(self, name: str, cells: list[str]) -> None:
        self._rows[name] = cells
        csv.writer(self._file, lineterminator="\n").writerow(cells)
        self._file.flush()

    def _rewrite(self) -> None:
        save_table(self._path, COLUMNS, (self._rows[name] for name in self._keys if name in self))

    def _checks(self, name: str, cells: list[str]) -> _Checks:
        key = self._keys[name]
        return _Checks(plain=digest(key, cells), reported=digest(key, cells, "reported"))

    def _earlier_results(self) -> list[tuple[str | None, list[str]]]:
        """The whole rows that hold a result, each with its case if that is still in the folder."""
        if not self._path.is_file():
            return []
        with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            try:
                header, *rows = list(filter(None, csv.reader(file))) or [COLUMNS]
            except csv.Error:
                header, rows = [], []
        names = {_as_written([name])[0]: name for name in self._keys}
        # Another version's table has other columns between these two, and is all done again.
        ours = header[:1] + header[-1:] == [COLUMNS[0], COLUMNS[-1]]
        results = [
            (names.get(row[0]), row)
            for row in (rows if ours else ())
            if len(row) >= len(header) and len(row[len(header) - 1]) == len(digest())
        ]
        if not ours or (results and not any(name for name, _ in results)):
            raise InputError(
                f"{self._path}: it exists, and is not this folder's table as a batch wrote it; "
                "choose another name, or delete it"
            )
        return results


def _copy_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.previous-{number}") for number in count(1))
    return Path(shutil.copy(path, next(name for name in names if not name.exists())))


def _as_written(values: Sequence[object]) -> list[str]:
    """The cells as they will be read back from the file."""
    text = StringIO(newline="")
    write_csv(text, (), [values])
    lines = StringIO(text.getvalue().encode(errors="replace").decode(), newline="")
    return list(csv.reader(lines))[-1]
