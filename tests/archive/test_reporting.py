"""Addenda, amendments, blind reads, histology and phrases, on both databases."""

from dataclasses import replace
from datetime import date
from itertools import product
from zipfile import ZipFile

import pytest

from tests.outputs import csv_rows
from tools.testing.measured_cases import case_of, nuclei_like
from tools.testing.random_cases import random_case
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.backups.verify import verify
from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.erasure import erase_patient
from xcyt.archive.errors import LockedError
from xcyt.archive.follow_up import Confirmed, FollowUp, Histology
from xcyt.archive.report import Stamp, archived_report
from xcyt.archive.reporting import records
from xcyt.archive.reporting.phrases import STARTING_PHRASES, Phrase, Phrases
from xcyt.archive.store import Archive
from xcyt.case import BiRads, Category, Details, Narrative, Specimen
from xcyt.diagnosis.reasons import Cause
from xcyt.errors import InputError
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.workflows.audit import signed_reports
from xcyt.workflows.export_archive import write_cases_csv
from xcyt.workflows.reporting.report_text import Part, changes, report_sections


@pytest.fixture
def edit(archive):
    def edited(case, texts=(), **details):
        before = archive.load(case.id).case
        narrative = before.narrative.with_texts(dict(texts))
        after = replace(before, details=replace(before.details, **details), narrative=narrative)
        archive.save(before, after)
        return after

    return edited


def exported(archive, path):
    write_cases_csv(archive, path)
    return csv_rows(path)


def test_an_addendum_leaves_the_report_standing_and_outlives_an_amendment(archive, draft, sign):
    signed = sign(draft())
    case_id = signed.case.id
    archive.add_addendum(case_id, " ER positive\0 ")
    report = archived_report(archive, case_id)
    assert (report.stamp, report.signature) == (Stamp.SIGNED, signed.signature)
    (section,) = (each for each in report_sections(report) if each.part is Part.ADDENDUM)
    assert section.text.startswith("ER positive\nSigned by Tester, ")

    archive.amend(case_id, "Reviewed")
    with pytest.raises(LockedError, match="being amended"):
        archive.add_addendum(case_id, "Too soon")
    sign(archive.load(case_id).case)
    archive.add_addendum(case_id, "HER2 negative")
    texts = [[a.text for a in archived_report(archive, case_id, n).addenda] for n in (1, 2)]
    assert texts == [["ER positive"], ["ER positive", "HER2 negative"]]


def test_an_addendum_needs_a_signed_report_and_a_text_of_some_length(archive, draft, sign):
    with pytest.raises(LockedError, match="unsigned draft"):
        archive.add_addendum((case := draft()).id, "Words")
    sign(case)
    for text, cause in ((" \n", "needs some text"), ("x" * 20_001, "at most 20,000")):
        with pytest.raises(InputError, match=cause):
            archive.add_addendum(case.id, text)
    assert archive.addenda(case.id) == []


def test_an_amendment_says_what_changed(archive, draft, sign, edit):
    case = sign(edit(draft(side="Left"), {"conclusion": "A cyst."})).case
    archive.amend(case.id, "Reviewed")
    texts = {"conclusion": "Carcinoma.", "recommendation": "Core."}
    sign(edit(case, texts, side="Right", patient_name="Renamed"), Category.MALIGNANT)
    assert changes(archived_report(archive, case.id)) == [
        "Category: previously Benign",
        "Specimen: previously “Left breast fine-needle aspirate”",
        "Conclusion: previously “A cyst.”",
        "Recommendation: added",
        "Patient’s name: corrected",
    ]
    assert changes(archived_report(archive, case.id, 1)) == []


def test_a_misfiled_report_tells_nothing_of_the_other_patient(archive, draft, sign, edit, traces):
    wrong = draft(patient_id="WRONG-1", patient_name="Wrongname", history="Quinsy in 1999")
    case = sign(edit(wrong, {"description": "Zebra cells", "conclusion": "A cyst."})).case
    archive.add_addendum(case.id, "Told her sister Xanthe")
    archive.amend(case.id, "Wrong patient")
    right = edit(case, {"description": ""}, patient_id="RIGHT-1", patient_name="R", history="")
    sign(right)
    secrets = ("Wrongname", "WRONG-1", "Quinsy", "Zebra")
    printed = str(changes(archived_report(archive, case.id)))
    assert "Clinical history: changed" in printed
    assert not any(each in printed for each in secrets)

    erase_patient(archive, "WRONG-1")
    assert traces(*secrets, "Xanthe") == []
    assert archive.load(case.id).case.narrative.conclusion == "A cyst."
    assert not verify(archive).faults


def test_every_typed_text_is_erased_and_stays_out_of_an_anonymous_file(
    archive, draft, sign, edit, traces, tmp_path
):
    typed = {name: f"Secret{name}" for name in ("requester", "history", "order_number")}
    written = {name: f"Secret{name}" for name in Narrative().texts}
    case = draft(patient_id="P1", specimen=Specimen.AXILLARY_NODE, imaging=BiRads.BENIGN, **typed)
    case = sign(edit(case, written)).case
    archive.add_addendum(case.id, "Secretaddendum")
    archive.set_follow_up(case.id, FollowUp(histology=Histology.BENIGN, histology_type="Secrett"))
    for identifiers in (False, True):
        export_case(archive, case.id, path := tmp_path / "a.xcytcase", identifiers=identifiers)
        with ZipFile(path) as bundle:
            assert (b"Secret" in bundle.read("case.json")) == identifiers
            assert (b"Secretaddendum" in bundle.read("case.json")) == identifiers
        with Archive(tmp_path / "elsewhere") as elsewhere:
            copy = elsewhere.load(import_case(elsewhere, path).case_id)
        assert copy.assessment().why.cause is Cause.LYMPH_NODE
        assert (copy.case.narrative.conclusion == "Secretconclusion") == identifiers
    erase_patient(archive, "P1")
    assert traces("Secret") == []


