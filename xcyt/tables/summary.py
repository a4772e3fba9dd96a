"""A titled table of results, as text for the terminal, a page or the manual."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SummaryTable:
    """A title, a header, rows of text, and a `note` on the method."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
