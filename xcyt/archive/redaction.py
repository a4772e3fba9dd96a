"""Takes a patient out of other patients' cases that were filed under them by mistake."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass, replace
from secrets import token_hex
from typing import Any

from sqlalchemy import delete, select, union, update

from xcyt.archive import history, versions
from xcyt.archive.case_as_json import Content, FieldContent
from xcyt.archive.cases_table import follow_up_of, move, row_of, update_row
from xcyt.archive.database import tables
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.exchange.order import filed_orders
from xcyt.archive.history import Action
from xcyt.archive.keys import folded, patient_key
from xcyt.archive.reporting.records import COLUMNS, records_of
from xcyt.archive.signature import Addendum, Opinion
from xcyt.archive.versions import WORKING
from xcyt.archive.worklist import listed_columns
from xcyt.assessment.model import Model
from xcyt.case import Details

ERASED = "[erased]"
_TYPED_NOTES = (Action.AMENDING, Action.VOIDED, Action.RETURNED)
_TYPED_DETAILS = ("notes", "site", "accession", "requester", "history")
_TYPED_FOLLOW_UP = ("note", "histology_type")
_TYPED_RECORDS = ((Opinion, "comment"), (Addendum, "text"))


@dataclass(frozen=True, kw_only=True)
class Text:
    """A note, reason or file name in someone else's case, which may name the patient.

    No search finds every spelling of a name, so a person decides. It is `suspect` if it was
    written under the patient's name, explains an amendment, or has a word of their name or ID.
    """

    case_id: str
    text: str
    suspect: bool


def misfiled(db: Transaction, key: str) -> list[str]:
    """The ids of other patients' cases that have a version or an order of this one's."""
    held = (tables.versions, tables.orders)
    query = union(*(select(table.c.case_id).filter_by(patient_key=key) for table in held))
    return [each for each in db.column(query) if key and row_of(db, each).patient_key != key]


def texts_of(db: Transaction, case_id: str, key: str) -> list[Text]:
    """All the free text of one misfiled case."""
    row, contents = row_of(db, case_id), _contents(db, case_id)
    theirs = [each for each in contents.values() if patient_key(each.details.patient_id) == key]
    ordered = _ordered(db, case_id, key)
    names = (each.patient_name for each in (*ordered, *(each.details for each in theirs)))
    words = {word for name in names for word in _words(name)}
    if patient_key(contents[WORKING].details.patient_id) == key:
        # An unsigned amendment is discarded whole, and the report under it is not in doubt.
        theirs.remove(contents.pop(WORKING))
    standing = contents[versions.latest_signed(db, case_id)]
    owners = standing.details
    # These are the specimen's, if the right patient's report has them too.
    of_specimen = _typed(standing) - {owners.notes, owners.history}
    events = history.events(db, case_id)
    suspect = {event.note for event in events if event.action in _TYPED_NOTES}
    for content in theirs:
        suspect |= _file_names(content) | _typed(content) - of_specimen
    others = {getattr(follow_up_of(row), name) for name in _TYPED_FOLLOW_UP}
    others |= {opinion.comment for opinion in records_of(db, Opinion, case_id)}
    for addendum in records_of(db, Addendum, case_id):
        (suspect if contents[addendum.version] in theirs else others).add(addendum.text)
    for content in contents.values():
        others |= _file_names(content) | _typed(content)
    suspect |= others & {each.history for each in ordered}
    words -= _words(owners.patient_name)
    return [
        Text(
            case_id=case_id,
            text=text,
            suspect=text in suspect or key in patient_key(text) or bool(words & _words(text)),
        )
        for text in sorted((suspect | others) - {"", ERASED})
    ]


def redact(db: Transaction, case_id: str, key: str, texts: Collection[str]) -> None:
    """Erase `texts`, and the patient's identity and order number, from a case's every version."""
    contents = _contents(db, case_id)
    ordered = _ordered(db, case_id, key)
    names = {name for each in contents.values() for name in _file_names(each)}.intersection(texts)
    if patient_key(contents[WORKING].details.patient_id) == key:
        # It is an amendment that was never signed.
        versions.revert(db, case_id)
        move(db, case_id, Action.ABANDONED)
        contents = _contents(db, case_id)

    def whole(text: str) -> str:
        return ERASED if text in texts else text

    def within(text: str) -> str:
        """Xcyt's own sentences quote file names."""
        for name in sorted(names, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", ERASED, text)
        return text

    for number, content in contents.items():
        typed: dict[str, Any] = {
            name: whole(getattr(content.details, name)) for name in _TYPED_DETAILS
        }
        details, owner = replace(content.details, **typed), patient_key(content.details.patient_id)
        named = any(each.patient_name == details.patient_name != "" for each in ordered)
        if owner == key or (named and not owner):
            details = replace(
                details, patient_id="", patient_name=ERASED, birth_date=None, sex=None
            )
        if owner == key or details.order_number in (each.order_number for each in ordered):
            details = replace(details, order_number="")
        renamed = tuple(_renamed(field, within) for field in content.fields)
        slides = tuple(replace(s, name=within(s.name), path=within(s.path)) for s in content.slides)
        narrative = content.narrative.with_texts(
            {name: whole(text) for name, text in content.narrative.texts.items()}
        )
        content = replace(
            content, details=details, narrative=narrative, fields=renamed, slides=slides
        )
        columns = {"content": pack(content), "patient_key": "" if owner == key else owner}
        db.run(update(tables.versions).filter_by(case_id=case_id, number=number), [columns])
        if number == WORKING:
            # A new revision, so that no open window can save the old text back.
            update_row(db, case_id, revision=token_hex(8), **listed_columns(content))
            continue
        signature = versions.read_signature(db, case_id, number)
        assessment = _every_text(signature.assessment, within)
        signature = replace(signature, reason=whole(signature.reason), assessment=assessment)
        statement = update(tables.signatures).filter_by(case_id=case_id, number=number)
        db.run(statement, [versions.signature_records(signature)])

    row, lines = row_of(db, case_id), tables.history
    old = follow_up_of(row)
    typed = {name: whole(getattr(old, name)) for name in _TYPED_FOLLOW_UP}
    follow_up = row.follow_up and pack(replace(old, **typed))
    update_row(db, case_id, reason=whole(row.reason), follow_up=follow_up)
    typed_notes = lines.c.action.in_(_TYPED_NOTES), lines.c.note.in_(texts)
    db.run(update(lines).filter_by(case_id=case_id).where(*typed_notes).values(note=ERASED))
    for kind, name in _TYPED_RECORDS:
        table, column = COLUMNS[kind].table, COLUMNS[kind].name
        for each in db.run(select(table).filter_by(case_id=case_id)):
            record: Any = unpack(kind, getattr(each, column))
            cleaned = pack(replace(record, **{name: whole(getattr(record, name))}))
            statement = update(table).filter_by(case_id=case_id, number=each.number)
            db.run(statement.values({column: cleaned}))
    # Where its slides were found after they had moved.
    db.run(delete(tables.settings).where(tables.settings.c.key.contains(case_id)))
    history.record(db, case_id, Action.REDACTED)


def _contents(db: Transaction, case_id: str) -> dict[int, Content]:
    numbers = range(versions.latest_signed(db, case_id) + 1)
    return {number: versions.read_content(db, case_id, number) for number in numbers}


def _ordered(db: Transaction, case_id: str, key: str) -> list[Details]:
    """What each message about this patient's orders said of the case."""
    theirs = (tables.orders.c.case_id == case_id) & (tables.orders.c.patient_key == key)
    return [order.details for filed in filed_orders(db, theirs) for order in filed.messages]


def _typed(content: Content) -> set[str]:
    details = {getattr(content.details, name) for name in _TYPED_DETAILS}
    return details | set(content.narrative.texts.values())


def _file_names(content: Content) -> set[str]:
    slides = {field.region.slide for field in content.fields if field.region}
    slides |= {text for slide in content.slides for text in (slide.name, slide.path) if text}
    return slides | {field.name for field in content.fields}


def _words(text: str) -> set[str]:
    """The first five letters of each word, since many languages inflect a name's ending."""
    return {word[:5] for word in re.findall(r"[^\W\d_]{2,}", folded(text))}


def _renamed(field: FieldContent, change: Callable[[str], str]) -> FieldContent:
    region = field.region and replace(field.region, slide=change(field.region.slide))
    return replace(
        field, name=change(field.name), scale_source=change(field.scale_source), region=region
    )


def _every_text(value: Any, change: Callable[[str], str]) -> Any:
    """A dataclass with `change` applied to each plain string within it, apart from its model."""
    if type(value) is str:
        return change(value)
    if isinstance(value, tuple):
        return tuple(_every_text(part, change) for part in value)
    if isinstance(value, dict):
        return {name: _every_text(part, change) for name, part in value.items()}
    if is_dataclass(value) and not isinstance(value, type | Model):
        names = (field.name for field in fields(value) if field.init)
        return replace(value, **{n: _every_text(getattr(value, n), change) for n in names})
    return value
