"""The list of cases: what is copied from a case for it, and how it is searched and sorted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum

from sqlalchemy import ColumnElement, func, select, text

from xcyt.archive.case_as_json import Content
from xcyt.archive.cases_table import follow_up_of
from xcyt.archive.database.tables import cases, storable, versions
from xcyt.archive.database.transactions import Database, Row, Transaction
from xcyt.archive.encoding import from_row, unpack
from xcyt.archive.errors import parsing
from xcyt.archive.keys import SHORT_ID, accession_key, folded
from xcyt.archive.stored_case import Status
from xcyt.case import Category

OUTSIDE_BIN = tuple(status for status in Status if status is not Status.BINNED)
REPORTED = (Status.SIGNED, Status.AMENDING)
"""The statuses in which a signed report stands."""
_MOST_WORDS = 20
_IDS_A_QUERY = 500


class SortOrder(Enum):
    """The worklist's orders, each as SQL. Blanks go last, and ties go to the newer case."""

    NEWEST = "number DESC"
    OLDEST = "number"
    NAME = "nullif(name_key, '') NULLS LAST, number DESC"
    TAKEN = "taken_on DESC NULLS LAST, number DESC"
    # The length puts 99 before 100.
    ACCESSION = "nullif(length(accession), 0) NULLS LAST, accession, number DESC"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the worklist. A case that is `proposed_by` a login awaits countersignature."""

    case_id: str
    status: Status
    created: datetime
    patient_id: str
    patient_name: str
    accession: str
    taken_on: date | None
    category: Category | None
    first_field: str
    assignee: str = ""
    proposed_by: str = ""
    contradicted: bool = False
    """Whether its follow-up contradicts a report that stands."""
    revision: str = field(default="", compare=False)
    """Differs after any edit. It is not compared, since most edits leave the line as it was."""

    @property
    def title(self) -> str:
        """What a person knows the case by, even before any detail is typed."""
        known = self.patient_name or self.patient_id or self.accession
        return known or self.first_field or "New case"

    @property
    def day(self) -> date:
        return self.taken_on or self.created.date()


def listed_columns(content: Content) -> dict[str, str | None]:
    """The columns of `cases` that are copies of the case's own content."""
    details = content.details
    names = [each.name for each in content.slides] + [each.name for each in content.fields]
    taken_on = details.taken_on.isoformat() if details.taken_on else None
    words = (details.patient_id, details.patient_name, details.accession, *names)
    return {
        "accession_key": accession_key(details.accession),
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
    database: Database,
    wanted: str = "",
    *,
    statuses: Collection[Status] = OUTSIDE_BIN,
    order: SortOrder = SortOrder.NEWEST,
    assignee: str | None = None,
    awaiting: bool = False,
    contradicted: bool = False,
    limit: int | None = None,
) -> list[str]:
    """The ids of the cases whose names, numbers or dates hold every word that is `wanted`.

    Args:
        assignee: Only this login's cases; with an empty one, those that are nobody's.
        awaiting: Only those that await countersignature.
        contradicted: Only those whose follow-up contradicts the report.
    """
    # A scan of one short column is quick enough, and leaves no index for an erasure to clean.
    words = folded(wanted.replace(",", " ")).split()[:_MOST_WORDS]
    query = select(cases.c.id).where(
        cases.c.status.in_(statuses),
        *map(_holds, words),
    )
    if assignee is not None:
        query = query.where(cases.c.assignee == assignee)
    if awaiting:
        query = query.where(cases.c.proposed_by != "")
    query = query.order_by(text(order.value))
    with database.reading() as db:
        if not contradicted:
            return db.column(query.limit(limit))
        query = query.add_columns(cases.c.status, cases.c.category, cases.c.follow_up)
        rows = db.run(query.where(cases.c.follow_up.is_not(None)))
        return [row.id for row in rows if _contradicted(db, row)][:limit]


def _holds(word: str) -> ColumnElement[bool]:
    """A message names a case by the start of its id, so that finds it too."""
    found = func.instr(cases.c.words, storable(word)) > 0
    return found | (func.instr(cases.c.id, storable(word)) == 1) if len(word) == SHORT_ID else found


def entries(db: Transaction, case_ids: Iterable[str]) -> list[Entry]:
    """The lines of those of these cases that exist, in the same order."""
    ids = list(case_ids)
    found = {
        entry.case_id: entry
        for start in range(0, len(ids), _IDS_A_QUERY)
        for entry in entries_where(db, cases.c.id.in_(ids[start : start + _IDS_A_QUERY]))
    }
    return [found[case_id] for case_id in ids if case_id in found]


def entries_where(db: Transaction, *conditions: ColumnElement[bool]) -> list[Entry]:
    """The lines of the cases that meet every condition, newest first."""
    rows = db.run(select(cases).where(*conditions))
    newest_first = sorted(rows, key=lambda row: -row.number)
    return [entry_from(row, contradicted=_contradicted(db, row)) for row in newest_first]


def entry_from(row: Row, *, contradicted: bool = False) -> Entry:
    return from_row(Entry, row, case_id=row.id, contradicted=contradicted)


@parsing()
def _contradicted(db: Transaction, row: Row) -> bool:
    if row.status not in REPORTED or not row.follow_up:
        return False
    category = row.category
    if row.status == Status.AMENDING:  # The row's own is not signed yet.
        latest = select(versions.c.content).filter_by(case_id=row.id).order_by(-versions.c.number)
        category = unpack(Content, db.value(latest.limit(1))).category
    return bool(category) and follow_up_of(row).contradicts(Category(category))
