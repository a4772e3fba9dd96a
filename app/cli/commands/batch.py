"""`xcyt batch`: a folder of cases to one table."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.in_use import current_model
from xcyt.batch import Reports, Settings, run_batch
from xcyt.errors import InputError
from xcyt.workflows.analyze import stated_specimen
from xcyt.workflows.laboratory.profiles import find_profile

from ...qt import require_qt
from ...report.wording import counted
from ..options import (
    FurtherOption,
    JobsOption,
    ProfileOption,
    ScaleOption,
    SchedulerOption,
    SpecimenOption,
    check_jobs,
    further_pages,
    output_option,
)
from ..output import progress_bar, say, write_report


def batch(
    folder: Annotated[
        Path, typer.Argument(help="Each picture, slide or subfolder in it is one case.")
    ],
    output: Annotated[Path, output_option("OUT.csv", "The table, a row a case.")],
    profile: ProfileOption = None,
    um_per_px: ScaleOption = None,
    specimen: SpecimenOption = "breast",
    reports: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write each case's report there.")
    ] = None,
    further_page: FurtherOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    check_jobs(jobs, scheduler)
    if further_page and not reports:
        raise InputError("--further-page applies only with --reports")
    write = partial(write_report, further=further_pages(further_page))
    if reports and not scheduler:
        require_qt(window=False)
    settings = Settings(
        profile=find_profile(profile),
        um_per_px=um_per_px,
        specimen=stated_specimen(specimen),
        model=current_model(),
        reports=Reports(folder=reports.resolve(), write=write) if reports else None,
    )
    with progress_bar("Cases") as progress:
        done = run_batch(
            folder, output, settings, jobs=jobs, scheduler=scheduler, progress=progress
        )

    say(f"{output}: {counted(done.cases, 'case')}")
    if done.kept:
        say(f"{done.kept:,} kept from an earlier run")
    if done.previous:
        say(f"Some earlier results no longer held; that table is now {done.previous}")
    if done.failed:
        say(f"{done.failed:,} could not be analysed: see the reason column")
    for name in done.passed_over:
        say(f"Passed over: {name}")