def test_a_blind_read_hides_the_call_and_cannot_be_made_twice(archive, random, sign, tmp_path):
    case = replace(
        case_of(nuclei_like(diagnostic_cohort().statistics[20], 20, random)),
        details=Details(patient_id="P1"),
    )
    archive.add(case)
    result = archive.load(case.id).assessment()
    assert result.diagnosis is not None
    assert not archive.is_blind(case.id)
    archive.set_setting(records.BLIND_SINCE, "2000-01-01T00:00+00:00")
    assert archived_report(archive, case.id).assessment.diagnosis is None
    assert exported(archive, tmp_path / "a.csv")[0]["call"] == ""

    first = archive.record_blind_read(case.id, Category.ATYPICAL, result)
    assert (first.call, first.probability) == (result.diagnosis.call, result.diagnosis.probability)
    assert archive.record_blind_read(case.id, Category.BENIGN, result) == first
    assert archived_report(archive, case.id).assessment == result
    sign(case)
    (row,) = exported(archive, tmp_path / "a.csv")
    assert (row["blind_category"], row["blind_call"]) == ("atypical", first.call)
    assert row["category"] == "benign"


def test_a_call_that_could_be_seen_before_reading_blind_makes_no_blind_read(
    archive, draft, sign, tmp_path
):
    case = draft()
    archive.set_setting(records.BLIND_SINCE, "2999-01-01T00:00+00:00")
    assert archive.is_blind(case.id)
    assessment = archive.load(case.id).assessment()
    assert not archive.record_blind_read(case.id, Category.BENIGN, assessment).counts
    assert not archive.is_blind(case.id)
    sign(case)
    assert [each.blind for each in signed_reports(archive)] == [None]
    assert exported(archive, tmp_path / "a.csv")[0]["blind_category"] == ""


def test_each_reader_has_a_blind_read_of_their_own(login, random):
    trainee, pathologist = login("trainee"), login("pathologist")
    trainee.save(None, case := random_case(random, patient_id="P1"))
    for person in (trainee, pathologist):
        person.read_blind(True)
    trainee.record_blind_read(case.id, Category.BENIGN, trainee.load(case.id).assessment())
    assert (trainee.is_blind(case.id), pathologist.is_blind(case.id)) == (False, True)


def test_which_follow_up_contradicts_which_report():
    pairs = product(Category, Histology)
    assert {pair for pair in pairs if FollowUp(histology=pair[1]).contradicts(pair[0])} == {
        ("benign", "in situ"),
        ("benign", "invasive"),
        ("suspicious", "benign"),
        ("malignant", "benign"),
    }


def test_a_contradicted_report_is_flagged_while_it_stands(archive, draft, sign):
    cancer = FollowUp(histology=Histology.INVASIVE, histology_on=date(2026, 5, 6))
    missed, found = sign(draft()).case, sign(draft(), Category.MALIGNANT).case
    for case in (missed, found, draft()):
        archive.set_follow_up(case.id, cancer)
    assert archive.follow_up(missed.id).diagnosis is Confirmed.MALIGNANT
    flagged = [each.case_id for each in archive.entries(archive.search()) if each.contradicted]
    assert flagged == archive.search(contradicted=True) == [missed.id]
    for case, category in ((missed, Category.MALIGNANT), (found, Category.BENIGN)):
        archive.amend(case.id, "Reviewed")
        archive.save(case, replace(case, category=category))
    flagged = [each.case_id for each in archive.entries(archive.search()) if each.contradicted]
    assert flagged == archive.search(contradicted=True) == [missed.id]
    archive.discard_amendment(missed.id)
    archive.void(missed.id, "Withdrawn")
    assert archive.search(contradicted=True) == []


@pytest.mark.parametrize(
    ("follow_up", "cause"),
    [
        (FollowUp(histology=Histology.UNCERTAIN, diagnosis=Confirmed.BENIGN), "cannot confirm"),
        (FollowUp(histology_type="Lobular"), "what the histology showed"),
        (FollowUp(histology=Histology.BENIGN, histology_on=date(2020, 1, 1)), "before the asp"),
    ],
)
def test_histology_that_cannot_be_so_is_refused(follow_up, cause):
    with pytest.raises(InputError, match=cause):
        follow_up.check(date(2024, 1, 1))


def test_the_laboratorys_phrases_are_backed_up(archive, tmp_path):
    assert archive.phrases() == STARTING_PHRASES
    own = Phrases(items=(Phrase(name="Ours", category=Category.BENIGN, conclusion="Gutartig"),))
    archive.set_phrases(own)
    back_up(archive, tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "new")
    with Archive(tmp_path / "new") as restored:
        assert restored.phrases() == own
