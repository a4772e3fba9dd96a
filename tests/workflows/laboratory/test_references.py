from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter

from tests.workflows.laboratory.photographs import MICROSCOPE, folder_of, picture, set_up
from tools.evidence import laboratories
from tools.testing.measured_cases import case_of, fitting_profile, laboratory, nuclei_like
from xcyt.app.report.laboratory_wording import basis
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.assessment import assess
from xcyt.assessment.model import shipped_model
from xcyt.case import Case, Category, Details, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.profile import NOMINAL_UM_PER_PX, WISCONSIN, Profile
from xcyt.errors import InputError, XcytError
from xcyt.imaging.field import Field
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.training.folds import wisconsin_cases
from xcyt.training.planes import XCYT_PLANE
from xcyt.training.wisconsin_model import fit_diagnosis
from xcyt.workflows.analyze import analyze
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import (
    FULL_CLASS,
    add_cases,
    add_folder,
    measure_again,
    record_follow_up,
    remove_cases,
)
from xcyt.workflows.laboratory.status import profile_status
from xcyt.workflows.laboratory.validation import validate


@pytest.fixture
def profile(archive, tmp_path):
    return set_up(archive, tmp_path, benign=5, cancers=0)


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
    assert profile_status(profile).state == "5 of 8 benign and 0 of 8 malignant patients"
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
        profiles.create(archive, Profile(name="Room 2")),
        folder_of(tmp_path / "a", "benign", range(3)),
    )
    with pytest.raises(KeyboardInterrupt):
        add_folder(archive, empty, folder, Confirmed.BENIGN, progress=stop)
    assert (archive.profiles.get("Room 2"), archive.search()) == (empty, [])


def test_both_classes_give_calls_and_a_wrong_label_shows_until_it_is_removed(archive, tmp_path):
    profile = set_up(archive, tmp_path, benign=12, cancers=12)
    for kind, call in (("benign", Call.BENIGN), ("malignant", Call.MALIGNANT)):
        calls = [
            laboratories.call_of(stored_case(archive, profile, kind, n, None), profile)
            for n in (12, 13, 14)
        ]
        assert call in calls
        assert set(calls) <= {call, Call.INDETERMINATE}

    largest = max(
        range(12, 18),
        key=lambda n: (
            analyze([Field(pixels=picture("malignant", n))], profile=profile)[1].largest_area
        ),
    )
    wrong = stored_case(archive, profile, "malignant", largest, Confirmed.BENIGN)
    marked = add_cases(archive, profile, [wrong.id])
    assert marked.references[:-1] == profile.references
    assert profile_status(marked).references[-1].verdict == "Scores as malignant when held out"
    assert remove_cases(archive, marked, [wrong.id]) == replace(
        profile, version=profile.version + 2
    )
    with pytest.raises(XcytError, match="changed elsewhere"):
        remove_cases(archive, marked, [wrong.id])

    swapped = tuple(replace(each, malignant=not each.malignant) for each in profile.references)
    assert "look reversed" in profile_status(replace(profile, references=swapped)).advice


def test_a_confirmed_case_joins_its_profile_unless_the_user_opts_out(archive):
    profile = profiles.create(archive, Profile(name="Room 2"))
    case = stored_case(archive, profile, "malignant", 0, None)

    def labels(**follow_up):
        assert record_follow_up(archive, case.id, FollowUp(**follow_up)) == []
        return [each.malignant for each in archive.profiles.get("Room 2").references]

    assert labels(diagnosis=Confirmed.MALIGNANT, reference=False) == []
    assert labels(diagnosis=Confirmed.MALIGNANT) == labels(diagnosis=Confirmed.MALIGNANT) == [True]
    assert labels(diagnosis=Confirmed.BENIGN) == [False]
    assert labels(diagnosis=Confirmed.BENIGN, reference=False) == []

    archive.save(case, case.with_nuclei(case.fields[0].id, ()))
    (refusal,) = record_follow_up(archive, case.id, FollowUp(diagnosis=Confirmed.BENIGN))
    assert "needs 7 nuclei" in refusal
    assert archive.follow_up(case.id).diagnosis is Confirmed.BENIGN


