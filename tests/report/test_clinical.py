import re
from dataclasses import replace
from datetime import date
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtGui import QFontDatabase

from tests.report.examples import (
    DETAILS,
    NAME,
    assessment,
    case,
    diagnosis,
    outlined,
    printed,
    signature,
)
from tools.testing.measured_cases import case_of, nuclei_like
from xcyt.app.report import wording
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import Paper
from xcyt.archive.report import FurtherPage, report_of
from xcyt.archive.signature import Addendum, Letterhead
from xcyt.assessment import Adjusted, FieldScore, assess
from xcyt.case import (
    Adequacy,
    BiRads,
    Case,
    Category,
    Confirmation,
    Examination,
    Findings,
    Narrative,
    Sex,
    Specimen,
)
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.tables.numbers import number
from xcyt.workflows.reporting.report_text import report_sections

BENIGN = nuclei_like(diagnostic_cohort().statistics[20], 20, np.random.default_rng(0))


def document_of(*given, further=FurtherPage, **options):
    return clinical_report(report_of(*given, **options), list(further))


@pytest.fixture
def report(tmp_path):
    return lambda *given, **options: " ".join(printed(document_of(*given, **options), tmp_path))


def test_it_holds_the_result_all_the_statistics_and_what_made_them(report):
    result = assessment()
    text = report(case(), result)
    for value in [*result.statistics.values(), *result.raw_worst.values()]:
        assert number(value) in text
    for words in (
        "Probability of malignancy 93%",
        "88% to 98%",
        "This case: +4.0",
        "Number at risk",
        "1984 to 1995",
        result.model.version,
        "Bench 2, version 3",
        "1 nucleus counted",
        "left out (1)",
    ):
        assert words in text


@pytest.mark.parametrize("paper", Paper)
def test_every_page_names_the_laboratory_and_the_patient_as_typed(paper, tmp_path):
    long = case(
        details=replace(DETAILS, notes="A long note. " * 900),
        fields=tuple(outlined(name=f"field{n}.png", synthetic=True) for n in range(9)),
    )
    document = document_of(long, assessment(), letterhead=Letterhead(laboratory="<i>Lab</i>"))
    pages = printed(document, tmp_path, paper)
    assert len(pages) > 4
    for page in pages:
        for words in ("<i>Lab</i>", "<b>Zoë</b> =1+1", "H-204817", "DRAFT", wording.SYNTHETIC):
            assert words in page
    assert " ".join(pages).count("note.") == 900
    assert all(f"field{n}.png" in " ".join(pages) for n in range(9))


def test_a_chinese_name_can_be_copied_from_the_page(report):
    if not QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese):
        pytest.skip("no Chinese font is installed")
    assert NAME in report(case(), assessment())


def test_the_only_pictures_are_the_field_and_the_logo(tmp_path):
    logo = BytesIO()
    Image.new("RGB", (90, 30), "teal").save(logo, "PNG")
    large = outlined(pixels=np.zeros((3000, 4000, 3), np.uint8))
    letterhead = Letterhead(logo=logo.getvalue())
    printed(
        document_of(case(fields=(large,)), assessment(), letterhead=letterhead, further=()),
        tmp_path,
    )
    pages = PdfReader(tmp_path / "out.pdf").pages
    logo_width, field_width = sorted({each.image.width for page in pages for each in page.images})
    assert logo_width == 90
    assert 800 < field_width < 1000


def test_a_signed_report_prints_what_was_signed_whatever_has_changed_since(report):
    text = report(
        case(category=Category.BENIGN),
        assessment(0.12),
        signature=signature(Category.MALIGNANT, assessment(0.93)),
        letterhead=Letterhead(laboratory="Renamed"),
    )
    for words in ("93%", "Cytopathology", "Signed by Dr Example", "15 Dec 2026, 14:05 (UTC+01:00)"):
        assert words in text
    for words in ("malignancy 12%", "Renamed", "DRAFT", "differs"):
        assert words not in text


@pytest.mark.parametrize(
    ("options", "stamp"),
    [({}, "AMENDED"), ({"voided": True}, "VOID"), ({"superseded": True}, "SUPERSEDED")],
)
def test_a_report_s_standing_is_on_every_page(options, stamp, tmp_path):
    amended = signature(Category.MALIGNANT, version=2, reason="Side corrected")
    pages = printed(document_of(case(), assessment(), signature=amended, **options), tmp_path)
    assert all(stamp in page for page in pages)
    assert "Reason: Side corrected" in pages[0]
    assert ("Do not act on it" in pages[0]) == bool(options)


