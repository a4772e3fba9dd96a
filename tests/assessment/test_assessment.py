import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tools.evidence.laboratory_simulation import called_benign, case_of, nuclei_like
from xcyt.assessment import FEWEST_NUCLEI, Assessment, assess, nucleus_scores
from xcyt.case import Case, Confirmation, Findings
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.link import LENGTH_POWERS
from xcyt.diagnosis.profile import Profile, Reference, fingerprint
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.nuclei.nucleus import Exclusion
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.intervals import Z_90

COHORT = diagnostic_cohort()
BENIGN_ROWS = COHORT.statistics[~COHORT.malignant]
BENIGN, MALIGNANT = (
    np.median(COHORT.statistics[side], axis=0) for side in (~COHORT.malignant, COHORT.malignant)
)


def nuclei(like, count=24, *, size=1.0, seed=0, **gains):
    features = nuclei_like(like, count, np.random.default_rng(seed))
    return features * size ** LENGTH_POWERS[:10] * [gains.get(name, 1) for name in FEATURES]


def found(*fields, **findings):
    return assess(replace(case_of(*fields), findings=Findings(**findings)))


def under(profile, features, *, um_per_px=None, scale=1.0):
    (outlined,) = case_of(features).fields
    field = replace(outlined.field, um_per_px=um_per_px, cohort_px_per_px=scale)
    return Case(profile=profile, fields=(replace(outlined, field=field),))


def references(rows, prefix="reference"):
    return tuple(
        Reference(case_id=f"{prefix}{n}", fingerprints=(), nuclei=16, statistics=tuple(row))
        for n, row in enumerate(rows.tolist())
    )


def laboratory(count, **more):
    return Profile(
        name="Room 2", cohort_px_per_px=1.0, references=references(BENIGN_ROWS[:count]), **more
    )


def width(assessment):
    low, high = assessment.diagnosis.score_interval
    return high - low


def test_typical_cases_get_their_calls_and_only_the_cancer_a_prognosis():
    benign, cancer = found(nuclei(BENIGN)), found(nuclei(MALIGNANT))
    assert (benign.diagnosis.call, cancer.diagnosis.call) == (Call.BENIGN, Call.MALIGNANT)
    assert benign.diagnosis.reason is None
    assert benign.prognosis is None
    assert cancer.prognosis.inputs == ("worst_area",)


def test_a_confirmed_cancer_gets_a_prognosis_that_uses_what_surgery_found():
    result = found(
        nuclei(BENIGN), confirmed=Confirmation.CANCER, tumour_size_cm=2.0, positive_nodes=0
    )
    assert result.diagnosis.call is Call.BENIGN
    assert {"tumour_size_cm", "positive_nodes"} <= set(result.prognosis.inputs)


def test_the_interval_narrows_with_more_nuclei_but_never_below_the_protocols_error():
    few, many = (width(found(nuclei(MALIGNANT, count))) for count in (8, 3000))
    assert few > 1.1 * many
    assert many > 2 * Z_90 * SCORE_SD


def test_a_pretest_probability_gives_a_separate_figure_and_moves_nothing_else():
    plain, low = (found(nuclei(MALIGNANT, size=0.85), pretest_probability=p) for p in (None, 0.01))
    assert replace(low.diagnosis, adjusted=None) == plain.diagnosis
    odds = plain.diagnosis.probability / (1 - plain.diagnosis.probability) / 99
    assert low.diagnosis.adjusted.probability == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize("count", [0, 1, 3, FEWEST_NUCLEI - 1])
def test_too_few_nuclei_get_a_reason(count):
    result = found(nuclei(MALIGNANT, count), confirmed=Confirmation.CANCER)
    assert (result.diagnosis, result.prognosis.inputs, result.nuclei) == (None, (), count)
    assert f"at least {FEWEST_NUCLEI}" in result.withheld
    assert (result.statistics is not None) == (count > 1)


def test_an_empty_case_and_a_blank_picture_get_reasons():
    assert "Add a field" in assess(Case()).withheld
    case = case_of(nuclei(BENIGN))
    blank = replace(case.fields[0].field, pixels=np.full((64, 64, 3), 230, np.uint8))
    result = assess(case.with_fields((replace(case.fields[0], field=blank),)))
    assert result.diagnosis is None
    assert "blank" in result.withheld


def test_an_unknown_scale_gives_measurements_in_pixels_and_no_probability():
    features = nuclei(MALIGNANT)
    result = assess(under(None, features, scale=None))
    assert (result.diagnosis, result.units) == (None, "pixels")
    assert "microns" in result.withheld
    assert result.statistics["mean_area"] == pytest.approx(features[:, 3].mean())