def test_a_new_note_undoes_no_adding_or_removing_and_a_correction_keeps_the_case_in(archive):
    profile = profiles.create(archive, Profile(name="Room 2"))
    own = stored_case(archive, profile, "benign", 0, None)
    bare = stored_case(archive, None, "benign", 1, None)
    benign = FollowUp(diagnosis=Confirmed.BENIGN)

    def latest():
        return archive.profiles.get("Room 2")

    record_follow_up(archive, own.id, benign)
    remove_cases(archive, latest(), [own.id])
    record_follow_up(archive, own.id, replace(benign, note="core"))
    assert latest().references == ()

    record_follow_up(archive, own.id, replace(benign, reference=False))
    record_follow_up(archive, bare.id, benign)
    add_cases(archive, latest(), [own.id, bare.id])
    record_follow_up(archive, own.id, replace(benign, reference=False, note="excision"))
    record_follow_up(archive, bare.id, FollowUp(diagnosis=Confirmed.MALIGNANT))
    assert [each.malignant for each in latest().references] == [False, True]


def test_a_picture_of_another_stain_does_not_join_unasked_and_open_the_profile_to_it(archive):
    usual, _ = analyze([Field(pixels=picture("benign", 0), cohort_px_per_px=1.0)])
    profile = profiles.create(archive, fitting_profile(usual))
    for pixels, joins in ((picture("benign", 1)[..., ::-1], False), (picture("benign", 0), True)):
        case, _ = analyze([Field(pixels=pixels.copy())], profile=profile)
        archive.add(case)
        refusals = record_follow_up(archive, case.id, FollowUp(diagnosis=Confirmed.BENIGN))
        assert (case.id in archive.profiles.get("Room 2").case_ids) == joins
        assert ("another colour" in "".join(refusals)) != joins


@pytest.mark.parametrize(
    ("stain", "fixation", "judged"),
    [
        ("", "", True),
        ("PAP", "wet-fixed, 95% ethanol", True),
        ("Pap and MGG", "as usual", True),
        ("Papanicolaou", "Air-dried", False),
        ("Diff-Quik", "", False),
    ],
)
def test_a_smear_said_to_be_prepared_otherwise_is_neither_judged_nor_a_reference(
    archive, stain, fixation, judged
):
    profile = Profile(name="Room 2", stain="Papanicolaou", fixation="Alcohol-fixed")
    profile = profiles.create(archive, profile)
    case = stored_case(archive, profile, "benign", 0, None)
    archive.save(case, case := replace(case, details=Details(stain=stain, fixation=fixation)))
    assert assess(case).why.cause == ("few_references" if judged else "other_preparation")
    assert bool(record_follow_up(archive, case.id, FollowUp(diagnosis=Confirmed.BENIGN))) != judged


def test_a_swapped_folder_added_the_right_way_round_leaves_no_wrong_label(archive, tmp_path):
    folder = folder_of(tmp_path / "old", "malignant", range(2))
    profile = profiles.create(archive, Profile(name="Room 2"))
    profile = add_folder(archive, profile, folder, Confirmed.BENIGN).profile
    both = add_folder(archive, profile, folder, Confirmed.MALIGNANT)
    assert f"but as benign; remove case {profile.case_ids[0][:8]}" in both.refused[0]

    emptied = remove_cases(archive, profile, profile.case_ids)
    add_folder(archive, emptied, folder, Confirmed.MALIGNANT)
    assert [each.cancer for each in validate(archive).outcomes] == [True, True]


def test_a_profile_is_validated_on_its_own_fields_and_on_no_case_without_a_picture(archive):
    fields = [Field(pixels=picture(kind, 0)) for kind in ("benign", "malignant")]
    unfitted = Profile(name="Giemsa", cohort_px_per_px=1.45)
    pap = fitting_profile(analyze(fields[:1], profile=unfitted)[0])
    pap = replace(pap, cohort_px_per_px=1.45)
    case, whole = analyze(fields, profile=[pap, unfitted])
    for each in (case := replace(case, details=Details(patient_id="1")), Case(profile=pap)):
        archive.add(each)
        archive.set_follow_up(each.id, FollowUp(diagnosis=Confirmed.MALIGNANT))
    assert whole.diagnosis is None
    assert validate(archive, pap.name).calls(cancer=True) == [Call.BENIGN]
    archive.sign(case, category=Category.ATYPICAL, signer="Tester", model=whole.model)
    assert validate(archive, pap.name).calls(cancer=True) == [Call.BENIGN]
    assert validate(archive).calls(cancer=True) == [None]


