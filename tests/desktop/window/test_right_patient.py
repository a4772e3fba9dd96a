"""Nothing lands on another patient, nothing typed is lost, and pages have the stored status."""

import os
import stat
import threading
from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from tools.testing.clinician import at_the_window, choosing, pressing
from xcyt.app.desktop.dialogs.cases.bin_and_erase import EraseDialog
from xcyt.app.desktop.dialogs.cases.details import DetailsDialog
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.app.desktop.dialogs.printing import PrintDialog
from xcyt.app.report.fonts import unprintable
from xcyt.archive.erasure import erase_patient
from xcyt.archive.store import Archive, Status
from xcyt.case import Case, Category, Details
from xcyt.errors import XcytError
from xcyt.imaging import reader


@pytest.fixture
def pictures(tmp_path, samples):
    """Two pictures as a camera would save them."""
    for name in ("benign", "malignant"):
        Image.open(samples / f"{name}.png").save(tmp_path / f"{name}.jpg")
    return tmp_path / "benign.jpg", tmp_path / "malignant.jpg"


@pytest.fixture
def slow_reading(monkeypatch):
    """Call it, and no picture is read until the event that it returns is set."""
    go, read = threading.Event(), reader.read_fields

    def hold():
        monkeypatch.setattr(reader, "read_fields", lambda *a, **k: go.wait(60) and read(*a, **k))
        return go

    yield hold
    go.set()


@pytest.fixture
def elsewhere(user):
    """The same archive as another program has it. The window is not left to notice by itself."""
    user.window.sharing.stop()
    with Archive() as archive:
        yield archive


@pytest.fixture
def signed(outlined):
    enter(outlined, patient_id="P-1")
    workspace = outlined.workspace
    workspace.archive.sign(
        workspace.case, category=Category.MALIGNANT, model=workspace.model, signer="Tester"
    )
    workspace.reload()
    return workspace.case.id


def enter(user, then=lambda: None, **typed):
    """Type details, and return the dialog's refusal, if any."""
    refusals = []

    def fill(dialog):
        for name, text in typed.items():
            getattr(dialog, name).selectAll()
            getattr(dialog, name).insert(text)
        QTest.mouseClick(dialog.proceed, Qt.MouseButton.LeftButton)
        refusals.append(dialog.fault.text())
        then()

    with user.answering(DetailsDialog, fill):
        user.press("Ctrl+E")
    return refusals[0]


CHANGES = {
    "VOID": lambda archive, case_id: archive.void(case_id, "Wrong specimen"),
    "DRAFT": lambda archive, case_id: archive.amend(case_id, "A second look"),
    "erased": lambda archive, _: erase_patient(archive, "P-1"),
}


@pytest.mark.parametrize("stamp", ["VOID", "DRAFT"])
def test_a_report_prints_with_the_stored_status(user, signed, elsewhere, tmp_path, stamp):
    CHANGES[stamp](elsewhere, signed)
    with user.answering(PrintDialog, lambda dialog: dialog.save(tmp_path / "report.pdf")):
        user.press("Ctrl+P")
    page = PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    assert stamp in page
    assert "SIGNED" not in page
    if os.name == "posix":
        assert stat.S_IMODE((tmp_path / "report.pdf").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("change", "keys"),
    [("erased", "Ctrl+P"), ("erased", "F11"), ("VOID", "F11"), ("VOID", "Ctrl+Shift+P")],
)
def test_nothing_is_shown_of_a_case_that_is_erased_or_void(user, signed, elsewhere, change, keys):
    CHANGES[change](elsewhere, signed)
    with (
        pytest.raises(AssertionError, match="was opened"),
        user.answering(PatientView if keys == "F11" else PrintDialog, lambda _: None),
    ):
        user.press(keys)
    assert "elsewhere" in user.window.status.words.text()


@pytest.mark.parametrize("change", CHANGES)
def test_a_preview_that_is_out_of_date_is_not_saved(
    user, signed, elsewhere, message, tmp_path, change
):
    def save_late(dialog):
        CHANGES[change](elsewhere, signed)
        dialog.save(tmp_path / "report.pdf")

    with user.answering(PrintDialog, save_late):
        user.press("Ctrl+P")
    assert "not printed or saved" in message()
    assert not (tmp_path / "report.pdf").exists()


def test_an_erased_case_is_not_exported(user, signed, elsewhere, tmp_path):
    erase_patient(elsewhere, "P-1")
    with user.answering(QFileDialog, choosing(tmp_path / "case.csv")):
        user.window.commands["export.statistics"].trigger()
    assert not (tmp_path / "case.csv").exists()


