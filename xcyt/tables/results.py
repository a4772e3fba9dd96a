"""Ties each result to the row that it came from, so that none can land on another patient."""

import re
from collections.abc import Iterator, Sequence
from heapq import merge
from operator import itemgetter

from xcyt.tables.reading import Table, is_missing, is_number

_IDENTIFIER = re.compile(
    r"\b(id|ids|pid|uid|uuid|mrn|accession|name|surname|path|file|filename|unnamed)\b|^$"
    r"|^(patient|subject|case|sample|specimen|slide|scan|study|exam|examination|image|lesion|row"
    r"|record|index|lab|hospital)( ?(id|uid|no|nr|number|code( number)?|#))?$"
)
_SERIAL = re.compile(r"\d{3,}")


def names_an_identifier(heading: str) -> bool:
    """Whether a column's name is like `patient`, `Case No.`, `sampleID` or `file_name`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[._-]", " ", heading).casefold().split()
    return bool(_IDENTIFIER.search(" ".join(words)))


def identifier_columns(table: Table) -> list[int]:
    """The columns named like identifiers.

    Failing those, the first with a different word a row, or a first column of long whole numbers.
    """
    named = [
        at
        for at, heading in enumerate(table.header)
        if names_an_identifier(heading) and (heading or any(table.texts(at)))
    ]
    if named:
        return named
    for at in range(len(table.header)):
        cells = [row[at].strip() for row in table.rows[:200] if not is_missing(row[at])]
        if len({cell for cell in cells if not is_number(cell)}) > max(0.8 * len(cells), 1):
            return [at]
        if at == 0 and len({*filter(_SERIAL.fullmatch, cells)}) > 0.8 * len(cells):
            return [at]
    return []


def with_source_rows(
    table: Table, header: Sequence[str], results: Sequence[Sequence[object]]
) -> tuple[list[str], Iterator[list[object]]]:
    """A header and rows for `write_csv` that line up with the table's sheet, header to header.

    Each result gains the table's identifier columns and its row's `line`. A blank row, comment,
    repeated header or total gets a row too, with only its line and its `reason`.

    Args:
        results: One for each of `table.rows`, with a cell for each name in `header`.
    """
    identifiers = [at for at in identifier_columns(table) if table.header[at] not in header]
    cells = zip(*map(table.texts, identifiers), table.lines, strict=True)
    found = ([*result, *source] for result, source in zip(results, cells, strict=True))
    gaps: Iterator[list[object]] = (
        [*(why if name == "reason" else None for name in header), *[None] * len(identifiers), line]
        for line, why in table.skipped.items()
    )
    names = [table.header[at] or "row" for at in identifiers]
    return [*header, *names, "line"], merge(found, gaps, key=itemgetter(-1))
