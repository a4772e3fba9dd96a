"""The archive: every case, committed as it is edited, from draft to signed report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import select

from xcyt.archive import cleanup, history, location, settings, versions, worklist
from xcyt.archive.cases_table import (
    check_move,
    follow_up_of,
    move,
    row_of,
    update_row,
)
from xcyt.archive.database.tables import cases, people
from xcyt.archive.database.transactions import Database
from xcyt.archive.encoding import pack
from xcyt.archive.errors import LockedError
from xcyt.archive.exchange import outbox
from xcyt.archive.exchange.order import with_order_number
from xcyt.archive.exchange.outbox import Kind
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.history import Action, Event
from xcyt.archive.home import Home
from xcyt.archive.images import ImageFolder, Images, ImageTable
from xcyt.archive.keys import patient_key, short_id
from xcyt.archive.location import home_folder
from xcyt.archive.mix_ups import check_patient
from xcyt.archive.people import People, person, printed_name, require_pathologist
from xcyt.archive.reporting import records
from xcyt.archive.reporting.duplicate_reports import check_unreported
from xcyt.archive.reporting.phrases import STARTING_PHRASES, Phrases
from xcyt.archive.revisions import CaseRevisions
from xcyt.archive.signature import Addendum, BlindRead, Letterhead, Opinion, Signature
from xcyt.archive.stored_case import Status, StoredCase
from xcyt.archive.versions import WORKING
from xcyt.archive.worklist import Entry
from xcyt.assessment.model import Model
from xcyt.assessment.result import Assessment
from xcyt.case import Case, Category, Details, Narrative
from xcyt.errors import InputError
from xcyt.imaging.field import Field

__all__ = ["Archive", "Status", "StoredCase"]


class Archive:
    """The cases in a folder or on a server. Any thread may use it, and so may other processes.

    With neither `home` nor `address` it opens the configured server, or else `XCYT_HOME`.
    """

    database: Database
    images: Images

    def __init__(self, home: Path | None = None, *, address: str | None = None) -> None:
        self.home = Home(Path(home or home_folder()))
        if address := address or (None if home else location.configured_address()):
            from xcyt.archive.database.postgres import ServerDatabase

            self.database = ServerDatabase(address)
            self.images = ImageTable(self.database)
        else:
            self.database = self.home.open()
            self.images = ImageFolder(self.home.images)
        cleanup.after_crash(self.home, self.database, self.images)
        self.profiles = settings.Profiles(self.database)
        self.models = settings.Models(self.database)
        self.people = People(self.database)
        self.search = partial(worklist.search, self.database)
        self._cases = CaseRevisions(self.database, self.images)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def shared(self) -> bool:
        """Whether it is on a server."""
        return self.database.shared

    @property
    def name(self) -> str:
        """Its folder, or its server's address without any password."""
        return str(self.database.name if self.shared else self.home.folder)

    def keep_image(self, field: Field) -> None:
        """Copy a field's picture in ahead of `save`, which then has none to wait for."""
        self.images.keep_ahead(field.pixels)

    def save(self, before: Case | None, after: Case) -> None:
        """Commit an edit. `before` is the case last loaded or saved; None if `after` is new.

        Raises:
            ConflictError: Another window has changed the case since.
            LockedError: It is signed, voided or in the bin.
            ConnectionLostError: It may not have been made. Saving again from `before` is safe.
        """
        if before is None:
            self.add(after)
            return
        with self._cases.editing(before, after) as (db, _, stored):
            history.record_edit(db, stored or before, after)

    def add(
        self, case: Case, *, model: Model | None = None, origin: str = "", referral: str = ""
    ) -> None:
        """Store a new draft. An imported one brings its model, key and words for its history."""
        with self._cases.editing(None, case, model=model, referral=referral) as (db, _, stored):
            if stored:
                history.record_edit(db, stored, case)
            else:
                history.record(db, case.id, Action.IMPORTED if origin else Action.CREATED, origin)

    def save_copy(self, case: Case) -> Case:
        """Keep a version of a case that was refused for a conflict, as a draft of its own."""
        copy = replace(case, id=Case().id)
        with self._cases.editing(None, copy) as (db, _, _):
            words = f"a copy of case {short_id(case.id)}, which someone else had changed meanwhile"
            history.record(db, copy.id, Action.CREATED, words)
        return copy

    def load(self, case_id: str) -> StoredCase:
        return self._cases.load(case_id)

    def is_current(self, case: Case) -> bool:
        """Whether a case that was loaded or saved still has the same content and status."""
        return self._cases.is_current(case)

    def change_token(self) -> object:
        """A value that differs after anybody's change. It is cheap enough to ask every second."""
        return self.database.change_token()

    def signed_version(self, case_id: str, version: int) -> tuple[Case, Signature]:
        """A case exactly as it was signed, counting from 1."""
        with self.database.reading() as db:
            row_of(db, case_id)
            if not 1 <= version <= versions.latest_signed(db, case_id):
                raise InputError(f"This case has no signed version {version}")
            (case,) = versions.read_cases(db, self.images, case_id, version)
            return case, versions.read_signature(db, case_id, version)

    def sign(
        self,
        case: Case,
        *,
        category: Category,
        model: Model,
        signer: str = "",
        narrative: Narrative | None = None,
    ) -> StoredCase:
        """Freeze the case as reviewed, with its assessment by `model` and today's letterhead.

        It is signed under the account's printed name. `signer` sets that, if it has none yet.
        A `narrative` takes the place of the case's own.

        Raises:
            InputError: It has no patient ID, or another patient has its accession or a picture.
        """
        signed = self._as_reported(case, category, narrative)
        with self._cases.editing(case, signed) as (db, row, _):
            require_pathologist(db, "sign a report")
            name = printed_name(db, signer)
            check_patient(db, self.images, row, signed)
            check_unreported(db, row, signed.details)
            stored = self._cases.read_back(db, signed)
            drafter = "" if row.proposed_by in ("", db.account) else row.proposed_by
            signature = Signature(
                signer=name,
                account=db.account,
                time=db.now,
                category=category,
                assessment=replace(stored, model=model).assessment(signed),
                version=versions.latest_signed(db, case.id) + 1,
                reason=row.reason,
                letterhead=settings.chosen(db, Letterhead) or Letterhead(),
                drafted_by=drafter and person(db, drafter).title,
            )
            versions.freeze(db, case.id, signature)
            owner = patient_key(signed.details.patient_id)
            update_row(
                db, case.id, status=Status.SIGNED, reason="", proposed_by="", patient_key=owner
            )
            history.record(db, case.id, Action.SIGNED, f"{category}, by {name}", signature.version)
            outbox.queue(db, case.id, Kind.CORRECTED if signature.version > 1 else Kind.FINAL)
        self._cases.note_signed(signed)
        return StoredCase(
            case=signed,
            status=Status.SIGNED,
            signature=signature,
            follow_up=stored.follow_up,
            model=signature.assessment.model,
            assignee=row.assignee,
        )

    def propose(
        self, case: Case, category: Category, narrative: Narrative | None = None
    ) -> StoredCase:
        """Give the case a category, and list it as awaiting a pathologist's countersignature."""
        proposed = self._as_reported(case, category, narrative)
        with self._cases.editing(case, proposed) as (db, row, _):
            check_patient(db, self.images, row, proposed)
            update_row(db, case.id, proposed_by=db.account)
            history.record(db, case.id, Action.PROPOSED, category)
            return replace(self._cases.read_back(db, proposed), case=proposed)

    def return_proposal(self, case_id: str, note: str = "") -> None:
        """Take a case off the list for countersignature, and assign it to whoever proposed it."""
        with self.database.writing() as db:
            if not (proposer := row_of(db, case_id, lock=True).proposed_by):
                raise LockedError("This case is not awaiting countersignature")
            if proposer != db.account:
                require_pathologist(db, "return someone else's proposal")
            update_row(db, case_id, proposed_by="", assignee=proposer)
            history.record(db, case_id, Action.RETURNED, note.strip())

    def assign(self, case_id: str, login: str) -> None:
        """Put a case on one person's list, or with an empty login on nobody's."""
        with self.database.writing() as db:
            if login not in ("", db.account, *db.column(select(people.c.login))):
                raise InputError(f'"{login}" is not one of this archive\'s people')
            if row_of(db, case_id, lock=True).assignee != login:
                update_row(db, case_id, assignee=login)
                whom = person(db, login).title if login else "nobody"
                history.record(db, case_id, Action.ASSIGNED, f"to {whom}")

    def add_opinion(self, case_id: str, category: Category, comment: str = "") -> None:
        """Attach this person's second opinion. It changes nothing in the case or its report."""
        with self.database.writing() as db:
            opinion = Opinion(
                author=printed_name(db),
                account=db.account,
                time=db.now,
                category=category,
                comment=comment,
            )
            records.add_opinion(db, case_id, opinion)

    def opinions(self, case_id: str) -> list[Opinion]:
        with self.database.reading() as db:
            return records.records_of(db, Opinion, case_id)

    def add_addendum(self, case_id: str, text: str, *, signer: str = "") -> Addendum:
        """Sign a later finding onto a signed report, which stands as it is."""
        with self.database.writing() as db:
            return records.add_addendum(db, case_id, text, signer)

    def addenda(self, case_id: str) -> list[Addendum]:
        with self.database.reading() as db:
            return records.records_of(db, Addendum, case_id)

    def read_blind(self, on: bool) -> None:
        """Hide each draft's call from this person from now on, or stop doing so."""
        with self.database.writing() as db:
            records.read_blind(db, on)

    def record_blind_read(
        self, case_id: str, category: Category, assessment: Assessment
    ) -> BlindRead:
        """Keep the category that this person chose before seeing `assessment`. The first stands."""
        with self.database.writing() as db:
            return records.add_blind_read(db, row_of(db, case_id, lock=True), category, assessment)

    def blind_reads(self, case_id: str) -> list[BlindRead]:
        with self.database.reading() as db:
            return records.records_of(db, BlindRead, case_id)

    def is_blind(self, case_id: str) -> bool:
        """Whether a case's call must be hidden from this person, until `record_blind_read`."""
        with self.database.reading() as db:
            return records.is_blind(db, case_id)

    def amend(self, case_id: str, reason: str) -> None:
        """Unlock a signed case. Its report stands until the amendment is signed in turn."""
        with self.database.writing() as db:
            move(db, case_id, Action.AMENDING, reason)

    def discard_amendment(self, case_id: str) -> None:
        """Go back to the case as it was last signed."""
        with self.database.writing() as db:
            check_move(db, case_id, Action.ABANDONED)
            versions.revert(db, case_id)
            move(db, case_id, Action.ABANDONED)

    def void(self, case_id: str, reason: str) -> None:
        """Withdraw a signed report. The case stays, and is printed as void."""
        with self.database.writing(alone=True) as db:
            move(db, case_id, Action.VOIDED, reason)
            outbox.queue(db, case_id, Kind.VOID)
            settings.withdraw_references(db, [case_id])

    def bin(self, case_id: str) -> None:
        """Put a draft in the bin, and take it out of any profile that rests on it."""
        with self.database.writing(alone=True) as db:
            move(db, case_id, Action.BINNED)
            settings.withdraw_references(db, [case_id])

    def recover(self, case_id: str) -> None:
        with self.database.writing() as db:
            move(db, case_id, Action.RECOVERED)

    def follow_up(self, case_id: str) -> FollowUp:
        with self.database.reading() as db:
            return follow_up_of(row_of(db, case_id))

    def set_follow_up(self, case_id: str, follow_up: FollowUp) -> None:
        with self.database.writing(alone=True) as db:
            require_pathologist(db, "record a follow-up")
            row = row_of(db, case_id)
            follow_up.check(worklist.entry_from(row).taken_on)
            if follow_up_of(row).diagnosis not in (None, follow_up.diagnosis):
                # A profile may rest on the diagnosis that has just been taken back.
                settings.withdraw_references(db, [case_id])
            update_row(db, case_id, follow_up=pack(follow_up))
            history.record(db, case_id, Action.FOLLOWED_UP, follow_up.summary)

    def confirmed_cases(self) -> Iterator[StoredCase]:
        """Oldest first and one at a time, the cases in force whose diagnosis is confirmed."""
        query = select(cases.c.id, cases.c.follow_up).where(
            cases.c.follow_up.is_not(None), cases.c.status.not_in([Status.VOIDED, Status.BINNED])
        )
        with self.database.reading() as db:
            rows = db.run(query.order_by(cases.c.number))
            ids = [row.id for row in rows if follow_up_of(row).diagnosis]
        return map(self.load, ids)

    def history(self, case_id: str) -> list[Event]:
        with self.database.reading() as db:
            return history.events(db, case_id)

    def entries(self, case_ids: Iterable[str]) -> list[Entry]:
        """The worklist's lines for those of these cases that exist."""
        with self.database.connection() as db:  # It is asked after every edit, so saves a BEGIN.
            return worklist.entries(db, case_ids)

    def details(self, case_id: str) -> Details:
        with self.database.reading() as db:
            row_of(db, case_id)
            return versions.read_content(db, case_id, WORKING).details

    def letterhead(self) -> Letterhead:
        with self.database.reading() as db:
            return settings.chosen(db, Letterhead) or Letterhead()

    def set_letterhead(self, letterhead: Letterhead) -> None:
        with self.database.writing() as db:
            require_pathologist(db, "change the letterhead")
            settings.choose(db, letterhead)

    def phrases(self) -> Phrases:
        with self.database.reading() as db:
            return settings.chosen(db, Phrases) or STARTING_PHRASES

    def set_phrases(self, phrases: Phrases) -> None:
        phrases.check()
        with self.database.writing() as db:
            require_pathologist(db, "change the phrases")
            settings.choose(db, phrases)

    def setting(self, key: str) -> str | None:
        """One of this person's preferences."""
        with self.database.reading() as db:
            return settings.setting(db, self.database.account, key)

    def set_setting(self, key: str, value: str | None) -> None:
        """Remember a preference, or forget it with None. It must not hold a patient's details."""
        with self.database.writing() as db:
            settings.set_setting(db, db.account, key, value)

    def _as_reported(self, case: Case, category: Category, narrative: Narrative | None) -> Case:
        with self.database.reading() as db:
            details = with_order_number(db, case.id, case.details)
        narrative = narrative or case.narrative
        return replace(case, details=details, category=category, narrative=narrative, reviewed=True)
