"""A patient is the cases that share an identifier."""

from xcyt.archive.store import Archive
from xcyt.archive.worklist import Entry, entry_from, folded, patient_key
from xcyt.case import Details


def cases_of(archive: Archive, patient_id: str) -> list[Entry]:
    """Every case with this identifier, newest first, those in the bin included."""
    with archive.database.reading() as db:
        query = "SELECT * FROM cases WHERE patient_key = nullif(?, '') ORDER BY number DESC"
        return [entry_from(row) for row in db.execute(query, (patient_key(patient_id),))]


def unidentified_namesakes(archive: Archive, patient_name: str) -> list[Entry]:
    """Cases with this name and no identifier, which may or may not be the same person's."""
    with archive.database.reading() as db:
        query = "SELECT * FROM cases WHERE patient_key = '' AND name_key = nullif(?, '')"
        return [entry_from(row) for row in db.execute(query, (folded(patient_name),))]


def known_patient(archive: Archive, patient_id: str, *, apart_from: str = "") -> Details | None:
    """The name and birth date on the latest other case in force that has this identifier."""
    for entry in cases_of(archive, patient_id):
        if entry.case_id != apart_from and entry.status.in_force:
            details = archive.details(entry.case_id)
            if details.patient_name or details.birth_date:
                return details
    return None


def clash(archive: Archive, details: Details, *, apart_from: str = "") -> str | None:
    """Says so if the identifier already belongs to someone with another name or birth date."""
    known = known_patient(archive, details.patient_id, apart_from=apart_from)
    if known is None:
        return None
    names = [sorted(folded(d.patient_name.replace(",", " ")).split()) for d in (known, details)]
    births = [known.birth_date, details.birth_date]
    if not any(all(pair) and pair[0] != pair[1] for pair in (names, births)):
        return None
    born = f", born {known.birth_date}" if known.birth_date else ""
    return f"{known.patient_id} already belongs to {known.patient_name or 'a patient'}{born}."
