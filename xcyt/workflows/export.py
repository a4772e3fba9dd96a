"""CSV exports: the nuclei of a case, one case, or every case in the archive."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from xcyt.archive.case_state import Status, StoredCase
from xcyt.archive.errors import DamagedError
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.keys import patient_key
from xcyt.archive.report import shown_assessment
from xcyt.assessment.result import Assessment
from xcyt.case import Case, OutlinedField
from xcyt.nuclei.composition import type_counts
from xcyt.nuclei.geometry import area, centroid
from xcyt.nuclei.measurement.features import FEATURES
from xcyt.nuclei.nucleus import CellType
from xcyt.progress import Progress, tracked
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.tables.writing import save_table
from xcyt.workflows.laboratory.profiles import load_up_to_date

if TYPE_CHECKING:
    from xcyt.archive.store import Archive

NUCLEUS_COLUMNS = (
    *("field", "nucleus", "x", "y", "source", "edited", "confidence", "counted", "excluded"),
    *("outline_area_um2", "synthetic", "units", "cell_type"),
)
"""A column for each feature follows them."""
CASE_COLUMNS = (
    *("fields", "nuclei", "probability", "low", "high", "call", "reason", "score"),
    *("profile", "model", "synthetic", "units", *STATISTICS, "cause"),
    *(f"{cell_type}_nuclei" for cell_type in CellType),
)

COLUMNS = (
    *("case", "patient", "patient_name", "birth_date", "accession", "taken_on", "side", "site"),
    *("stain", "fixation", "notes", "status", "category", "signer", "signed_at", "version"),
    *("diagnosis", "confirmed_by", "disease_free_on", "recurred_on", "recurred", "months"),
    *("tumour_size_cm", "positive_nodes", *CASE_COLUMNS, *GRADE_NAMES),
    *("confirmed", "grade", "er", "pr", "age_years"),
    *("sex", "order_number", "requester", "specimen", "received_on", "history", "examination"),
    *("imaging", "adequacy", "adequacy_reason", "description", "ancillary_tests", "conclusion"),
    *("recommendation", "addenda", "blind_category", "blind_call"),
    *("histology", "histology_type", "histology_on", "contradicted"),
)


def write_nuclei_csv(path: str | Path, case: Case) -> None:
    """Write every nucleus of a case, counted or not. It names no patient."""
    rows = (row for outlined in case.fields for row in _nucleus_rows(outlined))
    save_table(path, (*NUCLEUS_COLUMNS, *FEATURES), rows)


def write_case_csv(path: str | Path, case: Case, assessment: Assessment) -> None:
    """Write one case's result and statistics. It names no patient."""
    save_table(path, CASE_COLUMNS, [case_row(case, assessment)])


def case_row(case: Case, assessment: Assessment) -> list[object]:
    """The values of `CASE_COLUMNS`; None where there is none."""
    row: dict[str, object] = {
        "fields": len(assessment.fields),
        "nuclei": assessment.nuclei,
        "reason": assessment.withheld,
        "profile": assessment.profile,
        "model": assessment.model.version,
        "synthetic": _yes_or_no(case.synthetic),
    }
    seen = type_counts(nucleus for outlined in case.fields for nucleus in outlined.nuclei)
    if case.fields:
        row.update({f"{cell_type}_nuclei": seen.get(cell_type, 0) for cell_type in CellType})
    if why := assessment.diagnosis.why if assessment.diagnosis else assessment.why:
        row["cause"] = why.cause.value
    if assessment.statistics is not None:
        row.update(assessment.statistics, units=assessment.units.value)
    if diagnosis := assessment.diagnosis:
        row.update(
            probability=diagnosis.probability,
            low=diagnosis.interval[0],
            high=diagnosis.interval[1],
            call=diagnosis.call.value,
            reason=diagnosis.reason,
            score=diagnosis.score,
        )
    return [row.get(column) for column in CASE_COLUMNS]


def _nucleus_rows(outlined: OutlinedField) -> Iterator[list[object]]:
    field = outlined.field
    for number, nucleus in enumerate(outlined.nuclei, start=1):
        x, y = centroid(nucleus.outline)
        yield [
            field.name,
            number,
            round(x, 2),
            round(y, 2),
            nucleus.source.value,
            _yes_or_no(nucleus.edited),
            nucleus.confidence,
            _yes_or_no(nucleus.counts),
            nucleus.excluded and nucleus.excluded.value,
            field.um_per_px and area(nucleus.outline) * field.um_per_px**2,
            _yes_or_no(field.synthetic),
            "cohort pixels" if field.cohort_px_per_px else "pixels",
            nucleus.cell_type.value,
            *map((nucleus.features or {}).get, FEATURES),
        ]


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"


def write_cases_csv(archive: Archive, path: Path, *, progress: Progress | None = None) -> int:
    """Write each case that is neither voided nor binned, and return how many there are."""
    in_force = [status for status in Status if status.in_force]
    entries = archive.entries(archive.search(statuses=in_force))[::-1]
    # One spelling for each patient, so that cross-validation keeps their cases together.
    spellings = {patient_key(entry.patient_id): entry.patient_id for entry in entries}

    def rows() -> Iterator[list[object]]:
        for entry in tracked(entries, progress):
            try:
                cells = _cells(archive, load_up_to_date(archive, entry.case_id))
                cells["contradicted"] = _yes_or_no(entry.contradicted)
            except DamagedError as error:
                cells = {"reason": f"The stored case is damaged: {error.cause}"}
            cells |= {"case": entry.case_id, "patient": spellings[patient_key(entry.patient_id)]}
            yield [cells.get(column) for column in COLUMNS]

    with archive.home.exporting(path) as temporary:
        save_table(temporary, COLUMNS, rows())
    return len(entries)


def _cells(archive: Archive, stored: StoredCase) -> dict[str, object]:
    case, follow_up = stored.case, stored.follow_up
    cells: dict[str, object] = {
        **vars(case.details),
        **vars(case.narrative),
        **vars(case.known_findings),
        **vars(follow_up),
        **dict(zip(GRADE_NAMES, case.findings.grades, strict=True)),
        **dict(zip(CASE_COLUMNS, case_row(case, shown_assessment(archive, stored)), strict=True)),
        "status": stored.status,
        "category": case.category,
        "confirmed_by": follow_up.note,
        "addenda": "\n".join(each.text for each in archive.addenda(case.id)),
    }
    reader = stored.signature.account if stored.signature else archive.database.account
    for read in archive.blind_reads(case.id):
        if read.account == reader and read.counts:
            cells.update(blind_category=read.category, blind_call=read.call)
    if signature := stored.signed_as_is:
        cells.update(signer=signature.signer, signed_at=signature.time, version=signature.version)
    outcome = follow_up.outcome(case.details.taken_on)
    if outcome and follow_up.diagnosis is Confirmed.MALIGNANT:
        months, recurred = outcome
        cells.update(months=round(months, 2), recurred="yes" if recurred else "no")
    return cells
