"""A case stays with the patient that it was signed for, and no other's name is left on it."""

from dataclasses import replace

import numpy as np
import pytest

from tests.archive.edits import retyped
from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from tools.testing.random_cases import digest, random_field
from xcyt.archive.backups.verify import verify
from xcyt.archive.erasure import cases_to_erase, erase_patient, texts_to_review
from xcyt.archive.errors import ConflictError
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.patients import cases_of, cases_with_picture, find_case, known_patient, mix_up
from xcyt.archive.report import Stamp, archived_report
from xcyt.archive.store import Archive, Status
from xcyt.assessment import assess
from xcyt.case import Category, Details
from xcyt.errors import InputError
from xcyt.imaging.field import SlideRegion
from xcyt.statistics.cohorts import diagnostic_cohort

HERS = {"patient_id": "B-2", "patient_name": "Quillon Vexley"}
RIGHT = {"patient_id": "A-1", "patient_name": "Right Patient"}


def with_field(archive, case, **changes):
    (outlined,) = case.fields
    changed = case.with_outlined(replace(outlined, field=replace(outlined.field, **changes)))
    archive.save(case, changed)
    return changed


def test_an_unsigned_amendment_does_not_give_a_report_to_another_patient(
    archive, draft, sign, traces
):
    hers, signed = draft(**HERS), sign(draft(**RIGHT))
    archive.amend(signed.case.id, "Perhaps Mrs Vecksley's")
    retyped(archive, signed.case, notes="Her lump", **HERS)
    assert [entry.case_id for entry in cases_of(archive, "B-2")] == [hers.id]
    assert known_patient(archive, "A-1").patient_name == "Right Patient"
    doomed, _ = cases_to_erase(archive, "B-2", [signed.case.id])
    assert [entry.case_id for entry in doomed] == [hers.id]

    erase_patient(archive, "B-2", case_ids=[signed.case.id])
    stored = archive.load(signed.case.id)
    assert (stored.status, stored.signature) == (Status.SIGNED, signed.signature)
    assert digest(stored.case) == digest(signed.case)
    assert traces("Vexley", "vexley", "Vecksley", "Her lump", "B-2") == []


def test_another_patients_case_cannot_be_named_for_erasure(archive, draft):
    other = draft(**RIGHT)
    with pytest.raises(InputError, match="another patient's"):
        erase_patient(archive, "B-2", case_ids=[other.id])
    assert archive.search() == [other.id]


@pytest.fixture
def misfiled(archive, draft, sign):
    """A report that was signed as hers, and then amended to the right patient."""
    region = SlideRegion(slide="qv_slide.svs", x=1, y=2, width=80, height=60)
    case = draft(notes="Seen with her sister", accession="C-7", **HERS)
    case = sign(with_field(archive, case, name="vxly_left.png", region=region)).case
    archive.amend(case.id, "Not Q. Vecksley, b. 3rd April '61")
    case = sign(retyped(archive, case, notes="Firm, 2 cm", **RIGHT)).case
    archive.set_follow_up(case.id, FollowUp(note="Slide first labelled VEXLEY"))
    return case


def test_no_spelling_of_her_name_is_left_on_a_report_amended_away_from_her(
    archive, misfiled, traces
):
    hers = ["Vexley", "VEXLEY", "Vecksley", "vxly", "qv_slide", "her sister", "B-2"]
    assert traces(*hers) == hers
    before = archive.load(misfiled.id).assessment()
    assert {each.text: each.suspect for each in texts_to_review(archive, "B-2")} == {
        "Not Q. Vecksley, b. 3rd April '61": True,
        "Seen with her sister": True,
        "Slide first labelled VEXLEY": True,
        "vxly_left.png": True,
        "qv_slide.svs": True,
        "Firm, 2 cm": False,
        "C-7": False,
    }
    erase_patient(archive, "B-2")
    assert traces(*hers) == []
    stored = archive.load(misfiled.id)
    assert (stored.case.details, stored.signature.reason) == (misfiled.details, "[erased]")
    assert stored.assessment().statistics == before.statistics
    assert archive.signed_version(misfiled.id, 1)[0].details.patient_name == "[erased]"
    assert not verify(archive).faults
    archive.amend(misfiled.id, "Again")
    with pytest.raises(ConflictError):
        archive.save(misfiled, misfiled)


