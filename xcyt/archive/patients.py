"""A patient is the cases that share an identifier: the one last signed for, or else now typed."""

from xcyt.archive import mix_ups
from xcyt.archive.cases_table import row_of
from xcyt.archive.database.tables import cases
from xcyt.archive.keys import SHORT_ID, accession_key, folded, name_words, patient_key
from xcyt.archive.store import Archive
from xcyt.archive.worklist import OUTSIDE_BIN, Entry, entries_where
from xcyt.case import Case, Details
from xcyt.errors import InputError
from xcyt.imaging.field import Field


def cases_of(archive: Archive, patient_id: str) -> list[Entry]:
    """Every case of the patient with this identifier, newest first, those in the bin included."""
    with archive.database.reading() as db:
        key = patient_key(patient_id)
        return entries_where(db, cases.c.patient_key == key) if key else []


def unidentified_namesakes(archive: Archive, patient_name: str) -> list[Entry]:
    """Cases with this name and no identifier, which may or may not be the same person's."""
    with archive.database.reading() as db:
        key = folded(patient_name)
        return entries_where(db, cases.c.patient_key == "", cases.c.name_key == key) if key else []


def cases_with_picture(archive: Archive, field: Field) -> list[Entry]:
    """The cases, of any status, that hold a picture with these pixels, whatever its name."""
    with archive.database.reading() as db:
        return entries_where(db, mix_ups.has_picture(db, archive.images, field))


def mix_up(archive: Archive, case: Case) -> str | None:
    """Names another patient's case that has this one's accession or one of its pictures."""
    with archive.database.reading() as db:
        found = mix_ups.shared_with_another(db, archive.images, case)
    return found[0] if found else None


def lacks_patient(archive: Archive, case: Case) -> bool:
    """Whether a stored case needs a patient's identifier before it can be signed."""
    with archive.database.reading() as db:
        return mix_ups.lacks_patient(row_of(db, case.id), case)


def known_patient(archive: Archive, patient_id: str, *, apart_from: str = "") -> Details | None:
    """The name and birth date on the latest other case in force that has this identifier."""
    with archive.database.reading() as db:
        return mix_ups.latest_details(db, patient_id, apart_from=apart_from)


def clash(archive: Archive, details: Details, *, apart_from: str = "") -> str | None:
    """Says so if the identifier already belongs to someone with another name or birth date."""
    known = known_patient(archive, details.patient_id, apart_from=apart_from)
    if known is None:
        return None
    names = [name_words(d.patient_name) for d in (known, details)]
    births = [known.birth_date, details.birth_date]
    if not any(all(pair) and pair[0] != pair[1] for pair in (names, births)):
        return None
    born = f", born {known.birth_date}" if known.birth_date else ""
    return f"{known.patient_id} already belongs to {known.patient_name or 'a patient'}{born}."


def cases_with_accession(archive: Archive, accession: str) -> list[Entry]:
    """The cases outside the bin that have exactly this accession, with voided ones last."""
    with archive.database.reading() as db:
        key = accession_key(accession)
        found = entries_where(db, cases.c.accession_key == key) if key else []
    listed = (each for each in found if each.status in OUTSIDE_BIN)
    return sorted(listed, key=lambda each: not each.status.in_force)


def find_case(archive: Archive, name: str) -> str:
    """The id of the one case that has this accession number, or whose id begins so."""
    wanted = (cases.c.accession_key == accession_key(name)) & (cases.c.accession_key != "")
    if len(name) >= SHORT_ID:
        wanted |= cases.c.id.startswith(name, autoescape=True)
    with archive.database.reading() as db:
        found = entries_where(db, wanted)
    if len(found) != 1:
        how_many = f"{len(found)} cases have" if found else "no case has"
        raise InputError(
            f'{how_many} the id or accession "{name}"; `xcyt cases list` shows the ids'
        )
    return found[0].case_id
