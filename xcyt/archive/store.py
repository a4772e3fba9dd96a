"""The archive: every case, committed as it is edited, from draft to signed report."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

from xcyt.archive import cleanup, history, settings, versions, worklist
from xcyt.archive.case_rows import (
    add_row,
    check_editable,
    follow_up_of,
    move,
    row_of,
    status_of,
    update_row,
)
from xcyt.archive.encoding import keep_document, pack, read_document
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.history import Action, Event
from xcyt.archive.home import Home, home_folder
from xcyt.archive.images import Images
from xcyt.archive.signature import Letterhead, Signature
from xcyt.archive.stored import Status, StoredCase
from xcyt.archive.versions import WORKING
from xcyt.archive.worklist import OUTSIDE_BIN, Entry, Order
from xcyt.assessment import assess
from xcyt.assessment.model import Model
from xcyt.case import Case, Category, Details
from xcyt.errors import InputError
from xcyt.imaging.field import Field

__all__ = ["Archive", "Status", "StoredCase", "archive_exists", "home_folder"]


def archive_exists(home: Path | None = None) -> bool:
    """Whether there is an archive, sound or not, without making one."""
    place = Home(home or home_folder())
    return place.database.exists() or place.images.exists()


class Archive:
    """The cases in one folder. Any thread may use it, and other processes may have it open."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = Home(Path(home or home_folder()))
        self.database = self.home.open()
        cleanup.resume_erasure(self.home, self.database)
        self.images = Images(self.home.images)
        self.profiles = settings.Profiles(self.database)
        self.models = settings.Models(self.database)
        # The revision that each case was loaded or saved as. If the stored one differs,
        # another window has been at it.
        self._revisions: WeakKeyDictionary[Case, str] = WeakKeyDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def keep_image(self, field: Field) -> None:
        """Copy a field's picture in ahead of `save`, which then has none to wait for."""
        # One that was here and has been erased comes back only if a save is accepted.
        if not self.images.has_seen(field.pixels):
            self.images.keep(field.pixels)

    def save(self, before: Case | None, after: Case) -> None:
        """Commit an edit. `before` is the case last loaded or saved; None if `after` is new.

        Raises:
            ConflictError: Another window has changed the case since.
            LockedError: It is signed, voided or in the bin.
        """
        if before is None:
            self.add(after)
            return
        self._keep_images(after)
        with self.database.writing() as db:
            revision = self._update(db, before, after)
            history.record_edit(db, before, after)
        self._revisions[after] = revision

    def add(self, case: Case, *, model: Model | None = None, origin: str = "") -> None:
        """Store a new draft. One from elsewhere brings its model, and words for its history."""
        self._keep_images(case)
        with self.database.writing() as db:
            add_row(db, case.id)
            revision = versions.write_working(db, self.images, None, case)
            if model:
                update_row(db, case.id, model=keep_document(db, model))
            history.record(db, case.id, Action.IMPORTED if origin else Action.CREATED, origin)
        self._revisions[case] = revision

    def load(self, case_id: str) -> StoredCase:
        with self.database.reading() as db:
            row = row_of(db, case_id)
            latest = versions.latest_signed(db, case_id)
            unsigned = status_of(row) in (Status.DRAFT, Status.BINNED)
            signature = None if unsigned else versions.read_signature(db, case_id, latest)
            if signature:
                model = signature.assessment.model
            elif row["model"]:
                model = read_document(db, Model, row["model"])
            else:
                model = settings.current_model(db)
            stored = StoredCase(
                case=versions.read_case(db, self.images.pixels, case_id, WORKING),
                status=status_of(row),
                signature=signature,
                follow_up=follow_up_of(row),
                model=model,
                reason=row["reason"],
            )
        self._revisions[stored.case] = row["revision"]
        return stored

    def signed_version(self, case_id: str, version: int) -> tuple[Case, Signature]:
        """A case exactly as it was signed, counting from 1."""
        with self.database.reading() as db:
            row_of(db, case_id)
            if not 1 <= version <= versions.latest_signed(db, case_id):
                raise InputError(f"This case has no signed version {version}")
            case = versions.read_case(db, self.images.pixels, case_id, version)
            return case, versions.read_signature(db, case_id, version)

    def sign(self, case: Case, *, category: Category, signer: str, model: Model) -> StoredCase:
        """Freeze the case as reviewed, with its assessment by `model` and today's letterhead."""
        if not signer.strip():
            raise InputError("A signature needs the signer's name")
        signed = replace(case, category=category, reviewed=True)
        assessment = assess(signed, model)
        with self.database.writing() as db:
            revision = self._update(db, case, signed)
            row = row_of(db, case.id)
            signature = Signature(
                signer=signer.strip(),
                account=history.account(),
                time=history.now(),
                category=category,
                assessment=assessment,
                version=versions.latest_signed(db, case.id) + 1,
                reason=row["reason"],
                letterhead=settings.chosen(db, Letterhead) or Letterhead(),
            )
            versions.freeze(db, case.id, signature)
            update_row(db, case.id, status=Status.SIGNED, reason="")
            note = f"{category}, by {signature.signer}"
            history.record(db, case.id, Action.SIGNED, note, signature.version)
        self._revisions[signed] = revision
        return StoredCase(
            case=signed,
            status=Status.SIGNED,
            signature=signature,
            follow_up=self.follow_up(case.id),
            model=model,
        )

    def amend(self, case_id: str, reason: str) -> None:
        """Unlock a signed case. Its report stands until the amendment is signed in turn."""
        with self.database.writing() as db:
            move(db, case_id, Action.AMENDING, reason)

    def discard_amendment(self, case_id: str) -> None:
        """Go back to the case as it was last signed."""
        with self.database.writing() as db:
            move(db, case_id, Action.ABANDONED)
            versions.revert(db, case_id)

    def void(self, case_id: str, reason: str) -> None:
        """Withdraw a signed report. The case stays, and is printed as void."""
        with self.database.writing() as db:
            move(db, case_id, Action.VOIDED, reason)
            settings.withdraw_references(db, [case_id])

    def bin(self, case_id: str) -> None:
        with self.database.writing() as db:
            move(db, case_id, Action.BINNED)

    def recover(self, case_id: str) -> None:
        with self.database.writing() as db:
            move(db, case_id, Action.RECOVERED)

    def follow_up(self, case_id: str) -> FollowUp:
        with self.database.reading() as db:
            return follow_up_of(row_of(db, case_id))

    def set_follow_up(self, case_id: str, follow_up: FollowUp) -> None:
        with self.database.writing() as db:
            row = row_of(db, case_id)
            follow_up.check(worklist.entry_from(row).taken_on)
            if follow_up_of(row).diagnosis not in (None, follow_up.diagnosis):
                # A profile may rest on the diagnosis that has just been taken back.
                settings.withdraw_references(db, [case_id])
            update_row(db, case_id, follow_up=pack(follow_up))
            history.record(db, case_id, Action.FOLLOWED_UP, follow_up.diagnosis or "unconfirmed")

    def confirmed_cases(self) -> Iterator[StoredCase]:
        """Oldest first and one at a time, the cases in force whose diagnosis is confirmed."""
        with self.database.reading() as db:
            rows = db.execute(
                """SELECT id, follow_up FROM cases
                WHERE follow_up NOT NULL AND status NOT IN (?, ?) ORDER BY number""",
                (Status.VOIDED, Status.BINNED),
            )
            ids = [row["id"] for row in rows if follow_up_of(row).diagnosis]
        return map(self.load, ids)

    def history(self, case_id: str) -> list[Event]:
        with self.database.reading() as db:
            return history.events(db, case_id)

    def search(
        self,
        text: str = "",
        *,
        statuses: Collection[Status] = OUTSIDE_BIN,
        order: Order = Order.NEWEST,
    ) -> list[str]:
        """The ids of the cases whose names, numbers or dates hold every word of `text`."""
        with self.database.reading() as db:
            return worklist.search(db, text, statuses, order)

    def entries(self, case_ids: Iterable[str]) -> list[Entry]:
        """The worklist's lines for those of these cases that exist."""
        with self.database.reading() as db:
            query = "SELECT * FROM cases WHERE id = ?"
            rows = (db.execute(query, (case_id,)).fetchone() for case_id in case_ids)
            return [worklist.entry_from(row) for row in rows if row]

    def details(self, case_id: str) -> Details:
        with self.database.reading() as db:
            row_of(db, case_id)
            return versions.read_content(db, case_id, WORKING).details

    def letterhead(self) -> Letterhead:
        with self.database.reading() as db:
            return settings.chosen(db, Letterhead) or Letterhead()

    def set_letterhead(self, letterhead: Letterhead) -> None:
        with self.database.writing() as db:
            settings.choose(db, letterhead)

    def setting(self, key: str) -> str | None:
        with self.database.reading() as db:
            row = db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
            return row["value"] if row else None

    def set_setting(self, key: str, value: str | None) -> None:
        """Remember a preference, or forget it with None. It must not hold a patient's details."""
        with self.database.writing() as db:
            db.execute("DELETE FROM settings WHERE key = ?", (key,))
            if value is not None:
                db.execute("INSERT INTO settings VALUES (?, ?)", (key, value))

    def _keep_images(self, case: Case) -> None:
        """Do the slow part of a save before taking the lock."""
        for outlined in case.fields:
            self.keep_image(outlined.field)

    def _update(self, db: sqlite3.Connection, before: Case, after: Case) -> str:
        if before.id != after.id or before not in self._revisions:
            raise ValueError("`before` must be the same case, as this archive loaded or saved it")
        check_editable(db, before.id, self._revisions[before])
        return versions.write_working(db, self.images, before, after)
