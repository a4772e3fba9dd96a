"""The options that several commands share, and the checks on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xcyt.diagnosis.profile import check_um_per_px
from xcyt.errors import InputError, XcytError
from xcyt.tables.reading import parse_number

if TYPE_CHECKING:
    from xcyt.archive.report import FurtherPage


def number(
    option: str,
    metavar: str,
    about: str,
    check: Callable[[float], None] | None = None,
    kind: type[float] = float,
) -> Any:
    """An option that takes a decimal point or comma. Its refusal is one line, as Typer's is not."""

    def parse(text: str) -> float:
        try:
            value = parse_number(text)
            if check:
                check(value)
        except InputError as error:
            # Not a ValueError, whose cause Typer would replace with its own usage text.
            raise XcytError(f"{option}: {error}") from error
        return kind(value)

    return typer.Option(option, metavar=metavar, parser=parse, help=about)


def whole_number(option: str, metavar: str, about: str) -> Any:
    return number(option, metavar, about, _check_whole, int)


def output_option(metavar: str | None, about: str) -> Any:
    return typer.Option("--output", "-o", metavar=metavar, help=about)


def _check_whole(value: float) -> None:
    if not value.is_integer():
        raise InputError(f"{value:g} is not a whole number")


def _pdf(name: str) -> Path:
    """With the name left out, `--report *.png` would take the first picture for it."""
    if not name.lower().endswith(".pdf"):
        raise XcytError(f"--report: {name} does not end in .pdf")
    return Path(name)


class _StatedUnits(StrEnum):
    COHORT = "cohort"


JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TableOption = Annotated[Path | None, output_option("OUT.csv", "In place of standard output.")]
JobsOption = Annotated[int | None, whole_number("--jobs", "N", "Cores to use; by default, all.")]
UnitsOption = Annotated[
    _StatedUnits | None,
    typer.Option(
        case_sensitive=False, help="The rows were measured as the Wisconsin cohort's were."
    ),
]
ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="OUT.pdf", parser=_pdf, help="Also write the report."),
]
FurtherOption = Annotated[
    list[str] | None,
    typer.Option(
        "--further-page",
        metavar="statistics|prognosis|fields|all",
        help="Add it to the one-page report. Give it once for each.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on Dask workers that see the same files."),
]
SpecimenOption = Annotated[
    str,
    typer.Option(metavar="breast|axillary-node", help="A lymph node gets measurements alone."),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        metavar="NAME",
        help="The microscope's profile; wisconsin for pictures from the cohort's own camera.",
    ),
]
ScaleOption = Annotated[
    float | None,
    number("--um-per-px", "X", "Microns a pixel, in place of the file's own.", check_um_per_px),
]


def spare_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse to write a file that is being read, under any of its names."""
    read = [path for path in inputs if path and path.exists()]
    for output in outputs:
        if output and output.exists() and any(map(output.samefile, read)):
            raise InputError(f"{output}: it is one of the inputs, which would be overwritten")


def check_jobs(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and (jobs < 1 or scheduler):
        raise InputError("--jobs is 1 or more, and does not go with --scheduler")


def further_pages(names: Iterable[str] | None) -> frozenset[FurtherPage]:
    """The pages that `--further-page` names."""
    if not (wanted := {name.lower() for name in names or ()}):
        return frozenset()
    from xcyt.archive.report import FurtherPage

    if unknown := sorted(wanted - {"all", *FurtherPage}):
        raise InputError(f'--further-page is {", ".join(FurtherPage)} or all, not "{unknown[0]}"')
    return frozenset(page for page in FurtherPage if wanted & {"all", page})
