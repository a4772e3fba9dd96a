from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.desktop.window.steps import printed, register, sign
from tools.testing.clinician import until
from xcyt.app.desktop.dialogs.cases.addendum import AddendumDialog
from xcyt.app.desktop.dialogs.cases.follow_up import FollowUpDialog
from xcyt.app.desktop.dialogs.cases.phrases import PhrasesDialog
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.printing import ReportDialog
from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.follow_up import Histology
from xcyt.archive.report import FurtherPage
from xcyt.archive.store import Archive
from xcyt.case import BiRads, Case, Category, Details, Narrative


def keys(user, *strokes):
    """Types each string into whatever has the keyboard; one in angle brackets is a key."""
    for each in strokes:
        if each.startswith("<"):
            user.press(each[1:-1])
        else:
            QTest.keyClicks(QApplication.focusWidget(), each)


def stored(user):
    return user.workspace.archive.load(user.workspace.case.id).case


def test_a_whole_report_is_written_by_keyboard_alone(outlined):
    nuclei = outlined.workspace.shown.nuclei
    outlined.press("Ctrl+A")
    keys(outlined, "<Ctrl+5>", *["<Shift+Tab>"] * 7)
    keys(outlined, "f", "<Tab>", "3 Dec 2026", "<Tab>", "2026-12-04", "<Tab>", "Dr X", "<Tab>")
    keys(outlined, "s", "<Del>", "<Tab>", "5", "<Tab>", "A hard mass", *["<Tab>"] * 5, "<Space>")
    keys(outlined, " Mitoses.", "<Tab>", "<Ctrl+A>", "Cancer", "<Tab>", "ER+", "<Tab>", " Soon.")
    keys(outlined, "<Esc>")
    assert outlined.window.canvas.hasFocus()
    case = stored(outlined)
    assert case.details == Details(
        sex="female",
        taken_on=date(2026, 12, 3),
        received_on=date(2026, 12, 4),
        requester="Dr X",
        examination="suspicious",
        imaging="5",
        history="A hard mass",
    )
    phrase = outlined.workspace.phrases.offered(Category.MALIGNANT, "breast")[0]
    assert case.category is Category.MALIGNANT
    assert case.narrative == Narrative(
        adequacy="adequate",
        description=f"{phrase.description} Mitoses.",
        conclusion="Cancer",
        ancillary_tests="ER+",
        recommendation=f"{phrase.recommendation} Soon.",
    )
    assert outlined.workspace.shown.nuclei is nuclei  # No letter reached them as a command.
    register(outlined, "Name", 1)
    assert stored(outlined).details.history == "A hard mass"


@pytest.mark.parametrize("number", range(1, 6))
def test_choosing_a_category_brings_all_its_words_into_view(outlined, number):
    keys(outlined, "<Ctrl+5>", "<Shift+Tab>", "A firm lump in the upper outer quadrant. " * 3)
    keys(outlined, f"<Alt+{number}>")
    outlined.wait()
    for name in ("description", "conclusion", "recommendation"):
        box = outlined.window.editor.boxes[name]
        assert box.visibleRegion().boundingRect() == box.rect()


def test_typing_is_saved_by_itself_as_one_undo_step_and_assesses_nothing(outlined):
    workspace = outlined.workspace
    keys(outlined, "<Alt+5>", "<Ctrl+A>")
    before, assessment = workspace.case, workspace.assessment
    for count in (1, 2):
        keys(outlined, "word ")
        until(lambda n=count: stored(outlined).narrative.description.count("word") == n)
    assert stored(outlined).narrative.description == "word word"
    assert workspace.assessment is assessment
    keys(outlined, "<Esc>", "<Ctrl+Z>")
    assert workspace.case is before
    assert outlined.window.editor.boxes["description"].toPlainText() == before.narrative.description


def test_words_just_typed_go_to_their_own_case_and_no_other(user):
    archive = user.workspace.archive
    first, second = (Case(details=Details(patient_id=each)) for each in "12")
    for case in (first, second):
        archive.add(case)
    user.workspace.open(first.id)
    user.press("Ctrl+5")
    box = user.window.editor.boxes["history"]
    box.setFocus()
    keys(user, "Private", "<Ctrl+A>", "<Del>")
    user.window.editor.boxes["conclusion"].setFocus()
    keys(user, "Hers")
    user.workspace.open(second.id)
    assert archive.load(first.id).case.narrative.conclusion == "Hers"
    box.setFocus()
    keys(user, "<Ctrl+Z>", "<Ctrl+Z>", "<Tab>")
    assert (box.toPlainText(), stored(user).narrative) == ("", Narrative())


