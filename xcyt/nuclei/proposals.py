"""The network's guesses at nuclei, and the choice among those that claim the same one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from xcyt.arrays import Bools, Floats, Ints
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings


@dataclass(frozen=True, kw_only=True, eq=False)
class Proposals:
    """Outlines in the field's pixels, each with a confidence from 0 to 1."""

    rings: Rings
    confidence: Floats

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        rings, confidence = zip(*((part.rings, part.confidence) for part in parts), strict=True)
        return cls(rings=np.concatenate(rings), confidence=np.concatenate(confidence))

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, chosen: Bools | Ints) -> Self:
        return type(self)(rings=self.rings[chosen], confidence=self.confidence[chosen])

    @property
    def centres(self) -> Rings:
        return np.asarray(self.rings.mean(axis=1))

    @property
    def diameters(self) -> Floats:
        """Those of circles with the same areas."""
        return np.asarray(2 * np.sqrt(np.abs(geometry.signed_areas(self.rings)) / np.pi))

    def distinct(self) -> Self:
        """Without any that holds the centre of a surer one, or has its own centre inside one."""
        ranked = self[np.argsort(-self.confidence, kind="stable")]
        polygons = shapely.polygons(geometry.as_points(ranked.rings))
        centres = shapely.STRtree(shapely.points(geometry.as_points(ranked.centres)))
        pairs = np.sort(centres.query(polygons, predicate="contains"), axis=0)
        kept = np.ones(len(ranked), bool)
        for surer, other in sorted(pairs[:, pairs[0] != pairs[1]].T.tolist()):
            if kept[surer]:
                kept[other] = False
        return ranked[kept]
