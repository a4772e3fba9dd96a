import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tools.evidence.reference_tables import called_benign
from tools.testing.measured_cases import case_of, laboratory, nuclei_like, reference_of, relabelled
from xcyt.assessment import FEWEST_NUCLEI, Assessment, assess, nucleus_scores
from xcyt.assessment.pictures import scored_by
from xcyt.assessment.references import DETECTED
from xcyt.case import Case, Confirmation, Findings
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.diagnose import WISCONSIN_SD
from xcyt.diagnosis.profile import FROM_RED_CELLS, SYNTHETIC, WISCONSIN, fingerprint
from xcyt.diagnosis.reason_wording import explain
from xcyt.diagnosis.reasons import Cause
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.nuclei.nucleus import CellType, Exclusion, Source
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, LENGTH_POWERS
from xcyt.statistics.intervals import Z_90

COHORT = diagnostic_cohort()
BENIGN, MALIGNANT = (
    np.median(COHORT.statistics[side], axis=0) for side in (~COHORT.malignant, COHORT.malignant)
)
ROOM = laboratory(20, 20)
BOTH = pytest.mark.parametrize("profile", [SYNTHETIC, ROOM], ids=["cohort", "laboratory"])


def nuclei(like, count=24, *, size=1.0, seed=0, **gains):
    features = nuclei_like(like, count, np.random.default_rng(seed))
    return features * size ** LENGTH_POWERS[:10] * [gains.get(name, 1) for name in FEATURES]


def assessed(*fields, profile=SYNTHETIC, **findings):
    return assess(replace(case_of(*fields, profile=profile), findings=Findings(**findings)))


def with_pictures(case, **changes):
    fields = (replace(each, field=replace(each.field, **changes)) for each in case.fields)
    return replace(case, fields=tuple(fields))


def with_nuclei(case, **changes):
    (outlined,) = case.fields
    return case.with_nuclei(outlined.id, tuple(replace(n, **changes) for n in outlined.nuclei))


def call(assessment):
    return assessment.diagnosis and assessment.diagnosis.call


def width(assessment):
    low, high = assessment.diagnosis.score_interval
    return high - low


@BOTH
def test_typical_cases_get_their_calls_and_only_the_cancer_a_prognosis(profile):
    benign = assessed(nuclei(BENIGN), profile=profile, tumour_size_cm=2.0)
    cancer = assessed(nuclei(MALIGNANT), profile=profile, tumour_size_cm=2.0)
    assert (call(benign), call(cancer)) == (Call.BENIGN, Call.MALIGNANT)
    assert benign.diagnosis.reason is None
    assert benign.prognosis is None
    # Nuclear size takes part only where it is known in the cohort's units.
    assert ("worst_area" in cancer.prognosis.inputs) == (profile is SYNTHETIC)
    assert cancer.units == ("cohort" if profile is SYNTHETIC else "nominal")


def test_a_confirmed_cancer_gets_a_prognosis_that_uses_what_surgery_found():
    findings = {"confirmed": Confirmation.INVASIVE, "tumour_size_cm": 2.0, "positive_nodes": 0}
    result = assessed(nuclei(BENIGN), **findings)
    assert call(result) is Call.BENIGN
    assert {"tumour_size_cm", "positive_nodes"} <= set(result.prognosis.inputs)


def test_a_profile_judges_by_its_own_cases_and_says_whose_they_are():
    result = assessed(nuclei(BENIGN), profile=ROOM)
    assert (result.classifier.source, len(result.classifier.malignant_scores)) == ("Room 2", 20)
    assert result.profile == "Room 2, version 1 (20 benign and 20 malignant references)"


def test_the_interval_narrows_with_more_nuclei_but_never_below_the_measuring_error():
    few, many = (width(assessed(nuclei(MALIGNANT, count), profile=ROOM)) for count in (8, 3000))
    assert few > 1.1 * many
    assert width(assessed(nuclei(MALIGNANT, 3000))) >= 2 * Z_90 * SCORE_SD - 1e-9


def test_more_references_narrow_the_interval():
    def relative_width(each):
        results = [
            assessed(nuclei(BENIGN, 300), profile=laboratory(each, each, seed=s)) for s in range(4)
        ]
        return np.mean([width(each) / each.classifier.separation for each in results])

    assert relative_width(10) > 1.3 * relative_width(100)