def test_a_name_typed_while_a_picture_is_read_goes_on_that_picture(user, pictures, slow_reading):
    user.open(pictures[0])
    earlier, go = user.workspace.case.id, slow_reading()
    user.window.files.open([pictures[1]], join=False)
    enter(user, go.set, patient_name="The new patient")
    case = user.workspace.archive.load(user.workspace.case.id).case
    assert (case.details.patient_name, case.fields[0].field.name) == (
        "The new patient",
        "malignant.jpg",
    )
    assert user.workspace.archive.details(earlier) == Details()


def test_two_pictures_opened_in_quick_succession_are_two_cases(user, pictures, slow_reading):
    go = slow_reading()
    user.window.files.open([pictures[0]], join=False)

    def choose(dialog):
        choosing(pictures[1])(dialog)
        go.set()

    with user.answering(QFileDialog, choose):
        user.press("Ctrl+O")
    archive = user.workspace.archive
    assert [len(archive.load(each).case.fields) for each in archive.search()] == [1, 1]


@pytest.mark.parametrize("holding", ["grades", "a name"])
@pytest.mark.parametrize("how", ["drop", "Ctrl+O"])
def test_a_picture_joins_a_reopened_draft_only_when_asked(user, pictures, holding, how):
    if holding == "grades":
        user.workspace.set_findings("Grade", grades=(1,) * 9)
    else:
        enter(user, patient_name="Yesterday’s patient")
    draft = user.workspace.case.id
    user.workspace.start()
    user.window.resume()
    user.workspace.open(draft)
    user.wait()
    with user.answering(QMessageBox, pressing("new")):
        if how == "drop":
            user.drop(pictures[0])
        else:
            with user.answering(QFileDialog, choosing(pictures[0])):
                user.press(how)
    assert not user.workspace.archive.load(draft).case.fields
    assert user.workspace.shown.field.name == "benign.jpg"


def test_a_patient_who_has_just_been_entered_takes_the_picture_unasked(user, pictures):
    enter(user, patient_name="Ann")
    user.drop(pictures[0])
    assert (user.workspace.case.details.patient_name, len(user.workspace.case.fields)) == ("Ann", 1)


def test_finding_the_case_that_is_open_gives_it_back_the_keys(user, pictures):
    user.open(pictures[0])
    enter(user, patient_id="P-1", accession="C27-1")
    user.press("Ctrl+F")
    user.window.worklist.search.insert("C27-1")
    user.press("Return")
    assert user.window.canvas.hasFocus()


def test_one_picture_or_accession_is_not_given_to_two_patients(user, pictures, message):
    user.open(pictures[0])
    assert not enter(user, patient_id="P-1", patient_name="Ann", accession="C27-1")
    user.open(pictures[0])
    assert "benign.jpg is already in another patient's case: Ann" in enter(user, patient_id="P-2")
    user.open(pictures[1])
    refusal = enter(user, patient_id="P-2", accession="c27-1")
    assert "c27-1 is already in another patient's case: Ann" in refusal
    assert not enter(user, patient_id="P-2", accession="C27-2")
    user.open(pictures[0], join=True)
    assert "another patient's case: Ann" in message()
    assert len(user.workspace.case.fields) == 1


def test_signing_a_case_with_no_identifier_asks_for_one_and_goes_on(user, pictures):
    user.open(pictures[0])

    def give_none(dialog):
        dialog.patient_id.insert("-")
        dialog.proceed.click()
        assert "needs the patient's ID" in dialog.fault.text()

    def give_one(dialog):
        dialog.patient_id.insert("P-1")
        dialog.proceed.click()

    def sign(dialog):
        dialog.categories[Category.BENIGN].click()
        dialog.reviewed.click()
        dialog.signer.insert("Tester")
        dialog.proceed.click()

    with user.answering(DetailsDialog, give_none):
        user.press("Ctrl+Return")
    assert user.workspace.status is Status.DRAFT
    with user.answering(SignOffDialog, sign), user.answering(DetailsDialog, give_one):
        user.press("Ctrl+Return")
    assert (user.workspace.status, user.workspace.case.details.patient_id) == (Status.SIGNED, "P-1")


