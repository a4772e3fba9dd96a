import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tools.build.models import pages
from xcyt.assessment.model import model_json, shipped_model
from xcyt.statistics.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.training.evaluation import cytology_advantage, recorded_evaluation
from xcyt.training.recurrence_surface import SurvivalData
from xcyt.training.wisconsin_model import fit_wisconsin


def test_a_refit_gives_the_shipped_model():
    refitted, shipped = fit_wisconsin(), shipped_model()
    for new, old, values in (
        (refitted.diagnosis, shipped.diagnosis, diagnostic_cohort().statistics),
        (refitted.visual, shipped.visual, visual_cohort().training_cases().grades),
    ):
        scores = old.score(values)
        assert new.score(values) == pytest.approx(scores, abs=1e-5)
        assert new.probability(scores) == pytest.approx(old.probability(scores), abs=1e-4)
        assert new.fit_sd(values) == pytest.approx(old.fit_sd(values), rel=0.05)
    for new, old in zip(refitted.prognosis.surfaces, shipped.prognosis.surfaces, strict=True):
        assert (new.inputs, new.pooled, new.neighbours) == (old.inputs, old.pooled, old.neighbours)
        assert new.predicted_months == pytest.approx(old.predicted_months, abs=1e-3)


def test_the_version_follows_the_contents():
    model = shipped_model()
    assert model_json().validate_json(model_json().dump_json(model)) == model
    assert model.named("wisconsin").version == model.version
    assert replace(model, visual=model.diagnosis).named("wisconsin").version != model.version


def test_using_the_model_loads_no_solver():
    script = (
        "import sys; from xcyt.assessment.model import shipped_model; m = shipped_model();"
        "m.diagnosis.probability(m.diagnosis.score([1.0] * 30));"
        "from xcyt.prognosis.predict import prognosis; prognosis({'grade': 2}, m.prognosis);"
        "sys.exit(bool({'cvxpy', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_recorded_run_and_the_manual_are_of_the_shipped_model():
    evaluation, comparisons = recorded_evaluation()
    assert evaluation.model == shipped_model().version
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text
    staged = SurvivalData.of(prognostic_cohort()).knowing(["positive_nodes"])
    assert np.array(cytology_advantage(staged)) == pytest.approx(
        comparisons.cytology_advantage, abs=1e-3
    )
