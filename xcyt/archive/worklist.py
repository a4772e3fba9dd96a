"""The list of cases: what is copied from a case for it, and how it is searched and sorted."""

import sqlite3
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum

from xcyt.archive.case_record import Content
from xcyt.archive.errors import parsing
from xcyt.archive.stored import Status
from xcyt.case import Category

OUTSIDE_BIN = tuple(status for status in Status if status is not Status.BINNED)
_MOST_WORDS = 20


class Order(Enum):
    """The worklist's orders, each as SQL. Blanks go last, and ties go to the newer case."""

    NEWEST = "number DESC"
    OLDEST = "number"
    NAME = "name_key = '', name_key, number DESC"
    TAKEN = "taken_on DESC, number DESC"
    # The length puts 99 before 100.
    ACCESSION = "accession = '', length(accession), accession, number DESC"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the worklist."""

    case_id: str
    status: Status
    created: datetime
    patient_id: str
    patient_name: str
    accession: str
    taken_on: date | None
    category: Category | None
    first_field: str

    @property
    def title(self) -> str:
        """What a person knows the case by, even before any detail is typed."""
        known = self.patient_name or self.patient_id or self.accession
        return known or self.first_field or "New case"

    @property
    def day(self) -> date:
        return self.taken_on or self.created.date()


def folded(text: str) -> str:
    """Text without case, accents or extra spaces, so that `zoe` finds Zoë."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(each for each in letters if not unicodedata.combining(each)).split())


def patient_key(patient_id: str) -> str:
    """What two spellings of one patient identifier share: `ab 12` is `AB12`."""
    return "".join(unicodedata.normalize("NFKC", patient_id).casefold().split())


def listed_columns(content: Content) -> dict[str, str | None]:
    """The columns of `cases` that are copies of the case's own content."""
    details = content.details
    names = [field.name for field in content.fields]
    taken_on = details.taken_on.isoformat() if details.taken_on else None
    words = (details.patient_id, details.patient_name, details.accession, *names)
    return {
        "patient_key": patient_key(details.patient_id),
        "name_key": folded(details.patient_name),
        "words": folded(" ".join([*words, taken_on or "", str(details.birth_date or "")])),
        "patient_id": details.patient_id,
        "patient_name": details.patient_name,
        "accession": details.accession,
        "taken_on": taken_on,
        "category": content.category,
        "first_field": names[0] if names else "",
    }


def search(
    db: sqlite3.Connection, text: str, statuses: Collection[Status], order: Order
) -> list[str]:
    # A scan of one short column is quick enough, and leaves no index for an erasure to clean.
    words = folded(text.replace(",", " ")).split()[:_MOST_WORDS]
    query = f"""SELECT id FROM cases WHERE status IN ({", ".join("?" * len(statuses))})
        {"AND instr(words, ?) " * len(words)} ORDER BY {order.value}"""
    return [row[0] for row in db.execute(query, (*statuses, *words))]


@parsing()
def entry_from(row: sqlite3.Row) -> Entry:
    return Entry(
        case_id=row["id"],
        status=Status(row["status"]),
        created=datetime.fromisoformat(row["created"]),
        patient_id=row["patient_id"],
        patient_name=row["patient_name"],
        accession=row["accession"],
        taken_on=date.fromisoformat(row["taken_on"]) if row["taken_on"] else None,
        category=Category(row["category"]) if row["category"] else None,
        first_field=row["first_field"],
    )
