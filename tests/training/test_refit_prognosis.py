from dataclasses import replace

import numpy as np
import pytest

from xcyt.app.report.model_tables import refit_tables
from xcyt.assessment.model import shipped_model
from xcyt.prognosis.predict import prognosis
from xcyt.prognosis.recurrence import Origin
from xcyt.prognosis.stage import PERIODS, hazards, stage_model
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import read_rows
from xcyt.training.folds import LabelledCases
from xcyt.training.recurrence_surface import SurvivalData
from xcyt.training.refit_prognosis import local_log_ratio
from xcyt.training.refit_wisconsin_model import Choices, refit
from xcyt.workflows.laboratory.training_cases import training_from_rows

FOLLOWED = SurvivalData.of(prognostic_cohort())
NO_CASES = LabelledCases(
    values=np.empty((0, 30)), malignant=np.empty(0, bool), patients=np.arange(0)
)
ADVANCED = {"tumour_size_cm": 8, "positive_nodes": 20, "worst_area": 600}


def refitted(cases):
    return refit(NO_CASES, cases, shipped_model(), Choices(with_cohort=False))


def simulated(ratio, count):
    """Wisconsin's findings, with times drawn from the stage model at that hazard ratio."""
    cases = replace(FOLLOWED.take(np.arange(count) % 198), patients=np.arange(count))
    monthly = ratio * hazards(stage_model().surfaces, cases.findings)[0]
    cumulative = np.c_[np.zeros(count), np.cumsum(monthly * np.diff(PERIODS), axis=1)]
    draws = np.random.default_rng(0).exponential(size=count)
    months = np.array([np.interp(*each, PERIODS) for each in zip(draws, cumulative, strict=True)])
    return replace(cases, months=months, recurred=months < 120)


def test_the_curve_from_cytology_is_refitted_and_never_used_with_findings():
    area = FOLLOWED.factors[:, STATISTICS.index("worst_area")]
    unstaged = np.full((198, 6), np.nan)
    outcome = refitted(replace(FOLLOWED, findings=unstaged, months=np.round(30 * (area - 6))))
    cytology, model = outcome.prognosis.cytology, outcome.model.prognosis
    assert cytology.current.concordance < 0.1 < 0.9 < cytology.refitted.concordance
    assert outcome.prognosis.findings is None
    assert prognosis({"worst_area": 900}, model).origin is Origin.LABORATORY
    assert prognosis(ADVANCED, model) == prognosis(ADVANCED, shipped_model().prognosis)


@pytest.mark.parametrize("ratio", [0.5, 1, 2])
def test_a_large_laboratorys_hazard_ratio_is_recovered(ratio):
    assert np.exp(local_log_ratio(simulated(ratio, 4000))) == pytest.approx(ratio, rel=0.06)


def test_few_patients_move_the_ratio_little_however_many_cases_they_have():
    few = simulated(0.2, 12)
    assert 0.7 < np.exp(local_log_ratio(few)) < 1
    assert local_log_ratio(few.take(np.tile(np.arange(12), 20))) == local_log_ratio(few)


def test_the_wisconsin_follow_up_lifts_the_stage_curves_but_leaves_them_true_to_stage():
    outcome = refitted(FOLLOWED)
    findings, model = outcome.prognosis.findings, outcome.model.prognosis
    assert sum(findings.refitted.brier) < sum(findings.current.brier)
    shipped, local = (prognosis(ADVANCED, each) for each in (shipped_model().prognosis, model))
    assert shipped.patient.disease_free[60] < local.patient.disease_free[60] < 0.5
    assert local.local_patients == 198
    (table,) = refit_tables(outcome)
    assert [row[0] for row in table.rows][2:] == ["Findings, current", "Findings, refitted"]


def test_a_tables_grade_and_receptors_are_read_only_beside_follow_up(tmp_path):
    def followed(header, cells):
        rows = (",".join([*map(str, row), cells]) for row in prognostic_cohort().statistics[:40])
        (tmp_path / "cases.csv").write_text("\n".join([",".join([*STATISTICS, header]), *rows]))
        return training_from_rows(read_rows(tmp_path / "cases.csv")).followed

    found = followed("recurred,months,nodes,grade,er", "no,30,2,III,negative").findings[0]
    assert found == pytest.approx([np.nan, 2, 3, 0, np.nan, np.nan], nan_ok=True)
    assert len(followed("diagnosis,er", "malignant,85").findings) == 0
    assert len(followed("recurred,months,nodes,specimen", "no,30,2,breast").months) == 40
    assert len(followed("recurred,months,nodes,specimen", "no,30,2,axillary node").months) == 0
    for column, kind, kept in (
        ("confirmed", "invasive", 40),
        ("confirmed", "in-situ", 0),
        ("confirmed", "spread", 0),
        ("histology", "in situ", 0),
    ):
        assert len(followed(f"recurred,months,nodes,{column}", f"no,30,2,{kind}").months) == kept
