"""Reads every record and image of an archive, as `cases verify`, a backup and a restore do."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Table, func, select

from xcyt.archive.case_as_json import Content
from xcyt.archive.cases_table import follow_up_of
from xcyt.archive.database import tables
from xcyt.archive.database.tables import cases, storable
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import checked, from_row, unpack
from xcyt.archive.errors import DamagedError, UnreadableError
from xcyt.archive.exchange.order import Order
from xcyt.archive.exchange.outbox import result_from
from xcyt.archive.history import Event
from xcyt.archive.people import Person
from xcyt.archive.reporting.phrases import Phrases
from xcyt.archive.reporting.records import COLUMNS
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Archive
from xcyt.archive.stored_case import Status
from xcyt.archive.versions import WORKING, nucleus_keys
from xcyt.archive.worklist import entry_from, listed_columns
from xcyt.assessment.model import Model
from xcyt.diagnosis.profile import Profile
from xcyt.progress import Progress, part_of, tracked

Rows = dict[Table, list[Row]]

_CASES_A_BATCH = 50
_KINDS = {kind.__name__: kind for kind in (Profile, Model, Letterhead, Phrases)}
_SHOWN = ("patient_id", "patient_name", "accession", "taken_on", "category", "first_field")


@dataclass(kw_only=True)
class Verified:
    """What was read. `images` holds each image's digest, with the id of a case that has it."""

    cases: int = 0
    images: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        read = f"Cases checked: {self.cases:,}. Images checked: {len(self.images):,}."
        if not self.faults:
            return f"{read} Nothing is damaged."
        return f"{read} Records or images that are missing or damaged: {len(self.faults):,}."

    @contextmanager
    def checking(self, what: str) -> Iterator[None]:
        """Note the fault, if the block meets one."""
        try:
            yield
        except UnreadableError as error:
            self.faults.append(f"{what}: {error}")
        except DamagedError as error:
            self.faults.append(f"{what}: {error.cause}")
        except (AttributeError, LookupError, TypeError):
            self.faults.append(f"{what}: a part is missing, or of the wrong type")


def verify(archive: Archive, *, progress: Progress | None = None) -> Verified:
    """Check the whole archive as it stands at this moment. Work on it can go on meanwhile.

    Raises:
        DamagedError: The database cannot be read through.
    """
    archive.database.check()
    with archive.database.reading() as db:
        found = verify_records(db, progress=part_of(progress, 0, 0.3))
        files = verified_images(found, lambda key: archive.images.file(db, key), progress)
        deque(files, maxlen=0)
    return found


def verify_records(
    db: Transaction, *, copy_to: Transaction | None = None, progress: Progress | None = None
) -> Verified:
    """Check every row but the images, and add each to `copy_to`'s empty tables if it is given."""
    found, total = Verified(), db.value(select(func.count()).select_from(cases))
    documents: dict[str, type] = {}
    stored = {None, *db.column(select(tables.documents.c.digest))}
    # One at a time, since a laboratory's profiles come to thousands of large versions.
    for digest in stored - {None}:
        rows = db.run(select(tables.documents).filter_by(digest=digest))
        for row in rows:
            with found.checking(f"A stored {str(row.kind).lower()}"):
                documents[row.digest] = type(unpack(_KINDS[row.kind], row.json))
        if copy_to:
            _copy({tables.documents: rows}, copy_to, stored)
    laboratory = {table: db.run(select(table)) for table in tables.OF_LABORATORY}
    _check_laboratory(found, laboratory, documents)
    if copy_to:
        _copy(laboratory, copy_to, stored)
    for batch in _batches(db):
        parts: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
        for table in tables.OF_CASE:
            for row in batch[table]:
                parts[row.case_id][table].append(row)
        for row in batch[cases]:
            with found.checking(f"Case {row.id!s:.8}"):
                for version in parts[row.id][tables.versions]:
                    found.images.update(dict.fromkeys(version.images.split(), row.id))
                _check_case(row, parts[row.id], documents)
        if copy_to:
            _copy(batch, copy_to, stored)
        found.cases += len(batch[cases])
        if progress:
            progress(found.cases, total)
    for key in db.run(select(tables.scans.c.case_id, tables.scans.c.number)):
        rows = db.run(select(tables.scans).filter_by(**key._asdict()))
        with found.checking(f"The scan of a slide of case {key.case_id!s:.8}"):
            checked(rows[0].scan)
        if copy_to:
            _copy({tables.scans: rows}, copy_to, stored)
    return found


