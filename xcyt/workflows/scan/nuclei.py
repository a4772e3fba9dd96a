"""A slide's nuclei as columns, at about 250 bytes each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from xcyt.arrays import Bools, Floats, Floats32, Ints
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei import geometry
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.detection.selection import LEAST_CONFIDENCE
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus, Source

TYPES = tuple(CellType)
"""What each code of `SlideNuclei.types` stands for."""
EXCLUSIONS = (None, *Exclusion)
"""What each code of `SlideNuclei.excluded` stands for."""
POINTS = 48
"""Of every outline."""

Chosen = Ints | Bools | slice
_MAY_COUNT = np.array([each.may_count for each in TYPES])


@dataclass(frozen=True, kw_only=True, eq=False)
class SlideNuclei:
    """One row a nucleus. Lengths are in the slide's full-resolution pixels. No array is writable.

    Attributes:
        centres: (n, 2) x, y.
        offsets: (n, `POINTS`, 2) each outline from its centre; `outlines` adds the two.
        diameters: Those of circles with the same areas.
        types: Indices into `TYPES`.
        excluded: Indices into `EXCLUSIONS`, so 0 for a nucleus that counts.
        features: (n, features) in the order and units of `xcyt.measure`; NaN if unmeasurable.
    """

    centres: Floats
    offsets: NDArray[np.float16]
    diameters: Floats32
    types: NDArray[np.uint8]
    excluded: NDArray[np.uint8]
    confidence: Floats32
    features: Floats32

    def __post_init__(self) -> None:
        for column in self.columns().values():
            column.flags.writeable = False

    @classmethod
    def of(cls, nuclei: Sequence[Nucleus], corner: complex = 0j, downsample: float = 1) -> Self:
        """From the measured nuclei of a picture that was read at `corner` and `downsample`."""
        rings = geometry.as_rings([each.outline for each in nuclei], POINTS) * downsample + corner
        centres = geometry.centres(rings)
        features = [
            [each.features[name] for name in FEATURES]
            if each.features
            else [np.nan] * len(FEATURES)
            for each in nuclei
        ]
        return cls(
            centres=geometry.as_points(centres),
            offsets=geometry.as_points(rings - centres[:, None]).astype(np.float16),
            diameters=(2 * np.sqrt(geometry.signed_areas(rings) / np.pi)).astype(np.float32),
            types=np.array([TYPES.index(each.cell_type) for each in nuclei], np.uint8),
            excluded=np.array([EXCLUSIONS.index(each.excluded) for each in nuclei], np.uint8),
            confidence=np.array([each.confidence for each in nuclei], np.float32),
            features=np.array(features, np.float32).reshape(-1, len(FEATURES)),
        )

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        columns = [part.columns() for part in parts or [cls.of([])]]
        return cls(**{name: np.concatenate([c[name] for c in columns]) for name in columns[0]})

    def columns(self) -> dict[str, NDArray[Any]]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __len__(self) -> int:
        return len(self.types)

    def __getitem__(self, chosen: Chosen) -> Self:
        return type(self)(**{name: column[chosen] for name, column in self.columns().items()})

    @cached_property
    def counted(self) -> Bools:
        """Whether each is measured, and of a kind and quality to go into statistics."""
        return np.asarray(self.excluded == 0)

    @cached_property
    def doubtful(self) -> Bools:
        """Whether each is one that `detect` might as well have missed. None of these counts."""
        return self.confidence < LEAST_CONFIDENCE

    @cached_property
    def epithelial(self) -> Bools:
        """Whether each is epithelial or may be, and is not doubtful."""
        return np.asarray(_MAY_COUNT[self.types] & ~self.doubtful)

    def outlines(self, chosen: Chosen = slice(None)) -> Floats:
        """(m, `POINTS`, 2) x, y on the slide."""
        return np.asarray(self.centres[chosen, None] + self.offsets[chosen])

    def inside(self, region: SlideRegion) -> Ints:
        """The indices of those whose centres lie in the region."""
        x, y = self.centres.T
        rows = np.flatnonzero((region.y <= y) & (y < region.y + region.height))
        return np.asarray(rows[(region.x <= x[rows]) & (x[rows] < region.x + region.width)])

    def as_nuclei(self, chosen: Chosen = slice(None)) -> list[Nucleus]:
        """As objects, with outlines on the slide."""
        part = self[chosen]
        rows = zip(
            geometry.as_outlines(list(part.outlines())),
            part.types.tolist(),
            part.excluded.tolist(),
            part.confidence.tolist(),
            part.features.tolist(),
            np.isfinite(part.features.sum(axis=1)).tolist(),
            strict=True,
        )
        return [
            Nucleus(
                outline=outline,
                source=Source.DETECTED,
                confidence=confidence,
                cell_type=TYPES[cell_type],
                excluded=EXCLUSIONS[excluded],
                features=dict(zip(FEATURES, values, strict=True)) if is_measured else None,
                selection_version=SELECTION_VERSION,
            )
            for outline, cell_type, excluded, confidence, values, is_measured in rows
        ]
