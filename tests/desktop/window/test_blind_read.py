from dataclasses import replace

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QListWidget

from tests.desktop.window.steps import printed
from tests.outputs import csv_rows
from tools.testing.clinician import at_the_window
from xcyt.app.desktop.dialogs.cases.sign_off import BlindReadDialog, SignOffDialog
from xcyt.app.desktop.widgets.chart_view import ChartView
from xcyt.case import Category, Confirmation
from xcyt.charts.canvas import svg
from xcyt.workflows.export import write_case_csv


@pytest.fixture
def blind(user):
    user.window.commands["case.blind_read"].trigger()
    return user


def open_sample(user, samples, name):
    user.open(samples / f"{name}.png")
    user.drop(samples / f"{name}.geojson")


def everything_in_sight(user):
    """The words and charts of every tab, and which commands are enabled, without any digits."""
    window, seen = user.window, []
    for place in range(window.tabs.count()):
        window.tabs.setCurrentIndex(place)
        widgets = [*window.findChildren(QLabel), *window.findChildren(QAbstractButton)]
        seen += [
            each.text() for each in widgets if each.isVisible() and each is not window.gallery.tally
        ]
        charts = [each for each in window.findChildren(ChartView) if each.isVisible()]
        assert not any("This case" in svg(each.chart()) for each in charts)
        seen += [each.accessibleName() for each in charts]
    fields = window.fields.findChild(QListWidget)
    seen += [fields.item(row).text().partition("\n")[2] for row in range(fields.count())]
    seen += [name for name, action in window.commands.actions.items() if action.isEnabled()]
    seen.append(window.worklist.cases.index(0).data().rpartition(",")[2])
    return ["".join(filter(str.isalpha, words)) for words in seen]


def test_a_cancer_and_a_benign_case_look_alike_until_a_category_is_chosen(blind, samples, tmp_path):
    sights = []
    for name, grade in (("benign", 1), ("malignant", 9)):
        open_sample(blind, samples, name)
        blind.workspace.set_findings("Grade", grades=(grade,) * 9, pretest_probability=0.2)
        blind.workspace.set_findings("Stage", confirmed=Confirmation.INVASIVE, positive_nodes=1)
        blind.window.status.hint("")
        sights.append(everything_in_sight(blind))
        (page,) = printed(blind, tmp_path / "draft.pdf")
        assert not any(words in page.lower() for words in ("%", "benign", "malignan", "this case"))
        write_case_csv(tmp_path / "case.csv", blind.workspace.case, blind.workspace.assessment)
        (row,) = csv_rows(tmp_path / "case.csv")
        assert row["call"] == row["score"] == row["probability"] == ""
    assert "Blindread" in sights[0]
    assert sights[0] == sights[1]
    blind.press("Alt+3")
    assert blind.window.result.call.text() == "Malignant"


def test_undo_and_a_change_of_mind_leave_the_blind_read_as_it_was(blind, samples):
    open_sample(blind, samples, "malignant")
    for key in ("Alt+2", "Esc", "Ctrl+Z", "Alt+5"):
        blind.press(key)
    workspace = blind.workspace
    (read,) = workspace.archive.blind_reads(workspace.case.id)
    assert (read.category, read.call, workspace.case.category) == ("benign", *["malignant"] * 2)
    assert "Read blind as benign" in blind.window.editor.blind_read.text()


def test_signing_asks_for_the_category_before_it_shows_the_call(blind, samples):
    open_sample(blind, samples, "malignant")
    workspace = blind.workspace
    # As if a trainee had proposed it.
    workspace.apply("Propose", replace(workspace.case, category=Category.BENIGN))
    with blind.answering(BlindReadDialog, BlindReadDialog.submit):
        blind.press("Ctrl+Return")
    assert workspace.assessment.diagnosis is None

    def choose(dialog):
        dialog.categories[Category.ATYPICAL].click()
        dialog.proceed.click()

    def read(dialog):
        assert dialog.category is Category.ATYPICAL
        assert "image analysis is malignant" in dialog.disagreement.text()

    with blind.answering(BlindReadDialog, choose), blind.answering(SignOffDialog, read):
        blind.press("Ctrl+Return")
    assert workspace.report.blind_read.category is Category.ATYPICAL


def test_the_setting_outlasts_the_window(blind, samples):
    open_sample(blind, samples, "malignant")
    with at_the_window() as later:
        later.workspace.open(blind.workspace.case.id)
        assert later.window.result.call.text() == "Blind read"
        later.window.commands["case.blind_read"].trigger()
        assert later.window.result.call.text() == "Malignant"
