from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtGui import QColor

from xcyt.app.desktop.slide.overlay import Map, Overlay
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import CellType, Nucleus
from xcyt.workflows.scan import Scan, SlideNuclei

SIDE = 65_536
CIRCLE = np.c_[np.cos(turn := np.linspace(0, 2 * np.pi, 48, endpoint=False)), np.sin(turn)]
GIANTS = (40_064, 20_096)
"""The middle of a square of the maps."""


def region(x, y, side):
    return SlideRegion(slide="a", x=x, y=y, width=side, height=side)


def scan_of(*discs):
    features = dict.fromkeys(FEATURES, 1.0)
    nuclei = [
        Nucleus(outline=r * CIRCLE + (x, y), features=features, cell_type=CellType.EPITHELIAL)
        for x, y, r in discs
    ]
    return Scan(whole=region(0, 0, SIDE), um_per_px=0.25, nuclei=SlideNuclei.of(nuclei))


@pytest.fixture(scope="module")
def scan():
    """A crowd of usual nuclei near the corner, and far off nine giants."""
    usual = [(1000 + 34 * x, 1000 + 34 * y, 15) for x, y in np.ndindex(20, 20)]
    giants = [(GIANTS[0] + 70 * (x - 1), GIANTS[1] + 70 * (y - 1), 32) for x, y in np.ndindex(3, 3)]
    return scan_of(*usual, *giants)


def darkening(overlay, part):
    white = np.full((512, 512, 3), 255, np.uint8)
    return 255 - cv2.cvtColor(overlay.drawn_on(white, part), cv2.COLOR_RGB2GRAY).astype(float)


@pytest.mark.parametrize("side", [128, 512, 2048, 8192, SIDE])
def test_a_nucleus_is_marked_in_its_place_at_every_zoom(side):
    x, y = 4096 + 0.3 * min(side, 4096), 4096 + 0.6 * min(side, 4096)
    corner, scale = 4096 // side * side, 512 / side
    ink = darkening(Overlay(scan=scan_of((x, y, 20))), region(corner, corner, side))
    points = np.argwhere(ink > 0)[:, ::-1] + 0.5
    weights, middle = ink[ink > 0], (np.array([x, y]) - corner) * scale
    assert np.average(points, 0, weights) == pytest.approx(middle, abs=0.75)
    radius = np.average(np.hypot(*(points - middle).T), weights=weights)
    assert radius == pytest.approx(20 * scale, abs=1.3)


def test_tiles_meet_without_a_seam(scan):
    overlay = Overlay(scan=scan, map=Map.CELLULARITY)
    whole = darkening(overlay, region(1024, 1024, 512))
    shifted = darkening(overlay, region(1280, 1024, 512))
    assert np.abs(whole[:, 256:] - shifted[:, :256]).mean() < 1


@pytest.mark.parametrize("side", [4096, SIDE])
def test_one_small_atypical_group_shows_on_the_map_however_far_off(scan, side):
    x, y = (each // side * side for each in GIANTS)
    ink = darkening(Overlay(scan=scan, outlines=False, map=Map.ATYPIA), region(x, y, side))
    darkest = np.array(np.unravel_index(ink.argmax(), ink.shape))[::-1]
    assert darkest == pytest.approx((np.array(GIANTS) - (x, y)) * 512 / side, abs=6)
    assert (ink > 100).sum() >= 16
    assert (ink == 0).mean() > 0.9


def test_the_maps_tell_size_from_number_and_leave_a_close_view_nearly_bare(scan):
    atypia, cellularity = (Overlay(scan=scan, outlines=False, map=each) for each in Map)
    crowd, giants = region(0, 0, 4096), region(38_000, 18_000, 4096)
    assert darkening(atypia, giants).max() > 3 * darkening(atypia, crowd).max()
    assert darkening(cellularity, crowd).max() > 2 * darkening(cellularity, giants).max()
    assert darkening(atypia, region(GIANTS[0] - 256, GIANTS[1] - 256, 512)).max() < 12
    per_mm2 = float(cellularity.legend.high.split()[0].replace(",", ""))
    assert per_mm2 == pytest.approx((1000 / (34 * 0.25)) ** 2, rel=0.15)
    unscaled = replace(cellularity, scan=replace(scan, um_per_px=None))
    assert "mm" not in unscaled.legend.title


@pytest.mark.parametrize("kind", Map)
def test_a_map_can_be_read_with_no_colour_vision(scan, kind):
    colours = np.uint8(
        [[QColor(c).getRgb()[:3] for c in Overlay(scan=scan, map=kind).legend.colours]]
    )
    assert (np.diff(cv2.cvtColor(colours, cv2.COLOR_RGB2LAB)[0, :, 0].astype(int)) < -20).all()


def test_a_scan_that_found_nothing_draws_nothing():
    for kind in Map:
        overlay = Overlay(scan=scan_of(), map=kind)
        assert overlay.legend
        assert not darkening(overlay, region(0, 0, SIDE)).any()
        assert overlay.caption_at((5, 5), 1) is None
