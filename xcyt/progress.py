"""How a long job reports on itself."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Progress = Callable[[int, int], None]
"""Takes the steps done and the steps in all. It may raise, to cancel."""

T = TypeVar("T")
_STEPS = 1000


def tracked(items: Collection[T], progress: Progress | None) -> Iterator[T]:
    """The items, with a report before each."""
    for done, item in enumerate(items):
        if progress:
            progress(done, len(items))
        yield item


def part_of(whole: Progress | None, start: float, end: float) -> Progress:
    """The progress of a stage that runs from one fraction of the whole to another."""

    def report(done: int, total: int) -> None:
        if whole:
            whole(round(_STEPS * (start + (end - start) * done / total)), _STEPS)

    return report
