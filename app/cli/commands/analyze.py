"""`xcyt analyze`: one case, from pictures to its assessment."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xcyt.errors import InputError

from ..options import ProfileOption, ScaleOption, adopted_model, named_profile, number

if TYPE_CHECKING:
    from xcyt.case import Case
    from xcyt.imaging.field import Field
    from xcyt.nuclei.nucleus import Nucleus

app = typer.Typer()


@app.command()
def analyze(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help="The fields of one case, or its slide.")
    ],
    outlines: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Once for each image, in order. Without it, detects."),
    ] = None,
    as_drawn: Annotated[
        bool, typer.Option("--as-drawn", help="Do not refine the outlines with the snake.")
    ] = False,
    profile: ProfileOption = None,
    um_per_px: ScaleOption = None,
    tumour_size_cm: Annotated[
        float | None, typer.Option(metavar="X", parser=number, help="From surgery.")
    ] = None,
    positive_nodes: Annotated[int | None, typer.Option(metavar="N", help="From surgery.")] = None,
    cancer_confirmed: Annotated[
        bool, typer.Option("--cancer-confirmed", help="Give a prognosis whatever the call.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.pdf", help="Write the clinician's report.")
    ] = None,
    save_outlines: Annotated[
        Path | None,
        typer.Option(metavar="OUT.geojson", help="With several fields, OUT-1, OUT-2 and so on."),
    ] = None,
) -> None:
    """Measure the nuclei of one case, and give its diagnosis and prognosis."""
    from xcyt import analysis
    from xcyt.case import Findings
    from xcyt.suggest import open_fields

    from ..describe import describe, summary

    if outlines and len(outlines) != len(images):
        raise InputError(
            f"--outlines is needed once for each image or not at all: {len(outlines)} given "
            f"for {len(images)}"
        )
    if tumour_size_cm is not None and not 0 < tumour_size_cm <= 50:
        raise InputError("--tumour-size-cm must be above 0 and at most 50; omit it if not known")
    if positive_nodes is not None and not 0 <= positive_nodes <= 100:
        raise InputError("--positive-nodes must be from 0 to 100; omit it if not known")
    for output in filter(None, (report, save_outlines)):
        if output.exists() and any(path.exists() and output.samefile(path) for path in images):
            raise InputError(f"{output}: it is one of the images, which would be overwritten")

    chosen = named_profile(profile)
    opened = [open_fields(path, profile=chosen, um_per_px=um_per_px) for path in images]
    given = None
    if outlines:
        given = [
            _outlines(path, field)
            for path, fields in zip(outlines, opened, strict=True)
            for field in fields
        ]
    case, assessment = analysis.analyze(
        [field for fields in opened for field in fields],
        given,
        profile=chosen,
        as_drawn=as_drawn,
        findings=Findings(
            tumour_size_cm=tumour_size_cm,
            positive_nodes=positive_nodes,
            cancer_confirmed=cancer_confirmed,
        ),
        model=adopted_model(),
    )
    if save_outlines:
        _save_outlines(save_outlines, case)
    if report:
        from ...qt import headless_qt

        headless_qt()
        from ...report.clinical import clinical_report
        from ...report.document import save_pdf

        save_pdf(clinical_report(case, assessment), report)
    if as_json:
        typer.echo(json.dumps(summary(case, assessment), indent=2, allow_nan=False))
    else:
        typer.echo(describe(case, assessment))


def _outlines(path: Path, field: Field) -> tuple[Nucleus, ...]:
    from xcyt.nuclei.exchange import read_outlines

    imported = read_outlines(path, field)
    if imported.passed_over:
        note = f"{imported.passed_over:,} passed over as not outlines of nuclei in {field.name}"
        typer.echo(f"xcyt: {path.name}: {note}", err=True)
    return imported.nuclei


def _save_outlines(path: Path, case: Case) -> None:
    from xcyt.nuclei.exchange import write_outlines

    for place, outlined in enumerate(case.fields, 1):
        target = path if len(case.fields) == 1 else path.with_stem(f"{path.stem}-{place}")
        write_outlines(target, outlined.nuclei, outlined.field)
