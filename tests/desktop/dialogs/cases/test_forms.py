from dataclasses import replace
from datetime import date

import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from xcyt.app.desktop.dialogs.cases.details import DetailsDialog
from xcyt.app.desktop.dialogs.cases.follow_up import FollowUpDialog
from xcyt.app.desktop.dialogs.cases.history import HistoryDialog
from xcyt.app.desktop.dialogs.cases.letterhead import LetterheadDialog
from xcyt.app.desktop.dialogs.cases.sign_off import AmendDialog, SignOffDialog, VoidDialog
from xcyt.app.desktop.dialogs.printing import PrintDialog
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Status
from xcyt.case import Category, Details


def test_a_known_id_fills_in_the_patient_and_a_longer_one_takes_her_out(
    qtbot, archive, draft, shown
):
    dialog = shown(DetailsDialog(archive, replace(draft, details=Details())))
    qtbot.keyClicks(dialog.focusWidget(), "test-1")
    assert (dialog.patient_name.text(), dialog.birth_date.text()) == (
        "<b>Zoë</b> 李娜",
        "3 Apr 1961",
    )
    qtbot.keyClicks(dialog.patient_id, "2")
    assert (dialog.patient_name.text(), dialog.birth_date.text()) == ("", "")
    qtbot.keyClick(dialog.patient_id, Qt.Key.Key_Backspace)
    qtbot.keyClick(dialog.patient_id, Qt.Key.Key_Return)
    assert dialog.result()
    assert dialog.details.birth_date == date(1961, 4, 3)


def test_an_id_that_is_someone_elses_is_caught(qtbot, archive, draft, shown, press):
    dialog = shown(DetailsDialog(archive, draft))
    qtbot.keyClicks(dialog.patient_id, "TEST-1")
    press(dialog.proceed, dialog.proceed)
    assert "already belongs to <b>Zoë</b>" in dialog.fault.text()
    assert dialog.details == draft.details
    press(dialog.same_patient, dialog.proceed)
    assert (dialog.details.patient_id, dialog.details.patient_name) == ("TEST-1", "=1+1")


def test_an_ambiguous_date_keeps_the_dialog_open(qtbot, archive, draft, shown, press):
    dialog = shown(DetailsDialog(archive, draft))
    qtbot.keyClicks(dialog.taken_on, "3/4/2024")
    press(dialog.proceed)
    assert "4 Mar 2024 or 3 Apr 2024" in dialog.fault.text()
    assert dialog.focusWidget() is dialog.taken_on


def test_signing_needs_a_category_the_disagreement_seen_a_review_and_a_name(
    qtbot, archive, signed, shown, press
):
    archive.amend(signed.id, "A second look")
    archive.save(signed, case := replace(signed, category=None, reviewed=False))
    assessment = archive.load(case.id).assessment()
    dialog = shown(SignOffDialog(archive, case, assessment))
    steps = {
        "Choose a category": dialog.categories[Category.BENIGN],
        "seen the disagreement": dialog.seen,
        "Review the outlines": dialog.reviewed,
        "signer's name": dialog.proceed,
    }
    for refusal, remedy in steps.items():
        press(dialog.proceed)
        assert refusal in dialog.fault.text()
        press(remedy)
    assert "benign, but the call of your grading is malignant" in dialog.disagreement.text()
    assert archive.load(case.id).status is Status.AMENDING
    qtbot.keyClicks(dialog.focusWidget(), "Tester\r")

    signature = archive.load(case.id).signed_as_is
    assert (signature.category, signature.assessment) == (Category.BENIGN, assessment)
    again = shown(SignOffDialog(archive, signed, assessment))
    assert again.signer.text() == "Tester"
    assert not again.disagreement.isVisible()


@pytest.mark.parametrize(
    ("make", "status"), [(AmendDialog, Status.AMENDING), (VoidDialog, Status.VOIDED)]
)
def test_amending_and_voiding_need_a_reason(qtbot, archive, signed, shown, make, status):
    dialog = shown(make(archive, signed))
    qtbot.keyClicks(dialog.focusWidget(), "\r")
    assert "reason" in dialog.fault.text()
    qtbot.keyClicks(dialog.focusWidget(), "Wrong side\r")
    stored = archive.load(signed.id)
    assert (stored.status, stored.reason) == (status, "Wrong side")


def test_follow_up_is_checked_and_stored(qtbot, archive, signed, shown, press):
    dialog = shown(FollowUpDialog(archive, signed))
    qtbot.keyClick(dialog.diagnosis, Qt.Key.Key_Up)
    press(dialog.proceed)
    assert "recurrence needs" in dialog.fault.text()
    dialog.recurred_on.clear()
    press(dialog.proceed)
    assert archive.follow_up(signed.id).diagnosis is Confirmed.BENIGN


def test_the_history_reprints_an_earlier_version_as_superseded(
    qtbot, archive, signed, shown, press, tmp_path
):
    dialog = shown(HistoryDialog(archive, signed))
    assert dialog.events.currentItem().text(2) == "Signed version 2"
    qtbot.keyClick(dialog.events, Qt.Key.Key_End)
    assert not dialog.proceed.isEnabled()
    qtbot.keyClick(dialog.events, Qt.Key.Key_Up)
    press(dialog.proceed)
    dialog.findChild(PrintDialog).save(tmp_path / "first.pdf")
    text = PdfReader(tmp_path / "first.pdf").pages[0].extract_text()
    assert all(words in text for words in ("SUPERSEDED", "Suspicious", "<b>Zoë</b>"))
    assert dialog.isVisible()


def test_a_letterhead_takes_any_picture_as_its_logo(qtbot, archive, shown, press, tmp_path):
    Image.new("CMYK", (3000, 1000)).save(tmp_path / "logo.jpg")
    (tmp_path / "letter.png").write_text("No picture")
    dialog = shown(LetterheadDialog(archive))
    dialog.use_logo(tmp_path / "logo.jpg")
    dialog.use_logo(tmp_path / "letter.png")
    assert dialog.fault.text().startswith("letter.png: ")
    qtbot.keyClicks(dialog.contact, "Extension 12")
    press(dialog.proceed)
    letterhead = archive.letterhead()
    assert (letterhead.contact, QImage.fromData(letterhead.logo).width()) == ("Extension 12", 900)


def test_a_form_that_grows_keeps_its_buttons_on_the_screen(qtbot, archive, signed, shown):
    dialog = shown(FollowUpDialog(archive, signed, reported=Category.BENIGN))
    qtbot.keyClick(dialog.histology, Qt.Key.Key_Home)
    room, height = dialog.screen().availableGeometry(), dialog.height()
    dialog.move(0, room.bottom() - dialog.frameGeometry().height())
    qtbot.keyClick(dialog.histology, Qt.Key.Key_End)
    assert dialog.height() > height
    assert dialog.frameGeometry().bottom() <= room.bottom()


def test_typing_goes_to_the_first_blank_and_never_over_the_patients_id(
    qtbot, archive, draft, shown
):
    details = Details(patient_id="H-9", patient_name="Known", birth_date=date(1970, 2, 3))
    dialog = shown(DetailsDialog(archive, replace(draft, details=details)))
    qtbot.keyClicks(dialog.focusWidget(), "C24-9\r")
    assert dialog.details == replace(details, accession="C24-9")