def test_a_colleagues_edit_does_not_turn_the_next_letters_into_commands(outlined):
    keys(outlined, "<Alt+5>")
    outlined.wait()
    with Archive() as other:
        theirs = other.load(outlined.workspace.case.id).case
        other.save(theirs, replace(theirs, details=Details(requester="Dr Y")))
    outlined.workspace.catch_up()
    assert outlined.window.editor.boxes["requester"].text() == "Dr Y"
    assert outlined.window.editor.boxes["description"].hasFocus()


def test_words_that_cannot_be_saved_stay_in_sight_until_they_can(outlined, monkeypatch):
    def lost(*_):
        raise ConnectionLostError("The server", "it is gone")

    keys(outlined, "<Alt+5>", "<Ctrl+A>", "Kept")
    with monkeypatch.context() as patch:
        patch.setattr(outlined.workspace.archive, "save", lost)
        outlined.window.editor.boxes["description"].take()
    assert outlined.window.banner.isVisible()
    assert outlined.window.editor.boxes["description"].toPlainText() == "Kept"
    outlined.workspace.reconnect()
    assert stored(outlined).narrative.description == "Kept"


@pytest.mark.parametrize(("typed", "cause"), [("3/4/2026", "could be"), ("2020-01-01", "before")])
def test_a_doubtful_date_is_refused_with_its_cause(outlined, typed, cause):
    editor = outlined.window.editor
    outlined.press("Ctrl+5")
    editor.boxes["taken_on"].setFocus()
    keys(outlined, "2026-01-01", "<Tab>", typed, "<Tab>")
    assert cause in editor.fault.text()
    assert editor.fault.isVisible()
    assert stored(outlined).details.received_on is None


def test_a_paste_past_the_limit_is_refused(outlined):
    QApplication.clipboard().setText("x" * 20_001)
    keys(outlined, "<Alt+5>", "<Ctrl+V>")
    assert "at most 20,000" in outlined.window.editor.fault.text()
    assert "xx" not in outlined.window.editor.boxes["description"].toPlainText()


def test_a_lymph_node_loses_its_call_and_takes_its_own_phrases(outlined):
    keys(outlined, "<Alt+5>")
    outlined.window.editor.boxes["specimen"].setFocus()
    keys(outlined, "<L>")
    assert outlined.window.result.call.text() == "No probability"
    assert "lymph node" in outlined.window.result.reason.text()
    assert stored(outlined).narrative.conclusion == "Metastatic carcinoma in a lymph node."
    keys(outlined, "<Up>")
    assert outlined.window.result.call.text() == "Malignant"


def test_the_laboratorys_own_phrase_fills_the_report(outlined):
    def write(dialog):
        dialog.category.setCurrentIndex(1)
        dialog.new.click()
        QTest.keyClicks(dialog.name, "Ours")
        dialog.proceed.click()
        assert "has no text" in dialog.fault.text()
        QTest.keyClicks(dialog.texts["conclusion"], "C2, benign.")
        dialog.first.click()
        dialog.proceed.click()

    with outlined.answering(PhrasesDialog, write):
        outlined.window.commands["laboratory.phrases"].trigger()
    keys(outlined, "<Alt+2>")
    assert stored(outlined).narrative.conclusion == "C2, benign."
    keys(outlined, "<Shift+Tab>", "<Shift+Tab>", "<F>")
    assert stored(outlined).narrative.conclusion == "Benign, in keeping with a fibroadenoma."


def test_the_triple_test_and_a_reason_are_put_before_the_signer(outlined, tmp_path):
    workspace = outlined.workspace
    details = Details(imaging=BiRads.HIGHLY_SUGGESTIVE)
    workspace.apply("Details", replace(workspace.case, details=details, reviewed=True))
    keys(outlined, "<Alt+2>")
    assert "BI-RADS 5" in outlined.window.editor.triple_test.text()

    def fill(dialog):
        dialog.signer.setText("The signer")
        dialog.categories[Category.INSUFFICIENT].click()
        assert "words for benign will be taken out" in dialog.phrase_lost.text()
        dialog.proceed.click()
        assert "why the smear is insufficient" in dialog.fault.text()
        QTest.keyClicks(dialog.reason, "Blood only")
        dialog.proceed.click()
        assert "Triple test" in dialog.disagreement.text()
        assert "seen the disagreement" in dialog.fault.text()
        dialog.seen.click()
        dialog.proceed.click()

    with outlined.answering(SignOffDialog, fill):
        outlined.press("Ctrl+Return")
    (page,) = printed(outlined, tmp_path / "report.pdf")
    assert "Inadequate: Blood only" in page
    assert "Discordant: the cytology is insufficient" in page
    assert "Benign breast epithelium" not in page