def test_a_pretest_probability_gives_a_separate_figure_and_moves_nothing_else():
    plain, low = (
        assessed(nuclei(MALIGNANT, size=0.85), pretest_probability=p) for p in (None, 0.01)
    )
    assert replace(low.diagnosis, adjusted=None) == plain.diagnosis
    odds = plain.diagnosis.probability / (1 - plain.diagnosis.probability) / 99
    assert low.diagnosis.adjusted.probability == pytest.approx(odds / (1 + odds))


@BOTH
@pytest.mark.parametrize("count", [0, 1, 3, FEWEST_NUCLEI - 1])
def test_too_few_nuclei_get_a_reason(count, profile):
    result = assessed(nuclei(MALIGNANT, count), profile=profile)
    assert (result.diagnosis, result.prognosis, result.nuclei) == (None, None, count)
    assert f"at least {FEWEST_NUCLEI}" in result.withheld
    assert (result.statistics is not None) == (count > 1)


def test_an_empty_case_and_a_blank_picture_get_reasons():
    assert "Add a field" in assess(Case()).withheld
    result = assess(
        with_pictures(case_of(nuclei(BENIGN)), pixels=np.full((400, 640, 3), 230, "u1"))
    )
    assert result.diagnosis is None
    assert "blank" in result.withheld


def test_an_unknown_scale_gives_measurements_in_pixels_and_no_probability():
    features = nuclei(MALIGNANT)
    result = assess(with_pictures(case_of(features, profile=None), cohort_px_per_px=None))
    assert (result.diagnosis, result.units, result.sizes) == (None, "pixels", None)
    assert "microns" in result.withheld
    assert result.statistics["mean_area"] == pytest.approx(features[:, 3].mean())


@pytest.mark.parametrize("source", ["typed", FROM_RED_CELLS])
def test_microns_alone_give_sizes_and_no_probability(source):
    features = nuclei(BENIGN, 8)
    features[:, 3] = np.pi * (np.array([6, 6, 6, 6, 8, 8, 8, 16]) / 2 / 0.5 * 1.6) ** 2
    case = case_of(features, profile=None)
    result = assess(with_pictures(case, um_per_px=0.5, cohort_px_per_px=1.6, scale_source=source))
    assert (result.diagnosis, result.why.cause) == (None, Cause.NO_PROFILE)
    assert result.summary()["sizes"] == pytest.approx(
        {"mean_um": 8, "sd_um": 3.3806, "largest_um": 16}
        | {"approximate": source == FROM_RED_CELLS, "credible": True},
        abs=1e-4,
    )


@pytest.mark.parametrize(("benign", "cancers"), [(0, 0), (40, 0), (40, 7), (7, 40)])
def test_a_profile_with_too_few_of_either_class_says_how_far_it_has_to_go(benign, cancers):
    result = assessed(nuclei(BENIGN), profile=laboratory(benign, cancers))
    assert result.diagnosis is None
    assert f"has {benign} benign and {cancers} malignant patients" in result.withheld


def test_swapped_folders_are_noticed():
    swapped = relabelled(ROOM, [not each.malignant for each in ROOM.references])
    assert "look reversed" in assessed(nuclei(MALIGNANT), profile=swapped).withheld


def test_the_cohorts_camera_has_its_whole_error_and_no_benign_call():
    cancer = assessed(nuclei(MALIGNANT, 300, size=1.1), profile=WISCONSIN)
    assert (call(cancer), cancer.units) == (Call.MALIGNANT, "cohort")
    assert width(cancer) == pytest.approx(2 * Z_90 * WISCONSIN_SD)
    assert call(assessed(nuclei(BENIGN, size=1.1), profile=WISCONSIN)) is Call.INDETERMINATE
    small = assessed(nuclei(BENIGN, size=0.7, smoothness=0.8), profile=WISCONSIN)
    assert (small.diagnosis, small.why.cause) == (None, Cause.NO_CANCERS_MEASURED)


