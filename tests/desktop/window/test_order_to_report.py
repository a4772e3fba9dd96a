"""Counts what a person does to get from a file, or an order, to a printed report."""

import hl7
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from tests.desktop.window.steps import register, scan
from tests.outputs import pdf_pages
from tests.workflows.laboratory.photographs import picture, set_up
from tools.testing.clinician import choosing, until
from tools.testing.orders import order
from xcyt.app.desktop.dialogs.cases.details import DetailsDialog
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.printing import ReportDialog
from xcyt.app.desktop.preferences import remember_printer, usual_printer
from xcyt.archive.people import Person
from xcyt.case import Category
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.laboratory import profiles


@pytest.fixture
def paper(user, tmp_path, monkeypatch):
    """The file that stands in for what comes out of the usual printer."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "paper.pdf"))
    for module in ("controllers.output", "dialogs.printing"):
        monkeypatch.setattr(f"xcyt.app.desktop.{module}.named_printer", {"Lab": printer}.get)
    remember_printer(user.workspace.archive, "Lab")
    return tmp_path / "paper.pdf"


class Counted:
    """Each action is one click, shortcut, drop or scan, or one box typed and entered."""

    def __init__(self, user):
        self.user, self.actions = user, []

    def act(self, name, do, *arguments, **options):
        self.actions.append(name)
        do(*arguments, **options)
        self.user.wait()

    def click(self, widget):
        assert not widget.visibleRegion().isEmpty()
        at = widget.rect().center()
        at.setX(8)
        self.act(widget.text(), QTest.mouseClick, widget, Qt.MouseButton.LeftButton, pos=at)


@pytest.fixture
def smear(user, tmp_path):
    """A benign picture, in a laboratory that has set up its microscope and its signer's name."""
    archive = user.workspace.archive
    archive.set_setting("last_profile", set_up(archive, tmp_path).name)
    archive.people.put(Person(login=user.workspace.me.login, name="The signer"))
    user.workspace.archive_changed.emit()
    user.window.detection.automatic = True
    Image.fromarray(picture("benign", 10)).save(tmp_path / "smear.png")
    return tmp_path / "smear.png"


@pytest.fixture
def always(user, smear, tmp_path):
    """The offer of the profile has been answered with Always, for an earlier picture."""
    Image.fromarray(picture("benign", 11)).save(tmp_path / "earlier.png")
    user.open(tmp_path / "earlier.png")
    Counted(user).click(user.window.laboratory.offer.always)
    assert user.workspace.assessment.diagnosis
    user.workspace.start()


def test_a_file_is_a_printed_draft_in_five_actions_from_the_open_dialog(user, smear, paper):
    count = Counted(user)
    with user.answering(QFileDialog, lambda box: count.act("Choose it", choosing(smear), box)):
        count.act("Open", user.press, "Ctrl+O")
    count.click(user.window.laboratory.offer.use)
    with user.answering(ReportDialog, lambda preview: count.click(preview.print)):
        count.act("Print", user.press, "Ctrl+P")
    assert len(count.actions) == 5
    (page,) = pdf_pages(paper)
    assert "DRAFT" in page
    assert f"malignancy {user.window.result.probability.text()}" in page


def test_a_file_is_a_signed_and_printed_report_in_five_actions(user, smear, always, paper):
    count = Counted(user)

    def name_the_patient(dialog):
        count.act("Type the ID", QTest.keyClicks, dialog.focusWidget(), "H100\r")

    def sign(dialog):
        assert dialog.category is None
        assert any(profile in each.text() for each in dialog.findChildren(QLabel))
        count.click(dialog.categories[Category.BENIGN])
        count.click(dialog.and_print)

    count.act("Drop the picture", user.drop, smear)
    profile = user.workspace.case.profile.name
    with user.answering(DetailsDialog, name_the_patient), user.answering(SignOffDialog, sign):
        count.click(user.window.gallery.sign)
    until(paper.exists)
    assert len(count.actions) == 5
    (page,) = pdf_pages(paper)
    assert all(words in page for words in ("SIGNED", "H100", "Probability", profile))


def test_plain_signing_still_asks_for_the_review(outlined):
    ticked = []
    register(outlined, "Name", 1)
    for keys in ("Ctrl+Shift+Return", "Ctrl+Return"):
        with outlined.answering(SignOffDialog, lambda box: ticked.append(box.reviewed.isChecked())):
            outlined.press(keys)
    assert ticked == [True, False]


@pytest.mark.parametrize("why", ["second objective", "other size", "ended"])
def test_a_standing_profile_is_not_applied_where_it_would_be_a_guess(user, smear, always, why):
    if why == "second objective":
        profiles.create(user.workspace.archive, Profile(name="20×"))
    elif why == "other size":
        Image.open(smear).crop((0, 0, 300, 200)).save(smear)
    else:
        user.window.commands["laboratory.always_profile"].trigger()
    user.open(smear)
    assert user.workspace.case.profile is None
    assert user.window.laboratory.offer.always.isVisible() == (why == "ended")


def test_an_order_is_signed_printed_and_sent_in_seven_actions(user, folders, paper, smear):
    window, archive, (orders, results) = user.window, user.workspace.archive, folders
    (orders / "1.hl7").write_bytes(order("C24-1").encode())
    until(lambda: archive.search("C24-1"))
    count = Counted(user)
    act, click = count.act, count.click

    def add_to_case(box):
        click(next(each for each in box.buttons() if "this case" in each.text()))

    act("Scan the slide's label", scan, user, "C24-1")
    with user.answering(QMessageBox, add_to_case):
        act("Drop the picture", user.drop, smear)
    assert "choose the picture’s profile" in window.result.basis.text()
    assert not window.result.reason.isVisible()
    click(window.laboratory.offer.use)
    click(window.editor.categories[Category.BENIGN])
    with user.answering(SignOffDialog, lambda dialog: click(dialog.and_print)):
        click(window.gallery.sign)
    until(lambda: paper.exists() and list(results.glob("*.hl7")))

    assert len(count.actions) == 7
    (page,) = pdf_pages(paper)
    (file,) = results.glob("*.hl7")
    message = hl7.parse(file.read_bytes())
    assert str(message.segment("OBR")[25]) == "F"
    for words in ("Testpatient", "Lump for two months", "Benign breast epithelium.", "Probability"):
        assert words in page
        assert words in str(message)
    assert "SIGNED" in page
    assert window.focusWidget() is window.canvas  # So the next label can be scanned.


def test_a_printer_is_used_at_once_only_after_it_has_been_chosen(outlined, paper):
    def sign(dialog):
        dialog.categories[Category.MALIGNANT].click()
        dialog.reviewed.click()
        dialog.signer.setText("The signer")
        dialog.and_print.click()

    def choose_another(dialog):
        dialog.printer_used = "Ward"
        dialog.accept()

    remember_printer(outlined.workspace.archive, "One that has gone")
    register(outlined, "Name", 1)
    with outlined.answering(SignOffDialog, sign), outlined.answering(ReportDialog, choose_another):
        outlined.press("Ctrl+Return")
    assert (paper.exists(), usual_printer(outlined.workspace.archive)) == (False, "Ward")
