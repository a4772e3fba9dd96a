import json
import shutil

import numpy as np
import pytest
from PIL import Image

import xcyt
from tools.testing.slides import write_picture_slide


@pytest.fixture
def folder(smear, tmp_path):
    (folder := tmp_path / "slides").mkdir()
    write_picture_slide(folder / "a.tif", smear.pixels[600:1100, :1100], 0.5)
    write_picture_slide(folder / "c.tif", smear.pixels[600:1100, 1300:], 0.5)
    (folder / "b.svs").write_bytes(b"II*\0 not a slide")
    return folder


def test_json_and_outlines_hold_every_nucleus(smear, cli, tmp_path):
    result = json.loads(cli("scan", smear.slide.path, "--json", "-o", tmp_path / "a.geojson").out)
    assert result["nuclei"] == sum(result["by_type"].values()) == len(smear.scan.nuclei)
    assert result["median_diameter_um"] == pytest.approx(7.4, rel=0.05)
    assert result["most_atypical"][0]["diameter_um"] == pytest.approx(11.6, rel=0.1)
    written = xcyt.read_outlines(tmp_path / "a.geojson")
    np.testing.assert_allclose(written, smear.scan.nuclei.outlines(), atol=0.01)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    ranks = [each["properties"]["measurements"].get("group_rank", 0) for each in features]
    assert ranks == smear.scan.groups.ranks.tolist()


def test_the_text_gives_adequacy_and_the_first_groups(smear, cli):
    text = cli("scan", smear.slide.path, "--jobs", 1).out
    assert f"ten or more cells: {smear.scan.adequacy.large_groups}." in text
    assert f"{smear.scan.groups[0].region.x:,}" in text


def check_several(run, tmp_path):
    first, second, third = json.loads(run.out)
    assert [each["slide"] for each in (first, second, third)] == ["a.tif", "b.svs", "c.tif"]
    assert "b.svs" in second["error"]
    assert (run.code, run.err.count("\n")) == (2, 1)
    for result, name in ((first, "a"), (third, "c")):
        assert len(xcyt.read_outlines(tmp_path / f"out-{name}.geojson")) == result["nuclei"] > 15


def test_one_bad_slide_among_several_spoils_no_other(folder, cli, tmp_path):
    check_several(cli("scan", folder, "--json", "-o", tmp_path / "out.geojson"), tmp_path)


def test_slides_spread_over_dask(folder, cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "dashboard_address": None, "protocol": "tcp://"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", **options
    ) as c:
        arguments = ("--json", "-o", tmp_path / "out.geojson", "--scheduler", c.scheduler_address)
        check_several(cli("scan", *sorted(folder.iterdir()), *arguments), tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.svs"], "gone.svs: No such file"),
        (["field.png"], "not a whole slide; use detect"),
        (["a.tif", "-o", "a.tif"], "written as .geojson"),
        (["a.tif", "-o", "nowhere/a.geojson"], "folder does not exist"),
        (["a.tif", "--jobs", "0"], "--jobs is 1 or more"),
        (["a.tif", "--profile", "unheard of"], "there is no profile"),
        (["a.tif", "a.tiff", "-o", "a.geojson"], "would share one file"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, folder, cli, monkeypatch):
    monkeypatch.chdir(folder)
    Image.new("RGB", (99, 99)).save("field.png")
    shutil.copy("c.tif", "a.tiff")
    run = cli("scan", *arguments)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert cause in run.err
