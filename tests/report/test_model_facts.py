from dataclasses import replace

import pytest

from tests.outputs import pdf_pages
from xcyt.app.report.document import Paper, save_pdf
from xcyt.app.report.model_facts import model_facts_page
from xcyt.assessment.model import shipped_model
from xcyt.training.evaluation import recorded_evaluation


def printed(model, path, paper=Paper.A4):
    save_pdf(model_facts_page(model), path, paper=paper)
    (page,) = pdf_pages(path)
    return page


@pytest.mark.parametrize("paper", Paper)
def test_the_facts_fit_one_page(qapp, tmp_path, paper):
    text = printed(shipped_model(), tmp_path / "facts.pdf", paper)
    assert f"{recorded_evaluation()[0].diagnosis.brier:.4f}" in text
    assert "lobular" in text
    assert "adopted" not in text


def test_an_adopted_model_is_not_credited_with_the_shipped_ones_figures(qapp, tmp_path):
    adopted = replace(shipped_model(), version="laboratory-1")
    assert "adopted laboratory-1, which these" in printed(adopted, tmp_path / "facts.pdf")
