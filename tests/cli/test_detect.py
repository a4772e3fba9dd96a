import json
import shutil

import pytest
from PIL import Image

from tests.samples import SAMPLES


def features(path):
    return json.loads(path.read_text())["features"]


def test_it_writes_every_nucleus_with_its_confidence(cli, tmp_path):
    run = cli("detect", SAMPLES / "malignant.png", "-o", tmp_path / "found.geojson")
    found = features(tmp_path / "found.geojson")
    assert run.code == 0
    assert len(found) == pytest.approx(len(features(SAMPLES / "malignant.geojson")), abs=1)
    assert all(0 < each["properties"]["measurements"]["confidence"] <= 1 for each in found)
    assert f"{len(found)} found" in run.out
    assert "cut by the edge" in run.out


def test_a_blank_picture_gives_an_empty_collection(cli, tmp_path):
    Image.new("RGB", (200, 150), "white").save(tmp_path / "blank.png")
    run = cli("detect", tmp_path / "blank.png", "-o", tmp_path / "o.json", "--um-per-px", "0,25")
    assert run.code == 0
    assert features(tmp_path / "o.json") == []


def test_it_never_writes_over_the_picture(cli, tmp_path):
    picture = shutil.copy(SAMPLES / "benign.png", tmp_path)
    run = cli("detect", picture, "-o", picture)
    assert run.code == 2
    assert "would be overwritten" in run.err
    assert (tmp_path / "benign.png").read_bytes() == (SAMPLES / "benign.png").read_bytes()


@pytest.mark.parametrize(
    ("name", "call"),
    [("benign", "benign"), ("borderline", "indeterminate"), ("malignant", "malignant")],
)
@pytest.mark.parametrize("detected", [True, False])
def test_each_sample_is_called_as_it_is_named(cli, name, call, detected):
    outlines = [] if detected else ["--outlines", SAMPLES / f"{name}.geojson"]
    result = json.loads(cli("analyze", SAMPLES / f"{name}.png", *outlines, "--json").out)
    assert result["diagnosis"]["call"] == call
    assert 25 <= result["nuclei"] <= 40