def test_disagreements_are_made_plain(report):
    result = assessment(visual=diagnosis(0.07), disagreement="The grades say otherwise.")
    text = report(case(category=Category.BENIGN, findings=Findings(grades=(2,) * 9)), result)
    for words in ("Visual grading", "malignancy 7%", "give the opposite call", "mitoses 2"):
        assert words in text
    assert "This differs from the category, benign" in text


def test_the_adjusted_figure_is_printed_with_its_prior(report):
    adjusted = Adjusted(prior=0.025, probability=0.25, interval=(0.2, 0.3))
    text = report(case(), assessment(diagnosis=diagnosis(0.93, adjusted=adjusted)))
    assert "pre-test probability of 2.5%, it is 25%" in text


def test_each_field_has_its_own_call(report):
    several = case(fields=(outlined(), outlined()))
    second = several.fields[1].id
    score = FieldScore(field_id=second, name="", nuclei=9, score=6.5, call=Call.MALIGNANT)
    text = report(several, assessment(fields=(score,)))
    assert "2. smear.png By itself: malignant, score +6.5" in text


@pytest.mark.parametrize("cause", Cause)
def test_no_reason_advises_the_softwares_user(cause):
    result = assessment(diagnosis=None, why=Reason(cause), withheld="Set up a profile.")
    signed = signature(Category.BENIGN, result)
    words = str(report_sections(report_of(case(), result, signature=signed)))
    assert "No probability" in words
    assert not re.search(r"profile|Account|example|Xcyt|--|\b(Use|Choose|Give|Check|Add)\b", words)


def test_a_withheld_case_gets_its_reason_and_no_probability(report):
    why = Reason(Cause.NO_SCALE)
    result = assessment(diagnosis=None, prognosis=None, cohort_units=False, why=why)
    text = report(case(findings=Findings(positive_nodes=0)), result)
    assert "has not been calibrated" in text
    assert "%" not in text
    assert "cases to compare" in text
    assert "Surgical findings Positive nodes: 0" in text


def test_microns_alone_do_not_set_a_case_among_the_cohorts(report):
    text = report(case(), assessment(diagnosis=None, nominal=True, withheld="No profile."))
    assert "cases to compare" in text
    assert not any(words in text for words in ("Wisconsin cases", "Benign (upper)", "in bold"))


def test_the_statistics_of_two_stains_say_whose_nuclei_they_are(report):
    two = case(fields=(outlined(), outlined()))
    fields = tuple(
        FieldScore(field_id=each.id, name="smear.png", nuclei=count, profile=profile)
        for each, count, profile in zip(two.fields, (9, 15), ("Pap", "Giemsa"), strict=True)
    )
    text = report(two, assessment(fields=fields, leading="Giemsa", nuclei_aside=9))
    assert "From 15 nuclei, those of the fields under Giemsa." in text


def test_an_empty_case_prints(report):
    assert "Not chosen" in report(Case(), assess(Case()))


def test_a_page_long_name_leaves_room_for_the_report(tmp_path):
    endless = "Name " * 2000
    long = case(details=replace(DETAILS, patient_name=endless))
    letterhead = Letterhead(laboratory=endless, address=endless, contact=endless)
    assert len(printed(document_of(long, assessment(), letterhead=letterhead), tmp_path)) < 5


@pytest.mark.parametrize("category", Category)
def test_a_survival_curve_needs_a_grave_category_or_a_confirmed_cancer(report, category):
    grave = category in (Category.SUSPICIOUS, Category.MALIGNANT)
    assert ("Disease-free" in report(case(), assessment(), signature=signature(category))) == grave
    confirmed = case(findings=Findings(confirmed=Confirmation.CANCER))
    assert "Disease-free" in report(confirmed, assessment(), signature=signature(category))


def test_a_report_on_grades_alone_speaks_of_no_fields_or_outlines(report):
    graded = Case(findings=Findings(grades=(1,) * 9))
    text = report(graded, assess(graded))
    assert "Visual grading Benign" in text
    assert "field" not in text
    assert "outlines" not in text


def test_the_fourth_category_has_its_whole_yokohama_name(report):
    assert "Suspicious of malignancy" in report(case(category=Category.SUSPICIOUS), assessment())


def test_a_countersigned_report_names_who_drafted_it(report):
    signed = signature(Category.MALIGNANT, drafted_by="A Trainee")
    assert "Drafted by A Trainee" in report(case(), assessment(), signature=signed)


