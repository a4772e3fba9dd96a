"""One outlined nucleus."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from os import urandom
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from xcyt.arrays import Floats
from xcyt.imaging.field import Field

Outline = Floats
"""(n, 2) x, y in pixels from the top-left corner, the first pixel's centre being (0.5, 0.5).
The last point joins the first and does not repeat it."""


class Source(StrEnum):
    """Who first outlined a nucleus."""

    DRAWN = "drawn"
    DETECTED = "detected"
    IMPORTED = "imported"


class CellType(StrEnum):
    """The kind of cell that a nucleus belongs to.

    The detector gives the first five. `EPITHELIAL` is benign or tumour. Only a person gives the
    last three; a myoepithelial nucleus is also called bare bipolar.
    """

    EPITHELIAL = "epithelial"
    INFLAMMATORY = "inflammatory"
    STROMAL = "stromal"
    OTHER = "other"
    UNKNOWN = "unknown"
    MYOEPITHELIAL = "myoepithelial"
    APOCRINE = "apocrine"
    HISTIOCYTE = "histiocyte"

    @property
    def may_count(self) -> bool:
        """Whether a nucleus of this type may go into the statistics."""
        return self in (CellType.EPITHELIAL, CellType.UNKNOWN)


TYPE_COLOURS = {
    CellType.EPITHELIAL: "#e69f00",
    CellType.INFLAMMATORY: "#009e73",
    CellType.STROMAL: "#56b4e9",
    CellType.OTHER: "#d55e00",
    CellType.UNKNOWN: "#404040",
    CellType.MYOEPITHELIAL: "#f0e442",
    CellType.APOCRINE: "#cc79a7",
    CellType.HISTIOCYTE: "#0072b2",
}
"""Okabe and Ito's palette for the colour-blind, for the window and for QuPath."""


class Exclusion(StrEnum):
    """Why a nucleus does not count toward the statistics, in the words shown beside it."""

    LEFT_OUT = "left out"
    CUT = "cut by the edge"
    UNMEASURABLE = "cannot be measured"
    CROWDED = "overlaps another"
    BLURRED = "out of focus"
    DISTORTED = "crushed or a fragment"
    UNSURE = "may not be a nucleus"
    CELL_TYPE = "another cell type"
    MARKED = "under text or a mark"
    REPEATED = "counted in another field"
    OTHER_GROUP = "in another group"

    @property
    def final(self) -> bool:
        """Whether there is no measurement that a person could bring in."""
        return self in (Exclusion.CUT, Exclusion.UNMEASURABLE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Nucleus:
    """An outline, and what is known of it. An edit makes a new one with the same `id`.

    Attributes are stored by name, so a new one needs only a default for the records that lack it.

    Attributes:
        edited: Whether a person has changed it or ruled on it; detection then leaves it alone.
        confidence: The detector's, from 0 to 1.
        excluded: Why it does not count; None when it does.
        features: Values by name, once measured; in the cohort's pixels if the field has a scale.
            A nucleus that was stored before a feature existed lacks that name.
        cell_type: One that may not count excludes the nucleus, if nothing else does.
        selection_version: For a detected one, `composition.SELECTION_VERSION` as it then was.
    """

    outline: Outline
    id: str = field(default_factory=lambda: urandom(8).hex())
    source: Source = Source.DRAWN
    edited: bool = False
    confidence: float | None = None
    excluded: Exclusion | None = None
    features: dict[str, float] | None = None
    cell_type: CellType = CellType.UNKNOWN
    selection_version: int = 1

    def __post_init__(self) -> None:
        if self.excluded in (None, Exclusion.CELL_TYPE):
            excluded = None if self.cell_type.may_count else Exclusion.CELL_TYPE
            object.__setattr__(self, "excluded", excluded)

    @property
    def counts(self) -> bool:
        """Whether it is measured and goes into the statistics."""
        return self.excluded is None and self.features is not None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.outline, dtype=dtype, copy=copy)


class Outlined(Protocol):
    """What this package needs of `xcyt.case.OutlinedField`, which lies above it."""

    @property
    def field(self) -> Field: ...
    @property
    def nuclei(self) -> tuple[Nucleus, ...]: ...
    def with_nuclei(self, nuclei: Iterable[Nucleus], deleted: Iterable[Outline] = ()) -> Self: ...