def test_the_person_who_erases_decides_on_each_text(archive, misfiled):
    erase_patient(archive, "B-2", texts=["Firm, 2 cm"])
    case = archive.load(misfiled.id).case
    assert (case.details.notes, case.fields[0].field.name) == ("[erased]", "vxly_left.png")


def test_a_file_name_leaves_the_signed_reason_for_no_result(archive, draft, sign, traces):
    case = draft(**HERS)
    blank = case.fields[0].field.pixels * 0
    case = sign(with_field(archive, case, name="vxly.png", pixels=blank)).case
    archive.amend(case.id, "Wrong patient")
    assert "vxly.png" in sign(retyped(archive, case, **RIGHT)).assessment().withheld
    erase_patient(archive, "B-2")
    assert traces("vxly") == []


@pytest.mark.parametrize(
    ("elsewhere", "stamp"),
    [(Archive.void, Stamp.VOID), (Archive.amend, Stamp.DRAFT)],
    ids=["voided", "amended"],
)
def test_a_report_has_the_status_that_is_stored(archive, draft, sign, elsewhere, stamp):
    case = sign(draft()).case
    assert archive.is_current(case)
    with Archive() as other_window:
        elsewhere(other_window, case.id, "A reason")
    assert not archive.is_current(case)
    assert archived_report(archive, case.id).stamp is stamp
    erase_patient(archive, case.details.patient_id)
    with pytest.raises(ConflictError, match="no longer"):
        archived_report(archive, case.id)


def test_erasing_a_reference_moves_no_number_in_another_case(archive, draft, sign, traces):
    hers, profile = draft(**HERS), laboratory(20, 20)
    reference = replace(profile.references[0], case_id=hers.id, fingerprints=("f1a9e2b7",))
    archive.profiles.put(
        profile := replace(profile, references=(reference, *profile.references[1:]))
    )
    features = nuclei_like(diagnostic_cohort().statistics[19], 40, np.random.default_rng(0))
    case = replace(case_of(features, profile=profile), details=Details(**RIGHT))
    archive.save(None, case)
    first = sign(case).assessment()
    erase_patient(archive, "B-2")
    assert traces(hers.id, "f1a9e2b7") == []
    latest = archive.profiles.get(profile.name)
    assert latest.references == profile.references[1:]
    assert assess(replace(case, profile=latest)).diagnosis.score != first.diagnosis.score

    archive.amend(case.id, "A misspelt name")
    case = retyped(archive, archive.load(case.id).case, patient_name="Wright Patient")
    assert assess(case) == sign(case).assessment() == first


def test_an_amendment_of_details_alone_keeps_the_signed_numbers(archive, draft, sign, monkeypatch):
    first = sign(draft())
    monkeypatch.setattr("xcyt.archive.stored_case.assess", lambda *_: "a later release's numbers")
    archive.amend(first.case.id, "A misspelt name")
    stored = archive.load(first.case.id)
    fewer = stored.case.with_nuclei(stored.case.fields[0].id, stored.case.fields[0].nuclei[1:])
    assert stored.assessment(fewer) == "a later release's numbers"
    archive.save(stored.case, fewer)
    archive.save(fewer, stored.case)
    case = retyped(archive, stored.case, patient_name="Right")
    assert sign(case, Category.ATYPICAL).assessment() == first.assessment()


def test_a_report_needs_a_patient_unless_it_is_of_a_sample(archive, draft, sign):
    case = draft(patient_id=" ", patient_name="Only a name")
    for act in (sign, lambda case: archive.propose(case, Category.BENIGN)):
        with pytest.raises(InputError, match="patient's ID"):
            act(case)
    assert archive.load(case.id).case.category is None
    assert sign(with_field(archive, case, synthetic=True)).status is Status.SIGNED


