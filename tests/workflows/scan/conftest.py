from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from tools.build.samples import SAMPLES
from tools.smear import Microscope, render
from tools.testing.slides import write_picture_slide
from xcyt.imaging.slide import Slide
from xcyt.workflows.scan import Scan, scan_slide


class Smear(NamedTuple):
    """Nine blocks at 0.5 µm a pixel: benign patches on glass, across the seams, and one cancer."""

    pixels: np.ndarray
    outlines: list
    slide: Slide
    scan: Scan
    cancer: np.ndarray


@pytest.fixture(scope="session")
def smear(tmp_path_factory):
    microscope = Microscope(um_per_px=0.5)
    pixels, outlines = np.full((1900, 1900, 3), 238, np.uint8), []
    corners = [(640, 640), (640, 100), (100, 640), (1380, 640), (640, 1400), (1400, 1400)]
    for seed, (x, y) in enumerate(corners):
        kind = "malignant" if seed == 3 else "benign"
        specimen = replace(SAMPLES[kind][0], width_um=192, height_um=192, single=0.15)
        specimen = (
            replace(specimen, nuclei=20, cluster_size=20, single=0) if seed == 3 else specimen
        )
        patch, own = render(specimen, microscope, seed)
        pixels[y : y + 384, x : x + 384] = patch
        outlines += [outline + np.array([x, y]) for outline in own]
        if kind == "malignant":
            cancer = np.array([outline.mean(axis=0) for outline in own]) + np.array([x, y])
    slide = Slide(write_picture_slide(tmp_path_factory.mktemp("scan") / "smear.tif", pixels, 0.5))
    return Smear(pixels, outlines, slide, scan_slide(slide), cancer)
