import csv
from dataclasses import replace

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from tests.desktop.window.steps import printed
from xcyt.app.desktop.dialogs.cases.follow_up import FollowUpDialog
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.wording import estimate, point_at
from xcyt.archive.follow_up import FollowUp, Histology
from xcyt.archive.report import archived_report
from xcyt.assessment import assess
from xcyt.case import Category, Confirmation, Details, Findings
from xcyt.workflows.export_archive import write_cases_csv
from xcyt.workflows.reporting.patient_result import patient_result


def typing(finding, text, *, enter=True):
    finding.edit.setFocus()
    finding.edit.selectAll()
    QTest.keyClick(finding.edit, Qt.Key.Key_Backspace)
    QTest.keyClicks(finding.edit, text)
    if enter:
        QTest.keyClick(finding.edit, Qt.Key.Key_Return)


@pytest.mark.parametrize("text", ["2,5", "2.5"])
def test_a_size_reads_the_same_with_a_comma_or_a_point(outlined, text):
    outlined.window.setLocale(QLocale("de_DE"))
    typing(outlined.window.prognosis.size_cm, text)
    assert outlined.workspace.case.findings.tumour_size_cm == 2.5
    assert "tumour_size_cm" in outlined.workspace.assessment.prognosis.inputs


def test_blank_nodes_are_not_zero_nodes(outlined):
    typing(outlined.window.prognosis.nodes, "0")
    assert "positive_nodes" in outlined.workspace.assessment.prognosis.inputs
    typing(outlined.window.prognosis.nodes, "")
    assert "positive_nodes" not in outlined.workspace.assessment.prognosis.inputs


@pytest.mark.parametrize("text", ["many", "-1", "2.5"])
def test_an_impossible_count_is_not_used_and_says_so(outlined, text):
    nodes = outlined.window.prognosis.nodes
    typing(nodes, text)
    assert outlined.workspace.case.findings.positive_nodes is None
    assert text in nodes.fault.text()
    assert nodes.fault.isVisible()


def test_a_number_being_typed_stays_with_its_own_case(outlined):
    workspace, case_id = outlined.workspace, outlined.workspace.case.id
    typing(outlined.window.prognosis.size_cm, "3", enter=False)
    workspace.start()
    assert workspace.archive.load(case_id).case.findings.tumour_size_cm == 3
    assert outlined.window.prognosis.size_cm.edit.text() == ""


def test_a_pretest_probability_is_shown_apart_and_for_one_case_only(outlined, samples):
    window = outlined.window
    before = window.result.call.text(), window.result.probability.text()
    outlined.press("Ctrl+3")
    typing(window.why.pretest, "5")
    assert "pre-test probability of 5%" in window.result.adjusted.text()
    assert (window.result.call.text(), window.result.probability.text()) == before
    outlined.open(samples / "benign.png")
    assert window.why.pretest.edit.text() == ""


def test_a_benign_call_has_no_curve_until_a_cancer_is_confirmed(user, samples):
    user.open(samples / "benign.png")
    user.drop(samples / "benign.geojson")
    prognosis = user.window.prognosis
    assert (user.window.result.call.text(), prognosis.chart.isVisible()) == ("Benign", False)
    shown = []
    for _ in range(4):
        QTest.keyClick(prognosis.confirmed.edit, Qt.Key.Key_Down)
        shown.append((user.workspace.case.findings.confirmed, prognosis.chart.isVisible()))
    assert shown == [("in-situ", False), ("invasive", True), ("spread", False), ("spread", False)]
    assert "spread to other organs" in prognosis.words.text()


def test_grade_receptors_and_age_reach_the_curve_and_unknown_is_not_negative(outlined):
    panel, workspace = outlined.window.prognosis, outlined.workspace
    for finding in (panel.grade, panel.er, panel.pr):
        QTest.keyClick(finding.edit, Qt.Key.Key_End)
    typing(panel.age, "47")
    found = workspace.case.findings
    assert (found.grade, found.er, found.pr, found.age_years) == (3, False, False, 47)
    assert set(workspace.assessment.prognosis.inputs) == {"grade", "er", "pr", "age_years"}
    assert "10 years" in panel.figures.text()
    assert "nothing of stage" in panel.caution.text()
    assert "up or down" in panel.caution.text()
    QTest.keyClick(panel.er.edit, Qt.Key.Key_Home)
    assert "er" not in workspace.assessment.prognosis.inputs
    workspace.undo()
    assert panel.er.edit.currentText() == "negative"


@pytest.mark.parametrize(("histology", "curve"), [("in situ", False), ("invasive", True)])
def test_a_follow_up_is_in_sight_and_can_rule_out_the_curve(outlined, histology, curve):
    window, workspace, archive = outlined.window, outlined.workspace, outlined.workspace.archive
    archive.sign(workspace.case, category=Category.MALIGNANT, model=workspace.model, signer="T")
    archive.set_follow_up(workspace.case.id, FollowUp(histology=Histology(histology)))
    workspace.reload()
    outlined.wait()
    assert window.header.later.text() == f"Follow-up: {histology}"
    assert window.prognosis.chart.isVisible() == curve
    assert ("distant spread" in window.prognosis.caution.text()) == curve
    assert ("prognosis" in archived_report(archive, workspace.case.id).further_pages) == curve
    outlined.press("Ctrl+5")
    assert f"{histology} histology" in window.editor.addenda.text()


