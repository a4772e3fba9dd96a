"""The archive's tables, which are the same in SQLite and in PostgreSQL.

Changing one needs a new `location.FORMAT` and a step from the last, as `format_1` has.
"""

from typing import Any

from sqlalchemy import (
    Column,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

metadata = MetaData()


def storable(text: str) -> str:
    """Text that PostgreSQL accepts: it has no NUL, and nothing that UTF-8 cannot hold."""
    return text.replace("\0", " ").encode(errors="replace").decode()


class _Text(TypeDecorator[str]):
    """Text that sorts by its bytes in both databases."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> Any:
        return Text(collation="C" if dialect.name == "postgresql" else None)

    def process_bind_param(self, value: object, dialect: Dialect) -> Any:
        return storable(value) if isinstance(value, str) else value


def _text(name: str, **options: Any) -> Column[str]:
    return Column(name, _Text, nullable=False, server_default="", **options)


def _key(name: str) -> Column[str]:
    return Column(name, _Text, primary_key=True)


def _record(name: str) -> Column[bytes]:
    return Column(name, LargeBinary, nullable=False)


def _document(name: str, *, nullable: bool = False) -> Column[str]:
    return Column(name, _Text, ForeignKey("documents.digest"), nullable=nullable)


def _of_case(name: str, *columns: Column[Any] | Index) -> Table:
    """A table whose rows belong to a case, are numbered within it, and are deleted with it."""
    case_id = Column("case_id", _Text, ForeignKey("cases.id", ondelete="CASCADE"), primary_key=True)
    return Table(name, metadata, case_id, Column("number", Integer, primary_key=True), *columns)


documents = Table("documents", metadata, _key("digest"), _text("kind"), _record("json"))
"""Profiles, models, letterheads and phrases, each kept under the hash of its first record."""
profiles = Table("profiles", metadata, _key("name"), _document("document"))
choices = Table("choices", metadata, _key("kind"), _document("document"))
"""The model, the letterhead and the phrases now in use."""
settings = Table("settings", metadata, _key("account"), _key("key"), _text("value"))
"""Each person's preferences. The archive's own notes have an empty account."""
people = Table("people", metadata, _key("login"), _text("name"), _text("role"))
images = Table("images", metadata, _key("digest"), _record("file"))
"""Used on a server only: beside SQLite, images are files."""

cases = Table(
    "cases",
    metadata,
    Column("number", Integer, primary_key=True),
    _text("id", unique=True),
    *map(_text, ("status", "revision", "created", "reason", "assignee", "proposed_by")),
    # Whose case it is: the patient that it was last signed for, or else the one now typed.
    _text("patient_key", index=True),
    # Copies of what the worklist shows and searches.
    _text("accession_key", index=True),
    *map(_text, ("name_key", "words", "patient_id", "patient_name", "accession", "first_field")),
    Column("taken_on", _Text),
    Column("category", _Text),
    # An imported case keeps its sender's model, and the key by which an opinion finds its way back.
    _document("model", nullable=True),
    _text("referral"),
    Column("follow_up", LargeBinary),
)
versions = _of_case(
    "versions",
    _text("patient_key"),
    _text("images"),
    _document("profile", nullable=True),
    _record("content"),
    _record("nucleus_keys"),
)
"""Number 0 is the case as it stands, and each later number is one that was signed."""
nuclei = _of_case("nuclei", _record("record"))
"""A row never changes, so the versions of a case share those that they have in common."""
signatures = _of_case(
    "signatures",
    _document("model"),
    _document("letterhead"),
    _record("signature"),
    _record("assessment"),
    Column("last_nucleus", Integer, nullable=False),
    # A copy for the audit: empty where there was no call, and null in a row of format 1.
    Column("computer_call", _Text),
)
"""The case's nuclei up to the number `last_nucleus` belong to signed versions."""
history = _of_case(
    "history", *map(_text, ("time", "account", "action", "note")), Column("version", Integer)
)
opinions = _of_case("opinions", _record("opinion"))
addenda = _of_case("addenda", _record("addendum"))
blind_reads = _of_case("blind_reads", _record("record"))
pictures = _of_case("pictures", _text("image", index=True), _text("fingerprint", index=True))
"""The working version's pictures, to find them by. Those of format 1 have no fingerprint.
A slide has no image, and its key for a fingerprint."""
scans = _of_case("scans", _text("slide"), _record("scan"))
"""The scan of each slide, by its key. Being large, they are not read with the rest of a case."""
orders = _of_case(
    "orders",
    Column("first", Integer, nullable=False),
    *(_text(name, index=True) for name in ("digest", "patient_key", "placer_key", "filler_key")),
    _record("record"),
)
"""A row for each message about an order. Those of one order have the same `first` number."""
results = _of_case(
    "results",
    *(Column(name, Integer, nullable=False) for name in ("version", "addenda")),
    *map(_text, ("kind", "time", "control_id", "patient_key", "attempt")),
    _text("sent", index=True),
)
"""The messages for the hospital. `sent` is empty while one waits, and is then the time."""
set_aside = Table(
    "set_aside",
    metadata,
    _key("id"),
    *map(_text, ("time", "source", "cause", "patient_keys")),
    _record("message"),
)
lost_reports = Table(
    "lost_reports",
    metadata,
    *map(_key, ("patient_key", "accession_key", "order_key")),
    *map(_text, ("control_id", "category")),
)
"""What the hospital was sent of a specimen, where a restore has lost that report."""

OF_LABORATORY = (profiles, choices, settings, people, set_aside, lost_reports)
OF_CASE = [each for each in metadata.tables.values() if "case_id" in each.c and each is not scans]
