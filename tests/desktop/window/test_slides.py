import shutil
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel

from tools.testing.clinician import choosing, until
from tools.testing.measured_cases import fitting_profile
from tools.testing.slides import write_smear_slide
from tools.testing.small_slides import write_small_slide
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.app.desktop.dialogs.printing import PrintDialog
from xcyt.app.desktop.slide.label import LabelDialog
from xcyt.app.desktop.slide.review import Verdict
from xcyt.archive.erasure import erase_patient
from xcyt.archive.slides import keep_scan, kept_scan
from xcyt.assessment.references import DETECTED, SCANNED
from xcyt.case import Category, Details
from xcyt.errors import InputError
from xcyt.imaging.slide import Slide
from xcyt.nuclei.nucleus import CellType
from xcyt.workflows.analyze import with_profile
from xcyt.workflows.scan import scan_slide

LEFT = Qt.MouseButton.LeftButton
HERS = Details(patient_id="B-2", patient_name="Quilla Vexley")
SCANNER = "xcyt.app.desktop.slide.loading.scan_slide"


@pytest.fixture(scope="module")
def smear(tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / "smear.tif"
    cancer = write_smear_slide(path, 2304)
    return SimpleNamespace(path=path, cancer=cancer, scan=scan_slide(Slide(path)))


@pytest.fixture
def path(smear, tmp_path):
    (tmp_path / "scanner").mkdir()
    return shutil.copy(smear.path, tmp_path / "scanner" / "vexley.tif")


@pytest.fixture
def scans(smear, monkeypatch):
    """Answers each scan at once with the smear's, and lists the slides that were scanned."""
    asked = []
    monkeypatch.setattr(SCANNER, lambda slide, **_: asked.append(slide.name) or smear.scan)
    return asked


@pytest.fixture
def slow(smear, monkeypatch):
    """A scan that gives results so far, and ends only when it is let go or cancelled."""
    state = SimpleNamespace(go=threading.Event(), ended=threading.Event())

    def scan(slide, *, progress, so_far, **_):
        try:
            so_far(replace(smear.scan, nuclei=smear.scan.nuclei[::2], complete=False))
            while not state.go.wait(0.005):
                progress(2, 5)
            return smear.scan
        finally:
            state.ended.set()

    monkeypatch.setattr(SCANNER, scan)
    return state


@pytest.fixture
def at_slide(user, path, scans):
    user.open(path)
    return user


def parts(user):
    return user.window.slide.controller


def press(user, keys):
    for key in keys.split():
        user.press(key)
    user.wait()


def verdicts(user, count=4):
    return "".join(parts(user).reviewing.verdict(rank + 1)[0] for rank in range(count))


def middle(region):
    return pytest.approx((region.x + region.width / 2, region.y + region.height / 2))


def named(user, details=HERS):
    user.workspace.apply("Edit details", replace(user.workspace.case, details=details))


def signed(user):
    named(user)
    workspace = user.workspace
    workspace.archive.sign(
        workspace.case, category=Category.ATYPICAL, signer="Tester", model=workspace.model
    )
    workspace.reload()


def reopen(user):
    case_id = user.workspace.case.id
    user.workspace.start()
    user.workspace.open(case_id)
    user.wait()


def test_a_slide_keeps_the_keyboard_while_it_opens(at_slide, tmp_path):
    at_slide.workspace.start()
    named(at_slide)
    at_slide.open(write_small_slide(tmp_path / "next.ome.tif"), join=True)
    assert at_slide.window.focusWidget() is parts(at_slide).view


def test_a_dropped_slide_is_scanned_and_its_cancer_comes_first(user, smear):
    user.drop(smear.path)
    reviewing, evidence = parts(user).reviewing, parts(user).evidence
    assert parts(user).view.isVisible()
    assert user.workspace.archive.entries([user.workspace.case.id])[0].title == "smear.tif"
    adequacy = reviewing.scan.adequacy
    assert evidence.isVisible()
    assert evidence.large_groups.text() == str(adequacy.large_groups) != "0"
    assert evidence.single_share.text() == f"{adequacy.single_share:.0%}"
    share = reviewing.scan.by_type[CellType.EPITHELIAL] / len(reviewing.scan.nuclei)
    shown = evidence.types[CellType.EPITHELIAL][0].text()
    assert float(shown.strip(">%")) == pytest.approx(100 * share, abs=1)
    assert not evidence.types[CellType.APOCRINE][1].isVisible()
    press(user, "N")
    assert reviewing.group.region.overlaps(smear.cancer)
    assert parts(user).view.camera.centre == middle(reviewing.group.region)


def test_nobody_meets_any_of_it_without_a_slide(bare, path, scans, samples):
    def menus():
        return [each.text() for each in bare.window.menuBar().actions() if each.isVisible()]

    before = menus()
    assert bare.window.slide is None
    bare.open(path)
    assert set(menus()) - set(before) == {"&Slide"}
    actions = bare.window.commands.actions.values()
    assert all(any(w.inherits("QMenu") for w in each.associatedObjects()) for each in actions)
    bare.open(samples / "benign.png")
    slide = parts(bare)
    assert menus() == before
    assert bare.window.toolbar.isVisible()
    shown = (slide.page, slide.label, slide.evidence, slide.missing, bare.window.slide.toolbar)
    assert not any(each.isVisible() for each in shown)
    assert slide.view.tiles is None


def test_no_key_means_two_things_at_once(at_slide):
    press(at_slide, "N Y")
    for keys in ("", "V Ctrl+A"):
        press(at_slide, keys)
        actions = [each for each in at_slide.window.commands.actions.values() if each.isEnabled()]
        used = [key.toString() for each in actions for key in each.shortcuts()]
        assert len(used) == len(set(used))


def test_groups_are_accepted_and_rejected_as_fast_as_keys_come_and_undone_in_order(at_slide, smear):
    user, workspace, groups = at_slide, at_slide.workspace, smear.scan.groups
    press(user, "N Y X Y")
    assert (verdicts(user), parts(user).reviewing.rank) == ("arau", 4)
    assert [each.field.region.box for each in workspace.case.fields] == [
        groups[at].region.box for at in (0, 2)
    ]
    assert workspace.assessment.nuclei == pytest.approx(
        groups[0].counted + groups[2].counted, abs=2
    )
    assert parts(user).view.isVisible()
    for expected, rank in (("aruu", 3), ("auuu", 2), ("uuuu", 1)):
        press(user, "Ctrl+Z")
        assert (verdicts(user), parts(user).reviewing.rank) == (expected, rank)
        assert parts(user).view.camera.centre == middle(groups[rank - 1].region)
    press(user, "Ctrl+Y X P Y P U")
    assert (verdicts(user), workspace.case.fields) == ("uuuu", ())


def test_the_mouse_does_the_same_in_the_grid_and_enter_goes_to_the_place(at_slide, smear):
    user, gallery = at_slide, parts(at_slide).page.gallery

    def click(rank, verdict=None):
        cell = gallery.visualRect(gallery.model().index(rank - 1))
        where = gallery.button(cell, verdict) if verdict else cell
        QTest.mouseClick(gallery.viewport(), LEFT, pos=where.center())
        user.wait()

    press(user, "Shift+G")
    assert not parts(user).view.isVisible()
    for rank, verdict in ((2, Verdict.ACCEPTED), (1, Verdict.REJECTED), (3, Verdict.ACCEPTED)):
        click(rank, verdict)
    click(3, Verdict.ACCEPTED)
    assert verdicts(user) == "rauu"
    click(3)
    press(user, "Right Return")
    assert parts(user).view.isVisible()
    assert parts(user).view.camera.centre == middle(smear.scan.groups[3].region)
    user.click(smear.scan.nuclei.centres[smear.scan.groups[0].members[-1]])
    assert parts(user).reviewing.rank == 1


def test_one_key_goes_between_a_field_and_its_place(at_slide, smear):
    user, workspace = at_slide, at_slide.workspace
    press(user, "N Y Y P V")
    field = workspace.shown.field
    assert field.region.rank == 2
    assert (user.window.canvas.isVisible(), user.window.gallery.isVisible()) == (True, True)
    np.testing.assert_array_equal(field.pixels, Slide(smear.path).read(field.region))
    press(user, "[ V")
    assert parts(user).view.camera.centre == middle(workspace.case.fields[0].field.region)
    assert parts(user).reviewing.rank == 1
    assert not user.window.gallery.isVisible()


def test_the_window_says_when_the_sampling_stops_a_call(at_slide):
    user, workspace = at_slide, at_slide.workspace
    note, reason = parts(user).page.note, user.window.result.reason

    def use(selection):
        fitting = fitting_profile(workspace.case)
        references = tuple(replace(each, selection=selection) for each in fitting.references)
        profile = replace(fitting, references=references)
        workspace.apply("Change profile", with_profile(workspace.case, profile))

    press(user, "N N Y Y")
    use(DETECTED)
    assert "fields that a person picked" in reason.text()
    use(SCANNED)
    assert "Go on down its gallery" in reason.text()
    press(user, "Y " * 18)
    assert "neither accepted nor rejected" in reason.text()
    assert note.text() == "20 accepted: go on"
    parts(user).reviewing.go_to(1)
    press(user, "X")
    assert "gallery" not in reason.text()
    assert note.text() == "20 accepted, 1 rejected: enough"


def test_a_group_in_which_no_nucleus_counts_has_its_picture(user, path, smear, monkeypatch):
    nuclei = replace(smear.scan.nuclei, excluded=np.ones_like(smear.scan.nuclei.excluded))
    monkeypatch.setattr(SCANNER, lambda *_, **__: replace(smear.scan, nuclei=nuclei))
    user.open(path)
    press(user, "N Y")
    assert not user.window.grab().isNull()
    assert user.workspace.assessment.nuclei == 0


def test_a_reopened_case_has_its_scan_and_decisions_at_once(at_slide, scans):
    press(at_slide, "N X Y X")
    reopen(at_slide)
    press(at_slide, "V")
    assert (verdicts(at_slide), scans) == ("raru", ["vexley.tif"])


def test_a_scan_by_another_version_is_made_again(at_slide, scans):
    workspace = at_slide.workspace
    keep_scan(workspace.archive, workspace.case.id, workspace.slide_key, b"of another version")
    reopen(at_slide)
    assert (len(scans), parts(at_slide).reviewing.scan.complete) == (2, True)


def test_decisions_reach_their_own_case_when_another_is_opened_at_once(at_slide):
    case_id = at_slide.workspace.case.id
    press(at_slide, "N")
    for command_id in ("group.accept", "group.reject", "group.accept"):
        at_slide.window.commands[command_id].trigger()
    at_slide.workspace.start()
    at_slide.wait()
    case = at_slide.workspace.archive.load(case_id).case
    assert [each.field.region.rank for each in case.fields] == [1, 3]
    assert len(case.slides[0].rejected) == 1
    assert (at_slide.workspace.viewable, at_slide.workspace.unsaved) == ([], {})


def test_results_show_during_the_scan_and_stay_when_it_is_cancelled(user, path, slow):
    user.window.files.open([path], join=False)
    until(lambda: user.window.slide and parts(user).page.tally.text() == "Scanning: 40%")
    page, reviewing = parts(user).page, parts(user).reviewing
    until(lambda: reviewing.scan)
    assert "so far" in parts(user).evidence.title.text()
    for key in "NY":
        user.press(key)
    assert (reviewing.rank, verdicts(user, 1)) == (1, "u")
    assert user.window.commands["case.sign"].isEnabled()
    QTest.mouseClick(page.cancel, LEFT)
    user.wait()
    assert slow.ended.is_set()
    assert "stopped at 40%" in page.fault.text()
    assert kept_scan(user.workspace.archive, user.workspace.case.id, reviewing.loaded.key) is None
    place = reviewing.scan.nuclei.centres[reviewing.group.members[0]]
    slow.go.set()
    QTest.mouseClick(page.again, LEFT)
    user.wait()
    assert (page.fault.isVisible(), page.accept.isEnabled()) == (False, True)
    assert place.tolist() in reviewing.scan.nuclei.centres[reviewing.group.members].tolist()


@pytest.mark.parametrize("erased", [False, True])
def test_a_scan_finishes_for_its_own_case_while_another_is_open(user, path, slow, erased):
    user.window.files.open([path], join=False)
    until(lambda: user.window.slide and parts(user).reviewing.scan)
    named(user)
    archive, case = user.workspace.archive, user.workspace.case
    user.workspace.start()
    if erased:
        erase_patient(archive, "B-2")
    slow.go.set()
    user.wait()
    assert (kept_scan(archive, case.id, case.slides[0].key) is None) == erased
    assert parts(user).reviewing.scan is None


def test_a_slide_that_cannot_be_scanned_or_read_says_so_and_can_still_be_browsed(
    user, path, monkeypatch
):
    def damaged(*_, **__):
        raise InputError("vexley.tif: it is damaged")

    monkeypatch.setattr(SCANNER, damaged)
    monkeypatch.setattr(Slide, "read", damaged)
    user.open(path)
    assert "The scan failed: vexley.tif: it is damaged" in parts(user).page.fault.text()
    until(lambda: parts(user).view.fault == "vexley.tif: it is damaged")


def test_a_damaged_slide_offers_framing_and_no_accepting(user, path, smear, monkeypatch):
    monkeypatch.setattr(SCANNER, lambda *_, **__: replace(smear.scan, unread=(smear.cancer,)))
    user.open(path)
    press(user, "N Y")
    page = parts(user).page
    assert (verdicts(user), page.accept.isVisible()) == ("uuuu", False)
    assert "is damaged" in page.fault.text()
    assert "still frame" in page.fault.text()


def test_a_field_is_framed_by_mouse_or_key_but_never_twice(at_slide, smear, message):
    user, workspace = at_slide, at_slide.workspace
    user.window.detection.automatic = True
    press(user, "R")
    user.drag([(1500, 1200), (900, 700)])
    user.wait()
    (framed,) = workspace.case.fields
    assert framed.field.region.box == (900, 700, 1500, 1200)
    assert (framed.field.um_per_px, framed.slide) == (pytest.approx(0.25), workspace.slide_key)
    assert len(framed.nuclei) > 5
    press(user, "Shift+R")
    assert "count twice" in message()
    view = parts(user).view
    view.look(view.camera.centred((200, 2000)))
    press(user, "Shift+R")
    assert workspace.case.fields[1].field.region.box == (0, 1488, 712, 2304)
    user.window.commands["slide.remove"].trigger()
    assert workspace.viewable == []
    press(user, "Ctrl+Z")
    assert (len(workspace.case.fields), view.isVisible()) == (2, True)


def test_objectives_the_ruler_the_overview_and_a_drag(at_slide):
    user, view = at_slide, parts(at_slide).view
    for key, power in zip("23456", (4, 10, 20, 40, 60), strict=True):
        press(user, key)
        assert view.camera.zoom == pytest.approx(power / 40)
        assert user.window.commands[f"slide.objective_{power}"].isChecked()
    user.wheel(QPointF(100, 100), -1)
    assert not user.window.commands["slide.objective_60"].isChecked()
    overview = view.overview
    QTest.mouseClick(overview, LEFT, pos=QPoint(overview.width() // 4, overview.height() // 2))
    assert view.camera.centre == pytest.approx((576, 1152), abs=15)
    x, y = view.camera.centre
    user.drag([(x, y), (x + 50, y), (x + 100, y - 40)])
    assert view.camera.centre == pytest.approx((x - 100, y + 40))
    press(user, "L")
    user.drag([(500, 1100), (620, 1260)])
    assert view.ruler.words == "50.0 µm"
    press(user, "Esc")
    assert view.ruler is None


def test_the_view_shows_the_slides_own_pixels_and_reads_none_on_the_windows_thread(
    user, path, scans, monkeypatch
):
    expected = Slide(path).whole().pixels
    readers, read = set(), Slide.read
    monkeypatch.setattr(Slide, "read", lambda *a: readers.add(threading.get_ident()) or read(*a))
    user.open(path)
    view = parts(user).view

    def wrong():
        view.look(view.camera.centred((900 + view.width() / 2, 900 + view.height() / 2)))
        view.marks = ()
        view.repaint()
        user.wait()
        shown = view.grab().toImage()
        points = np.random.default_rng(0).integers(50, 300, (3000, 2)).tolist()
        seen = [shown.pixelColor(x, y).getRgb()[:3] for x, y in points]
        return sum(
            rgb != tuple(expected[900 + y, 900 + x])
            for rgb, (x, y) in zip(seen, points, strict=True)
        )

    press(user, "N Y 1 T")
    assert wrong() > 10
    press(user, "A")
    assert wrong() == 0
    assert readers
    assert threading.get_ident() not in readers


def test_a_signed_case_opens_whole_without_its_slide_and_takes_back_only_that_one(
    at_slide, path, tmp_path, scans
):
    user, workspace = at_slide, at_slide.workspace
    press(user, "N Y X")
    signed(user)
    case_id, result = workspace.case.id, workspace.assessment.statistics
    workspace.start()
    user.wait()
    # Windows could not move a file that was still open.
    assert str(path) not in [each.path for each in psutil.Process().open_files()]
    new = shutil.move(path, tmp_path / "renamed.tif")
    workspace.open(case_id)
    user.wait()
    missing = parts(user).missing
    assert (missing.isVisible(), user.window.canvas.isVisible()) == (True, True)
    assert "vexley.tif is no longer at" in missing.words.text()
    assert workspace.assessment.statistics == result
    press(user, "V")
    assert "not found" in parts(user).page.absent.text()

    other = write_small_slide(tmp_path / "other.tif")
    with user.answering(QFileDialog, choosing(other)):
        QTest.mouseClick(missing.use, LEFT)
    assert "not this case's slide" in missing.words.text()
    with user.answering(QFileDialog, choosing(new)):
        QTest.mouseClick(missing.use, LEFT)
    assert (missing.isVisible(), verdicts(user, 3), len(scans)) == (False, "aru", 1)
    assert parts(user).view.camera.centre == middle(workspace.case.fields[0].field.region)
    press(user, "N N Y")
    assert verdicts(user, 3) == "aru"
    assert workspace.archive.is_current(workspace.case)
    reopen(user)
    assert not missing.isVisible()


def test_the_label_is_beside_the_name_and_never_before_the_patient(user, tmp_path, scans):
    labels = [np.full((40, 60, 3), colour, np.uint8) for colour in ((200, 0, 0), (0, 0, 200))]
    paths = [
        write_small_slide(tmp_path / f"vexley {n}.tif", n, label=each)
        for n, each in enumerate(labels)
    ]
    user.open(*paths)
    small = parts(user).label
    assert [each.name for each in user.workspace.case.slides] == ["vexley 0.tif", "vexley 1.tif"]
    for keys, expected in (("", labels[0]), ("]", labels[1])):
        press(user, keys)
        assert small.isVisible()
        assert small.pixmap().toImage().pixelColor(5, 5).getRgb()[:3] == tuple(expected[5, 5])
    press(user, "Shift+R")
    signed(user)

    def words(dialog):
        return " ".join(each.text() for each in dialog.findChildren(QLabel))

    def read(dialog):
        assert "Quilla Vexley" in words(dialog)
        assert dialog.picture.pixmap().width() > 400

    with user.answering(LabelDialog, read):
        QTest.mouseClick(small, LEFT)

    def look(view):
        assert view.isFullScreen()
        assert ".tif" not in words(view)

    with user.answering(PatientView, look):
        user.press("F11")
    with user.answering(PrintDialog, lambda dialog: dialog.save(tmp_path / "sheet.pdf")):
        user.press("Ctrl+Shift+P")
    (sheet,) = PdfReader(tmp_path / "sheet.pdf").pages
    assert (".tif" in sheet.extract_text(), len(sheet.images)) == (False, 0)
    user.workspace.start()
    assert (small.isVisible(), small.pixmap().isNull()) == (False, True)


def test_signing_points_out_a_slide_that_gave_no_field(user, tmp_path, scans):
    user.open(*(write_small_slide(tmp_path / f"{n}.tif", n) for n in range(2)))
    press(user, "Shift+R")
    named(user)

    def read(dialog):
        words = " ".join(each.text() for each in dialog.findChildren(QLabel))
        assert "No field has been taken from 1.tif" in words
        assert "taken from 0.tif" not in words

    with user.answering(SignOffDialog, read):
        user.press("Ctrl+Return")


def test_a_slide_joins_neither_its_case_twice_nor_another_patients(at_slide, smear, message):
    named(at_slide)
    at_slide.open(smear.path, join=True)
    assert "the same slide as this case's vexley.tif" in message()
    at_slide.workspace.start()
    named(at_slide, Details(patient_id="A-1"))
    at_slide.open(smear.path, join=True)
    assert "already in another patient's case: Quilla Vexley" in message()
    assert at_slide.workspace.case.slides == ()