def test_a_name_with_no_font_is_pointed_out_before_signing(outlined):
    assert unprintable("Zoë Łukasz Ζωή\n\t") == []
    # Scripts that few computers have: Pau Cin Hau, Nyiakeng Puachue Hmong, Tangut.
    lacking = unprintable("\U00011ac0\U0001e100\U00017000")
    if not lacking:
        pytest.skip("this computer has a font for each of the rare scripts tried")
    warnings = []

    def read(dialog):
        warnings.append(dialog.no_font.text() if dialog.no_font.isVisible() else "")

    for name in ("Zoë", f"Zoë {lacking[0]}"):
        enter(outlined, patient_name=name)
        with outlined.answering(SignOffDialog, read):
            outlined.press("Ctrl+Return")
    assert warnings[0] == ""
    assert (
        f"no font for 1 letter in the report’s names or text (U+{ord(lacking[0]):X})" in warnings[1]
    )


def test_quitting_waits_for_the_field_that_is_being_added(user, qtbot, pictures, slow_reading):
    user.open(pictures[0])
    go = slow_reading()
    user.window.detection.automatic = True
    user.window.files.open([pictures[1]], join=True)
    user.press("Ctrl+Q")
    assert user.window.isVisible()
    go.set()
    qtbot.waitUntil(user.window.isHidden, timeout=60_000)
    assert len(user.workspace.archive.load(user.workspace.case.id).case.fields) == 2


@pytest.fixture
def full_disk(user):
    """Call it to fill the disk, and call what it returns to make room."""

    def refuse(*_):
        raise XcytError("the disk is full")

    def fill():
        user.workspace.archive.save = refuse
        return lambda: delattr(user.workspace.archive, "save")

    return fill


def test_a_refused_edit_is_not_shown_as_made_and_is_kept(outlined, full_disk):
    window, make_room = outlined.window, full_disk()
    enter(outlined, patient_name="Typed with care")
    assert window.header.name.text() == "Synthetic sample"
    assert "“Edit details” is not saved" in window.banner.heading.text()
    assert "the disk is full" in window.banner.words.text()
    assert not window.commands["case.sign"].isEnabled()
    window.banner.retry.click()
    with outlined.answering(QMessageBox, QMessageBox.reject):
        outlined.press("Ctrl+Q")
    assert window.banner.isVisible()
    make_room()
    window.banner.retry.click()
    assert not window.banner.isVisible()
    stored = outlined.workspace.archive.details(outlined.workspace.case.id)
    assert stored.patient_name == window.header.name.text() == "Typed with care"


def test_a_refused_field_is_kept_for_its_own_case(user, pictures, full_disk):
    user.open(pictures[0])
    own, make_room = user.workspace.case.id, full_disk()
    user.open(pictures[1], join=True)
    user.workspace.start()
    assert "to another case" in user.window.banner.heading.text()
    make_room()
    user.window.banner.retry.click()
    assert len(user.workspace.archive.load(own).case.fields) == 2
    assert not user.workspace.case.fields


def test_a_second_window_never_overwrites_the_first(outlined, truth):
    count, banner = len(outlined.workspace.shown.nuclei), outlined.window.banner
    outlined.window.sharing.stop()
    with at_the_window() as other:
        other.workspace.open(outlined.workspace.case.id)
        other.click(truth[0].mean(axis=0))
        other.press("Del")
    outlined.drag(truth[1])
    assert "another window" in banner.words.text()
    assert len(outlined.workspace.shown.nuclei) == count - 1
    assert not banner.merge.isVisible()
    banner.keep.click()
    archive = outlined.workspace.archive
    counts = [len(archive.load(each).case.fields[0].nuclei) for each in archive.search()]
    assert counts == [count, count - 1]
    assert outlined.workspace.editable


def test_erasing_shows_the_text_that_may_name_the_patient(user, qtbot):
    archive, model = user.workspace.archive, user.workspace.model
    wrong = Details(patient_id="P-1", patient_name="Ann Lee")
    archive.save(None, own := Case(details=wrong))
    archive.save(None, other := Case(details=wrong))
    archive.sign(other, category=Category.BENIGN, model=model, signer="Tester")
    archive.amend(other.id, "Not Mrs A. Leigh’s")
    amending = archive.load(other.id).case
    archive.save(amending, right := replace(amending, details=Details(patient_id="P-2")))
    archive.sign(right, category=Category.BENIGN, model=model)
    user.workspace.open(own.id)

    def erase(dialog):
        assert "Not Mrs A. Leigh’s" in [item.text(0) for item in dialog.texts]
        QTest.keyClicks(dialog.typed, "P-1\r")
        qtbot.waitUntil(lambda: QApplication.activeModalWidget() is None, timeout=60_000)

    with user.answering(EraseDialog, erase):
        user.window.commands["case.erase"].trigger()
    assert archive.search() == [other.id]
    assert "Leigh" not in archive.load(other.id).signature.reason
