import re
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from tests.report.examples import (
    assessment,
    case,
    diagnosis,
    outlined,
    printed,
    signature,
    with_few_cases,
)
from xcyt.app.report.document import Paper
from xcyt.app.report.patient_sheet import patient_sheet
from xcyt.app.report.patient_wording import count_of_100, range_of_100
from xcyt.archive.follow_up import Confirmed, FollowUp, Histology
from xcyt.archive.report import report_of
from xcyt.assessment import Adjusted, assess
from xcyt.case import BiRads, Case, Category, Confirmation, Details, Findings, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.errors import XcytError
from xcyt.prognosis.kaplan_meier import Curve
from xcyt.prognosis.recurrence import Origin
from xcyt.workflows.reporting.patient_result import patient_result

INVASIVE = Findings(confirmed=Confirmation.INVASIVE, tumour_size_cm=2.5, positive_nodes=2, grade=2)
CANCER, BENIGN = FollowUp(diagnosis=Confirmed.MALIGNANT), FollowUp(diagnosis=Confirmed.BENIGN)


def staged(probability=0.93, findings=INVASIVE, **changes):
    return assessment(probability, prognosis=assess(Case(findings=findings)).prognosis, **changes)


def signed(category=Category.MALIGNANT, result=None, follow_up=None, **changes):
    result = result or staged()
    return report_of(
        case(**changes), result, signature=signature(category, result), follow_up=follow_up
    )


@pytest.fixture
def sheet(tmp_path):
    def text(report, paper=Paper.A4, **charts):
        (page,) = printed(patient_sheet(patient_result(report, **charts)), tmp_path, paper)
        return page

    return text


def test_nothing_is_shown_of_a_draft():
    with pytest.raises(XcytError, match="Sign the case"):
        patient_result(report_of(case(category=Category.MALIGNANT), assessment()))


@pytest.mark.parametrize("how", ["voided", "superseded"])
def test_nothing_is_shown_of_a_withdrawn_report(how):
    report = report_of(case(), assessment(), signature=signature(Category.BENIGN), **{how: True})
    with pytest.raises(XcytError, match="not for the patient"):
        patient_result(report)


def test_nothing_is_shown_while_the_follow_up_contradicts_the_report():
    with pytest.raises(XcytError, match="follow-up says benign"):
        patient_result(signed(follow_up=BENIGN, findings=INVASIVE))


@pytest.mark.parametrize(
    ("category", "probability"), [("benign", 0.07), ("suspicious", 0.93), ("malignant", 0.93)]
)
def test_the_category_comes_before_the_chart_and_its_figure(category, probability, sheet, tmp_path):
    page = sheet(signed(Category(category), assessment(probability)))
    figure = f"About {round(100 * probability)} out of 100"
    assert page.index(category) < page.index("Your sample") < page.index(figure)
    for words in (
        "earlier samples from Wisconsin",
        "357 benign samples",
        "is the one that counts",
    ):
        assert words in page
    assert "%" not in page
    assert not PdfReader(tmp_path / "out.pdf").pages[0].images


def test_an_insufficient_smear_gets_no_figure_or_chart(sheet):
    page = sheet(signed(Category.INSUFFICIENT))
    assert "not enough cells" in page
    assert not re.search("out of 100|Your sample", page)


@pytest.mark.parametrize(
    "unclear",
    [
        diagnosis(0.5),
        diagnosis(0.02, call=Call.INDETERMINATE),
        diagnosis(0.2, interval=(0.01, 0.9)),
    ],
    ids=["between", "doubted", "close call"],
)
def test_with_no_definite_call_there_is_a_chart_and_no_figure(unclear, sheet):
    page = sheet(signed(Category.BENIGN, assessment(diagnosis=unclear)))
    assert "could not give a clear answer" in page
    assert "Your sample" in page
    assert "out of 100" not in page


def test_with_no_score_the_sheet_says_so(sheet):
    page = sheet(signed(Category.BENIGN, assessment(diagnosis=None)))
    assert "gave no figure" in page
    assert "Your sample" not in page


@pytest.mark.parametrize(
    "known",
    [{"follow_up": CANCER}]
    + [{"findings": Findings(confirmed=each)} for each in Confirmation if each != "nothing"],
)
def test_a_benign_smear_does_not_reassure_once_cancer_is_confirmed(known, sheet):
    page = sheet(signed(Category.BENIGN, assessment(0.04), **known))
    assert re.search(r"What is known now [\w ]*[Cc]ancer [\w ]*has been confirmed", page)
    assert "can miss a cancer" in page
    assert not re.search("not cancer|no cancer|out of 100", page)


def test_a_low_figure_never_stands_against_a_malignant_category(sheet):
    page = sheet(signed(Category.MALIGNANT, assessment(0.04)))
    assert "differs from your result" in page
    assert "out of 100" not in page


@pytest.mark.parametrize(("category", "chance"), [("suspicious", 0.93), ("benign", 0.11)])
def test_no_smear_alarms_once_it_is_confirmed_benign(sheet, category, chance):
    page = sheet(signed(Category(category), staged(chance), follow_up=BENIGN))
    assert "confirmed benign" in page
    assert not re.search("Cancer is likely|out of 100", page)


def test_a_recurrence_leads_and_there_is_no_curve_of_avoiding_one(sheet):
    page = sheet(signed(findings=INVASIVE, follow_up=replace(CANCER, recurred_on=date(2026, 1, 1))))
    assert "has come back" in page
    assert "Looking ahead" not in page


