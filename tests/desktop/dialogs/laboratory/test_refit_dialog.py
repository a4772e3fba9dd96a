from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.samples import SAMPLES
from tools.testing.random_cases import named_features
from xcyt.app.desktop.dialogs.laboratory import refit as module
from xcyt.archive.follow_up import Confirmed, FollowUp, Histology
from xcyt.assessment.model import shipped_model
from xcyt.case import Case, Category, Confirmation, Details, Findings, OutlinedField
from xcyt.diagnosis.profile import WISCONSIN, calibrated
from xcyt.imaging.reader import read_field
from xcyt.nuclei.nucleus import Nucleus, Source
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.workflows.analyze import with_profile
from xcyt.workflows.laboratory.training_cases import training_from_archive

SQUARE = np.array([[10.0, 10], [30, 10], [30, 30], [10, 30]])


def confirm_cases(archive, rows):
    """Store a case like each of those rows of the cohort, with its diagnosis confirmed."""
    sample = read_field(SAMPLES / "benign.png")
    field = replace(
        sample, pixels=sample.pixels[:400, :640].copy(), synthetic=False, um_per_px=None
    )
    field, cohort = calibrated(field, WISCONSIN), diagnostic_cohort()
    for row in rows:
        field = replace(field, pixels=field.pixels.copy())
        field.pixels[0, 0, :2] = divmod(row, 256)  # Each patient has a picture of their own.
        mean, error, _ = np.split(cohort.statistics[row], 3)
        nuclei = tuple(
            Nucleus(
                outline=SQUARE + 8 * index,
                features=named_features(np.maximum(mean + step * error, mean / 2)),
                source=Source.DETECTED,
            )
            for index, step in enumerate(np.linspace(-6, 6, 16))
        )
        details = Details(patient_id=f"P{row}", taken_on=date(2020, 1, 1))
        case = Case(
            fields=(OutlinedField(field=field, nuclei=nuclei),), profile=WISCONSIN, details=details
        )
        archive.save(None, case)
        diagnosis = Confirmed.MALIGNANT if cohort.malignant[row] else Confirmed.BENIGN
        archive.set_follow_up(case.id, FollowUp(diagnosis=diagnosis))
        yield case


def opened(qtbot, archive):
    dialog = module.RefitDialog(archive)
    qtbot.addWidget(dialog)
    dialog.show()
    qtbot.waitUntil(lambda: "Confirmed cases" in dialog.cases.text(), timeout=30_000)
    return dialog


def test_a_refit_is_compared_then_adopted_and_signed_cases_keep_their_model(
    qtbot, archive, monkeypatch
):
    signed, draft, *_ = confirm_cases(archive, range(0, 569, 16))
    archive.sign(signed, category=Category.MALIGNANT, signer="Tester", model=shipped_model())
    dialog = opened(qtbot, archive)
    assert not dialog.adopt.isEnabled()

    qtbot.mouseClick(dialog.compare, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(dialog.adopt.isEnabled, timeout=60_000)
    assert {"Current", "Refitted"} < {each.text() for each in dialog.results.findChildren(QLabel)}
    monkeypatch.setattr(module, "confirm", lambda *_: False)
    qtbot.mouseClick(dialog.adopt, Qt.MouseButton.LeftButton)
    assert archive.models.current() == shipped_model()

    monkeypatch.setattr(module, "confirm", lambda *_: True)
    with qtbot.waitSignal(dialog.adopted) as signal:
        qtbot.mouseClick(dialog.adopt, Qt.MouseButton.LeftButton)
    assert archive.load(draft.id).assessment().model == signal.args[0] != shipped_model()
    assert archive.load(signed.id).assessment().model == shipped_model()

    qtbot.mouseClick(dialog.restore, Qt.MouseButton.LeftButton)
    assert archive.models.current() == shipped_model()


def test_too_few_cases_say_what_is_needed(qtbot, archive):
    dialog = opened(qtbot, archive)
    assert not dialog.compare.isEnabled()
    assert "needs 10 benign and 10 malignant" in dialog.caution.text()
    dialog.with_cohort.setFocus()
    qtbot.keyClick(dialog.with_cohort, Qt.Key.Key_Space)
    assert "needs 30 benign" in dialog.caution.text()


def test_a_cancer_in_situ_or_spread_teaches_the_diagnosis_but_not_the_curves(archive):
    invasive, in_situ, spread = confirm_cases(archive, [1, 2, 3])
    well = FollowUp(diagnosis=Confirmed.MALIGNANT, disease_free_on=date(2022, 1, 1))
    for case in (invasive, spread):
        archive.set_follow_up(case.id, well)
    archive.set_follow_up(in_situ.id, replace(well, histology=Histology.IN_SITU))
    archive.save(spread, replace(spread, findings=Findings(confirmed=Confirmation.SPREAD)))
    training = training_from_archive(archive)
    assert (len(training.diagnosed.values), len(training.followed.months)) == (3, 1)
    assert "2 from follow-up, as in situ or spread" in str(training)


def test_follow_up_is_gathered_and_a_case_in_other_units_is_not_refitted_on(archive):
    cancer, elsewhere = confirm_cases(archive, [1, 2])
    archive.set_follow_up(
        cancer.id, FollowUp(diagnosis=Confirmed.MALIGNANT, recurred_on=date(2022, 1, 1))
    )
    archive.set_follow_up(
        elsewhere.id, FollowUp(diagnosis=Confirmed.MALIGNANT, recurred_on=date(2021, 1, 1))
    )
    archive.save(elsewhere, with_profile(elsewhere, None))
    training = training_from_archive(archive)
    assert training.followed.months == pytest.approx([24, 12], abs=0.1)
    assert np.isnan(training.followed.factors[:, 0]).tolist() == [False, True]
    assert len(training.diagnosed.values) == 1
    assert training.followed.recurred.all()
    assert np.isnan(training.followed.factors[0, -2:]).all()
    assert "1 not in the cohort’s units" in str(training)
