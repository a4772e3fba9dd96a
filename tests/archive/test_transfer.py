import json
import shutil
from dataclasses import replace
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from tests.outputs import csv_rows
from tests.workflows.laboratory.photographs import picture
from tools.build.archive_fixture import FIXTURES
from tools.testing.captions import Caption, captioned, letters_left
from tools.testing.measured_cases import case_of, fitting_profile, nuclei_like
from tools.testing.measured_cases import laboratory as laboratory_profile
from tools.testing.random_cases import digest
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.burnt_in_text import without_text
from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.erasure import erase_patient
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive, Status
from xcyt.diagnosis.profile import Profile, Reference, fingerprint
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.from_table import read_rows
from xcyt.workflows.analyze import analyze
from xcyt.workflows.export_archive import write_cases_csv
from xcyt.workflows.laboratory.profiles import up_to_date


@pytest.fixture
def laboratory(tmp_path):
    """An archive with its own profile and model, and the id of an amended case."""
    with Archive(shutil.copytree(FIXTURES / "1" / "home", tmp_path / "laboratory")) as opened:
        yield opened, opened.search("TEST-1")[0]


def members(path):
    with ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def rewrite(path, **changes):
    changed = members(path) | {name.replace("_", "."): data for name, data in changes.items()}
    with ZipFile(path, "w", ZIP_DEFLATED) as bundle:
        for name, data in changed.items():
            bundle.writestr(name, data)


def test_a_restore_keeps_the_present_archive_which_can_be_restored_in_turn(
    archive, draft, tmp_path
):
    earlier = draft()
    back_up(archive, tmp_path / "backup")
    later = draft()
    kept = restore(tmp_path / "backup").kept
    assert archive.search() == [earlier.id]
    restore(kept)
    assert digest(archive.load(later.id).case) == digest(later)
    assert len(list(archive.home.copies.iterdir())) == 2


@pytest.mark.sqlite_only
def test_a_restore_mends_a_damaged_archive_and_keeps_its_bytes(archive, draft, tmp_path):
    case = draft()
    back_up(archive, tmp_path / "backup")
    archive.close()
    archive.home.database.write_bytes(b"What is left" * 100)
    shutil.rmtree(archive.home.images)
    assert restore(tmp_path / "backup").kept.read_bytes() == b"What is left" * 100
    assert digest(archive.load(case.id).case) == digest(case)


def test_nothing_is_exported_over_the_archive(archive):
    with pytest.raises(InputError, match="outside the archive"):
        back_up(archive, archive.home.database)


@pytest.mark.parametrize("kind", ["backup", "case file"])
def test_a_damaged_file_is_refused_or_harmless(archive, draft, tmp_path, random, kind):
    case, path = draft(), tmp_path / "sent"
    if kind == "backup":
        back_up(archive, path)
    else:
        export_case(archive, case.id, path, identifiers=True)
    sound = path.read_bytes()
    places = [*random.integers(len(sound), size=10), *range(len(sound) - 200, len(sound), 7)]
    flipped = [sound[:n] + bytes([sound[n] ^ 0x5A]) + sound[n + 1 :] for n in places]
    refusals = []
    for damaged in (b"", b"A letter", sound[: len(sound) // 2], *flipped):
        path.write_bytes(damaged)
        before = archive.search()
        try:
            restore(path) if kind == "backup" else import_case(archive, path)
        except InputError as error:
            refusals.append(str(error))
            assert archive.search() == before
        newest = archive.load(archive.search()[0])
        assert newest.assessment() == archive.load(case.id).assessment()
    assert len(refusals) > 12
    assert all(refusal.startswith(f"{path}: ") for refusal in refusals)


def test_a_file_of_the_wrong_kind_or_a_newer_version_says_so(archive, draft, tmp_path):
    export_case(archive, draft().id, path := tmp_path / "sent", identifiers=False)
    with pytest.raises(InputError, match="this is a case file, not a backup"):
        restore(path)
    rewrite(path, xcyt_json=json.dumps({"kind": "case file", "format": 99}))
    with pytest.raises(InputError, match="newer version"):
        import_case(archive, path)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file["nuclei"].pop(),
        lambda file: file["nuclei"][0]["features"].pop(),
        lambda file: file["nuclei"][0].update(outline=[[1, 2]]),
        lambda file: file["content"]["fields"][0].update(image="absent.png"),
        lambda file: file["content"]["findings"].update(grades=[1]),
        lambda file: file["content"]["details"].update(birth_date="Zoë"),
        lambda file: file["content"]["details"].update(notes=" " * 30_000_000),
        lambda file: file["content"]["fields"][0].update(um_per_px=-0.25),
        lambda file: file["content"]["fields"][0].update(cohort_px_per_px=float("nan")),
        lambda file: file["profile"].update(um_per_px=0),
        lambda file: file["model"]["diagnosis"].update(columns=[99]),
    ],
)
@pytest.mark.sqlite_only
def test_a_case_file_that_does_not_hold_together_is_refused(archive, tmp_path, spoil):
    path = shutil.copy(FIXTURES / "1" / "case.xcytcase", tmp_path / "sent")
    file = json.loads(members(path)["case.json"])
    spoil(file)
    rewrite(path, case_json=json.dumps(file))
    with pytest.raises(InputError, match="damaged") as refusal:
        import_case(archive, path)
    assert "Zoë" not in str(refusal.value)
    assert archive.search() == []


