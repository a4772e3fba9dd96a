"""Tables as the manual has them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain


def table_lines(header: Sequence[object], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    for row in chain([header, ["---"] * len(header)], rows):
        yield f"| {' | '.join(map(str, row))} |"


def print_table(header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Print each row as it comes, and a blank line after the last."""
    for line in table_lines(header, rows):
        print(line, flush=True)
    print()