def verified_images(
    found: Verified, file: Callable[[str], bytes], progress: Progress | None
) -> Iterator[tuple[str, bytes]]:
    """The digest and file of each image that is sound. The others join `found.faults`."""
    for digest, case_id in tracked(found.images.items(), part_of(progress, 0.3, 1)):
        data = None
        with found.checking(f"Case {case_id!s:.8}"):
            data = file(digest)
        if data is not None:
            yield digest, data


def _batches(db: Transaction) -> Iterator[Rows]:
    """The cases in the order of their creation, a few at a time, with all of their rows."""
    query = select(cases).order_by(cases.c.number).limit(_CASES_A_BATCH)
    rows = db.run(query)
    while rows:
        ids = [row.id for row in rows]
        parts = {t: db.run(select(t).where(t.c.case_id.in_(ids))) for t in tables.OF_CASE}
        yield {cases: rows} | parts
        rows = db.run(query.where(cases.c.number > rows[-1].number))


def _copy(batch: Rows, target: Transaction, documents: set[str | None]) -> None:
    for table, rows in batch.items():
        names = table.columns.keys()
        values = [dict(zip(names, row, strict=True)) for row in rows]
        for key in table.foreign_keys:
            if key.references(tables.documents):
                # A document that is lost is copied as a damaged one, so that the rest can follow.
                for lost in {each[key.parent.name] for each in values} - documents:
                    target.add_if_new(tables.documents, digest=lost, kind="document", json=b"")
        if table is cases:
            # The target numbers them itself, in the same order.
            values = [{k: v for k, v in each.items() if k != "number"} for each in values]
        # A server keeps its own people: an old backup must not let anyone in, or shut anyone out.
        if not (table is tables.people and target.database.shared):
            target.run(table.insert(), values)


def _check_laboratory(found: Verified, rows: Rows, documents: dict[str, type]) -> None:
    for row in rows[tables.profiles]:
        with found.checking(f"The profile {row.name}"):
            _expect(documents.get(row.document) is Profile, "it cannot be read")
    for row in rows[tables.choices]:
        with found.checking(f"The {str(row.kind).lower()} in use"):
            _expect(documents.get(row.document) is _KINDS[row.kind], "it cannot be read")
    for row in rows[tables.people]:
        with found.checking(f"The person {row.login}"):
            from_row(Person, row)
    for row in rows[tables.set_aside]:
        with found.checking("A message that was set aside"):
            checked(row.message)


def _check_case(row: Row, parts: Rows, documents: dict[str, type]) -> None:
    status = entry_from(row).status
    follow_up_of(row)
    signed = sorted(each.number for each in parts[tables.signatures])
    numbers = sorted(each.number for each in parts[tables.versions])
    _expect(numbers == [WORKING, *signed] == list(range(len(signed) + 1)), "a version is missing")
    _expect(bool(signed) != (status in (Status.DRAFT, Status.BINNED)), "a signature is missing")
    _expect(
        bool([from_row(Event, each) for each in parts[tables.history]]), "its history is missing"
    )
    sound = {each.number for each in parts[tables.nuclei] if checked(each.record)}
    needed: list[tuple[str | None, type]] = [(row.model, Model)]
    for version in parts[tables.versions]:
        content, keys = unpack(Content, version.content), nucleus_keys(version)
        _expect(sound.issuperset(keys), "a nucleus is missing")
        images = [each.image for each in content.fields]
        _expect(images == version.images.split(), "its list of images is wrong")
        needed += [
            (version.profile, Profile),
            *((each.profile, Profile) for each in content.fields),
        ]
        if version.number == WORKING:
            listed = listed_columns(content)
            same = (storable(listed[n] or "") == storable(getattr(row, n) or "") for n in _SHOWN)
            _expect(all(same), "its line in the worklist is wrong")
    for each in parts[tables.signatures]:
        checked(each.signature), checked(each.assessment)
        needed += [(each.model, Model), (each.letterhead, Letterhead)]
    for kind, column in COLUMNS.items():
        for each in parts[column.table]:
            unpack(kind, getattr(each, column.name))
    for each in parts[tables.orders]:
        unpack(Order, each.record)
    for each in parts[tables.results]:
        _expect(result_from(each).version in signed, "a result has no report")
    for digest, kind in needed:
        _expect(not digest or documents.get(digest) is kind, f"its {kind.__name__.lower()} is lost")


def _expect(true: bool, fault: str) -> None:
    if not true:
        raise UnreadableError(fault)
