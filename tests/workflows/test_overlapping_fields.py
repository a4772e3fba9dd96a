"""A nucleus that two of a case's pictures show counts once."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import xcyt
from tests.samples import SAMPLES
from xcyt.imaging.reader import read_field

SMEAR = read_field(SAMPLES / "benign.png").pixels


def saved(path, pixels):
    Image.fromarray(pixels).save(path, quality=90)
    return path


@pytest.fixture
def whole(tmp_path):
    return xcyt.analyze(saved(tmp_path / "whole.png", SMEAR)).nuclei


def test_the_tiles_of_an_unstitched_scan_count_what_the_stitched_one_does(tmp_path, whole):
    with tifffile.TiffWriter(tmp_path / "tiles.ome.tif") as scan:
        for top, left in ((0, 0), (0, 270), (290, 0), (290, 270)):
            scan.write(SMEAR[top : top + 380, left : left + 390 + left], photometric="rgb")
    result = xcyt.analyze(tmp_path / "tiles.ome.tif")
    assert len(result.fields) == 4
    assert result.nuclei == pytest.approx(whole, abs=2)


def test_a_second_photograph_of_a_field_adds_nothing(tmp_path, whole):
    again = saved(tmp_path / "again.jpg", (SMEAR[3:, 11:] * 0.9).astype(np.uint8))
    assert xcyt.analyze(tmp_path / "whole.png", again).nuclei == pytest.approx(whole, abs=1)


@pytest.mark.parametrize(("degrees", "zoom"), [(90, 1), (180, 1), (7, 1), (37, 1.1), (250, 0.9)])
def test_a_turned_photograph_of_a_field_adds_nothing(tmp_path, whole, degrees, zoom):
    height, width = SMEAR.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    turn[:, 2] -= (width / 2 - 185, height / 2 - 185)
    again = saved(tmp_path / "again.jpg", cv2.warpAffine(SMEAR, turn, (370, 370)))
    assert xcyt.analyze(again).nuclei >= 7
    assert xcyt.analyze(tmp_path / "whole.png", again).nuclei == pytest.approx(whole, abs=1)


def test_another_field_of_like_nuclei_adds_all_of_them(tmp_path, whole):
    mirrored = saved(tmp_path / "mirrored.png", SMEAR[:, ::-1])
    together = xcyt.analyze(tmp_path / "whole.png", mirrored)
    assert together.nuclei == whole + xcyt.analyze(mirrored).nuclei