@pytest.mark.parametrize("confirmed", Confirmation)
def test_the_curve_needs_confirmed_invasive_cancer(confirmed, sheet):
    page = sheet(signed(findings=replace(INVASIVE, confirmed=confirmed)))
    shown = {words in page for words in ("Looking ahead", "were treated", "Years after surgery")}
    assert shown == {confirmed is Confirmation.INVASIVE}


def test_a_cancer_with_no_picture_gets_its_figures_at_five_and_ten_years(sheet):
    result = assess(Case(findings=INVASIVE))
    page = sheet(signed(result=result, fields=(), findings=INVASIVE))
    curve, cohorts = result.prognosis.patient, result.prognosis.cohorts
    for years in (5, 10):
        free, low, high = (
            round(100 * each[12 * years]) for each in (curve.disease_free, curve.low, curve.high)
        )
        assert (
            f"{years} years after surgery About {free} out of 100 had no return of their cancer. "
            f"It could be anywhere from {low} to {high}."
        ) in page
    assert f"from {min(each.first_year for each in cohorts)} to" in page
    assert not re.search("computer|know nothing|could be much higher", page)


def test_a_curve_from_cytology_knows_no_stage_and_is_never_read_past_its_end(sheet):
    result = assessment()
    short = Curve(**{name: values[:70] for name, values in vars(result.prognosis.patient).items()})
    own = replace(result.prognosis, patient=short, origin=Origin.LABORATORY)
    invasive = Findings(confirmed=Confirmation.INVASIVE)
    page = sheet(signed(result=replace(result, prognosis=own), findings=invasive))
    assert f"5 years after surgery About {round(100 * short.disease_free[60])} out of" in page
    assert "10 years after surgery Too few people were followed" in page
    assert "know nothing of your cancer’s size" in page
    assert "were treated locally." in page


def test_a_curve_that_0_1_0_signed_for_a_known_stage_is_not_shown():
    old = replace(assessment().prognosis, inputs=("worst_area", "positive_nodes"))
    assert not patient_result(signed(result=assessment(prognosis=old), findings=INVASIVE)).prognosis


@pytest.mark.parametrize("densities", [True, False])
@pytest.mark.parametrize("curve", [True, False])
def test_either_chart_can_be_left_out_with_its_figures(densities, curve, sheet):
    page = sheet(signed(findings=INVASIVE), densities=densities, curve=curve)
    assert {"Your sample" in page, "About 93 out of 100" in page} == {densities}
    assert {"Years after surgery" in page, "had no return" in page} == {curve}


@pytest.mark.parametrize(("probability", "count"), [(0.001, 1), (0.37, 37), (0.999, 99)])
def test_the_dots_are_never_all_of_one_kind(probability, count):
    assert count_of_100(probability) == count


@pytest.mark.parametrize("paper", Paper)
def test_the_fullest_sheet_is_one_page(paper, sheet):
    adjusted = Adjusted(prior=0.1, probability=0.6, interval=(0.4, 0.8))
    findings = Findings(confirmed=Confirmation.INVASIVE, grade=3)
    result = with_few_cases(staged(findings=findings, diagnosis=diagnosis(0.93, adjusted=adjusted)))
    page = sheet(
        signed(result=result, fields=(outlined(synthetic=True),), findings=findings), paper
    )
    for words in (
        "Synthetic",
        "about 10 out of 100",
        "small stroke",
        "by this laboratory",
        "Signed by Dr Example",
    ):
        assert words in page


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ((0.005, 0.002, 0.02), "as high as 2."),
        ((0.96, 0.9, 0.999), "as low as 90."),
        ((0.002, 0.001, 0.004), ""),
        ((0.96, 0.957, 0.999), ""),
    ],
)
def test_a_range_never_contradicts_a_figure_beyond_1_or_99(figures, words):
    assert range_of_100(*figures).removeprefix("It could be ") == words


@pytest.mark.parametrize(
    "doubt",
    [
        {"details": Details(imaging=BiRads.HIGH_SUSPICION)},
        {"follow_up": FollowUp(histology=Histology.UNCERTAIN)},
    ],
)
def test_a_benign_result_that_is_in_doubt_gives_no_reassuring_figure(doubt, sheet):
    page = sheet(signed(Category.BENIGN, assessment(0.04), **doubt))
    assert "another test is needed" in page
    assert "out of 100" not in page


@pytest.mark.parametrize(
    ("histology", "words"),
    [(Histology.IN_SITU, "Cancer in situ has"), (Histology.INVASIVE, "Invasive breast cancer has")],
)
def test_the_histology_names_the_cancer_but_unlocks_no_curve(histology, words, sheet):
    page = sheet(signed(follow_up=FollowUp(histology=histology)))
    assert words in page
    assert "Looking ahead" not in page


def test_a_clear_node_is_no_miss_of_the_cancer_in_the_breast(sheet):
    node = {"details": Details(specimen=Specimen.AXILLARY_NODE), "findings": INVASIVE}
    page = sheet(signed(Category.BENIGN, **node))
    assert "No cancer cells were seen in the lymph node" in page
    assert not any(words in page for words in ("miss", "computer", "from your breast"))
    assert "free of cancer" in sheet(signed(Category.BENIGN, follow_up=BENIGN, **node))
