"""No file in a case's folder goes missing in silence."""

import csv
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import xcyt
from xcyt.batch import Settings, run_batch
from xcyt.errors import InputError, PassedOverWarning
from xcyt.imaging.folder import case_files, cases_in
from xcyt.imaging.reader import read_field

SMEAR = read_field(files("xcyt.sample_images") / "malignant.png").pixels
NOISE = np.random.default_rng(0).bytes(3000)


def picture(kind):
    def write(path, shift=0):
        Image.fromarray(SMEAR[200:320, 250 + shift : 410 + shift]).save(path, kind)

    return write


def mask(path, _=0):
    labels = np.zeros((120, 160), np.uint16)
    labels[20:40, 30:50], labels[60:80, 90:115] = 1, 2
    Image.fromarray(labels).save(path, "PNG")


def content(data):
    return lambda path, _=0: path.write_bytes(data)


GOOD = {
    "{}.png": picture("PNG"),
    "{}.JPG": picture("JPEG"),
    "{}.webp": picture("WEBP"),
    "{}.HEIC": lambda path, _: shutil.copy(Path(__file__).with_name("turned.heic"), path),
    "{}": picture("TIFF"),
    "{}.txt": picture("PNG"),
    "deeper/{}.bmp": picture("BMP"),
}
BAD = {
    "{}.jpeg": content(b"\xff\xd8\xff" + NOISE),
    "{}.tif": content(b""),
    "{}.heic": content(b"not what it says"),
    "{}.dng": content(NOISE),
    "{}.svs": content(NOISE),
    "{}.unknown": content(NOISE),
}
OTHER = {
    "{}.csv": content(b"a,b\n"),
    "{}.pdf": content(b"%PDF" + NOISE),
    "{}.notes": content("Müller".encode("utf-16")),
    "{}_mask.png": mask,
    ".{}.png": picture("PNG"),
}
KINDS = GOOD | BAD | OTHER


@pytest.mark.filterwarnings("ignore::xcyt.errors.PassedOverWarning")
@settings(max_examples=25)
@given(kinds=st.lists(st.sampled_from([*GOOD, *GOOD, *KINDS]), min_size=1, max_size=5))
def test_each_file_of_a_case_is_measured_or_named(kinds, tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    (case := root / "case").joinpath("deeper").mkdir(parents=True)
    picture("PNG")(root / "other.png")
    paths = [case / kind.format(f"file{'abcde'[at]}") for at, kind in enumerate(kinds)]
    for at, (kind, path) in enumerate(zip(kinds, paths, strict=True)):
        KINDS[kind](path, 9 * at)
    good = sorted(path.name for path, kind in zip(paths, kinds, strict=True) if kind in GOOD)
    bad = [path.name for path, kind in zip(paths, kinds, strict=True) if kind in BAD]

    with patch("xcyt.batch.workers._processes", ThreadPoolExecutor):
        summary = run_batch(root, root / "out.csv", Settings(), jobs=1)
    with (root / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        row = {row["case"]: row for row in csv.DictReader(file)}.get("case")
    measured = sorted(filter(None, row["pictures"].split("; "))) if row else []
    named = row["passed_over"] if row else " ".join(summary.passed_over)
    assert measured == ([] if bad else good)
    assert all((path.name in measured) != (f"{path.name} (" in named) for path in paths)
    assert not bad or any(name in row["reason"] for name in bad)

    if bad or not good:
        with pytest.raises(InputError, match="|".join(bad or [paths[0].name])):
            xcyt.analyze(case)
        return
    with warnings.catch_warnings(record=True, action="always") as said:
        assert sorted(field.name for field in xcyt.analyze(case).fields) == good
    named = " ".join(str(each.message) for each in said if each.category is PassedOverWarning)
    assert all(path.name in good or path.name in named for path in paths)


def test_what_other_programs_leave_beside_a_picture_is_named_and_not_measured(tmp_path, cli):
    for name in ("field1.jpg", "field1_cp_outlines.png", "field10.png", "field1_again.png"):
        picture("PNG")(tmp_path / name, len(name))
    (tmp_path / "masks").mkdir()
    for name in ("field1_cp_masks.png", "field1.png", "masks/a.png"):
        mask(tmp_path / name)
    for name in ("field1.MOV", "field1_seg.npy", "Thumbs.db", ".DS_Store", "._field1.jpg"):
        content(NOISE)(tmp_path / name)
    with ZipFile(tmp_path / "RoiSet.zip", "w") as archive:
        archive.writestr("1.roi", NOISE)
    found = case_files([tmp_path])
    assert [path.name for path in found.paths] == ["field1.jpg", "field10.png", "field1_again.png"]
    assert len(found.passed_over) == 8
    run = cli("analyze", tmp_path)
    assert (run.code, run.err.count("passed over")) == (0, 8)


def test_a_picture_called_a_mask_is_still_measured(tmp_path):
    sparse = np.where(SMEAR.mean(axis=2, keepdims=True) < 130, SMEAR, np.uint8(255))
    Image.fromarray(sparse).save(tmp_path / "masked.png")
    assert len(case_files([tmp_path]).paths) == 1


def test_the_files_of_one_slide_are_one_case(tmp_path, reference_data):
    for name in ("level0.dcm", "IM0002"):
        shutil.copy(reference_data / "formats/dicom/sm_image.dcm", tmp_path / name)
    (tmp_path / "scan").mkdir()
    for name in ("scan.mrxs", "scan/Data0000.dat", "DICOMDIR"):
        content(NOISE)(tmp_path / name)
    cases, passed_over = cases_in(tmp_path)
    assert [case.name for case in cases] == ["IM0002", "scan.mrxs"]
    assert all("part of" in name for name in passed_over)
    assert len(passed_over) == 3
