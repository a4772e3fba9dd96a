import cv2
import numpy as np
import pytest

from tools.detector.bias import fates, pleomorphic_smears
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.network import Proposals
from xcyt.nuclei.detection.selection import exclusions, worth_showing
from xcyt.nuclei.measurement.measure import cut_by_edge
from xcyt.nuclei.nucleus import CellType, Exclusion

TURNS = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def ellipse(x, y, across=14, down=14):
    return x + across * np.cos(TURNS) + 1j * (y + down * np.sin(TURNS))


def verdict(ring, *, confidence=0.9, blur=0.8, depth=1, marked=0, cell_type=CellType.UNKNOWN):
    """What becomes of one nucleus in a field with a row of ordinary ones."""
    rings = np.array([ring, *(ellipse(x, 30) for x in range(40, 280, 45))])
    darkness = np.zeros((200, 300), np.float32)
    for each, sigma in zip(rings, [blur] + [0.8] * 6, strict=True):
        corners = np.column_stack([each.real, each.imag]).astype(np.int32)
        shape = cv2.fillPoly(np.zeros_like(darkness), [corners], 1)
        shape *= depth if (each == ring).all() else 1
        darkness = np.maximum(darkness, cv2.GaussianBlur(shape, (0, 0), sigma))
    field = Field(pixels=np.dstack([(230 - 140 * darkness).astype(np.uint8)] * 3))
    found = Proposals(
        rings=rings,
        confidence=np.array([confidence] + [0.9] * 6),
        type_chances=np.full((7, 4), 0.25),
        marked=np.array([marked] + [0] * 6),
    )
    types = [cell_type] + [CellType.EPITHELIAL] * 6
    return exclusions(field, found, types, cut_by_edge(field, rings))[0]


@pytest.mark.parametrize(
    "ring",
    [
        ellipse(150, 120),
        ellipse(150, 125, 55, 55),
        ellipse(150, 120, 45, 18),
        150 + 120j + 30 * (1 + 0.2 * np.cos(5 * TURNS)) * np.exp(1j * TURNS),
        ellipse(40, 58),
    ],
    ids=["ordinary", "huge", "oval", "lobed", "just touching"],
)
def test_a_whole_sharp_nucleus_counts_whatever_its_size_shape_and_pallor(ring):
    assert verdict(ring) is None
    assert verdict(ring, depth=0.35, confidence=0.72) is None


@pytest.mark.parametrize(
    ("ring", "changes", "reason"),
    [
        (ellipse(5, 120), {}, Exclusion.CUT),
        (ellipse(40, 38), {}, Exclusion.CROWDED),
        (ellipse(150, 120), {"blur": 3}, Exclusion.BLURRED),
        (ellipse(150, 125, 40, 40), {"blur": 3}, Exclusion.BLURRED),
        (ellipse(150, 120, 40, 7), {}, Exclusion.DISTORTED),
        (ellipse(150, 120, 4, 4), {}, Exclusion.DISTORTED),
        (ellipse(150, 120), {"confidence": 0.55}, Exclusion.UNSURE),
        (ellipse(150, 120), {"marked": 0.2}, Exclusion.MARKED),
        (ellipse(150, 120), {"cell_type": CellType.STROMAL}, Exclusion.CELL_TYPE),
    ],
)
def test_the_others_are_given_their_reason(ring, changes, reason):
    assert verdict(ring, **changes) is reason


def test_in_a_crowded_cancer_the_choice_favours_neither_small_nor_round_nuclei():
    fate = fates(pleomorphic_smears(5))
    assert 0.7 < fate.counted.mean() < 0.95
    assert 0.98 < fate.ratio(fate.area) < 1.12
    assert fate.ratio(fate.roundness) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("ring", "confidence", "epithelial", "shown"),
    [
        (ellipse(150, 120), 0.5, 0.9, True),
        (ellipse(150, 120), 0.5, 0.1, False),
        (ellipse(150, 120), 0.6, 0.1, True),
        (ellipse(150, 120, 4, 4), 0.6, 0.9, False),
        (ellipse(150, 120, 4, 4), 0.8, 0.9, True),
        (ellipse(62.5, 30, 20, 8), 0.5, 0.9, False),
        (ellipse(62.5, 30, 20, 8), 0.6, 0.9, True),
    ],
)
def test_a_doubtful_outline_is_shown_unless_it_is_clutter(ring, confidence, epithelial, shown):
    seen = Proposals(
        rings=np.array([ring, *(ellipse(x, 30, 18, 18) for x in range(40, 280, 45))]),
        confidence=np.array([confidence] + [0.9] * 6),
        type_chances=np.tile([epithelial, 1 - epithelial, 0, 0], (7, 1)),
        marked=np.zeros(7),
    )
    assert len(worth_showing(seen, 0.55)) == 6 + shown