def test_drift_is_judged_by_one_version_of_a_profile_whichever_was_signed(archive):
    field = Field(pixels=picture("benign", 0))
    unfitted = Profile(name="Giemsa", cohort_px_per_px=1.45)
    first = replace(fitting_profile(analyze([field], profile=unfitted)[0]), cohort_px_per_px=1.45)
    latest = first.without(first.case_ids[:2])
    archive.profiles.put(latest)
    for profile in (first, latest):
        case, signed = analyze([field], profile=profile)
        archive.add(case := replace(case, details=Details(patient_id="1")))
        archive.sign(case, category=Category.BENIGN, signer="Tester", model=signed.model)
        archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN))
    ((one, other),) = validate(archive).series().values()
    assert one.diagnosis.score != other.diagnosis.score
    assert one.score_today == other.score_today == signed.diagnosis.score


def test_a_full_class_gives_up_its_oldest_reference_and_the_other_class_none(archive):
    archive.profiles.put(profile := laboratory(2, FULL_CLASS - 1, nuclei=8))
    ids = [stored_case(archive, profile, "malignant", n, Confirmed.MALIGNANT).id for n in (0, 1)]
    joined = add_cases(archive, profile, ids)
    assert joined.case_ids == (*profile.case_ids[:2], *profile.case_ids[3:], *ids)
    assert joined.version == profile.version + 1


def test_measuring_again_reads_only_the_cases_that_changed(archive, profile, monkeypatch):
    case = archive.load(profile.case_ids[2]).case
    archive.save(case, replace(case, reviewed=True))
    read, load = [], archive.load
    monkeypatch.setattr(archive, "load", lambda case_id: read.append(case_id) or load(case_id))
    refreshed = measure_again(archive, archive.profiles.get("Room 2")).profile
    assert (read, [each.reviewed for each in refreshed.references].index(True)) == ([case.id], 2)


def test_two_cases_of_one_patient_count_as_one(archive, profile):
    for number in (5, 6):
        case = stored_case(archive, profile, "benign", number, Confirmed.BENIGN)
        archive.save(case, replace(case, details=Details(patient_id="P-1")))
        profile = add_cases(archive, profile, [case.id])
    assert (len(profile.references), profile_status(profile).benign) == (7, 6)


def test_what_an_earlier_detector_found_is_detected_anew(archive, profile):
    for case in (archive.load(each).case for each in profile.case_ids):
        old = tuple(replace(n, selection_version=0) for n in case.fields[0].nuclei[::2])
        archive.save(case, case.with_nuclei(case.fields[0].id, old))
    stale = tuple(replace(each, selection="", appearance=None) for each in profile.references)
    stale = profiles.put_next_version(archive, profile, replace(profile, references=stale))
    assert profile_status(stale).state == "To be measured again"

    assert measure_again(archive, stale).profile.references == profile.references
    nuclei = archive.load(profile.case_ids[0]).case.fields[0].nuclei
    assert {each.selection_version for each in nuclei} == {SELECTION_VERSION}


def test_an_unconfirmed_case_cannot_be_a_reference(archive, profile):
    case = stored_case(archive, profile, "benign", 5, None)
    with pytest.raises(InputError, match="confirmed diagnosis"):
        add_cases(archive, profile, [case.id])


def test_reviewed_outlines_are_taken_in_and_drafts_follow_but_signed_cases_do_not(archive, profile):
    assert measure_again(archive, profile).profile is profile
    signed = stored_case(archive, profile, "benign", 5, Confirmed.BENIGN)
    model = archive.models.current()
    frozen = archive.sign(signed, category=Category.BENIGN, signer="Tester", model=model)
    before = archive.load(profile.case_ids[0]).case
    counted = [each for each in before.fields[0].nuclei if each.counts]
    archive.save(before, before.with_nuclei(before.fields[0].id, tuple(counted[:8])))

    refreshed = measure_again(archive, profile).profile
    assert (refreshed.version, refreshed.references[0].nuclei) == (profile.version + 1, 8)
    assert profiles.load_up_to_date(archive, before.id).case.profile == refreshed
    assert profiles.load_up_to_date(archive, signed.id).case.profile == profile
    outcomes = validate(archive, "Room 2").outcomes
    assert [each.prospective for each in outcomes] == [False] * 5 + [True]
    assert outcomes[-1].diagnosis == frozen.signature.assessment.diagnosis
    assert [each.reviewed for each in outcomes] == [False] * 5 + [True]
    assert validate(archive, "Room 3").outcomes == ()