def test_the_cohorts_camera_gives_only_its_own_frames():
    case = case_of(nuclei(MALIGNANT), profile=WISCONSIN)
    cropped = assess(with_pictures(case, pixels=case.fields[0].field.pixels[:, :600].copy()))
    assert (cropped.diagnosis, cropped.units) == (None, "nominal")
    assert "600×400 pixels, not 640×400" in cropped.withheld


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (nuclei(BENIGN, size=0.45), "lymphocytes or fragments"),
        (nuclei(BENIGN, texture=0.2), "lymphocytes"),
        (nuclei(MALIGNANT, size=4), "clumps"),
        (nuclei(MALIGNANT, compactness=6), "clumps, fragments"),
    ],
)
def test_cases_far_from_the_cohort_get_a_reason_that_says_what_to_do(features, words):
    result = assessed(features)
    assert (result.diagnosis, result.prognosis) == (None, None)
    assert words in result.withheld
    assert result.statistics is not None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda pixels: pixels * 0.67, "0.67 times as bright"),
        (lambda pixels: pixels * [1.15, 1, 0.9], "background is of another colour"),
        (
            lambda pixels: np.where(pixels < 150, [60, 100, 180], pixels),
            "nuclei are of another colour",
        ),
        (lambda pixels: sum(np.roll(pixels, (n, n), (0, 1)) / 7 for n in range(-3, 4)), "as wide"),
    ],
)
def test_a_picture_unlike_the_references_is_not_judged_by_them(change, words):
    case = case_of(nuclei(BENIGN), profile=ROOM)
    pixels = np.ascontiguousarray(change(case.fields[0].field.pixels), np.uint8)
    result = assess(with_pictures(case, pixels=pixels))
    assert (result.diagnosis, result.why.cause) == (None, Cause.UNLIKE_PICTURE)
    assert words in result.withheld


@BOTH
def test_one_field_from_another_objective_is_named(profile):
    result = assessed(nuclei(BENIGN, 60), nuclei(BENIGN, 8, size=0.4), profile=profile)
    assert result.diagnosis is None
    assert result.withheld.startswith("field 2")


def test_very_large_malignant_nuclei_are_still_called():
    result = assessed(nuclei(MALIGNANT, size=2.4))
    assert result.statistics["mean_radius"] > 1.3 * COHORT.statistics[:, 0].max()
    assert call(result) is Call.MALIGNANT
    assert result.diagnosis.interval[1] < 1


def test_a_malignant_field_bars_a_benign_call_and_its_low_probability():
    result = assessed(nuclei(BENIGN, 400), nuclei(MALIGNANT, 8, size=1.1))
    assert result.diagnosis.score < -2
    assert (call(result), result.diagnosis.probability) == (Call.INDETERMINATE, 0.5)
    assert result.diagnosis.interval[1] > 0.9
    assert "field 2 looks malignant" in result.diagnosis.reason
    assert [field.call for field in result.fields] == [Call.BENIGN, Call.MALIGNANT]


def test_a_few_large_nuclei_among_many_bar_a_benign_call_wherever_they_lie():
    small, large = nuclei(BENIGN, 200), nuclei(MALIGNANT, 4, size=1.2)
    assert call(assessed(small, profile=ROOM)) is Call.BENIGN
    for fields in ([np.vstack([small, large])], [small, large]):
        assert call(assessed(*fields, profile=ROOM)) is not Call.BENIGN


def test_simulated_mixtures_are_seldom_called_benign_and_benign_cases_mostly_are():
    assert called_benign(100, 0.2, cases=40) <= 0.05
    assert called_benign(100, 0, cases=40) >= 0.7


@pytest.mark.parametrize("count", [8, 20, 200])
@pytest.mark.parametrize("size", [1.5, 3, 10])
def test_no_one_outline_turns_benign_into_malignant(count, size):
    features = np.vstack([nuclei(BENIGN, count), nuclei(BENIGN, 1, size=size)])
    for profile in (SYNTHETIC, ROOM):
        assert call(assessed(features, profile=profile)) is not Call.MALIGNANT


def test_the_number_of_nuclei_does_not_move_the_score():
    def mean_score(count):
        results = [assessed(nuclei(BENIGN, count, seed=seed), profile=ROOM) for seed in range(12)]
        return (
            np.mean([each.diagnosis.score for each in results]) / results[0].classifier.separation
        )

    assert mean_score(2000) == pytest.approx(mean_score(20), abs=0.4)


