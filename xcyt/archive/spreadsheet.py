"""The archive as a table, which `xcyt train` and `xcyt study` read as it is."""

from collections.abc import Iterator
from pathlib import Path

from xcyt.archive.faults import DamagedError
from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.archive.stored import Status, Stored
from xcyt.archive.worklist import Order, patient_key
from xcyt.exports import CASE_COLUMNS, case_row, save_table
from xcyt.models.visual import GRADE_NAMES
from xcyt.progress import Progress

COLUMNS = (
    *("case", "patient", "patient_name", "birth_date", "accession", "taken_on", "side", "site"),
    *("stain", "fixation", "notes", "status", "category", "signer", "signed_at", "version"),
    *("diagnosis", "confirmed_by", "disease_free_on", "recurred_on", "recurred", "months"),
    *("tumour_size_cm", "positive_nodes", *CASE_COLUMNS, *GRADE_NAMES),
)


def write_cases_csv(archive: Archive, path: Path, *, progress: Progress | None = None) -> int:
    """Write each case that is neither voided nor binned, and return how many there are."""
    in_force = [status for status in Status if status.in_force]
    entries = archive.entries(archive.search(statuses=in_force, order=Order.OLDEST))
    # One spelling for each patient, so that cross-validation keeps their cases together.
    spellings = {patient_key(entry.patient_id): entry.patient_id for entry in entries}

    def rows() -> Iterator[list[object]]:
        for done, entry in enumerate(entries):
            if progress:
                progress(done, len(entries))
            try:
                cells = _cells(archive.load(entry.case_id))
            except DamagedError as error:
                cells = {"reason": f"The stored case is damaged: {error.cause}"}
            cells |= {"case": entry.case_id, "patient": spellings[patient_key(entry.patient_id)]}
            yield [cells.get(column) for column in COLUMNS]

    with archive.home.exporting(path) as temporary:
        save_table(temporary, COLUMNS, rows())
    return len(entries)


def _cells(stored: Stored) -> dict[str, object]:
    case, follow_up = stored.case, stored.follow_up
    cells: dict[str, object] = {
        **vars(case.details),
        **vars(case.findings),
        **vars(follow_up),
        **dict(zip(GRADE_NAMES, case.findings.grades, strict=True)),
        **dict(zip(CASE_COLUMNS, case_row(case, stored.assessment()), strict=True)),
        "status": stored.status,
        "category": case.category,
        "confirmed_by": follow_up.note,
    }
    if signature := stored.signed_as_is:
        cells.update(signer=signature.signer, signed_at=signature.time, version=signature.version)
    outcome = follow_up.outcome(case.details.taken_on)
    if outcome and follow_up.diagnosis is Confirmed.MALIGNANT:
        months, recurred = outcome
        cells.update(months=round(months, 2), recurred="yes" if recurred else "no")
    return cells