def test_one_field_of_unknown_scale_withholds_the_case_unless_it_is_empty():
    known = under(None, nuclei(MALIGNANT), um_per_px=0.31).fields
    (unknown,) = under(None, nuclei(BENIGN), scale=None).fields
    assert assess(Case(fields=(*known, unknown))).diagnosis is None
    assert assess(Case(fields=(*known, replace(unknown, nuclei=())))).diagnosis is not None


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
    result = found(features, confirmed=Confirmation.CANCER)
    assert (result.diagnosis, result.prognosis.inputs) == (None, ())
    assert words in result.withheld
    assert result.statistics is not None


def test_one_field_from_another_objective_is_named():
    result = found(nuclei(BENIGN, 60), nuclei(BENIGN, 8, size=0.4))
    assert result.withheld.startswith("field 2: Unlike")


def test_a_pleomorphic_cancer_through_too_weak_an_objective_is_not_called_benign():
    varied = MALIGNANT.copy()
    varied[20:24] *= [1.1, 1, 1.1, 1.2]
    result = found(nuclei(varied, 60, size=0.5, smoothness=0.8, texture=0.8))
    assert result.diagnosis is None
    assert "scale is this objective's" in result.withheld


def test_very_large_malignant_nuclei_are_still_called():
    result = found(nuclei(MALIGNANT, size=2.4))
    assert result.statistics["mean_radius"] > 1.3 * COHORT.statistics[:, 0].max()
    assert result.diagnosis.call is Call.MALIGNANT
    assert result.diagnosis.interval[1] < 1


def test_a_malignant_field_bars_a_benign_call_and_its_low_probability():
    result = found(nuclei(BENIGN, 400), nuclei(MALIGNANT, 8))
    assert result.diagnosis.score < -2
    assert (result.diagnosis.call, result.diagnosis.probability) == (Call.INDETERMINATE, 0.5)
    assert result.diagnosis.interval[1] > 0.9
    assert "field 2 looks malignant" in result.diagnosis.reason
    assert [field.call for field in result.fields] == [Call.BENIGN, Call.MALIGNANT]


def test_a_group_of_large_nuclei_bars_a_benign_call_wherever_it_lies():
    small, large = nuclei(BENIGN, 200, size=0.9), nuclei(MALIGNANT, 4, size=1.1)
    for fields in ([np.vstack([small, large])], [small, large]):
        diagnosis = found(*fields).diagnosis
        assert diagnosis.call is Call.INDETERMINATE
        assert "large nuclei" in diagnosis.reason
    assert found(np.vstack([small, large])).fields[0].call is Call.INDETERMINATE