def test_excluded_nuclei_do_not_count():
    case = case_of(np.vstack([nuclei(BENIGN), nuclei(MALIGNANT)]))
    (outlined,) = case.fields
    left_out = [replace(each, excluded=Exclusion.LEFT_OUT) for each in outlined.nuclei[24:]]
    result = assess(case.with_nuclei(outlined.id, (*outlined.nuclei[:24], *left_out)))
    assert result.diagnosis == assessed(nuclei(BENIGN)).diagnosis


@pytest.mark.parametrize(("like", "expected"), [(BENIGN, None), (MALIGNANT, Call.MALIGNANT)])
def test_a_mostly_inflammatory_field_says_so_and_bars_only_a_benign_call(like, expected):
    case = case_of(nuclei(like), profile=ROOM)
    lymphocytes = with_nuclei(
        case_of(nuclei(BENIGN, 30)), cell_type=CellType.INFLAMMATORY, excluded=Exclusion.CELL_TYPE
    )
    result = assess(case.with_fields(case.fields + lymphocytes.fields))
    assert (call(result), result.by_type["inflammatory"]) == (expected, 30)
    said = filter(None, (result.why, *result.concerns))
    assert [each.cause for each in said] == [Cause.INFLAMMATORY]


def test_a_patient_is_never_her_own_reference_even_when_opened_anew():
    case = case_of(nuclei(BENIGN), profile=ROOM)
    alone, other = assess(case), reference_of(nuclei(BENIGN, seed=5), malignant=False, key="other")
    own = replace(other, case_id=case.id)
    same_picture = replace(other, fingerprints=(fingerprint(case.fields[0].field),))
    for added in ([own], [same_picture], [own, replace(other, nuclei=99)]):
        profile = replace(ROOM, references=(*ROOM.references, *added))
        assert assess(replace(case, profile=profile)).diagnosis == alone.diagnosis
    profile = replace(ROOM, references=(*ROOM.references, other))
    assert assess(replace(case, profile=profile)).diagnosis != alone.diagnosis


def test_nuclei_must_be_chosen_as_the_references_were():
    detected = replace(
        ROOM, references=tuple(replace(r, selection=DETECTED) for r in ROOM.references)
    )
    today = {"source": Source.DETECTED, "selection_version": SELECTION_VERSION}
    picked, whole = (case_of(nuclei(BENIGN, count), profile=detected) for count in (12, 40))
    assert call(assess(with_nuclei(picked, **today))) is call(assess(whole)) is Call.BENIGN
    for case, words in (
        (picked, "not a chosen few"),
        (with_nuclei(whole, source=Source.DETECTED, selection_version=0), "an earlier detector's"),
        (replace(with_nuclei(whole, **today), profile=ROOM), "chosen by hand"),
    ):
        assert words in assess(case).withheld


def test_references_of_an_earlier_release_must_be_measured_again():
    old = tuple(replace(each, selection="", appearance=None) for each in ROOM.references)
    assert (
        "profiles refresh"
        in assessed(nuclei(BENIGN), profile=replace(ROOM, references=old)).withheld
    )


@pytest.mark.parametrize(
    ("second", "giemsa", "expected"),
    [
        (BENIGN, laboratory(12, 12, seed=1), Call.BENIGN),
        (MALIGNANT, laboratory(12, 12, seed=1), Call.MALIGNANT),
        (BENIGN, laboratory(3, 0), None),
    ],
)
def test_each_stain_is_judged_by_its_own_profile_and_the_worse_leads(second, giemsa, expected):
    case = case_of(nuclei(BENIGN, 200), nuclei(second, 30), profile=ROOM)
    pap, other = case.fields
    case = replace(case, fields=(pap, replace(other, profile=replace(giemsa, name="Giemsa"))))
    result = assess(case)
    assert (call(result), result.nuclei) == (expected, 230)
    assert [(each.profile, each.call) for each in result.fields] == [
        ("Room 2", Call.BENIGN),
        ("Giemsa", expected),
    ]
    if expected is Call.MALIGNANT:
        assert result.classifier.source == result.leading == "Giemsa"
        assert scored_by(case, result) == f"Giemsa, version {giemsa.version}"
        assert "under Room 2" in result.cautions[0]
        assert result.summary()["cautions"][0].endswith("are called benign.")
        assert set(nucleus_scores(case, result)) == {each.id for each in other.nuclei}


