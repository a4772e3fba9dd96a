"""A batch's CSV file, which is also its only record of what has been done.

Each row ends in a digest of the row and of what it was made from. A row that a crash tore, that
somebody edited, or whose pictures or settings have changed, does not match and is done again.
"""

import csv
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b
from io import StringIO
from pathlib import Path
from typing import Self

from xcyt.errors import InputError
from xcyt.exports import CASE_COLUMNS, save_table
from xcyt.tables import write_csv

COLUMNS = ["case", *CASE_COLUMNS, "check"]


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


class BatchTable:
    """Appends each row as it comes, and leaves them in the cases' order when it is closed.

    Args:
        keys: For each case by name, a digest of all that its result depends on.
        redo: Cases whose earlier rows are not to be kept.
    """

    def __init__(self, path: Path, keys: Mapping[str, str], *, redo: Collection[str]) -> None:
        self._path, self._keys = path, keys
        self._rows = self._earlier_rows()
        for name in redo:
            self._rows.pop(name, None)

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
        self._append(name, [*cells, digest(self._keys[name], cells)])

    def add_failure(self, name: str, values: Sequence[object]) -> None:
        """Add a row that the next run tries again, since the fault may have been mended."""
        self._append(name, _as_written([name, *values, None]))

    def _append(self, name: str, cells: list[str]) -> None:
        self._rows[name] = cells
        csv.writer(self._file, lineterminator="\n").writerow(cells)
        self._file.flush()

    def _rewrite(self) -> None:
        save_table(self._path, COLUMNS, (self._rows[name] for name in self._keys if name in self))

    def _earlier_rows(self) -> dict[str, list[str]]:
        if not self._path.is_file():
            return {}
        with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            try:
                header, *rows = list(filter(None, csv.reader(file))) or [COLUMNS]
            except csv.Error:
                header, rows = [], []
        names = {_as_written([name])[0]: name for name in self._keys}
        ours = [(names[row[0]], row) for row in rows if row[0] in names]
        finished = any(len(row) == len(COLUMNS) and row[-1] for row in rows)
        if header != COLUMNS or (finished and not ours):
            raise InputError(
                f"{self._path}: it exists, and is not this folder's table as a batch wrote it; "
                "choose another name, or delete it"
            )
        return {name: row for name, row in ours if row[-1] == digest(self._keys[name], row[:-1])}


def _as_written(values: Sequence[object]) -> list[str]:
    """The cells as they will be read back from the file."""
    text = StringIO(newline="")
    write_csv(text, (), [values])
    lines = StringIO(text.getvalue().encode(errors="replace").decode(), newline="")
    return list(csv.reader(lines))[-1]
