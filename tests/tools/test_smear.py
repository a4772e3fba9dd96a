from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import Polygon
from skimage import draw

from tools.detector.synthetic import random_smear
from tools.smear import GIEMSA, Debris, Microscope, Specimen, lay_out, render

SMALL = Specimen(width_um=80, height_um=60, nuclei=8, debris=Debris(red_cells=3, bubbles=1))


def test_a_seed_fixes_the_picture():
    first, again, other = (render(SMALL, Microscope(), seed).pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_true_outline_is_where_the_picture_darkens():
    bare = replace(SMALL, nuclei=1, single=1, bare=1, membrane=0, debris=Debris(fluid=0))
    pixels, (outline,) = render(bare, Microscope(um_per_px=0.15, noise=0), seed=3)
    true = draw.polygon2mask(pixels.shape[:2], outline[:, ::-1] - 0.5)
    grey = pixels.mean(axis=2)
    dark = grey < (np.median(grey[true]) + np.median(grey[~true])) / 2
    assert (dark & true).sum() / (dark | true).sum() > 0.96


def test_another_magnification_shows_the_same_cells_and_chromatin():
    fine, fine_outlines = render(SMALL, Microscope(um_per_px=0.2, noise=0), seed=4)
    coarse, coarse_outlines = render(SMALL, Microscope(um_per_px=0.4, noise=0), seed=4)
    np.testing.assert_allclose(np.array(fine_outlines) / 2, coarse_outlines)
    shrunk = cv2.resize(fine, coarse.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.abs(shrunk.astype(int) - coarse).mean() < 1


@pytest.mark.parametrize(
    "change", [{"stain": GIEMSA}, {"exposure": 0.7}, {"blur_um": 0.6}, {"jpeg_quality": 40}]
)
def test_the_microscope_changes_the_picture_but_not_the_nuclei(change):
    usual, changed = render(SMALL, Microscope(), 5), render(SMALL, Microscope(**change), 5)
    assert np.abs(usual.pixels.astype(int) - changed.pixels).mean() > 0.5
    np.testing.assert_array_equal(usual.outlines, changed.outlines)


def test_a_grey_camera_gives_equal_channels():
    assert not np.ptp(render(SMALL, Microscope(grey=True), 0).pixels, axis=2).any()


@given(radius_um=st.floats(2.5, 9), seed=st.integers(0, 1000))
def test_nuclei_are_simple_shapes_of_the_size_asked_for(radius_um, seed):
    cells = lay_out(Specimen(nuclei=6, radius_um=radius_um, size_spread=0), seed)
    for shape in (Polygon(cell.outline_um) for cell in cells):
        assert shape.is_valid
        assert shape.area == pytest.approx(np.pi * radius_um**2, rel=0.1)


def test_a_training_smear_has_nuclei_of_the_size_it_states():
    _, outlines, cell_types, diameter_px = random_smear(1)
    outlines = [o for o, kind in zip(outlines, cell_types, strict=True) if kind == "epithelial"]
    median_area = np.median([Polygon(outline).area for outline in outlines])
    assert 2 * np.sqrt(median_area / np.pi) == pytest.approx(diameter_px, rel=0.2)
