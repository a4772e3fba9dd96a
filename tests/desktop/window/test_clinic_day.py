from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLabel, QLineEdit, QMessageBox, QPlainTextEdit

import xcyt
from tests.desktop.window.steps import printed, register, sign
from tests.outputs import pdf_pages
from tests.workflows.laboratory.photographs import picture
from tools.testing.measured_cases import fitting_profile
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.app.desktop.dialogs.printing import PrintDialog
from xcyt.app.desktop.widgets.form_dialog import FormDialog
from xcyt.case import Category, Details
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import Field
from xcyt.workflows.analyze import analyze
from xcyt.workflows.laboratory import profiles

PATIENTS = (
    ("<b>Zoë</b>", "benign", Category.BENIGN),
    ("=1+1", "borderline", Category.ATYPICAL),
    ("李娜", "malignant", Category.MALIGNANT),
)


def test_three_patients_go_from_image_to_signed_pdf(user, samples, tmp_path):
    user.window.detection.automatic = True
    for number, (name, sample, category) in enumerate(PATIENTS):
        user.open(samples / f"{sample}.png")
        register(user, name, number)
        assert user.window.header.name.text() == name
        assert "DRAFT" in printed(user, tmp_path / "draft.pdf")[0]
        sign(user, category)
        pages = printed(user, tmp_path / f"{sample}.pdf")
        assert all(f"P-{number}" in page and "DRAFT" not in page for page in pages)
        assert all(name in page for page in pages if not name.startswith("李"))
        assert "The signer" in "".join(pages)
        assert user.window.result.probability.text() in pages[0]

    seen = []
    for _ in PATIENTS:
        seen.append((user.window.header.name.text(), user.window.result.call.text()))
        user.press("Ctrl+Down")
    assert seen == [("李娜", "Malignant"), ("=1+1", "Indeterminate"), ("<b>Zoë</b>", "Benign")]


@pytest.mark.parametrize("refreshed_first", [True, False])
def test_an_amendment_leaves_a_profile_version_that_can_no_longer_judge(user, refreshed_first):
    workspace, archive = user.workspace, user.workspace.archive
    case, _ = analyze([Field(pixels=picture("malignant", 0))], profile=Profile(name="Room 2"))
    latest = replace(fitting_profile(case), cohort_px_per_px=None, version=2)
    stale = tuple(replace(each, selection="", appearance=None) for each in latest.references)
    archive.profiles.put(old := replace(latest, version=1, references=stale))
    archive.add(case := replace(case, profile=old, details=Details(patient_id="1")))
    archive.sign(case, category=Category.MALIGNANT, model=workspace.model, signer="T")
    archive.amend(case.id, "A histiocyte was counted")
    if refreshed_first:
        archive.profiles.put(latest)
    workspace.open(case.id)
    user.wait()
    assert workspace.case.profile == old

    user.click(next(each for each in case.fields[0].nuclei if each.counts).outline.mean(axis=0))
    user.press("Del")
    if not refreshed_first:
        assert "Measure again" in workspace.assessment.withheld
        archive.profiles.put(latest)
        assert profiles.load_up_to_date(archive, case.id).case.profile == latest
        workspace.archive_changed.emit()
        user.wait()
    assert archive.load(case.id).case.profile == latest
    assert workspace.assessment.profile_classifier
    for _ in range(1 if refreshed_first else 2):
        user.press("Ctrl+Z")
    assert workspace.assessment == archive.load(case.id).signature.assessment


def test_a_signed_case_changes_only_by_amendment(outlined, truth):
    workspace = outlined.workspace
    register(outlined, "Name", 1)
    sign(outlined, Category.MALIGNANT)
    signed = workspace.case
    outlined.drag(truth[0])
    outlined.click(truth[0].mean(axis=0))
    for key in ("Del", "X", "Ctrl+Z", "Ctrl+D"):
        outlined.press(key)
    assert workspace.case is signed

    def give_reason(dialog):
        reason = dialog.findChild(QPlainTextEdit) or dialog.findChild(QLineEdit)
        QTest.keyClicks(reason, "A histiocyte was counted")
        dialog.proceed.click()

    with outlined.answering(FormDialog, give_reason):
        outlined.window.commands["case.amend"].trigger()
    outlined.click(truth[0].mean(axis=0))
    outlined.press("Del")
    sign(outlined, Category.MALIGNANT)
    assert (workspace.signature.version, workspace.signature.reason) == (
        2,
        "A histiocyte was counted",
    )
    _, first = workspace.archive.signed_version(signed.id, 1)
    assert first.assessment.nuclei == workspace.assessment.nuclei + 1