def test_the_visual_result_needs_all_nine_grades_and_its_disagreement_is_plain():
    assert assessed(nuclei(BENIGN), grades=(9,) * 8 + (None,)).visual is None
    assert assessed(nuclei(BENIGN), grades=(9,) * 8 + (0,)).visual is None
    assert assessed(nuclei(BENIGN), grades=(1,) * 9).disagreement is None
    opposed = assessed(nuclei(BENIGN), grades=(9,) * 9)
    assert opposed.visual.call is Call.MALIGNANT
    assert "called benign" in opposed.disagreement
    assert assess(Case(findings=Findings(grades=(1,) * 9))).visual.call is Call.BENIGN


@BOTH
def test_the_largest_nucleus_drives_the_score(profile):
    features = nuclei(BENIGN)
    features[5] = nuclei(MALIGNANT, 1, size=1.3)[0]
    case = case_of(features, profile=profile)
    scores = nucleus_scores(case, assess(case))
    assert max(scores, key=scores.get) == case.fields[0].nuclei[5].id


@given(
    row=st.integers(0, 568),
    counts=st.lists(st.integers(0, 40), min_size=1, max_size=3),
    size=st.floats(0.4, 2.5),
    profile=st.sampled_from([None, SYNTHETIC, WISCONSIN, ROOM, laboratory(8, 8), laboratory(9, 2)]),
)
def test_any_case_gets_a_sound_result_or_a_reason_in_any_order(row, counts, size, profile):
    fields = [nuclei(COHORT.statistics[row], count, size=size, seed=count) for count in counts]
    result = assessed(*fields, profile=profile)
    reordered = assessed(*(each[::-1] for each in fields), profile=profile)
    assert (result.diagnosis is None) == bool(result.withheld)
    assert result.withheld == (result.why and explain(result.why))
    json.dumps(result.summary(), allow_nan=False)
    if diagnosis := result.diagnosis:
        low, high = diagnosis.interval
        assert 0 < low <= diagnosis.probability <= high < 1
        assert (diagnosis.call is Call.INDETERMINATE) == bool(diagnosis.reason)
        assert diagnosis.call is Call.INDETERMINATE or not low <= 0.5 <= high
        assert diagnosis.interval == pytest.approx(reordered.diagnosis.interval)


@BOTH
def test_an_assessment_survives_json_exactly(profile):
    result = assessed(nuclei(MALIGNANT), profile=profile, grades=(2,) * 9, pretest_probability=0.2)
    adapter = TypeAdapter(Assessment)
    assert adapter.validate_json(adapter.dump_json(result)) == result


@pytest.mark.parametrize("selection", [DETECTED, "drawn", ""])
def test_a_case_with_a_fitted_profile_and_no_picture_still_gets_its_prognosis(selection):
    references = tuple(replace(each, selection=selection) for each in ROOM.references)
    findings = Findings(confirmed=Confirmation.INVASIVE, positive_nodes=1)
    result = assess(Case(profile=replace(ROOM, references=references), findings=findings))
    assert (result.why.cause, result.prognosis.inputs) == (Cause.NO_PICTURE, ("positive_nodes",))


def test_benign_references_from_half_the_magnification_do_not_make_benign_nuclei_malignant():
    halved = tuple(
        each
        if each.malignant
        else reference_of(nuclei(BENIGN, size=0.5, seed=seed), malignant=False, key=each.case_id)
        for seed, each in enumerate(ROOM.references)
    )
    result = assessed(nuclei(BENIGN), profile=replace(ROOM, references=halved))
    assert (result.diagnosis, result.why.cause) == (None, Cause.CLASSES_OF_TWO_SCALES)


def test_many_cases_of_a_few_patients_are_not_enough_references():
    features = nuclei_like(diagnostic_cohort().statistics[0], 40, np.random.default_rng(0))
    case, own = case_of(features), laboratory(10, 10)
    detected = [replace(each, selection=DETECTED) for each in laboratory(20, 20, seed=1).references]
    few = [
        replace(each, case_id=f"again {at}", patient=f"{each.malignant} {at % 2}")
        for at, each in enumerate(own.references)
    ]
    profile = replace(own, references=(*few, *detected))
    assert assess(replace(case, profile=profile)).diagnosis.call == "malignant"