@pytest.mark.parametrize("count", [10, 15, 25, 80, 1000])
@pytest.mark.parametrize("size", [0.75, 1])
def test_a_fifth_of_plainly_malignant_nuclei_is_never_called_benign(count, size):
    for seed in range(5):
        tumour = nuclei(MALIGNANT, count, size=1.1, seed=seed)
        plain = tumour[np.argsort(tumour[:, 3])][-2 * (count // 5) :][: count // 5]
        rest = nuclei(BENIGN, count - len(plain), size=size, seed=seed + 10)
        diagnosis = found(np.vstack([rest, plain])).diagnosis
        assert diagnosis is None or diagnosis.call is not Call.BENIGN


def test_simulated_mixtures_are_not_called_benign_and_benign_cases_seldom_pay_for_that():
    assert called_benign(100, 0.2, cases=60)[0] == 0
    guarded, pooled = called_benign(100, 0, cases=60)
    assert guarded > pooled - 0.08


def test_excluded_nuclei_do_not_count():
    case = case_of(np.vstack([nuclei(BENIGN), nuclei(MALIGNANT)]))
    (outlined,) = case.fields
    left_out = [replace(each, excluded=Exclusion.LEFT_OUT) for each in outlined.nuclei[24:]]
    result = assess(case.with_nuclei(outlined.id, (*outlined.nuclei[:24], *left_out)))
    assert result.diagnosis == found(nuclei(BENIGN)).diagnosis


def test_microns_alone_give_a_range_and_the_way_to_narrow_it():
    unsure = assess(under(None, nuclei(MALIGNANT, size=0.85), um_per_px=0.31))
    assert (unsure.diagnosis.call, unsure.units) == (Call.INDETERMINATE, "nominal")
    assert "references" in unsure.diagnosis.reason
    plain = assess(under(None, nuclei(MALIGNANT, size=1.6), um_per_px=0.31))
    assert plain.diagnosis.call is Call.MALIGNANT


def test_references_narrow_the_interval_and_the_survival_band():
    def band(result):
        curve = result.prognosis.patient
        return curve.high[36] - curve.low[36]

    features, confirmed = nuclei(MALIGNANT, 300, size=0.9), Findings(confirmed=Confirmation.CANCER)
    microns, few, many = (
        assess(replace(under(profile, features, um_per_px=0.31), findings=confirmed))
        for profile in (None, laboratory(4), laboratory(200))
    )
    assert width(microns) > width(few) > width(many)
    assert band(microns) > band(many)


def test_a_case_is_never_its_own_reference_even_when_opened_anew():
    case = under(laboratory(5), nuclei(BENIGN))
    alone = assess(case)
    own = replace(references(BENIGN_ROWS[5:6])[0], case_id=case.id)
    same_picture = replace(own, case_id="other", fingerprints=(fingerprint(case.fields[0].field),))
    for reference in (own, same_picture):
        profile = replace(case.profile, references=(*case.profile.references, reference))
        assert assess(replace(case, profile=profile)).diagnosis == alone.diagnosis
    assert assess(replace(case, profile=laboratory(6))).diagnosis != alone.diagnosis


def test_a_link_that_calls_a_known_cancer_benign_gives_no_benign_calls():
    missed = references(BENIGN[None] * 0.9**LENGTH_POWERS, "cancer")
    profile = laboratory(20, cancers=missed)
    benign = assess(under(profile, nuclei(BENIGN)))
    assert benign.diagnosis is None
    assert "calls 1 of 1 confirmed cancers benign" in benign.withheld
    assert assess(under(profile, nuclei(MALIGNANT))).diagnosis.call is Call.MALIGNANT


@pytest.mark.parametrize(("um_per_px", "size"), [(0.62, "large"), (0.15, "small")])
def test_references_from_another_objective_than_the_microns_say_give_no_call(um_per_px, size):
    result = assess(under(laboratory(10, um_per_px=um_per_px), nuclei(MALIGNANT)))
    assert result.diagnosis is None
    assert f"nuclei too {size}" in result.withheld
    assert assess(under(laboratory(10, um_per_px=0.25), nuclei(MALIGNANT))).diagnosis


def test_the_visual_result_needs_all_nine_grades_and_its_disagreement_is_plain():
    assert found(nuclei(BENIGN), grades=(9,) * 8 + (None,)).visual is None
    assert found(nuclei(BENIGN), grades=(9,) * 8 + (0,)).visual is None
    assert found(nuclei(BENIGN), grades=(1,) * 9).disagreement is None
    opposed = found(nuclei(BENIGN), grades=(9,) * 9)
    assert opposed.visual.call is Call.MALIGNANT
    assert "called benign" in opposed.disagreement
    assert assess(Case(findings=Findings(grades=(1,) * 9))).visual.call is Call.BENIGN


def test_the_largest_nucleus_drives_the_score():
    features = nuclei(BENIGN)
    features[5] = nuclei(MALIGNANT, 1, size=1.3)[0]
    case = case_of(features)
    scores = nucleus_scores(case, assess(case))
    assert max(scores, key=scores.get) == case.fields[0].nuclei[5].id


@given(
    row=st.integers(0, 568),
    counts=st.lists(st.integers(0, 40), min_size=1, max_size=3),
    size=st.floats(0.2, 5),
    profile=st.sampled_from([None, 2, 3, 12]),
)
def test_any_case_gets_a_sound_result_or_a_reason_in_any_order(row, counts, size, profile):
    fields = [nuclei(COHORT.statistics[row], count, size=size, seed=count) for count in counts]
    result, reordered = (
        assess(replace(case, profile=laboratory(profile)) if profile else case)
        for case in (case_of(*fields), case_of(*(each[::-1] for each in fields)))
    )
    assert (result.diagnosis is None) == bool(result.withheld)
    json.dumps(result.summary(), allow_nan=False)
    if diagnosis := result.diagnosis:
        assert 0 < diagnosis.interval[0] <= diagnosis.probability <= diagnosis.interval[1] < 1
        assert (diagnosis.call is Call.INDETERMINATE) == bool(diagnosis.reason)
        assert diagnosis.interval == pytest.approx(reordered.diagnosis.interval)


def test_an_assessment_survives_json_exactly():
    result = found(nuclei(MALIGNANT), grades=(2,) * 9, pretest_probability=0.2)
    adapter = TypeAdapter(Assessment)
    assert adapter.validate_json(adapter.dump_json(result)) == result