@pytest.mark.parametrize("shared", ["picture", "accession"])
def test_one_picture_or_accession_is_not_signed_for_two_patients(archive, draft, sign, shared):
    first, second = draft(accession="C24-7", **RIGHT), draft(**HERS)
    if shared == "picture":
        pixels = first.fields[0].field.pixels.copy()
        second = with_field(archive, second, pixels=pixels, name="renamed.png")
    else:
        second = retyped(archive, second, accession="c-24 7")
    with pytest.raises(InputError, match=f"{shared}.*Right Patient, A-1, C24-7.*{first.id[:8]}"):
        sign(second)
    assert mix_up(archive, replace(second, details=first.details)) is None
    archive.bin(first.id)
    assert sign(second).status is Status.SIGNED


def test_accessions_that_differ_in_more_than_punctuation_are_different(archive, draft):
    spellings = ("C24/77", "C247-7", "C2477", "C24/77/1", "C24/77A")
    ids = [draft(accession=each).id for each in spellings]
    typed = ("c-24 77", "C 247.7", "C-2477", "C24\u201377-1", "C24-77-a")
    assert [find_case(archive, each) for each in typed] == ids


def test_two_parts_of_one_accession_are_signed_apart_but_no_part_twice(archive, draft, sign):
    left, right, again = (
        draft(accession="C24-7", side=side, **RIGHT) for side in ("left", "right", "Left")
    )
    sign(left), sign(right)
    archive.amend(left.id, "Reviewed")
    with pytest.raises(InputError, match="already has a signed report"):
        sign(again)
    assert sign(archive.load(left.id).case).signature.version == 2


def test_a_picture_is_known_by_its_pixels(archive, draft, sign, random):
    case = sign(draft()).case
    renamed = replace(field := case.fields[0].field, name="new.png", pixels=field.pixels.copy())
    assert [entry.case_id for entry in cases_with_picture(archive, renamed)] == [case.id]
    assert cases_with_picture(archive, random_field(random).field) == []
    archive.amend(case.id, "To remove it")
    archive.save(case, case.with_fields(()))
    assert cases_with_picture(archive, renamed) == []
    archive.discard_amendment(case.id)
    assert [entry.case_id for entry in cases_with_picture(archive, renamed)] == [case.id]


@pytest.mark.parametrize("placeholder", ["-", "?", "\u200b"])
def test_a_dash_is_no_patients_id(draft, sign, placeholder):
    with pytest.raises(InputError, match="patient's ID"):
        sign(draft(patient_id=placeholder))


@pytest.mark.parametrize("shared", ["picture", "accession"])
def test_a_report_keeps_its_picture_and_accession_until_its_amendment_is_signed(
    archive, draft, sign, random, shared
):
    first, second = sign(draft(accession="C24-7", **RIGHT)).case, draft(**HERS)
    if shared == "picture":
        second = with_field(archive, second, pixels=first.fields[0].field.pixels.copy())
    else:
        second = retyped(archive, second, accession="C24-7")
    archive.amend(first.id, "Perhaps another's")
    first = retyped(archive, first, accession="C24-8")
    first = with_field(archive, first, pixels=random_field(random).field.pixels)
    with pytest.raises(InputError, match=f"{shared}.*{first.id[:8]}"):
        sign(second)
    sign(first)
    assert sign(second).status is Status.SIGNED


def test_a_name_with_another_ending_is_suspect(archive, misfiled):
    archive.add_opinion(misfiled.id, Category.BENIGN, "As for pani Vexleyova")
    suspect = [each.text for each in texts_to_review(archive, "B-2") if each.suspect]
    assert "As for pani Vexleyova" in suspect


def test_a_case_is_found_by_the_id_that_a_message_gives(archive, draft):
    case, _ = draft(), draft()
    assert archive.search(case.id[:8].upper()) == [case.id]