@pytest.mark.parametrize(
    ("histology", "words"), [("in situ", "is for invasive cancer"), ("invasive", "has confirmed")]
)
def test_a_cancer_that_the_smear_missed_is_not_said_to_be_unconfirmed(user, histology, words):
    workspace, archive = user.workspace, user.workspace.archive
    workspace.apply("Details", replace(workspace.case, details=Details(patient_id="P1")))
    archive.sign(workspace.case, category=Category.BENIGN, model=workspace.model, signer="T")
    archive.set_follow_up(workspace.case.id, FollowUp(histology=Histology(histology)))
    workspace.reload()
    user.wait()
    assert words in user.window.prognosis.words.text()


def stage(user, spread, size="2.5"):
    def fill(dialog):
        assert dialog.staging.isHidden() == (dialog.histology.value() is None)
        dialog.histology.set_value(Histology.INVASIVE)
        dialog.staging.spread.set_value(spread)
        for box, text in ((dialog.staging.size_cm, size), (dialog.staging.nodes, "4")):
            box.selectAll()
            QTest.keyClicks(box, text)
        QTest.keyClick(dialog.staging.nodes, Qt.Key.Key_Return)
        faults.append(dialog.fault.text())

    faults = []
    with user.answering(FollowUpDialog, fill):
        QTest.mouseClick(user.window.prognosis.stage, Qt.MouseButton.LeftButton)
    return faults[0]


@pytest.mark.parametrize("category", [Category.BENIGN, Category.MALIGNANT])
def test_staging_gives_the_patient_her_curve_with_no_amendment(outlined, category, tmp_path):
    workspace, archive = outlined.workspace, outlined.workspace.archive
    archive.sign(workspace.case, category=category, model=workspace.model, signer="T")
    workspace.reload()
    case, signed = workspace.case, printed(outlined, tmp_path / "before.pdf")

    def shown():
        return patient_result(archived_report(archive, case.id))

    assert "Tumour, cm: 25 is not between" in stage(outlined, Confirmation.INVASIVE, "25")
    stage(outlined, Confirmation.NOTHING)
    assert shown().prognosis is None
    stage(outlined, Confirmation.INVASIVE)
    findings = Findings(confirmed=Confirmation.INVASIVE, tumour_size_cm=2.5, positive_nodes=4)
    expected = assess(replace(case, findings=findings), workspace.model).prognosis
    assert shown().prognosis == expected
    assert estimate(point_at(expected.patient, 5)) in outlined.window.prognosis.figures.text()
    assert "Looking ahead" in printed(outlined, tmp_path / "sheet.pdf", "Ctrl+Shift+P")[0]
    assert printed(outlined, tmp_path / "after.pdf") == signed
    further = "".join(
        clinical_report(archived_report(archive, case.id), ["prognosis"]).compose_further()
    )
    assert "no part of the signed report" in further
    assert "2.5 cm" in further
    write_cases_csv(archive, tmp_path / "cases.csv")
    with (tmp_path / "cases.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["positive_nodes"], row["confirmed"], row["version"]) == ("4", "invasive", "1")

    stage(outlined, Confirmation.SPREAD)
    assert archive.history(case.id)[-1].note == (
        "malignant, size 2.5 cm, positive nodes 4, distant spread found"
    )
    assert (shown().cancer, shown().prognosis) == (Confirmation.SPREAD, None)
    assert not outlined.window.prognosis.chart.isVisible()


def test_a_cancer_of_no_stated_kind_is_listed_only_while_a_case_has_it(outlined):
    box = outlined.window.prognosis.confirmed.edit
    outlined.workspace.set_findings("Confirmed", confirmed=Confirmation.CANCER)
    assert (box.count(), box.currentText()) == (5, "Cancer, kind not stated")
    QTest.keyClick(box, Qt.Key.Key_Home)
    assert (box.count(), box.currentText()) == (4, "Nothing")


def test_the_why_tab_leads_to_the_nuclei_that_drive_the_score(outlined):
    outlined.press("Ctrl+3")
    outlined.window.why.drivers[0].click()
    assert len(outlined.workspace.selected_nuclei) == 1


def test_no_two_commands_share_a_key_or_a_mnemonic(user):
    menus = user.window.menuBar().findChildren(QMenu)
    keys = [key.toString() for menu in menus for each in menu.actions() for key in each.shortcuts()]
    assert sorted(keys) == sorted(set(keys))
    for menu in menus:
        texts = [each.text().lower() for each in menu.actions()]
        letters = [text[text.index("&") + 1] for text in texts if "&" in text]
        assert sorted(letters) == sorted(set(letters)), menu.title()


def test_the_window_fits_a_small_screen_with_any_result(user, samples):
    user.open(samples / "borderline.png")
    user.drop(samples / "borderline.geojson")
    assert user.window.minimumSizeHint().width() <= 1220  # With room for a server's longer words.
    assert user.window.minimumSizeHint().height() <= 660


def test_surgical_findings_are_asked_for_only_where_there_is_a_cancer(user):
    tab = user.window.prognosis
    assert (tab.confirmed.isVisible(), tab.size_cm.isVisible()) == (True, False)
    user.workspace.set_findings("Confirmed", confirmed=Confirmation.INVASIVE)
    typing(tab.size_cm, "2")
    user.workspace.set_findings("Confirmed", confirmed=Confirmation.NOTHING)
    assert (tab.size_cm.isVisible(), tab.size_cm.edit.text()) == (True, "2")
