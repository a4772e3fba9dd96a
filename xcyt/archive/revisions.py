"""Loads and writes a case, and refuses an edit of any revision but the stored one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from xcyt.archive import settings, versions
from xcyt.archive.cases_table import (
    add_row,
    check_editable,
    find_row,
    follow_up_of,
    row_of,
    status_of,
)
from xcyt.archive.database.transactions import Database, Row, Transaction
from xcyt.archive.errors import ConflictError
from xcyt.archive.images import Images
from xcyt.archive.settings import keep_document, read_document
from xcyt.archive.stored_case import Status, StoredCase, same_nuclei
from xcyt.archive.versions import WORKING
from xcyt.arrays import Pixels
from xcyt.assessment.model import Model
from xcyt.case import Case


class CaseRevisions:
    """Knows which revision each `Case` in this process is of, for as long as that case is held."""

    def __init__(self, database: Database, images: Images) -> None:
        self._database, self._images = database, images
        # The revision and status that each case was loaded or saved with. If the stored ones
        # differ, another window has been at it.
        self._seen: WeakKeyDictionary[Case, tuple[str, Status]] = WeakKeyDictionary()
        # By revision, the edits whose commit was never answered, and the revision before each.
        self._unanswered: dict[str, tuple[str | None, Case]] = {}

    def load(self, case_id: str) -> StoredCase:
        with self._database.reading() as db:
            row = row_of(db, case_id)
            stored = self._read(db, row)
        self._seen[stored.case] = row.revision, stored.status
        return stored

    def is_current(self, case: Case) -> bool:
        with self._database.reading() as db:
            row = find_row(db, case.id)
            return row is not None and self._seen.get(case) == (row.revision, row.status)

    def note_signed(self, case: Case) -> None:
        self._seen[case] = self._seen[case][0], Status.SIGNED

    @contextmanager
    def editing(
        self, before: Case | None, after: Case, *, model: Model | None = None, referral: str = ""
    ) -> Iterator[tuple[Transaction, Row, Case | None]]:
        """A transaction in which `after` has been written over `before`, or as a new draft.

        It gives the case's row as it was, and the case that was really stored. That is `before`,
        unless an edit of it got through although the server's answer did not.
        """
        if before is not None and (before.id != after.id or before not in self._seen):
            raise ValueError("`before` must be the same case, as this archive loaded or saved it")
        expected = self._seen[before][0] if before else None
        # The slow part of a save comes before the lock.
        for outlined in after.fields:
            self._images.keep_ahead(outlined.field.pixels)
        with self._database.writing() as db:
            row, stored = (row_of if before else find_row)(db, after.id, lock=True), before
            if row is None:
                digest = keep_document(db, model) if model else None
                row = add_row(db, after.id, model=digest, referral=referral)
            elif self._unanswered.get(row.revision, ("",))[0] == expected:
                stored = self._unanswered[row.revision][1]
                check_editable(db, row, row.revision)
            elif expected is None:
                raise ConflictError("This case is already in the archive")
            else:
                check_editable(db, row, expected)
            revision = versions.write_working(db, self._images, status_of(row), stored, after)
            yield db, row, stored
            self._unanswered[revision] = expected, after
        self._unanswered.pop(row.revision, None)
        del self._unanswered[revision]
        self._seen[after] = revision, status_of(row)

    def read_back(self, db: Transaction, case: Case) -> StoredCase:
        """The stored case, whose outlines must be the ones that this person has been shown."""
        stored = self._read(db, row_of(db, case.id), [each.field.pixels for each in case.fields])
        if not all(map(same_nuclei, stored.case.fields, case.fields)):
            raise ConflictError("This case's outlines have been changed from outside Xcyt")
        return stored

    def _read(self, db: Transaction, row: Row, held: Iterable[Pixels] = ()) -> StoredCase:
        status, signature, numbers = status_of(row), None, [WORKING]
        if status not in (Status.DRAFT, Status.BINNED):
            signature = versions.read_signature(db, row.id, versions.latest_signed(db, row.id))
            model = signature.assessment.model
            numbers += [signature.version] * (status is Status.AMENDING)
        else:
            model = read_document(db, Model, row.model) if row.model else settings.current_model(db)
        case, *signed = versions.read_cases(db, self._images, row.id, *numbers, held=held)
        return StoredCase(
            case=case,
            status=status,
            signature=signature,
            follow_up=follow_up_of(row),
            model=model,
            reason=row.reason,
            assignee=row.assignee,
            proposed_by=row.proposed_by,
            before_amendment=signed[0] if signed else None,
        )