@pytest.mark.parametrize("name", ["", "  ", "Wisconsin", "room  2", "x" * 61])
def test_a_blank_or_taken_name_is_refused(archive, name):
    profiles.create(archive, Profile(name="Room 2"))
    with pytest.raises(InputError):
        profiles.create(archive, Profile(name=name))


def test_a_real_laboratory_is_mostly_called_and_shuffled_labels_are_not(reference_data):
    laboratory = laboratories.set_up(reference_data / "laboratories" / "ucsb")
    found, shuffled = laboratory.rates(3), laboratory.rates(3, shuffled=True)
    assert found.definite > 0.5
    assert max(found.wrong, shuffled.wrong) <= 0.03


def test_a_killed_set_up_that_is_finished_later_counts_each_case_once(archive, tmp_path):
    def die(done, _):
        if done == 2:
            raise KeyboardInterrupt

    empty = profiles.create(archive, Profile(name="Room 2"))
    folder = folder_of(tmp_path / "a", "benign", range(3))
    with patch.object(archive, "bin"), pytest.raises(KeyboardInterrupt):  # A kill tidies nothing.
        add_folder(archive, empty, folder, Confirmed.BENIGN, progress=die)
    assert len(list(archive.confirmed_cases())) == 2
    done = add_folder(archive, empty, folder, Confirmed.BENIGN).profile
    assert len(done.case_ids) == 3
    assert {each.case.id for each in archive.confirmed_cases()} == set(done.case_ids)


def test_a_lymph_node_is_no_reference_and_no_test_of_the_model(archive):
    profile = profiles.create(archive, Profile(name="Room 2", um_per_px=MICROSCOPE.um_per_px))
    case, _ = analyze(
        [Field(pixels=picture("malignant", 0))], profile=profile, specimen=Specimen.AXILLARY_NODE
    )
    archive.add(case)
    assert record_follow_up(archive, case.id, FollowUp(diagnosis=Confirmed.MALIGNANT)) == []
    with pytest.raises(InputError, match="lymph node cannot be a reference"):
        add_cases(archive, profile, [case.id])
    assert validate(archive).outcomes == ()


def test_a_reference_that_is_retyped_as_a_lymph_node_leaves_its_profile(archive, profile):
    case = archive.load(profile.case_ids[0]).case
    archive.save(case, replace(case, details=Details(specimen=Specimen.AXILLARY_NODE)))
    assert archive.profiles.get(profile.name).references == profile.references[1:]


def test_a_case_in_the_bin_is_no_reference(archive, profile):
    binned, *others = profile.case_ids
    archive.bin(binned)
    assert archive.profiles.get(profile.name).case_ids == tuple(others)
    # As Xcyt 0.1.0 left it.
    archive.profiles.put(profile)
    again = measure_again(archive, profile)
    assert again.profile.case_ids == tuple(others)
    assert "binned" in again.refused[0]


def test_a_refit_is_not_validated_on_drafts_that_it_may_have_learnt(archive):
    cohort, shipped = diagnostic_cohort(), shipped_model()
    features = nuclei_like(cohort.statistics[1], 40, np.random.default_rng(0))
    case = case_of(features, profile=WISCONSIN)
    archive.add(case)
    archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.MALIGNANT))
    (before,) = validate(archive).outcomes
    refitted = fit_diagnosis(wisconsin_cases().take(np.arange(200)), XCYT_PLANE, resamples=2)
    archive.models.adopt(replace(shipped, diagnosis=refitted).named("laboratory"))
    assert archive.load(case.id).assessment().diagnosis != before.diagnosis
    validation = validate(archive)
    assert validation.outcomes[0].diagnosis == before.diagnosis
    assert "shipped plane" in basis(validation)
