import json
import os

import numpy as np
import pytest
from PIL import Image

from tests.outputs import pdf_pages
from tests.samples import SAMPLES, sample


@pytest.fixture
def unlabelled(tmp_path):
    """The malignant sample as a picture of unknown origin."""
    path = tmp_path / "smear é.png"
    Image.open(SAMPLES / "malignant.png").save(path, compress_level=0)
    return path, *sample("malignant")[1:]


@pytest.mark.parametrize(("name", "call"), [("91_6838", "malignant"), ("92_5311", "indeterminate")])
def test_the_original_fields_get_their_calls(cli, reference_data, name, call):
    image = reference_data / "wisconsin" / "images" / f"{name}.gif"
    outlines = ("--outlines", image.with_suffix(".rough.geojson"))
    result = json.loads(cli("analyze", image, *outlines, "--profile", "wisconsin", "--json").out)
    assert result["diagnosis"]["call"] == call
    assert (result["prognosis"] is not None) == (call == "malignant")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
@pytest.mark.parametrize("readable", [True, False])
def test_a_files_name_cannot_steer_the_terminal(cli, tmp_path, readable):
    path = tmp_path / "smear\x1b]0;title\x07.png"
    path.write_bytes((SAMPLES / "benign.png").read_bytes() * readable)
    run = cli("analyze", path)
    assert "smear ]0;title .png" in run.out + run.err


def test_json_report_and_outlines_come_from_one_run(cli, qapp, tmp_path, home):
    report, saved = tmp_path / "out.pdf", tmp_path / "out.geojson"
    run = cli(
        "analyze",
        *sample("malignant"),
        "--json",
        "--report",
        report,
        "--save-outlines",
        saved,
        "--tumour-size-cm",
        "2,5",
        "--positive-nodes",
        0,
    )
    result = json.loads(run.out)
    assert (run.code, result["withheld"], result["synthetic"]) == (0, None, True)
    assert len(result["features"]) == 30
    curves = ("years", "disease_free", "low", "high", "at_risk", "cohort")
    assert len({len(result["prognosis"][name]) for name in curves}) == 1
    assert "positive_nodes" in result["prognosis"]["inputs"]
    assert "Malignant" in pdf_pages(report)[0]
    assert not home.exists()

    image = SAMPLES / "malignant.png"
    again = json.loads(cli("analyze", image, "--outlines", saved, "--as-drawn", "--json").out)
    assert again["features"]["mean_area"] == pytest.approx(
        result["features"]["mean_area"], rel=0.01
    )


def test_several_images_are_one_case_told_in_words(cli, tmp_path):
    run = cli(
        "analyze", *sample("benign"), *sample("malignant"), "--save-outlines", tmp_path / "o.zip"
    )
    assert run.out.startswith("Synthetic image")
    assert "Probability of malignancy" in run.out
    lines = [line for line in run.out.splitlines() if ".png" in line]
    assert [line.rpartition(" ")[2] for line in lines] == ["benign", "malignant"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["o-1.zip", "o-2.zip"]


def test_outlines_drawn_on_a_slide_choose_its_fields(cli, reference_data, tmp_path):
    def circle(x, y):
        turn = np.linspace(0, 2 * np.pi, 17)
        ring = np.column_stack([x + 8 * np.cos(turn), y + 8 * np.sin(turn)]).round(2).tolist()
        return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}

    drawn = tmp_path / "drawn.geojson"
    drawn.write_text(json.dumps([circle(1100 + 30 * n, 1500) for n in range(8)]))
    slide = reference_data / "formats" / "CMU-1-Small-Region.svs"
    result = json.loads(cli("analyze", slide, "--outlines", drawn, "--as-drawn", "--json").out)
    (field,) = result["fields"]
    assert (field["nuclei"], field["um_per_px"]) == (8, pytest.approx(0.499))
    assert field["region"]["x"] < 1092 < 1318 < field["region"]["x"] + field["region"]["width"]


def test_the_cohorts_scale_is_never_assumed(cli, unlabelled):
    result = json.loads(cli("analyze", *unlabelled, "--json").out)
    assert (result["diagnosis"], result["prognosis"], result["units"]) == (None, None, "pixels")
    assert "smear é.png is unknown" in result["withheld"]
    scaled = json.loads(cli("analyze", *unlabelled, "--um-per-px", "0,31", "--json").out)
    assert (scaled["diagnosis"], scaled["cause"]) == (None, "no_profile")
    assert scaled["sizes"]["mean_um"] == pytest.approx(11.6, rel=0.1)  # As it was rendered.


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (("--profile", "nowhere"), 'no profile "nowhere"'),
        (("--profile", "wisconsin", "--um-per-px", "0.5"), "smear é.png: its scale is 0.5"),
        (("--um-per-px", "fine"), '--um-per-px: "fine" is not a number'),
        (("--um-per-px", "0"), "--um-per-px: a scale of 0"),
        (("--tumour-size-cm", "0"), "tumour size"),
        (("--tumour-size-cm", "big"), "--tumour-size-cm"),
        (("--positive-nodes", "-1"), "positive nodes"),
        (("--positive-nodes", "2.5"), "--positive-nodes: 2.5 is not a whole number"),
        (("second.png",), "1 given for 2"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, unlabelled, more, cause):
    run = cli("analyze", *unlabelled, *more)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize(
    "arguments",
    [
        "a-1.png --save-outlines a-1.png",
        "--report a-1.png a-2.png",
        "--save-outlines a-1.png a-2.png",
        "a-1.png a-2.png --save-outlines a.png",
        "a-1.png --outlines a.geojson --save-outlines a.geojson",
    ],
)
def test_no_picture_or_input_is_overwritten(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    originals = {"a-1.png": "benign.png", "a-2.png": "malignant.png", "a.geojson": "benign.geojson"}
    for name, original in originals.items():
        (tmp_path / name).write_bytes((SAMPLES / original).read_bytes())
    run = cli("analyze", *arguments.split())
    assert (run.code, run.err.count("\n")) == (2, 1)
    for name, original in originals.items():
        assert (tmp_path / name).read_bytes() == (SAMPLES / original).read_bytes()


@pytest.mark.parametrize("how", [(), ("--as-drawn",)])
def test_another_pictures_outlines_give_no_diagnosis(cli, how):
    run = cli("analyze", SAMPLES / "benign.png", *sample("malignant")[1:], *how, "--json")
    assert "benign.png do not lie on nuclei" in json.loads(run.out)["withheld"]


@pytest.mark.parametrize("names", [("91_6838", "92_5311"), ("92_5311", "91_6838")])
def test_the_original_fields_outlines_cannot_be_swapped(cli, reference_data, names):
    image, other = (reference_data / "wisconsin" / "images" / f"{name}.gif" for name in names)
    outlines = other.with_suffix(".rough.geojson")
    run = cli("analyze", image, "--outlines", outlines, "--profile", "wisconsin", "--json")
    assert "do not lie on nuclei" in json.loads(run.out)["withheld"]


def test_a_picture_given_twice_counts_once(cli):
    image = SAMPLES / "malignant.png"
    once, twice = (json.loads(cli("analyze", *[image] * n, "--json").out) for n in (1, 2))
    assert (twice["nuclei"], twice["diagnosis"]) == (once["nuclei"], once["diagnosis"])
