from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import Point, Polygon, box, union_all

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.editing import merge, reconcile, split
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source


def disc(x, y, radius=15):
    return Point(x, y).buffer(radius)


def points(shape):
    return np.array(shape.exterior.coords[:-1])


def iou(outline, shape):
    return Polygon(outline).intersection(shape).area / Polygon(outline).union(shape).area


def picture(*centres):
    y, x = np.mgrid[:100, :160] + 0.5
    cover = np.max([np.clip(15.5 - np.hypot(x - cx, y - cy), 0, 1) for cx, cy in centres], axis=0)
    return Field(pixels=np.dstack([(230 - 140 * cover).astype(np.uint8)] * 3))


def detected(x, y, **changes):
    return Nucleus(outline=points(disc(x, y)), source=Source.DETECTED, **changes)


PAIR = points(union_all([disc(60, 50), disc(87, 50)]))


@pytest.mark.parametrize(
    "stroke",
    [
        [(73.5, 20), (73.5, 80)],
        [(73.5, 46), (73.5, 54)],
        [(73, 30), (74, 50), (74, 50), (73, 70), (73, 70)],
    ],
    ids=["right across", "stopping short", "with pauses"],
)
def test_a_stroke_parts_two_touching_nuclei(stroke):
    left, right = sorted(split(picture((60, 50), (87, 50)), PAIR, stroke), key=np.mean)
    assert iou(left, disc(60, 50)) > 0.9
    assert iou(right, disc(87, 50)) > 0.9


@pytest.mark.parametrize(
    "stroke", [[], [(73, 50)], [(73, 50), (73, 50)], [(0, 0), (0, 90)], [(46, 0), (46, 90)]]
)
def test_a_stroke_that_cuts_nothing_says_what_to_do(stroke):
    with pytest.raises(InputError, match="draw a line right across"):
        split(picture((60, 50), (87, 50)), PAIR, stroke)


@pytest.mark.parametrize("gap", [-4, 0, 3])
def test_the_halves_of_a_nucleus_merge_into_it(gap):
    whole = disc(60, 50)
    halves = [whole & box(0, 0, 60 - gap / 2, 100), whole & box(60 + gap / 2, 0, 160, 100)]
    assert iou(merge(picture((60, 50)), [points(half) for half in halves]), whole) > 0.95


def test_only_neighbours_merge():
    field = picture((40, 50), (120, 50))
    with pytest.raises(InputError, match="lie apart"):
        merge(field, [points(disc(40, 50)), points(disc(120, 50))])
    with pytest.raises(InputError, match="two or more"):
        merge(field, [points(disc(40, 50))])


def test_a_rerun_replaces_untouched_detections():
    new = [detected(21, 20)]
    assert reconcile([detected(20, 20), detected(90, 20)], new) == tuple(new)


@pytest.mark.parametrize(
    "mine",
    [
        Nucleus(outline=points(disc(22, 20, 10))),
        Nucleus(outline=points(disc(22, 20, 25)), source=Source.IMPORTED),
        detected(22, 20, edited=True, excluded=Exclusion.LEFT_OUT),
    ],
    ids=["drawn", "imported", "left out"],
)
def test_a_rerun_neither_replaces_nor_doubles_what_a_person_did(mine):
    neighbour = detected(55, 20)
    assert reconcile([mine], [detected(20, 20), neighbour]) == (mine, neighbour)


def test_a_rerun_does_not_bring_back_what_was_deleted():
    other = detected(90, 20)
    assert reconcile([], [detected(20, 20), other], deleted=[points(disc(21, 21))]) == (other,)


def test_a_rerun_in_a_region_leaves_the_rest_alone():
    outside, new = detected(120, 20), detected(21, 20)
    assert reconcile([detected(20, 20), outside], [new], region=(0, 0, 60, 60)) == (outside, new)


@given(st.lists(st.booleans(), max_size=8))
def test_running_again_changes_nothing(edited):
    found = [detected(20 + 40 * place, 20) for place in range(len(edited))]
    existing = [replace(each, edited=flag) for each, flag in zip(found, edited, strict=True)]
    once = reconcile(existing, found)
    assert len(once) == len(found)
    assert reconcile(once, found) == once
