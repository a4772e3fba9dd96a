"""`xcyt analyze`: one case, from pictures to its assessment."""

from __future__ import annotations

import json
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xcyt.archive.in_use import current_model
from xcyt.case import Findings
from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.folder import case_files
from xcyt.imaging.slide import Slide, is_slide
from xcyt.nuclei.formats import read_outlines, write_outlines
from xcyt.nuclei.formats.slide import read_slide_outlines
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows import analyze as analysis
from xcyt.workflows.laboratory.profiles import profiles_for

from ..describe import describe
from ..options import (
    FurtherOption,
    JsonOption,
    ReportOption,
    ScaleOption,
    SpecimenOption,
    further_pages,
    number,
    spare_inputs,
    whole_number,
)
from ..output import progress_bar, say, warn, write_report

if TYPE_CHECKING:
    from xcyt.workflows.scan import SampledField

_RECEPTOR = "positive|negative"


def analyze(
    images: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="IMAGE",
            help="The fields, slide or folder of one case. A confirmed cancer needs none.",
        ),
    ] = None,
    outlines: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Once for each image, in order. Without it, detects."),
    ] = None,
    as_drawn: Annotated[
        bool, typer.Option("--as-drawn", help="Do not refine the outlines with the snake.")
    ] = False,
    profile: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The microscope's; or once for each image, in order."),
    ] = None,
    um_per_px: ScaleOption = None,
    specimen: SpecimenOption = "breast",
    tumour_size_cm: Annotated[
        float | None, number("--tumour-size-cm", "X", "From surgery.")
    ] = None,
    positive_nodes: Annotated[
        int | None, whole_number("--positive-nodes", "N", "From surgery.")
    ] = None,
    grade: Annotated[int | None, whole_number("--grade", "1|2|3", "Histological.")] = None,
    er: Annotated[str | None, typer.Option(metavar=_RECEPTOR, help="Oestrogen receptors.")] = None,
    pr: Annotated[
        str | None, typer.Option(metavar=_RECEPTOR, help="Progesterone receptors.")
    ] = None,
    age_years: Annotated[float | None, number("--age-years", "N", "At diagnosis.")] = None,
    confirmed: Annotated[
        str | None,
        typer.Option(
            metavar="in-situ|invasive|spread", help="Only invasive cancer gets a prognosis."
        ),
    ] = None,
    cancer_confirmed: Annotated[
        bool, typer.Option("--cancer-confirmed", help="Give a prognosis whatever the call.")
    ] = False,
    as_json: JsonOption = False,
    report: ReportOption = None,
    further_page: FurtherOption = None,
    save_outlines: Annotated[
        Path | None,
        typer.Option(metavar="OUT.geojson", help="With several fields, OUT-1, OUT-2 and so on."),
    ] = None,
) -> None:
    files = case_files(images or ())
    images = list(files.paths)
    for name in files.passed_over:
        warn(f"passed over {name}")
    if outlines and len(outlines) != len(images):
        raise InputError(
            f"--outlines is needed once for each image or not at all: {len(outlines)} given "
            f"for {len(images)}"
        )
    findings = analysis.stated_findings(
        tumour_size_cm=tumour_size_cm,
        positive_nodes=positive_nodes,
        grade=grade,
        er=er,
        pr=pr,
        age_years=age_years,
        confirmed=confirmed,
        cancer_confirmed=cancer_confirmed,
    )
    kind = analysis.stated_specimen(specimen)
    if further_page and not report:
        raise InputError("--further-page applies only with --report")
    # Findings are given for the sake of a prognosis, so the report then has that page.
    asked = ["prognosis"] * bool(report and findings != Findings())
    further = further_pages([*(further_page or ()), *asked])
    if not images and not findings.cancer_known:
        raise InputError("name at least one image, or give --confirmed for a prognosis alone")
    chosen = profiles_for(len(images), profile)
    opened = [
        (*each, own)
        for image, own, file in zip_longest(images, chosen, outlines or ())
        for each in _open(image, file, own, um_per_px)
    ]
    saved = _numbered(save_outlines, len(opened)) if save_outlines else []
    spare_inputs(saved, [*images, *(outlines or ())])
    case, assessment = analysis.analyze(
        [field for field, _, _ in opened],
        [nuclei for _, nuclei, _ in opened],
        profile=[own for _, _, own in opened],
        as_drawn=as_drawn,
        findings=findings,
        specimen=kind,
        model=current_model(),
    )
    for path, outlined in zip(saved, case.fields, strict=False):
        write_outlines(path, outlined.nuclei, outlined.field)
    if report:
        write_report(case, assessment, report, further)
    if as_json:
        typer.echo(json.dumps(assessment.summary(), indent=2, allow_nan=False))
    else:
        say(describe(case, assessment))


def _open(
    image: Path, outlines: Path | None, profile: Profile | None, um_per_px: float | None
) -> list[tuple[Field | SampledField, tuple[Nucleus, ...] | None]]:
    """Calibrated fields with their nuclei. A slide's lie round its outlines, or are its scan's."""
    if outlines is None:
        with progress_bar("Scanning the slide") if is_slide(image) else nullcontext() as progress:
            opened = analysis.open_fields(
                [image], profile=profile, um_per_px=um_per_px, progress=progress
            )
        return [(field, None) for field in opened]

    if is_slide(image):
        found = read_slide_outlines(outlines, Slide(image))
        fields = [calibrated(field, profile, um_per_px=um_per_px) for field in found.fields]
        nuclei, note = found.nuclei, found.whole.note
    else:
        fields = [analysis.open_field(image, profile=profile, um_per_px=um_per_px)]
        imported = read_outlines(outlines, fields[0])
        nuclei, note = [imported.nuclei], imported.note
    if note:
        warn(f"{outlines.name}: {note}")
    return list(zip(fields, nuclei, strict=True))


def _numbered(path: Path, fields: int) -> list[Path]:
    if fields == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{place}") for place in range(1, fields + 1)]
