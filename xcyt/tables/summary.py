"""A titled table of results, as text for the terminal, a page or the manual."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SummaryTable:
    """A titled table, and how its figures were come by."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
