"""No file in a case's folder goes missing in silence."""

import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import xcyt
from tests.outputs import csv_rows
from tools.testing.case_folders import (
    GOOD,
    KINDS,
    NOISE,
    SMEAR,
    content,
    fill,
    mask,
    mixed,
    picture,
)
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.batch import Settings, run_batch
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError, PassedOverWarning
from xcyt.imaging.folder import case_files, cases_in
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder


@pytest.mark.filterwarnings("ignore::xcyt.errors.PassedOverWarning")
@settings(max_examples=25)
@given(kinds=st.lists(st.sampled_from([*GOOD, *GOOD, *KINDS]), min_size=1, max_size=5))
def test_each_file_of_a_case_is_measured_or_named(kinds, tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    paths, good, bad = fill(case := root / "case", kinds)
    picture("PNG")(root / "other.png")

    with patch("xcyt.batch.workers._processes", ThreadPoolExecutor):
        summary = run_batch(root, root / "out.csv", Settings(), jobs=1)
    row = {row["case"]: row for row in csv_rows(root / "out.csv")}.get("case")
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


@pytest.mark.parametrize("seed", range(8))
def test_set_up_measures_or_names_each_file(seed, tmp_path):
    paths, good, bad = fill(tmp_path / "case", mixed(seed))
    with Archive() as archive:
        profile = profiles.create(archive, Profile(name="Room 2"))
        done = add_folder(archive, profile, tmp_path, Confirmed.BENIGN)
        cases = [archive.load(each).case for each in done.profile.case_ids]
    measured = sorted(each.field.name for case in cases for each in case.fields)
    named = " ".join(done.refused)
    assert measured == ([] if bad else good)
    assert not bad or any(name in named for name in bad)
    assert all(path.name in named for path in paths if path.name not in good + bad)


def test_a_phones_picture_is_a_field_of_its_case(tmp_path):
    picture("JPEG")(tmp_path / "a.jpg")
    shutil.copy(Path(__file__).with_name("turned.heic"), tmp_path / "b.HEIC")
    assert [field.name for field in xcyt.analyze(tmp_path).fields] == ["a.jpg", "b.HEIC"]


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
