"""A feature that is added to `FEATURES` reaches every store and export, with no other change."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tests.outputs import csv_rows
from tools.testing.random_cases import random_case
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.encoding import checked, pack_nucleus, unpack_nuclei, with_checksum
from xcyt.archive.store import Archive
from xcyt.assessment import assess
from xcyt.nuclei.formats.geojson import write_geojson
from xcyt.nuclei.measurement.feature_definitions import FEATURES, Feature
from xcyt.nuclei.measurement.measure import measured
from xcyt.statistics import columns
from xcyt.workflows.export import write_nuclei_csv


def remeasured(case):
    (outlined,) = case.fields
    blank = [replace(each, features=None) for each in outlined.nuclei]
    return case.with_nuclei(outlined.id, measured(outlined.field, blank))


def features_of(case):
    return [each.features for each in case.fields[0].nuclei]


@pytest.fixture
def ten():
    return remeasured(random_case(np.random.default_rng(0), 8))


@pytest.fixture
def twelve(ten, monkeypatch):
    diameter = Feature(of_shape=lambda contours: 2 * contours.radii.mean(axis=1), length_power=1)
    darkest = Feature(of_pixels=lambda pictures, _: pictures.min(axis=(1, 2)))
    monkeypatch.setitem(FEATURES, "diameter", diameter)
    monkeypatch.setitem(FEATURES, "darkest", darkest)
    return remeasured(ten)


def test_new_features_are_measured_and_move_no_statistic(ten, twelve):
    for before, after in zip(features_of(ten), features_of(twelve), strict=True):
        assert after == before | {"diameter": 2 * before["radius"], "darkest": after["darkest"]}
        assert 100 < after["darkest"] < 160
    assert assess(twelve).statistics == assess(ten).statistics


def test_new_features_pass_through_archive_backup_and_case_file(twelve, tmp_path):
    with Archive() as archive:
        archive.save(None, twelve)
        back_up(archive, tmp_path / "a.xcytbackup")
    restore(tmp_path / "a.xcytbackup", tmp_path / "other")
    with Archive(tmp_path / "other") as other:
        export_case(other, twelve.id, tmp_path / "a.xcytcase", identifiers=False)
        for case_id in (twelve.id, import_case(other, tmp_path / "a.xcytcase").case_id):
            case = other.load(case_id).case
            assert features_of(case) == features_of(twelve)
            assert np.array_equal(case.fields[0].nuclei, twelve.fields[0].nuclei)


def test_new_features_are_exported_and_blank_for_nuclei_measured_earlier(ten, twelve, tmp_path):
    (outlined,) = twelve.fields
    write_geojson(tmp_path / "a.geojson", outlined.nuclei, outlined.field)
    written = json.loads((tmp_path / "a.geojson").read_text())["features"][0]
    first = features_of(twelve)[0]
    assert written["properties"]["measurements"].items() >= first.items()
    write_nuclei_csv(tmp_path / "a.csv", replace(twelve, fields=(outlined, *ten.fields)))
    rows = csv_rows(tmp_path / "a.csv")
    assert {name: float(rows[0][name]) for name in first} == pytest.approx(first)
    assert (rows[-1]["diameter"], rows[-1]["darkest"]) == ("", "")


def test_a_record_from_before_an_attribute_existed_gets_its_default(ten):
    nucleus = replace(ten.fields[0].nuclei[0], edited=True)
    earlier = checked(pack_nucleus(nucleus)).replace(b'"edited":true,', b"")
    assert unpack_nuclei([with_checksum(earlier)])[0].edited is False


def test_the_cohorts_features_are_measured_in_the_cohorts_units():
    powers = {name: FEATURES[name].length_power for name in columns.FEATURES}
    assert {name: power for name, power in powers.items() if power} == columns.LENGTH_POWER
    assert [FEATURES[name].unit("µm") for name in ("radius", "area", "symmetry")] == [
        "µm",
        "µm²",
        "",
    ]
