"""A folder of pictures to one table: a picture, a slide or a subfolder is one case."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path

from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.result import Assessment
from xcyt.batch.table import BatchTable, digest
from xcyt.batch.workers import on_cluster, on_this_machine
from xcyt.case import Case, Specimen
from xcyt.diagnosis.profile import Profile, check_um_per_px
from xcyt.errors import XcytError
from xcyt.imaging.folder import CaseFiles, cases_in
from xcyt.progress import Progress
from xcyt.workflows.analyze import analyze, open_fields
from xcyt.workflows.export import CASE_COLUMNS, case_row


@dataclass(frozen=True, kw_only=True)
class Reports:
    """Where each case's report goes, and what writes it; `write` must be picklable."""

    folder: Path
    write: Callable[[Case, Assessment, Path], None]

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.pdf"

    def has(self, name: str) -> bool:
        return self.path(name).exists()


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What is the same for every case of a batch. With no model, the shipped one is used."""

    profile: Profile | None = None
    um_per_px: float | None = None
    specimen: Specimen = Specimen.BREAST
    model: Model | None = None
    reports: Reports | None = None


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a batch did.

    Attributes:
        kept: How many of the cases an earlier run had already done.
        failed: How many have only a reason, because they could not be read or analysed.
        passed_over: Each file or folder that is no picture of a smear, with why.
        previous: A copy of the earlier table, if some of its results were replaced or dropped.
    """

    cases: int
    kept: int
    failed: int
    passed_over: tuple[str, ...]
    previous: Path | None


def run_batch(
    folder: Path,
    output: Path,
    settings: Settings,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Analyse each case that `output` does not yet hold with these files and settings.

    Args:
        jobs: How many processes to use here; by default one a core.
        scheduler: The address of a Dask scheduler whose workers see the same files.
    """
    if settings.um_per_px is not None:
        check_um_per_px(settings.um_per_px)
    reports = settings.reports
    entries, passed_over = cases_in(folder, ours=[output, *([reports.folder] if reports else [])])
    model = settings.model or shipped_model()
    recipe = digest(
        metadata.version("xcyt"), settings.profile, settings.um_per_px, settings.specimen, model
    )
    keys = {
        entry.name: digest(recipe, entry.name, entry.passed_over, *_states(entry))
        for entry in entries
    }
    if reports:
        reports.folder.mkdir(parents=True, exist_ok=True)

    with BatchTable(output, keys, has_report=reports.has if reports else None) as table:
        to_do = [entry for entry in entries if entry.name not in table]
        work = partial(_analyse, settings=settings)
        results = (
            on_cluster(work, to_do, scheduler) if scheduler else on_this_machine(work, to_do, jobs)
        )
        failed = 0
        with closing(results):
            for entry, result in results:
                if isinstance(result, list):
                    table.add(entry.name, result)
                else:
                    failed += 1
                    table.add_failure(entry.name, _reason(entry, result))
                if progress:
                    progress(len(table), len(entries))
    return Summary(
        cases=len(entries),
        kept=len(entries) - len(to_do),
        failed=failed,
        passed_over=(
            *passed_over,
            *(f"{entry.name}/{name}" for entry in entries for name in entry.passed_over),
        ),
        previous=table.previous,
    )


def _states(entry: CaseFiles) -> Iterator[tuple[str, int, int]]:
    for path in filter(Path.exists, entry.paths):
        status = path.stat()
        yield path.name, status.st_size, status.st_mtime_ns


def _analyse(entry: CaseFiles, *, settings: Settings) -> list[object] | Exception:
    """One case's row. One bad picture fails its case: the cancer may have been in it."""
    reports = settings.reports
    try:
        if reports:
            reports.path(entry.name).unlink(missing_ok=True)
        fields = open_fields(entry.paths, profile=settings.profile, um_per_px=settings.um_per_px)
        case, assessment = analyze(
            fields, profile=settings.profile, specimen=settings.specimen, model=settings.model
        )
        if reports:
            named = replace(case, details=replace(case.details, accession=entry.name))
            reports.write(named, assessment, reports.path(entry.name))
    except (XcytError, OSError) as error:
        return error
    pictures = "; ".join(each.field.name for each in case.fields)
    return [*case_row(case, assessment), pictures, "; ".join(entry.passed_over)]


def _reason(entry: CaseFiles, fault: Exception) -> list[object]:
    reason = (
        entry.cause(fault)
        if isinstance(fault, XcytError | OSError)
        else f"{entry.name}: the analysis stopped ({type(fault).__name__}: {fault})"
    )
    unused = [*(f"{path.name} (the case failed)" for path in entry.paths), *entry.passed_over]
    row: list[object] = [reason if column == "reason" else None for column in CASE_COLUMNS]
    return [*row, None, "; ".join(unused)]
