"""Finds the nuclei that another field of the case shows too, as overlapping tiles do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from xcyt.arrays import Floats, Pixels
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.nuclei.overlap import same_nucleus
from xcyt.nuclei.snake import profiles

_SPOKES = np.exp(2j * np.pi * np.arange(24) / 24)
_CIRCLES = np.array([0.25, 0.45, 0.65, 0.85, 1.3], np.float32)
"""In radii from a nucleus's centre."""
_ALIKE, _SAME_PLACE = 0.6, 0.85
"""Correlations: of two nuclei's textures, and of the pictures round them once laid together."""
_TRIES, _MOST_MATCHED, _REACH_PX = 4, 4000, 200


class CountedNuclei:
    """The nuclei that count in one field, by which to know the same place in another field.

    The pictures are compared, and not the stage's positions, which few files give. One may be
    shifted, lit or compressed differently from the other, but not turned or magnified.
    """

    def __init__(self, field: Field, nuclei: Sequence[Nucleus]) -> None:
        self._field = field
        self._outlines = [nucleus.outline for nucleus in nuclei if nucleus.excluded is None]
        self._centres, self._textures = np.empty(0, complex), np.empty((0, 0), np.float32)
        if self._outlines:
            step = 1 + len(self._outlines) // _MOST_MATCHED
            rings = geometry.as_rings(self._outlines[::step], len(_SPOKES))
            self._centres = geometry.centres(rings)
            spokes = np.asarray(geometry.radii(rings) * _SPOKES, complex)
            grey = profiles(field, self._centres[:, None] + 0 * spokes, spokes, _CIRCLES)
            # All nuclei are dark discs, so only what changes round each circle tells them apart.
            texture = (grey - grey.mean(axis=1, keepdims=True)).reshape(len(rings), -1)
            self._textures = texture / (np.linalg.norm(texture, axis=1, keepdims=True) + 1)

    def shown_in(self, other: "CountedNuclei") -> list[Floats]:
        """These outlines in the other field's pixels, or none if the two do not overlap."""
        if not (self._outlines and other._outlines):
            return []
        alike = self._textures @ other._textures.T
        likeness = alike.max(axis=1)
        for at in np.argsort(-likeness)[:_TRIES]:
            here, there = self._centres[at], other._centres[alike[at].argmax()]
            if likeness[at] > _ALIKE and _same_place(self._field, here, other._field, there):
                shift = (there.real - here.real, there.imag - here.imag)
                return [outline + shift for outline in self._outlines]
        return []


def without_repeats(
    field: Field, nuclei: Sequence[Nucleus], others: Sequence[CountedNuclei]
) -> list[Nucleus]:
    """A field's nuclei, with each excluded that counts in one of the case's other fields."""
    if not others:
        return list(nuclei)
    own = CountedNuclei(field, nuclei)
    counted = [outline for other in others for outline in other.shown_in(own)]
    repeats = set(same_nucleus([nucleus.outline for nucleus in nuclei], counted)[0].tolist())
    return [
        replace(each, excluded=Exclusion.REPEATED) if at in repeats and not each.excluded else each
        for at, each in enumerate(nuclei)
    ]


def counted_again(
    field: Field, nuclei: Sequence[Nucleus], gone: CountedNuclei, others: Iterable[CountedNuclei]
) -> list[Nucleus]:
    """A field's nuclei, with those counting again that were repeats of a field now `gone`."""
    freed = [
        replace(each, excluded=None) if each.excluded is Exclusion.REPEATED else each
        for each in nuclei
    ]
    if not gone.shown_in(CountedNuclei(field, freed)):
        return list(nuclei)
    again = without_repeats(field, freed, list(others))
    pairs = zip(nuclei, again, strict=True)
    return [new if old.excluded and not new.excluded else old for old, new in pairs]


def _same_place(one: Field, here: complex, other: Field, there: complex) -> bool:
    """Whether the pictures agree, as far round these two points as both reach."""
    points = np.array([(here.imag, here.real), (there.imag, there.real)]).round().astype(int)
    sizes = np.array([one.pixels.shape[:2], other.pixels.shape[:2]])
    before = points.min(axis=0).clip(0, _REACH_PX)
    after = (sizes - points).min(axis=0).clip(0, _REACH_PX)
    if not (before.all() and after.all()):
        return False
    first, second = (
        _detail(field.pixels[y - before[0] : y + after[0], x - before[1] : x + after[1]])
        for field, (y, x) in zip((one, other), points, strict=True)
    )
    return float(np.vdot(first, second)) > _SAME_PLACE


def _detail(pixels: Pixels) -> Floats:
    """A unit vector that neither uneven light nor a pixel's shift changes much."""
    green = pixels[..., 1].astype(np.float32)
    detail = cv2.blur(green, (5, 5)) - cv2.blur(green, (25, 25))
    return np.asarray(detail / (np.linalg.norm(detail) or 1))
