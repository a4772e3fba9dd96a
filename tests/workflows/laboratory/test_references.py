from dataclasses import replace

import pytest
from PIL import Image
from pydantic import TypeAdapter

from tests.workflows.laboratory.photographs import MICROSCOPE, folder_of, picture
from tools.evidence.laboratory_pictures import LABORATORIES, calls_in, slides, typical
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.assessment.references import check_profile_references
from xcyt.case import Category, Details
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.profile import NOMINAL_UM_PER_PX, Profile
from xcyt.errors import InputError, XcytError
from xcyt.imaging.field import Field
from xcyt.workflows.analyze import analyze
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_cases, add_folder, remove_cases
from xcyt.workflows.laboratory.status import definite_share, profile_status
from xcyt.workflows.laboratory.validation import validate


@pytest.fixture
def archive():
    with Archive() as opened:
        yield opened


@pytest.fixture
def profile(archive, tmp_path):
    folder = folder_of(tmp_path / "benign", "benign", range(5))
    return add_folder(archive, profiles.create(archive, "Room 2"), folder, Confirmed.BENIGN).profile


def stored_case(archive, profile, kind, number, diagnosis):
    case, _ = analyze([Field(pixels=picture(kind, number))], profile=profile)
    archive.add(case := replace(case, details=Details(patient_id=f"{kind} {number}")))
    archive.set_follow_up(case.id, FollowUp(diagnosis=diagnosis))
    return case


def test_a_folder_gives_the_scale_with_no_microns_and_keeps_no_name(archive, profile):
    assert (profile.version, profile.um_per_px, len(profile.references)) == (2, None, 5)
    assert profile.cohort_px_per_px == pytest.approx(
        MICROSCOPE.um_per_px / NOMINAL_UM_PER_PX, rel=0.2
    )
    assert abs(check_profile_references(profile.references, ()).link.shift[0]) < 0.03
    assert profile.image_size == picture("benign", 0).shape[1::-1]
    assert archive.profiles.get("Room 2") == profile
    assert b"Zo" not in TypeAdapter(Profile).dump_json(profile)
    assert {archive.follow_up(each).diagnosis for each in profile.case_ids} == {Confirmed.BENIGN}


def test_unusable_pictures_are_named_and_the_rest_go_on(archive, profile, tmp_path):
    folder = folder_of(tmp_path / "more", "benign", [0, 5])
    (folder / "broken.png").write_text("not a picture")
    Image.new("RGB", profile.image_size, "white").save(folder / "blank.png")
    Image.fromarray(picture("benign", 1)[::2, ::2]).save(folder / "small.png")
    result = add_folder(archive, profile, folder, Confirmed.BENIGN)
    assert (result.added, len(result.profile.references), len(archive.search())) == (1, 6, 6)
    causes = dict(refusal.split(": ", 1) for refusal in result.refused)
    assert "already has" in causes["Zoë 0.png"]
    assert "needs 7 nuclei" in causes["blank.png"]
    assert "not a PNG" in causes["broken.png"]
    assert "resized" in causes["small.png"]


def test_stopping_leaves_the_profile_and_the_worklist_as_they_were(archive, tmp_path):
    def stop(done, _):
        if done == 2:
            raise KeyboardInterrupt

    empty, folder = (
        profiles.create(archive, "Room 2"),
        folder_of(tmp_path / "a", "benign", range(3)),
    )
    with pytest.raises(KeyboardInterrupt):
        add_folder(archive, empty, folder, Confirmed.BENIGN, progress=stop)
    assert (archive.profiles.get("Room 2"), archive.search()) == (empty, [])


def test_a_cancer_marked_benign_is_caught_and_removing_it_makes_a_version(archive, profile):
    wrong = stored_case(archive, profile, "malignant", 0, Confirmed.BENIGN)
    marked = add_cases(archive, profile, [wrong.id])
    (troubled,) = (member for member in profile_status(marked).members if member.troubled)
    assert (troubled.case_id, profile_status(marked).references) == (wrong.id, 5)
    removed = remove_cases(archive, marked, [wrong.id])
    assert removed == replace(profile, version=profile.version + 2)
    with pytest.raises(XcytError, match="changed elsewhere"):
        remove_cases(archive, marked, [wrong.id])


def test_cancers_check_the_link_without_shaping_it(archive, profile):
    cancer = stored_case(archive, profile, "malignant", 0, Confirmed.MALIGNANT)
    checked = add_cases(archive, profile, [cancer.id])
    assert checked.references == profile.references
    assert profile_status(checked).members[-1].verdict == "Called malignant"


def test_an_unconfirmed_case_cannot_be_a_reference(archive, profile):
    case = stored_case(archive, profile, "benign", 5, None)
    with pytest.raises(InputError, match="confirmed diagnosis"):
        add_cases(archive, profile, [case.id])


def test_reviewed_outlines_are_taken_in_and_drafts_follow_but_signed_cases_do_not(archive, profile):
    assert add_cases(archive, profile, []) is profile
    signed = stored_case(archive, profile, "benign", 5, Confirmed.BENIGN)
    model = archive.models.current()
    frozen = archive.sign(signed, category=Category.BENIGN, signer="Tester", model=model)
    before = archive.load(profile.case_ids[0]).case
    counted = [each for each in before.fields[0].nuclei if each.counts]
    archive.save(before, before.with_nuclei(before.fields[0].id, tuple(counted[:8])))

    refreshed = add_cases(archive, profile, [])
    assert (refreshed.version, refreshed.references[0].nuclei) == (profile.version + 1, 8)
    assert profiles.up_to_date(archive, before).profile == refreshed
    outcomes = validate(archive, "Room 2").outcomes
    assert [each.prospective for each in outcomes] == [False] * 5 + [True]
    assert outcomes[-1].diagnosis == frozen.signature.assessment.diagnosis
    assert validate(archive, "Room 3").outcomes == ()


@pytest.mark.parametrize("name", ["", "  ", "Wisconsin", "room  2", "x" * 61])
def test_a_blank_or_taken_name_is_refused(archive, name):
    profiles.create(archive, "Room 2")
    with pytest.raises(InputError):
        profiles.create(archive, name)


def test_each_further_reference_buys_more_definite_calls():
    shares = [definite_share(0), definite_share(0, microns=True), *map(definite_share, (3, 5, 20))]
    assert shares == sorted(set(shares))


def test_rendered_laboratories_reach_the_same_calls():
    specimens = [(typical(kind), seed) for kind in ("benign", "malignant") for seed in (1, 2)]
    for microscope in list(LABORATORIES.values())[2::2]:
        _, calls = calls_in(microscope, slides("benign", 6, seed=10), specimens)
        assert calls == [Call.BENIGN] * 2 + [Call.MALIGNANT] * 2