ORDINARY = case(
    details=replace(
        DETAILS,
        patient_name="Test, Patient",
        sex=Sex.FEMALE,
        order_number="ORD-1",
        requester="Dr Test, Breast Clinic",
        side="Left",
        site="2 o’clock",
        taken_on=date(2026, 12, 14),
        received_on=date(2026, 12, 15),
        stain="Papanicolaou",
        history="A mobile lump of 15 mm, noticed three weeks ago. " * 3,
        examination=Examination.SUSPICIOUS,
        imaging=BiRads.MODERATE_SUSPICION,
    ),
    narrative=Narrative(
        adequacy=Adequacy.LIMITED,
        adequacy_reason="Partly air-dried",
        description="Cohesive sheets of uniform duct cells with myoepithelial cells. " * 8,
        ancillary_tests="A cell block shows the same.",
        conclusion="Benign, in keeping with a fibroadenoma. " * 3,
        recommendation="Correlate with the examination and imaging. " * 3,
    ),
    fields=(outlined(), outlined(), outlined()),
)


@pytest.mark.parametrize("paper", Paper)
def test_an_ordinary_report_is_one_page_that_has_every_section(paper, tmp_path):
    signed = signature(Category.BENIGN, assessment(0.04), drafted_by="A Trainee")
    later = Addendum(author="Dr B", account="b", time=signed.time, text="ER negative", version=1)
    whole = replace(report_of(ORDINARY, assessment(), signature=signed), addenda=(later,))
    (page,) = printed(clinical_report(whole), tmp_path, paper)
    for section in report_sections(whole):
        for line in section.text.splitlines():
            assert "".join(line.split()) in "".join(page.split())
    order = ("Clinical history", "Yokohama", "Discordant", "Conclusion", "Addendum 1", "This case")
    assert sorted(order, key=page.index) == list(order)
    assert not any(words in page for words in ("Radius", "Disease-free", "Account"))


@pytest.mark.parametrize(
    ("page", "words"),
    [("statistics", "Radius, px"), ("prognosis", "Number at risk"), ("fields", "smear.png")],
)
def test_a_further_page_leaves_the_first_as_it_is(page, words, tmp_path):
    (alone,) = printed(document_of(case(), assessment(), further=()), tmp_path)
    first, second = printed(document_of(case(), assessment(), further=[page]), tmp_path)
    assert first == alone.replace("1 of 1", "1 of 2")
    assert words in second


@pytest.mark.parametrize("paper", Paper)
def test_long_text_runs_on_and_is_never_cut(paper, tmp_path):
    words = {name: [f"{name[:3]}{n}" for n in range(500)] for name in Narrative().texts}
    texts = {name: " ".join(each) for name, each in words.items()}
    long = replace(ORDINARY, narrative=Narrative().with_texts(texts))
    found = " ".join(printed(document_of(long, assessment(), further=()), tmp_path, paper)).split()
    for each in words.values():
        assert [word for word in found if word in {*each}] == each


def test_the_statistics_are_in_microns_where_those_are_known(report):
    measured = case_of(BENIGN)
    (one,) = measured.fields
    field = replace(one.field, um_per_px=0.2, cohort_px_per_px=0.5)
    measured = measured.with_outlined(replace(one, field=field))
    result = assess(measured)
    text = report(measured, result)
    assert f"Radius, µm {number(0.4 * result.statistics['mean_radius'])}" in text
    assert f"Area, µm² {number(0.16 * result.statistics['mean_area'])}" in text


def test_a_lymph_node_has_measurements_and_no_call(report):
    graded = replace(case_of(BENIGN), findings=Findings(grades=(1,) * 9))
    assert all((assess(graded).diagnosis, assess(graded).visual))
    node = replace(graded, details=replace(DETAILS, specimen=Specimen.AXILLARY_NODE))
    text = report(node, assess(node))
    for words in ("Axillary lymph node", "not applied to a lymph node", "Radius"):
        assert words in text
    assert not any(words in text for words in ("Probability", "Yokohama", "Benign", "Wisconsin"))


@pytest.mark.parametrize(("probability", "given"), [(0.05, False), (0.5, False), (0.95, True)])
def test_an_insufficient_report_has_no_call_that_could_reassure(tmp_path, probability, given):
    result = assessment(probability)
    signed = signature(Category.INSUFFICIENT, result)
    (page,) = printed(document_of(case(), result, signature=signed, further=()), tmp_path)
    assert ("Probability of malignancy" in page, "This case" in page) == (given, given)
    assert ("The smear is insufficient." in page) != given
