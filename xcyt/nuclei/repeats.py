"""Finds the nuclei that another field of the case shows too, as overlapping tiles do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from xcyt.arrays import Bools, Floats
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
_TRIES, _MOST_MATCHED, _MOST_TURNED, _REACH_PX = 4, 4000, 100, 200
_MOST_MAGNIFIED = 1.4
"""Past this it is another objective, whose profile judges its fields apart."""


class CountedNuclei:
    """The nuclei that count in one field, by which to know the same place in another field.

    The pictures are compared, and not the stage's positions, which few files give. One may be
    shifted, turned, a little magnified, and lit or compressed differently from the other.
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
        for here, there, turn in self._placings(other):
            if _same_place(self._field, here, other._field, there, turn):
                return [
                    geometry.as_points(there + turn * (outline @ (1, 1j) - here))
                    for outline in self._outlines
                ]
        return []

    def _placings(self, other: "CountedNuclei") -> Iterator[tuple[complex, complex, complex]]:
        """Ways to lay this field on the other: a point of each, and the factor that turns it.

        One like nucleus is enough to suggest a shift. A turn takes three that agree.
        """
        alike = self._textures @ other._textures.T
        for at in np.argsort(-alike.max(axis=1))[:_TRIES]:
            if alike[at].max() > _ALIKE:
                yield self._centres[at], other._centres[alike[at].argmax()], 1
        some = slice(None, None, 1 + len(self._centres) // _MOST_TURNED)
        textures = self._textures[some]
        turned = (np.roll(textures, len(_CIRCLES) * by, axis=1) for by in range(len(_SPOKES)))
        best = reduce(np.maximum, (each @ other._textures.T for each in turned)).argmax(axis=1)
        here, there = self._centres[some], other._centres[best]
        if len(here) >= 3:
            fit, agree = cv2.estimateAffinePartial2D(
                geometry.as_points(here), geometry.as_points(there)
            )
            turn = complex(*fit[:, 0]) if agree.sum() >= 3 else 0
            if 1 / _MOST_MAGNIFIED < abs(turn) < _MOST_MAGNIFIED:
                yield here @ agree[:, 0] / agree.sum(), there @ agree[:, 0] / agree.sum(), turn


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


def _same_place(one: Field, here: complex, other: Field, there: complex, turn: complex) -> bool:
    """Whether the pictures agree, as far round these two points as both reach."""
    (first, in_one), (second, in_other) = _detail(one, here, 1), _detail(other, there, turn)
    first, second = first[in_one & in_other], second[in_one & in_other]
    return bool(first @ second > _SAME_PLACE * np.linalg.norm(first) * np.linalg.norm(second))


def _detail(field: Field, centre: complex, turn: complex) -> tuple[Floats, Bools]:
    """What neither uneven light nor a pixel's shift changes much, and where the field reaches."""
    side = np.arange(-_REACH_PX, _REACH_PX, 2, dtype=np.float32)
    places = complex(centre) + complex(turn) * (side + 1j * side[:, None])
    x, y = places.real - 0.5, places.imag - 0.5
    green = cv2.remap(field.pixels, x, y, cv2.INTER_LINEAR)[..., 1].astype(np.float32)
    inside = (x >= 0) & (x <= field.width - 1) & (y >= 0) & (y <= field.height - 1)
    whole = cv2.erode(inside.astype(np.uint8), np.ones((13, 13), np.uint8))
    return np.asarray(cv2.blur(green, (3, 3)) - cv2.blur(green, (13, 13))), whole > 0
