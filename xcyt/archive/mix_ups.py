"""Finds a picture, a slide or an accession number that is filed under two patients."""

from sqlalchemy import ColumnElement, select

from xcyt.archive import versions
from xcyt.archive.database.tables import cases, pictures
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.images import Images
from xcyt.archive.keys import accession_key, patient_key, short_id
from xcyt.archive.stored_case import Status
from xcyt.archive.worklist import Entry, entries_where
from xcyt.case import Case, Details
from xcyt.diagnosis.profile import fingerprint
from xcyt.errors import InputError
from xcyt.imaging.field import Field


def check_patient(db: Transaction, images: Images, row: Row, case: Case) -> None:
    """Refuse to report on a case that is nobody's, or that may be someone else's."""
    if lacks_patient(row, case):
        raise InputError("A report needs the patient's ID. Enter it in the case's details")
    if found := shared_with_another(db, images, case):
        raise InputError(f"{found[0]} Correct that case or this one first")


def lacks_patient(row: Row, case: Case) -> bool:
    # Samples have no patient, and an imported case, which has its own model, may be anonymous.
    identified = any(map(str.isalnum, case.details.patient_id))  # A dash would join strangers.
    return not (identified or case.synthetic or row.model)


def shared_with_another(db: Transaction, images: Images, case: Case) -> tuple[str, Entry] | None:
    """Another patient's case that has this accession, picture or slide: in words, and its entry."""
    if not (patient := patient_key(case.details.patient_id)):
        return None
    someone_elses = cases.c.patient_key.not_in(["", patient]), cases.c.id != case.id
    # A signed report stands while it is amended, with what the amendment may have taken out.
    amending = select(cases.c.id).where(cases.c.status == Status.AMENDING, *someone_elses)
    standing = {
        each: versions.read_content(db, each, versions.latest_signed(db, each))
        for each in db.column(amending)
    }
    shared: list[tuple[str, ColumnElement[bool]]] = []
    if accession := accession_key(case.details.accession):
        ids = [
            at for at, was in standing.items() if accession_key(was.details.accession) == accession
        ]
        same = (cases.c.accession_key == accession) | cases.c.id.in_(ids)
        shared.append((f"The accession {case.details.accession}", same))
    for slide in case.slides:
        ids = [at for at, was in standing.items() if slide.key in (each.key for each in was.slides)]
        ids += db.column(select(pictures.c.case_id).filter_by(fingerprint=slide.key))
        shared.append((f"The slide {slide.name}", cases.c.id.in_(ids)))
    for field in (each.field for each in case.fields if not each.field.synthetic):
        digest = images.digest(field.pixels) if standing else ""
        ids = [at for at, was in standing.items() if digest in (each.image for each in was.fields)]
        same = has_picture(db, images, field) | cases.c.id.in_(ids)
        shared.append((f"The picture {field.name}".strip(), same))
    for what, condition in shared:
        for other in entries_where(db, condition, *someone_elses):
            if other.status.in_force:
                return f"{what} is already in another patient's case: {named(other)}.", other
    return None


def latest_details(db: Transaction, patient_id: str, *, apart_from: str = "") -> Details | None:
    """The details on the latest other case in force that has this ID and a name or birth date."""
    key = patient_key(patient_id)
    for entry in entries_where(db, cases.c.patient_key == key) if key else []:
        if entry.case_id != apart_from and entry.status.in_force:
            latest = versions.latest_signed(db, entry.case_id)
            details = versions.read_content(db, entry.case_id, latest).details
            if details.patient_name or details.birth_date:
                return details
    return None


def has_picture(db: Transaction, images: Images, field: Field) -> ColumnElement[bool]:
    """The condition that a case has a picture with these pixels, under any name."""
    same = pictures.c.fingerprint == fingerprint(field)
    if db.first(select(pictures.c.number).filter_by(fingerprint="").limit(1)):
        same |= pictures.c.image == images.digest(field.pixels)
    return cases.c.id.in_(db.column(select(pictures.c.case_id).where(same)))


def named(entry: Entry) -> str:
    parts = (entry.patient_name, entry.patient_id, entry.accession, str(entry.day))
    return f"{', '.join(filter(None, parts))} (case {short_id(entry.case_id)})"