def test_an_addendum_and_contradicting_histology_show_on_the_signed_case(outlined, tmp_path):
    window = outlined.window
    register(outlined, "Name", 1)
    sign(outlined, Category.MALIGNANT)

    def add(dialog):
        QTest.keyClicks(dialog.text, "ER negative")
        dialog.proceed.click()

    with outlined.answering(AddendumDialog, add):
        outlined.press("Ctrl+Shift+A")
    assert window.header.later.text() == "1 addendum"
    assert "Addendum 1 ER negative" in printed(outlined, tmp_path / "report.pdf")[0]

    def record(dialog):
        QTest.keyClicks(dialog.histology, "b")
        until(lambda: not window.exchange.barcodes.holding)
        QTest.keyClicks(dialog.histology_type, "Adenosis")
        QTest.keyClicks(dialog.histology_on, "2026-12-20")
        assert dialog.contradiction.isVisible()
        dialog.proceed.click()

    with outlined.answering(FollowUpDialog, record):
        outlined.press("Ctrl+U")
    assert outlined.workspace.report.follow_up.histology is Histology.BENIGN
    assert window.header.later.text() == "Contradicted by follow-up"
    window.header.later.click()
    assert "benign histology, Adenosis, 20 Dec 2026" in window.editor.follow_up.text()
    outlined.workspace.archive.add(Case())
    window.worklist.filter.setCurrentText("Contradicted")
    assert window.worklist.cases.ids == [outlined.workspace.case.id]
    assert "Contradicted" in window.worklist.cases.index(0).data()


def test_further_pages_are_ticked_in_the_preview(outlined, tmp_path):
    def tick(dialog):
        for page in FurtherPage:
            dialog.further[page].click()
        dialog.save(tmp_path / "all.pdf")

    with outlined.answering(ReportDialog, tick):
        outlined.press("Ctrl+P")
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "all.pdf").pages)
    assert all(words in text for words in ("Nuclear statistics", "Prognosis", "malignant.png"))
    assert len(printed(outlined, tmp_path / "one.pdf")) == 1


@pytest.mark.parametrize("name", ["requester", "description"])
def test_the_patients_details_open_from_a_box_that_has_the_keyboard(outlined, name):
    outlined.press("Ctrl+5")
    outlined.window.editor.boxes[name].setFocus()
    keys(outlined, "Typed")
    register(outlined, "Name", 1)
    case = stored(outlined)
    assert (vars(case.details) | vars(case.narrative))[name] == "Typed"


def test_the_signer_has_every_word_in_sight_that_a_category_wrote(outlined):
    keys(outlined, "<Alt+5>", " Nuclei <b>3 times</b> a red cell.")

    def read(dialog):
        words = dialog.words
        for text in stored(outlined).narrative.texts.values():
            assert text in words.toPlainText()
        assert "No myoepithelium is seen. Nuclei <b>3 times</b>" in words.toPlainText()
        assert words.isVisible()
        assert words.verticalScrollBar().maximum() == 0
        dialog.categories[Category.SUSPICIOUS].click()
        assert "Conclusion" not in words.toPlainText()

    with outlined.answering(SignOffDialog, read):
        outlined.press("Ctrl+Return")


def test_a_case_signed_with_no_picture_does_not_ask_for_one(user):
    workspace, window = user.workspace, user.window
    workspace.apply("Details", replace(workspace.case, details=Details(patient_id="H1")))
    assert window.welcome.add.isVisible()
    workspace.archive.sign(
        workspace.case, category=Category.BENIGN, signer="Tester", model=workspace.model
    )
    workspace.reload()
    user.wait()
    assert window.welcome.title.text() == "This case has no picture"
    assert window.result.basis.text() == "No picture was analysed."


def test_an_edited_benign_phrase_is_not_signed_as_malignant_unawares(outlined):
    workspace, stray = outlined.workspace, outlined.window.editor.stray
    workspace.review(True)
    keys(outlined, "<Alt+2>", " Scant stroma.", "<Tab>")
    assert not stray.isVisible()

    def change_mind(dialog):
        dialog.signer.setText("The signer")
        dialog.categories[Category.MALIGNANT].click()
        dialog.proceed.click()
        assert dialog.disagreement.text().endswith("background. No atypia is seen.”")

    with outlined.answering(SignOffDialog, change_mind):
        outlined.press("Ctrl+Return")
    assert workspace.signature is None
    keys(outlined, "<Alt+5>")
    assert stray.isVisible()
    keys(outlined, "<Ctrl+A>", "Scant stroma.", "<Tab>")
    assert not stray.isVisible()


def test_a_long_report_leaves_the_sign_button_on_the_screen(outlined):
    workspace = outlined.workspace
    narrative = Narrative(description="A line.\n" * 100)
    workspace.apply("Write", replace(workspace.case, narrative=narrative))

    def look(dialog):
        dialog.proceed.click()
        assert dialog.fault.isVisible()
        assert dialog.frameGeometry().bottom() <= dialog.screen().availableGeometry().bottom()
        assert dialog.words.height() > 260

    with outlined.answering(SignOffDialog, look):
        outlined.press("Ctrl+Return")
