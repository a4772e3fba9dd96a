"""Refits the shipped model, evaluates it in full, and writes both to resources/ and docs/.

python -m tools.build.models    (some minutes)
"""

import re
import textwrap
from pathlib import Path

from tools.evidence.markdown import table_lines
from xcyt.app.report.model_facts import model_facts
from xcyt.app.report.model_tables import comparison_tables, published_table
from xcyt.assessment.model import model_json
from xcyt.tables.summary import SummaryTable
from xcyt.training.evaluation import compare, evaluate, evaluation_json, recorded_evaluation
from xcyt.training.wisconsin_model import fit_wisconsin

ROOT = Path(__file__).parents[2]
_PAGES = ROOT / "docs" / "evidence"
_GENERATED = "<!-- Written by `python -m tools.build.models`. -->"


def main() -> None:
    write_json("model.json", model_json().dump_json(fit_wisconsin(), indent=1))
    write_json("facts.json", evaluation_json().dump_json(evaluate(compare()), indent=1))
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")


def pages() -> dict[Path, str]:
    """The generated pages of docs/evidence, from the recorded evaluation."""
    evaluation, comparisons = recorded_evaluation()
    facts = model_facts(evaluation, comparisons)
    tables = (facts.cohorts, facts.discrimination, facts.calibration, facts.stage, facts.prognosis)
    model_facts_page = (
        f"# Model facts: {facts.version}",
        _GENERATED,
        _wrapped(facts.intended_use),
        *map(_section, tables),
        "## Limits and known misses",
        "\n".join(_wrapped(f"- {limit}", indent="  ") for limit in facts.limits),
        "`xcyt evaluate --full` repeats these figures. [Models](models.md) explains them, and\n"
        "[Evaluation](evaluation.md) sets them beside the published ones.",
    )
    evaluation_page = (
        f"# Evaluation of {facts.version}",
        _GENERATED,
        "What `xcyt evaluate --full` prints. The headline figures are in\n"
        "[Model facts](model-facts.md), and [Models](models.md) says how each is measured.",
        _section(published_table(evaluation, comparisons)),
        *map(_section, comparison_tables(comparisons)),
    )
    return {
        _PAGES / "model-facts.md": "\n\n".join(model_facts_page) + "\n",
        _PAGES / "evaluation.md": "\n\n".join(evaluation_page) + "\n",
    }


def _section(summary: SummaryTable) -> str:
    rows = ([label.replace("  ", "&emsp;"), *cells] for label, *cells in summary.rows)
    table = "\n".join(table_lines(summary.header, rows))
    text = "\n\n".join(filter(None, (f"## {summary.title}", table, _wrapped(summary.note))))
    return text.replace("*", r"\*")


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def write_json(name: str, indented: bytes) -> None:
    """Write each innermost list on one line, so that a change is easy to read."""
    text = re.sub(r"\[[^][{}]*\]", lambda part: re.sub(r"\n *", "", part[0]), indented.decode())
    (ROOT / "resources" / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
