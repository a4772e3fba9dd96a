"""Lays irregular shapes close together, like biscuits on a tray."""

import math
from collections.abc import Sequence

import numpy as np

from xcyt.arrays import Bools, Ints

_FILLED = 0.75
"""About how much of the tray they come to cover; it is made square on that assumption."""


def packed(shapes: Sequence[Bools]) -> tuple[Ints, Ints]:
    """An x, y for each shape at which none meet, and a picture of their indices with -1 between.

    Each goes to the first place where it fits, in reading order, so the large should come first.
    The tray is held as the bits of one integer, on which a shift tries every place at once.
    """
    area = sum(map(np.count_nonzero, shapes))
    width = max(round(math.sqrt(area / _FILLED)), *(shape.shape[1] + 1 for shape in shapes))
    places, taken, height = [], 0, 0
    for shape in shapes:
        rows, columns = shape.shape
        wide = np.zeros((rows, width), bool)
        wide[:, :columns] = shape
        # Bit i of `ahead[k]` says whether any of the 2**k places from i on is taken.
        ahead = [taken]
        for power in range(columns.bit_length() - 1):
            ahead.append(ahead[-1] | ahead[-1] >> 2**power)
        blocked = _bits(np.tile(np.arange(width) > width - columns, height + 1))
        runs = np.flatnonzero(np.diff(wide.ravel(), prepend=False)).reshape(-1, 2)
        for start, stop in runs.tolist():
            power = (stop - start).bit_length() - 1
            blocked |= ahead[power] >> start | ahead[power] >> (stop - 2**power)
        first_free = (~blocked & (blocked + 1)).bit_length() - 1
        taken |= _bits(wide) << first_free
        y, x = divmod(first_free, width)
        places.append((x, y))
        height = max(height, y + rows)

    owners = np.full((height, width), -1)
    for at, (shape, (x, y)) in enumerate(zip(shapes, places, strict=True)):
        owners[y : y + shape.shape[0], x : x + shape.shape[1]][shape] = at
    return np.array(places), owners


def _bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
