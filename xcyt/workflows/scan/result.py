"""What a scan of a whole slide found, and all that follows from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xcyt.arrays import Floats, Floats32, Ints
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.nucleus import CellType
from xcyt.workflows.scan.groups import Groups, cohering, nucleus_atypia
from xcyt.workflows.scan.nuclei import TYPES, SlideNuclei

LARGE_GROUP = 10
"""The cells in a group that counts toward adequacy."""
_SQUARE_UM = 64
_SQUARE_PX = 256
_MOST_SQUARES = 512
"""Along a map's longer side."""


@dataclass(frozen=True, kw_only=True)
class Adequacy:
    """Evidence on whether a smear is adequate. It informs the clinician and decides nothing.

    Attributes:
        large_groups: How many clusters have `LARGE_GROUP` or more epithelial cells.
        single_share: Of the epithelial cells, those that touch no other; None if there are none.
    """

    large_groups: int
    single_share: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Maps:
    """(rows, columns) arrays over the slide, from its corner, in squares of `square_px`.

    Attributes:
        cellularity: The number of nuclei in each square.
        atypia: That of the most atypical group with a nucleus there; NaN where there is none.
    """

    square_px: int
    cellularity: Ints
    atypia: Floats32


@dataclass(frozen=True, kw_only=True, eq=False)
class Scan:
    """Immutable. Each derived part is worked out when first asked for, and kept.

    Attributes:
        whole: The slide's name and extent.
        um_per_px: The scale that it was scanned at; None if unknown.
        complete: False for the results so far, whose indices and ranks will change.
        unread: The parts that are damaged in the file, and so were not searched.
    """

    whole: SlideRegion
    um_per_px: float | None
    nuclei: SlideNuclei
    complete: bool = True
    unread: tuple[SlideRegion, ...] = ()

    @cached_property
    def atypia(self) -> Floats:
        """For each nucleus, in standard deviations from the slide's usual one; or NaN."""
        return nucleus_atypia(self.nuclei)

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.nuclei, self.atypia, self._clusters, self.whole)

    @cached_property
    def by_type(self) -> dict[CellType, int]:
        """How many nuclei there are of each type that was seen."""
        counts = np.bincount(self.nuclei.types, minlength=len(TYPES)).tolist()
        return {kind: count for kind, count in zip(TYPES, counts, strict=True) if count}

    @cached_property
    def adequacy(self) -> Adequacy:
        sizes = np.bincount(self._clusters[self._clusters >= 0])
        return Adequacy(
            large_groups=int((sizes >= LARGE_GROUP).sum()),
            single_share=float((sizes == 1).sum() / sizes.sum()) if len(sizes) else None,
        )

    @cached_property
    def maps(self) -> Maps:
        extent = (self.whole.height, self.whole.width)
        usual_px = _SQUARE_UM / self.um_per_px if self.um_per_px else _SQUARE_PX
        square_px = math.ceil(max(usual_px, max(extent) / _MOST_SQUARES))
        shape = tuple(math.ceil(side / square_px) for side in extent)
        columns, rows = (self.nuclei.centres // square_px).astype(np.intp).T
        squares = np.ravel_multi_index((rows, columns), shape, mode="clip")
        atypia = np.full(math.prod(shape), np.nan, np.float32)
        np.fmax.at(atypia, squares, np.append(np.nan, self.groups.scores)[self.groups.ranks])
        return Maps(
            square_px=square_px,
            cellularity=np.bincount(squares, minlength=atypia.size).reshape(shape),
            atypia=atypia.reshape(shape),
        )

    @property
    def cautions(self) -> list[str]:
        """Sentences that must be shown with the result."""
        said = []
        if self.unread:
            first = self.unread[0]
            share = sum(each.width * each.height for each in self.unread) / (
                self.whole.width * self.whole.height
            )
            said.append(
                f"{max(share, 0.0001):.2%} of the slide is damaged in the file and was not "
                f"searched, first at x {first.x:,}, y {first.y:,}. Copy or scan the slide again."
            )
        if self.complete and not len(self.nuclei):
            said.append("No nucleus was found on the slide.")
        elif self.um_per_px is None:
            said.append("The slide has no scale, so sizes are in pixels.")
        return said

    @cached_property
    def _clusters(self) -> Ints:
        return cohering(self.nuclei)