@pytest.mark.parametrize("identifiers", [True, False])
def test_an_imported_case_has_the_senders_assessment(laboratory, archive, tmp_path, identifiers):
    sender, case_id = laboratory
    sender.amend(case_id, "To assess it afresh")
    sent = sender.load(case_id).case
    # The case is one of its own profile's references, which must still be left out.
    first, *others = fitting_profile(sent).references
    profile = replace(sent.profile, references=(replace(first, case_id=case_id), *others))
    sender.save(sent, replace(sent, profile=profile))
    expected = sender.load(case_id).assessment()
    assert expected.diagnosis
    export_case(sender, case_id, tmp_path / "sent", identifiers=identifiers)

    imported = import_case(archive, tmp_path / "sent")
    stored = archive.load(imported.case_id)
    if not identifiers:
        expected = replace(
            expected, fields=(replace(expected.fields[0], name="Field 1", region=None),)
        )
    name = f"{profile.name} (sender's)"
    assert stored.assessment() == replace(
        expected,
        profile=expected.profile.replace(profile.name, name),
        profile_classifier=replace(expected.profile_classifier, source=name),
    )
    assert (stored.status, stored.case.reviewed) == (Status.DRAFT, False)
    assert (stored.case.details == sent.details) == identifiers
    assert "sender's model" in imported.summary


def test_a_case_without_identifiers_names_nobody(laboratory, tmp_path):
    sender, case_id = laboratory
    export_case(sender, case_id, tmp_path / "with", identifiers=True)
    export_case(sender, case_id, tmp_path / "without", identifiers=False)
    named, nameless = (b"".join(members(tmp_path / name).values()) for name in ("with", "without"))
    for trace in (
        "TEST-1",
        "Zoë",
        "C24-1",
        "1961-",
        "2024-",
        "smear.png",
        "slide.svs",
        "for tests",
    ):
        assert trace.encode() in named
        assert trace.encode() not in nameless
    profile = sender.load(case_id).case.profile
    for key in (case_id, *profile.case_ids, *profile.references[3].fingerprints):
        assert f'"{key}"'.encode() not in named + nameless
    assert b"Tester" not in nameless
    assert b"tEXt" not in nameless


@pytest.mark.parametrize(
    "caption",
    [
        Caption(),
        Caption(size_px=12, ink=(220, 0, 0)),
        Caption(size_px=40, ink=(255, 255, 255), plate=(0, 0, 0)),
        Caption(degrees=90, plate=(255, 255, 255)),
    ],
)
@pytest.mark.sqlite_only
def test_text_in_a_picture_goes_only_with_identifiers(archive, cli, tmp_path, caption):
    pixels, letters = captioned(picture("benign", 0), caption)
    archive.add(case := analyze([Field(pixels=pixels)])[0])

    def sent(*options):
        run = cli("cases", "export", case.id, "-o", path := tmp_path / "a.xcytcase", *options)
        return run.err, archive.load(import_case(archive, path).case_id).case.fields[0].field.pixels

    said, nameless = sent()
    assert "text was covered with grey: 1" in said
    assert letters_left(letters, pixels, nameless) == 0
    assert (nameless == pixels).mean() > 0.6
    said, named = sent("--identifiers")
    assert (said, np.array_equal(named, pixels)) == ("", True)


def test_a_smear_with_no_text_gets_no_patch():
    pixels = picture("benign", 0)
    assert without_text(pixels) is pixels


@pytest.mark.sqlite_only
def test_a_captioned_picture_is_not_its_own_reference_for_the_reader(archive, tmp_path):
    field = Field(pixels=captioned(picture("benign", 0), Caption())[0])
    own, *others = laboratory_profile(10, 10).references
    own = replace(own, fingerprints=(fingerprint(field),))
    profile = Profile(name="Bench", references=(own, *others))
    archive.add(case := replace(analyze([field])[0], profile=profile))
    export_case(archive, case.id, tmp_path / "sent", identifiers=False)
    read = archive.load(import_case(archive, tmp_path / "sent").case_id).case
    assert read.profile.case_ids[:2] == (read.id, "elsewhere 2")


