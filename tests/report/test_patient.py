from dataclasses import replace

import pytest

from tests.report.examples import assessment, case, diagnosis, outlined, printed, signature
from xcyt.app.report.document import Paper
from xcyt.app.report.patient_sheet import patient_sheet
from xcyt.app.report.patient_wording import patient_text
from xcyt.archive.report import report_of
from xcyt.assessment import Adjusted
from xcyt.case import Category, Confirmation, Findings
from xcyt.diagnosis.classifier import Call
from xcyt.errors import XcytError
from xcyt.prognosis.kaplan_meier import Curve
from xcyt.prognosis.recurrence import Origin

INVASIVE = Findings(confirmed=Confirmation.INVASIVE)


def sheet_of(*given, **options):
    return patient_sheet(report_of(*given, **options))


def test_nothing_is_shown_until_the_outlines_are_reviewed():
    with pytest.raises(XcytError, match="Review the outlines"):
        sheet_of(case(reviewed=False), assessment())


@pytest.mark.parametrize(
    ("category", "words"),
    [
        (Category.BENIGN, "benign"),
        (Category.ATYPICAL, "atypical"),
        (Category.SUSPICIOUS, "suspicious"),
        (Category.MALIGNANT, "malignant"),
        (None, "has not given a result"),
    ],
)
def test_the_clinician_s_category_comes_before_the_figure(category, words, tmp_path):
    (page,) = printed(sheet_of(case(category=category), assessment(0.93)), tmp_path)
    assert page.index(words) < page.index("About 93 out of 100")
    assert "%" not in page


def test_an_insufficient_smear_gets_no_figure_of_any_kind(tmp_path):
    insufficient = case(category=Category.INSUFFICIENT, findings=INVASIVE)
    (page,) = printed(sheet_of(insufficient, assessment()), tmp_path)
    assert "not enough cells" in page
    assert "out of 100" not in page.lower()


def test_a_signature_s_category_rules_the_sheet(tmp_path):
    sheet = sheet_of(case(), assessment(), signature=signature(Category.INSUFFICIENT))
    assert "out of 100" not in printed(sheet, tmp_path)[0]


@pytest.mark.parametrize(
    "findings", [Findings(), Findings(confirmed=Confirmation.CANCER), INVASIVE]
)
def test_prognosis_needs_confirmed_invasive_cancer_and_gives_the_cohort_s_years(findings, tmp_path):
    (page,) = printed(sheet_of(case(findings=findings), assessment()), tmp_path)
    shown = {words in page for words in ("Looking ahead", "1984 to 1995", "Years after surgery")}
    assert shown == {findings is INVASIVE}


def test_the_outlook_is_never_read_past_the_curve_s_end():
    result = assessment()
    full = result.prognosis.patient
    short = Curve(**{name: values[:30] for name, values in vars(full).items()})
    result = replace(result, prognosis=replace(result.prognosis, patient=short))
    outlook = patient_text(case(findings=INVASIVE), result).disease_free
    assert "within 2 years" in outlook.meaning
    assert outlook.probability == full.disease_free[24]


def test_a_laboratory_s_own_curve_is_not_dated_as_wisconsin_s():
    own = replace(assessment().prognosis, origin=Origin.LABORATORY)
    told = patient_text(case(findings=INVASIVE), assessment(prognosis=own))
    assert told.disease_free.caution == "These people were treated locally."


def test_a_figure_that_the_call_does_not_stand_by_is_not_shown():
    doubted = diagnosis(0.02, call=Call.INDETERMINATE)
    told = patient_text(case(), assessment(diagnosis=doubted))
    assert told.chance is None
    assert "clear answer" in told.no_chance


@pytest.mark.parametrize("changes", [{"category": Category.MALIGNANT}, {"findings": INVASIVE}])
def test_a_low_figure_never_reassures_a_patient_with_cancer(changes):
    told = patient_text(case(**changes), assessment(0.04))
    assert "cancer" in told.headline.lower()
    assert "differs from your doctor’s finding" in told.chance.caution


def test_a_benign_smear_does_not_reassure_once_cancer_is_confirmed():
    told = patient_text(case(category=Category.BENIGN, findings=INVASIVE), assessment(0.04))
    assert "confirmed cancer" in told.explanation


def test_a_wide_interval_is_called_uncertain():
    told = patient_text(case(), assessment(diagnosis=diagnosis(0.2, interval=(0.01, 0.9))))
    assert "very uncertain" in told.chance.caution
    assert "from 1 to 90 out of 100" in told.chance.remarks[0]


@pytest.mark.parametrize(("probability", "count"), [(0.001, 1), (0.37, 37), (0.999, 99)])
def test_the_dots_are_never_all_of_one_kind(probability, count):
    assert patient_text(case(), assessment(probability)).chance.count == count


@pytest.mark.parametrize("paper", Paper)
def test_the_fullest_sheet_is_one_page(paper, tmp_path):
    adjusted = Adjusted(prior=0.1, probability=0.2, interval=(0.1, 0.3))
    signed = signature(Category.BENIGN, assessment(diagnosis=diagnosis(0.6, adjusted=adjusted)))
    full = case(fields=(outlined(synthetic=True),), findings=INVASIVE)
    (page,) = printed(sheet_of(full, assessment(), signature=signed, voided=True), tmp_path, paper)
    for words in ("withdrawn", "Synthetic", "about 10 out of 100", "Signed by Dr Example"):
        assert words in page


def test_a_figure_never_stands_against_the_doctor_s_finding_unremarked():
    told = patient_text(case(category=Category.MALIGNANT), assessment(0.81))
    assert "is the one that counts" in told.chance.caution


def test_a_case_with_no_picture_has_no_outlines_to_review():
    told = patient_text(case(fields=(), reviewed=False, category=Category.BENIGN), assessment())
    assert "benign" in told.headline
