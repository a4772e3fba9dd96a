import json

import pytest

from tests.outputs import pdf_pages
from xcyt.training import evaluation
from xcyt.training.evaluation import recorded_evaluation


def test_the_models_reach_their_figures_and_the_recorded_run_repeats(cli):
    run = cli("evaluate", "--json")
    figures = json.loads(run.out)
    diagnosis, prognosis = figures["diagnosis"], figures["prognosis"]
    assert run.code == 0
    assert diagnosis["accuracy"] >= 0.972
    assert min(diagnosis["sensitivity"], diagnosis["specificity"], diagnosis["auc"]) > 0.96
    assert diagnosis["brier"] <= 0.0255
    assert diagnosis["wrong_definite"] <= 0.016
    assert diagnosis["indeterminate"] <= 0.08
    assert figures["visual"]["accuracy"] == pytest.approx(0.97, abs=0.005)
    assert prognosis["concordance"] >= 0.67
    assert figures["prognosis_with_size_and_nodes"]["concordance"] >= 0.70
    assert all(
        own < all_ for own, all_ in zip(prognosis["brier"], prognosis["cohort_brier"], strict=True)
    )

    ours, published, rounded = figures["fits"]["visual_errors"]
    assert 1 - ours / 682 >= 0.975
    assert abs(published - 682 * 0.023) < 1.5
    assert abs(rounded - 682 * 0.025) < 1.5

    recorded, _ = recorded_evaluation()
    assert diagnosis["brier"] == pytest.approx(recorded.diagnosis.brier, abs=1e-4)
    assert prognosis["mean_error_months"] == pytest.approx(
        recorded.prognosis.mean_error_months, abs=0.05
    )


def test_ours_is_printed_beside_the_published_and_the_charts_are_written(
    cli, monkeypatch, tmp_path, qapp
):
    recorded, _ = recorded_evaluation()
    monkeypatch.setattr(evaluation, "evaluate", lambda _: recorded)
    run = cli("evaluate", "--charts", tmp_path / "charts")
    line = next(line for line in run.out.splitlines() if "mean error" in line)
    assert line.split()[-2:] == ["13.9", f"{recorded.prognosis.mean_error_months:.1f}"]
    assert "Optimistic" in run.out
    assert len(list(tmp_path.glob("charts/*.png"))) == 5
    (page,) = pdf_pages(tmp_path / "charts" / "model-facts.pdf")
    assert recorded.model in page