def test_an_imported_identifier_is_never_merged_with_someone_elses(archive, draft):
    draft(patient_id="TEST-1", patient_name="Someone else")
    imported = import_case(archive, FIXTURES / "1" / "case.xcytcase")
    details = archive.details(imported.case_id)
    assert details.patient_id == ""
    assert details.notes.endswith("TEST-1")
    assert "signed as malignant by Tester" in archive.history(imported.case_id)[0].note


def test_the_table_keeps_names_as_text_and_is_read_for_training(laboratory, random, tmp_path):
    archive, case_id = laboratory
    signed = archive.load(case_id)
    details = replace(signed.case.details, patient_id="test-1")
    for status in ("draft", "binned"):
        archive.save(None, replace(signed.case, id=status, details=details))
    archive.set_follow_up(
        "draft", FollowUp(diagnosis=Confirmed.BENIGN, disease_free_on=date(2025, 1, 1))
    )
    archive.bin("binned")
    path = tmp_path / "cases.csv"
    assert write_cases_csv(archive, path) == 3

    names = [row["patient_name"] for row in csv_rows(path)]
    assert names == ["<b>Zoë</b> 李娜", "'=1+1", "<b>Zoë</b> 李娜"]
    rows = read_rows(path)
    assert rows.values[0].tolist() == list(signed.assessment().statistics.values())
    assert rows.usable.tolist() == [True, False, True]
    assert rows.patients[0] == rows.patients[2]
    assert rows.malignant()[[0, 2]].tolist() == [1, 0]
    assert (rows.recurred()[0], rows.amounts("months")[0]) == (1, 15.11)
    assert rows.texts("months")[2] == ""
    assert (rows.amounts("tumour_size_cm")[0], rows.units[0]) == (2.5, "cohort")


def test_a_fields_own_profile_is_stored_exported_without_keys_and_erased_from(
    archive, draft, tmp_path
):
    other, case = draft(patient_id="OTHER"), draft()
    reference = Reference(
        case_id=other.id,
        fingerprints=("f1",),
        nuclei=9,
        statistics=(1.0,) * 30,
        malignant=False,
        patient="1",
    )
    profile = Profile(name="Second bench", cohort_px_per_px=1.0, references=(reference,))
    archive.save(case, case.with_outlined(replace(case.fields[0], profile=profile)))
    assert archive.load(case.id).case.fields[0].profile == profile
    export_case(archive, case.id, tmp_path / "case", identifiers=False)
    (field,) = archive.load(import_case(archive, tmp_path / "case").case_id).case.fields
    assert field.profile.references == (
        replace(reference, case_id="elsewhere 1", fingerprints=(), patient="000000"),
    )
    erase_patient(archive, "OTHER")
    assert other.id not in archive.load(case.id).case.fields[0].profile.case_ids


@pytest.mark.sqlite_only
def test_a_case_file_past_the_pixel_limit_is_refused_unpacked(archive, tmp_path, monkeypatch):
    path = shutil.copy(FIXTURES / "1" / "case.xcytcase", tmp_path / "sent")
    png = members(path)["field-1.png"]
    rewrite(path, **{"field-1.png": png[:16] + (40_000).to_bytes(4) * 2 + png[24:]})
    monkeypatch.delattr("xcyt.archive.case_file.field_from_bytes")
    with pytest.raises(InputError, match="more than 1,000,000,000 pixels"):
        import_case(archive, path)


@pytest.mark.sqlite_only
def test_a_laboratorys_own_model_travels_without_its_keys_to_patients(archive, random, tmp_path):
    features = nuclei_like(diagnostic_cohort().statistics[19], 40, random)
    archive.save(None, case := case_of(features, profile=laboratory_profile(20, 20)))
    export_case(archive, case.id, tmp_path / "sent", identifiers=True)
    text = members(tmp_path / "sent")["case.json"].decode()
    assert not [each for each in case.profile.references if f'"{each.patient}"' in text]
    imported = archive.load(import_case(archive, tmp_path / "sent").case_id)
    assert imported.assessment().diagnosis == archive.load(case.id).assessment().diagnosis
    assert imported.assessment().diagnosis


def test_an_imported_case_is_not_judged_by_a_profile_here_of_the_same_name(archive, tmp_path):
    features = nuclei_like(diagnostic_cohort().statistics[0], 20, np.random.default_rng(0))
    archive.add(sent := case_of(features, profile=laboratory_profile(20, 20)))
    archive.profiles.put(laboratory_profile(10, 10, seed=1))
    export_case(archive, sent.id, tmp_path / "a.xcytcase", identifiers=False)
    case = archive.load(import_case(archive, tmp_path / "a.xcytcase").case_id).case
    assert up_to_date(archive, case) is case
    assert up_to_date(archive, sent).profile == archive.profiles.get(sent.profile.name)
