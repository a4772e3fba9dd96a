from dataclasses import replace
from datetime import date

import pytest

from xcyt.archive.stored_case import same_evidence
from xcyt.assessment import Diagnosis, assess
from xcyt.assessment.prognosis import with_prognosis
from xcyt.case import Case, Category, Confirmation, Details, Findings
from xcyt.diagnosis.classifier import Call
from xcyt.errors import InputError
from xcyt.prognosis.predict import Reason


def judged(call, confirmed=Confirmation.NOTHING, category=None, **findings):
    diagnosis = call and Diagnosis(
        score=0, score_interval=(0, 0), probability=0.5, interval=(0, 1), call=call
    )
    result = replace(assess(Case()), diagnosis=diagnosis, no_prognosis=None)
    case = Case(findings=Findings(confirmed=confirmed, **findings), category=category)
    return with_prognosis(result, case, 900)


def test_a_confirmed_cancer_needs_no_picture():
    findings = Findings(confirmed=Confirmation.INVASIVE, tumour_size_cm=2, positive_nodes=0)
    result = assess(Case(findings=findings))
    assert (result.diagnosis, result.no_prognosis) == (None, None)
    assert result.prognosis.inputs == ("tumour_size_cm", "positive_nodes")


@pytest.mark.parametrize(
    ("call", "confirmed", "findings", "reason"),
    [
        (Call.MALIGNANT, Confirmation.IN_SITU, {}, Reason.IN_SITU),
        (Call.MALIGNANT, Confirmation.SPREAD, {}, Reason.SPREAD),
        (Call.MALIGNANT, Confirmation.INVASIVE, {"age_years": 17}, Reason.OUT_OF_RANGE),
        (Call.INDETERMINATE, Confirmation.NOTHING, {"grade": 2}, Reason.NO_CANCER),
        (None, Confirmation.NOTHING, {}, Reason.NO_CANCER),
    ],
)
def test_a_case_without_a_curve_has_the_reason(call, confirmed, findings, reason):
    result = judged(call, confirmed, **findings)
    assert (result.prognosis, result.no_prognosis.reason) == (None, reason)
    assert result.summary()["no_prognosis"] == str(result.no_prognosis)


@pytest.mark.parametrize(
    ("call", "confirmed", "category", "inputs"),
    [
        (Call.MALIGNANT, Confirmation.NOTHING, None, ("worst_area",)),
        (Call.INDETERMINATE, Confirmation.NOTHING, Category.MALIGNANT, ("worst_area",)),
        (Call.INDETERMINATE, Confirmation.CANCER, None, ("worst_area",)),
        (Call.BENIGN, Confirmation.INVASIVE, None, ()),
        (Call.INDETERMINATE, Confirmation.INVASIVE, Category.BENIGN, ()),
        (None, Confirmation.INVASIVE, None, ()),
    ],
)
def test_nuclei_count_only_if_they_may_be_the_cancers(call, confirmed, category, inputs):
    assert judged(call, confirmed, category).prognosis.inputs == inputs


@pytest.mark.parametrize(
    "finding",
    [
        {"tumour_size_cm": 0},
        {"tumour_size_cm": float("nan")},
        {"positive_nodes": -1},
        {"grade": 4},
        {"er": "negative"},
        {"age_years": 0},
    ],
)
def test_an_impossible_finding_is_refused(finding):
    with pytest.raises(InputError, match="not known"):
        Findings(**finding)


@pytest.mark.parametrize(
    ("dates", "stated", "age"),
    [
        ({"taken_on": date(2024, 3, 4)}, None, 33),
        ({"received_on": date(2024, 3, 5)}, None, 34),
        ({"taken_on": date(2024, 3, 4)}, 30, 30),
        ({}, None, None),
    ],
)
def test_the_age_comes_from_the_dates_unless_it_is_stated(dates, stated, age):
    findings = Findings(confirmed=Confirmation.INVASIVE, tumour_size_cm=2, age_years=stated)
    case = Case(findings=findings, details=Details(birth_date=date(1990, 3, 5), **dates))
    typed = Case(findings=replace(findings, age_years=age))
    assert assess(case).prognosis == assess(typed).prognosis
    assert same_evidence(case, Case(findings=findings)) == (age == stated)
