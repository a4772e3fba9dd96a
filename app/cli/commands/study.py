"""`xcyt study`: research on a laboratory's own tables."""

from __future__ import annotations

import textwrap
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xcyt.atomic import replacing
from xcyt.errors import InputError
from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import read_cases, shuffled
from xcyt.tables.writing import save_table

from ..options import JsonOption, output_option
from ..output import print_table, progress_bar, say

if TYPE_CHECKING:
    from xcyt.study.compare import Comparison
    from xcyt.study.screen import Screening
    from xcyt.study.views import Views


app = typer.Typer()


def _column(about: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=about)


Tables = Annotated[list[Path], typer.Argument(metavar="TABLE", help="Joined by column name.")]
Label = Annotated[str, _column("What is to be predicted.")]
Positive = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="A label of the positive class, where that is not plain."),
]
Patient = Annotated[str | None, _column("By default, a column called patient or patient_id.")]
Group = Annotated[str | None, _column("Rows that share a value here stay in one fold.")]
Features = Annotated[
    list[str] | None, _column("Use only these features; 'worst_*' is a pattern.", "--feature")
]
Exclude = Annotated[list[str] | None, _column("Not to be a feature; may be a pattern.")]
Seed = Annotated[int, typer.Option(min=0, help="Deals other folds.")]
Out = Annotated[Path | None, output_option("FOLDER", "Write tables, JSON and charts there.")]


@app.command()
def compare(
    context: typer.Context,
    tables: Tables,
    label: Label,
    positive: Positive = None,
    patient: Patient = None,
    group: Group = None,
    select: Annotated[
        str, typer.Option(metavar="N", help="How many features to keep; 4,8,16 sweeps.")
    ] = "",
    window: Annotated[
        str, typer.Option(metavar="W", help="How many columns apart, at least; 1,8,64 sweeps.")
    ] = "1",
    features: Features = None,
    exclude: Exclude = None,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle the labels, as a control.")
    ] = False,
    seed: Seed = 0,
    as_json: JsonOption = False,
    out: Out = None,
) -> None:
    """Compare seven learners by cross-validation."""
    _make_folder(out)
    from xcyt.study import compare as study

    counts, windows = _whole_numbers(select, "--select"), _whole_numbers(window, "--window") or [1]
    with progress_bar("Comparing") as progress:
        cases = read_cases(tables, _columns(context))
        cases = shuffled(cases, seed) if shuffle else cases
        result = study.compare(cases, counts=counts, windows=windows, seed=seed, progress=progress)
    _deliver(result, as_json, out)


@app.command()
def screen(
    context: typer.Context,
    tables: Tables,
    label: Annotated[
        str | None, _column("True or false; by default, whether it has a lesion.")
    ] = None,
    positive: Positive = None,
    patient: Patient = None,
    image: Annotated[
        list[str] | None, _column("Tells a patient's images apart; may repeat.")
    ] = None,
    lesion: Annotated[
        list[str] | None, _column("Tells a patient's lesions apart; may repeat.")
    ] = None,
    score: Annotated[str | None, _column("Take these scores instead of learning any.")] = None,
    ignored: Annotated[str | None, _column("Marks candidates that count neither way.")] = None,
    listed: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Images or lesions, to add those with no candidate."),
    ] = None,
    new: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Other patients' unlabelled candidates, to answer."),
    ] = None,
    group: Group = None,
    features: Features = None,
    exclude: Exclude = None,
    seed: Seed = 0,
    as_json: JsonOption = False,
    out: Out = None,
) -> None:
    """Score candidates; give the FROC curve, and who could skip review. -o writes the answers."""
    _make_folder(out)
    from xcyt.study import screen as study
    from xcyt.study.screen.candidates import read_candidates

    if new and not out:
        raise InputError("--new needs -o FOLDER, for the answers")
    with progress_bar("Screening") as progress:
        candidates = read_candidates(tables, _columns(context), listed=listed or (), new=new or ())
        result, answers = study.screen(candidates, seed=seed, progress=progress)
    if out:
        study.save_answers(candidates, answers, out)
    _deliver(result, as_json, out)


@app.command()
def views(
    context: typer.Context,
    tables: Tables,
    label: Label,
    positive: Positive = None,
    patient: Patient = None,
    examination: Annotated[
        list[str] | None, _column("Tells a patient's examinations apart; by default, the date.")
    ] = None,
    date: Annotated[
        str | None, _column("Orders the examinations: 2024-03-31, or a number.")
    ] = None,
    score: Annotated[str | None, _column("A reader's own assessment, also reported alone.")] = None,
    network: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="Level 1's arcs, as parent,child. By default, naive Bayes."
        ),
    ] = None,
    group: Group = None,
    features: Features = None,
    exclude: Exclude = None,
    seed: Seed = 0,
    as_json: JsonOption = False,
    out: Out = None,
) -> None:
    """Learn from related findings, and print the rules that help."""
    _make_folder(out)
    from xcyt.study.views import learn_views
    from xcyt.study.views.network_file import read_network

    with progress_bar("Learning") as progress:
        cases = read_cases(tables, _columns(context))
        given = read_network(network, cases) if network else None
        result = learn_views(cases, given=given, seed=seed, progress=progress)
    _deliver(result, as_json, out)


def _columns(context: typer.Context) -> Columns:
    """The columns' roles, each from the command's option of the same name."""
    given = {role.name: context.params.get(role.name) for role in fields(Columns)}
    return Columns(**{role: names for role, names in given.items() if names is not None})


def _make_folder(out: Path | None) -> None:
    """Meet any fault that would otherwise come at the end of a long run."""
    if out:
        out.mkdir(parents=True, exist_ok=True)


def _whole_numbers(typed: str, option: str) -> list[int]:
    parts = typed.replace(",", " ").split()
    if not all(part.isdecimal() for part in parts):
        raise InputError(f'{option} takes whole numbers such as 4,8,16, not "{typed}"')
    return [int(part) for part in parts]


def _deliver(result: Comparison | Screening | Views, as_json: bool, out: Path | None) -> None:
    from pydantic import TypeAdapter

    from xcyt.study.result_tables import source_words, study_tables

    summaries = study_tables(result)
    figures = TypeAdapter(type(result)).dump_json(result)
    if as_json:
        typer.echo(figures)
    else:
        say("\n".join(textwrap.fill(line, 96) for line in source_words(result.source)) + "\n")
        for summary in summaries.values():
            print_table(summary)
    if out is None:
        say("Add -o FOLDER to write the tables, JSON, charts and any answers.", err=True)
        return
    from xcyt.charts import save
    from xcyt.study.charts import study_charts

    with replacing(out / "results.json") as temporary:
        temporary.write_bytes(figures)
    for name, summary in summaries.items():
        save_table(out / f"{name}.csv", summary.header, summary.rows)
    for name, chart in study_charts(result).items():
        for suffix in ("png", "svg"):
            save(chart, out / f"{name}.{suffix}")