def test_the_patient_sees_nothing_until_the_case_is_signed(outlined):
    outlined.press("Ctrl+R")
    for keys in ("F11", "Ctrl+Shift+P"):
        outlined.press(keys)
        message = outlined.window.findChildren(QMessageBox)[-1]
        assert "Sign the case" in message.text()
        message.accept()
        outlined.window.activateWindow()
        QTest.qWaitForWindowActive(outlined.window)
    assert outlined.window.findChild(PatientView) is None
    register(outlined, "Name", 1)
    sign(outlined, Category.MALIGNANT)
    filled = []
    with outlined.answering(PatientView, lambda view: filled.append(view.isFullScreen())):
        outlined.press("F11")
    assert filled == [True]


def test_a_chart_is_left_out_for_one_patient_only(outlined, samples, tmp_path):
    register(outlined, "Name", 1)
    sign(outlined, Category.MALIGNANT)
    assert "Your sample" in printed(outlined, tmp_path / "both.pdf", "Ctrl+Shift+P")[0]

    def untick(dialog):
        dialog.findChild(QCheckBox).click()
        dialog.save(tmp_path / "less.pdf")

    with outlined.answering(PrintDialog, untick):
        outlined.press("Ctrl+Shift+P")
    assert "Your sample" not in pdf_pages(tmp_path / "less.pdf")[0]
    assert not outlined.window.commands["patient.densities"].isChecked()
    outlined.open(samples / "benign.png")
    assert outlined.window.commands["patient.densities"].isChecked()


def test_a_likely_profile_is_offered_and_never_assumed(user, samples, tmp_path):
    profiles.create(user.workspace.archive, Profile(name="Bench 40×", um_per_px=0.31))
    user.workspace.archive.set_setting("last_profile", "Bench 40×")
    Image.open(samples / "malignant.png").save(tmp_path / "field.bmp")
    user.open(tmp_path / "field.bmp")
    offer = user.window.laboratory.offer
    assert offer.isVisible()
    assert user.workspace.case.profile is None
    offer.use.click()
    user.wait()
    assert user.workspace.shown.field.um_per_px == 0.31
    assert not offer.isVisible()


@pytest.mark.parametrize(("name", "call"), [("91_6838", "Malignant"), ("92_5311", "Indeterminate")])
def test_the_original_images_outlined_by_mouse(user, reference_data, tmp_path, name, call):
    folder = reference_data / "wisconsin" / "images"
    user.open(folder / f"{name}.gif")
    user.choose_profile("Wisconsin camera")
    rough = xcyt.read_outlines(folder / f"{name}.rough.geojson")
    for nucleus in rough:
        user.drag(nucleus.outline)
    assert user.workspace.assessment.nuclei == len(rough)
    assert user.window.result.call.text() == call
    assert call in printed(user, tmp_path / "report.pdf")[0]
    scripted = xcyt.analyze(folder / f"{name}.gif", outlines=[rough], profile="wisconsin")
    assert user.workspace.assessment.diagnosis.score == pytest.approx(
        scripted.diagnosis.score, abs=0.05
    )


def test_grades_alone_are_signed_and_printed_from_one_dialog(user, tmp_path):
    user.workspace.apply("Details", replace(user.workspace.case, details=Details(patient_id="P1")))
    user.workspace.set_findings("Grade", grades=(1,) * 9)

    def fill(dialog):
        assert not dialog.reviewed.isVisible()
        dialog.signer.setText("The signer")
        dialog.and_print.click()  # Refused, having no category.
        assert not dialog.print_wanted
        dialog.categories[Category.BENIGN].click()
        dialog.and_print.click()

    path = tmp_path / "report.pdf"
    with (
        user.answering(SignOffDialog, fill),
        user.answering(PrintDialog, lambda dialog: dialog.save(path)),
    ):
        user.press("Ctrl+Return")
    assert "Signed by The signer" in pdf_pages(path)[0]


def test_signing_points_out_a_field_that_played_no_part(outlined, samples):
    outlined.open(samples / "benign.png", join=True)

    def read(dialog):
        assert any("no account of 1 field" in each.text() for each in dialog.findChildren(QLabel))

    with outlined.answering(SignOffDialog, read):
        outlined.press("Ctrl+Return")


@pytest.mark.parametrize(("keys", "ticked"), [("Ctrl+Enter", False), ("Ctrl+Shift+Enter", True)])
def test_the_keypads_enter_signs_too(outlined, keys, ticked):
    seen = []
    with outlined.answering(SignOffDialog, lambda dialog: seen.append(dialog.reviewed.isChecked())):
        outlined.press(keys)
    assert seen == [ticked]
