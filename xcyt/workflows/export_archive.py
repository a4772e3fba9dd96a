"""Exports every case in the archive as one CSV table."""

from collections.abc import Iterator
from pathlib import Path

from xcyt.archive.errors import DamagedError
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.keys import patient_key
from xcyt.archive.report import shown_assessment
from xcyt.archive.store import Archive
from xcyt.archive.stored_case import Status, StoredCase
from xcyt.progress import Progress, tracked
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.tables.writing import save_table
from xcyt.workflows.export import CASE_COLUMNS, case_row, yes_no_cell
from xcyt.workflows.laboratory.profiles import load_up_to_date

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
                cells["contradicted"] = yes_no_cell(entry.contradicted)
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
        **vars(follow_up.case_now(case).known_findings),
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
        cells.update(months=round(months, 2), recurred=yes_no_cell(recurred))
    return cells
