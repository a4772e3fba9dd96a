"""`xcyt scan`: every nucleus of whole slides, with their most atypical groups."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from xcyt.errors import InputError
from xcyt.imaging.folder import case_files
from xcyt.imaging.slide import is_slide
from xcyt.workflows.laboratory.profiles import find_profile
from xcyt.workflows.scan.files import check_output, scan_file

from ..options import (
    JobsOption,
    JsonOption,
    ProfileOption,
    ScaleOption,
    SchedulerOption,
    check_jobs,
    output_option,
    spare_inputs,
)
from ..output import print_columns, progress_bar, say, warn

_SHOWN_GROUPS = 6


def scan(
    slides: Annotated[
        list[Path], typer.Argument(metavar="SLIDE", help="Whole slides, or folders of them.")
    ],
    output: Annotated[
        Path | None,
        output_option(
            "OUT.geojson", "Every outline, for QuPath. With several slides, OUT-NAME for each."
        ),
    ] = None,
    as_json: JsonOption = False,
    profile: ProfileOption = None,
    um_per_px: ScaleOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    check_jobs(jobs, scheduler)
    several = len(slides) > 1 or slides[0].is_dir()
    paths = _slides_among(slides) if several else slides
    outputs = _outputs(output, paths) if several and output else [output] * len(paths)
    if output:
        check_output(output)
    spare_inputs(outputs, paths)
    options: dict[str, Any] = {"um_per_px": um_per_px, "jobs": jobs}
    options["profile"] = find_profile(profile)

    with progress_bar("Slides" if several else "Scanning the slide") as progress:
        if len(paths) > 1 or scheduler:
            from xcyt.batch.slides import scan_slides

            done: dict[int, dict[str, Any]] = {}
            pairs = list(zip(paths, outputs, strict=True))
            for at, result in scan_slides(pairs, scheduler=scheduler, **options):
                done[at] = result
                progress(len(done), len(paths))
            results = [done[at] for at in range(len(paths))]
        else:
            results = [scan_file(paths[0], outputs[0], progress=progress, **options)]

    errors = [result["error"] for result in results if "error" in result]
    if errors and not several:
        raise InputError(errors[0])
    if as_json:
        typer.echo(json.dumps(results if several else results[0], indent=2, allow_nan=False))
    for at, result in enumerate(each for each in results if "error" not in each):
        if not as_json:
            _describe(result, first=not at)
        for caution in result["cautions"]:
            warn(f"{result['slide']}: {caution}")
    for error in errors:
        warn(error)
    if errors:
        raise typer.Exit(2)


def _slides_among(given: Sequence[Path]) -> list[Path]:
    """Each slide once. Of a folder, only the slides are taken."""
    files = case_files(given)
    slides = [path for path in files.paths if path in given or is_slide(path)]
    others = (f"{path.name} (not a whole slide)" for path in files.paths if path not in slides)
    for name in (*files.passed_over, *others):
        warn(f"passed over {name}")
    if not slides:
        raise InputError(f"{given[0]}: it holds no whole slide")
    return slides


def _outputs(output: Path, slides: Sequence[Path]) -> list[Path | None]:
    taken: dict[str, Path] = {}
    for slide in slides:
        if (other := taken.setdefault(slide.stem.casefold(), slide)) is not slide:
            raise InputError(f"{other} and {slide} would share one file of outlines; rename one")
    return [output.with_stem(f"{output.stem}-{slide.stem}") for slide in slides]


def _describe(result: dict[str, Any], *, first: bool) -> None:
    say(
        "\n" * (not first) + f"{result['slide']}: {result['nuclei']:,} nuclei, of which "
        f"{result['counted']:,} are fit to measure, and epithelial or unknown"
    )
    if result["by_type"]:
        say(", ".join(f"{count:,} {kind}" for kind, count in result["by_type"].items()))
    if (single := result["adequacy"]["single_share"]) is not None:
        say(
            f"Epithelial groups of ten or more cells: {result['adequacy']['large_groups']:,}. "
            f"Single epithelial cells: {single:.0%}."
        )
    if groups := result["most_atypical"][:_SHOWN_GROUPS]:
        size, unit = ("diameter_um", "µm") if result["um_per_px"] else ("diameter_px", "px")
        say(f"The most atypical of {result['groups']:,} groups, against the slide's own:")
        rows = [
            [f"{g[key]:,}" for key in ("rank", "x", "y", "nuclei")]
            + [f"{g[size]:.1f} {unit}", f"{g['atypia']:.1f}"]
            for g in groups
        ]
        print_columns([["Rank", "x", "y", "Nuclei", "Diameter", "Atypia"], *rows], "rrrrrr")
    if "output" in result:
        say(f"Outlines: {result['output']}")
