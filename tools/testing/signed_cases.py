"""A made-up laboratory's signed cases, and a plain record of what went into each."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import Table, select, true

from tools.testing.random_cases import random_case
from xcyt.archive import versions
from xcyt.archive.database import tables
from xcyt.archive.encoding import pack
from xcyt.archive.follow_up import Confirmed, FollowUp, Histology
from xcyt.archive.keys import patient_key
from xcyt.archive.signature import BlindRead
from xcyt.archive.store import Archive
from xcyt.archive.worklist import listed_columns
from xcyt.assessment import Diagnosis
from xcyt.case import BiRads, Category, Confirmation, Details, Findings, Specimen
from xcyt.diagnosis.classifier import Call

T = TypeVar("T")
SIGNERS = ("Test signer A", "Test signer B", "Test signer C")
FIRST_DAY, DAYS = date(2023, 1, 1), 730
_RISKS = dict(zip(Category, (0.17, 0.02, 0.2, 0.86, 0.99), strict=True))


@dataclass(frozen=True, kw_only=True)
class Made:
    """`category` is the first signed. `amended` is that of a second version, if there is one."""

    accession: str
    signer: str
    signed: date
    taken: date | None
    received: date | None
    category: Category
    amended: Category | None
    call: Call | None
    blind: Category | None
    imaging: BiRads | None
    histology: Histology | None
    clinically_benign: bool
    node: bool
    voided: bool
    sample: bool


def made_up(count: int, seed: int = 0) -> list[Made]:
    random = np.random.default_rng(seed)

    def pick(options: list[T], weights: list[float] | None = None) -> T:
        return options[random.choice(len(options), p=weights)]

    def sometimes(chance: float, value: T) -> T | None:
        return value if random.random() < chance else None

    def make(number: int) -> Made:
        category = pick(list(Category), [0.1, 0.5, 0.1, 0.08, 0.22])
        cancer = random.random() < _RISKS[category]
        found = pick([Histology.INVASIVE, Histology.IN_SITU], [0.9, 0.1])
        found = found if cancer else pick([Histology.BENIGN, Histology.UNCERTAIN], [0.95, 0.05])
        histology = sometimes(0.3 if category is Category.BENIGN else 0.95, found)
        right, wrong = (Call.MALIGNANT, Call.BENIGN)[:: 1 if cancer else -1]
        signed = FIRST_DAY + timedelta(int(random.integers(DAYS)))
        received = signed - timedelta(int(random.geometric(0.35)) - 1)
        return Made(
            accession=f"T{number:05}",
            signer=pick(list(SIGNERS)),
            signed=signed,
            taken=sometimes(0.9, received - timedelta(int(random.integers(3)))),
            received=sometimes(0.8, received),
            category=category,
            amended=sometimes(0.04, pick(list(Category))),
            call=pick([right, Call.INDETERMINATE, wrong, None], [0.65, 0.2, 0.03, 0.12]),
            blind=sometimes(0.4, sometimes(0.15, pick(list(Category))) or category),
            imaging=pick([None, BiRads.BENIGN, BiRads.SUSPICIOUS], [0.5, 0.48, 0.02]),
            histology=histology,
            clinically_benign=not (histology or cancer) and random.random() < 0.3,
            node=random.random() < 0.05,
            voided=random.random() < 0.02,
            sample=random.random() < 0.02,
        )

    return list(map(make, range(count)))


def store(archive: Archive, made: list[Made], seed: int = 0) -> None:
    """Add them as copies of one case that is signed in the usual way, and is then deleted.

    Each has the whole of a signed assessment, with a disease-free curve.
    """
    random = np.random.default_rng(seed)
    findings = Findings(confirmed=Confirmation.INVASIVE, tumour_size_cm=2, positive_nodes=1)
    archive.add(pattern := replace(random_case(random, patient_id="-0"), findings=findings))
    model = archive.models.current()
    signed = archive.sign(pattern, category=Category.BENIGN, model=model, signer="Tester").signature
    assert signed is not None
    rows: dict[Table, list[dict[str, Any]]] = {
        table: []
        for table in (tables.cases, tables.versions, tables.signatures, tables.blind_reads)
    }
    with archive.database.writing(alone=True) as db:
        content = versions.read_content(db, pattern.id, 1)
        version, signature = (
            db.run(select(table).filter_by(case_id=pattern.id, number=1))[0]._asdict()
            for table in (tables.versions, tables.signatures)
        )
        for each in made:
            case_id, details = random.bytes(16).hex(), _details(each)
            time = datetime(*each.signed.timetuple()[:3], 15, tzinfo=UTC)
            fields = tuple(replace(field, synthetic=each.sample) for field in content.fields)
            assessment = replace(signed.assessment, diagnosis=_diagnosis(each.call))
            owner = {"patient_key": patient_key(details.patient_id)}
            categories = [each.category, *filter(None, [each.amended])]
            for number, category in [*enumerate(categories, 1), (0, categories[-1])]:
                own = replace(content, details=details, fields=fields, category=category)
                which = {"case_id": case_id, "number": number}
                rows[tables.versions].append(version | which | owner | {"content": pack(own)})
                # Someone else amends it, a month later.
                later = replace(
                    signed,
                    signer=each.signer if number == 1 else SIGNERS[0],
                    time=time + timedelta(30 * (number - 1)),
                    category=category,
                    version=number,
                    assessment=assessment,
                )
                records = versions.signature_records(later)
                rows[tables.signatures] += [signature | which | records] * (number > 0)
            diagnosis = Confirmed.BENIGN if each.clinically_benign else None
            follow_up = FollowUp(diagnosis=diagnosis, histology=each.histology)
            rows[tables.cases].append(
                {"id": case_id, "created": time.isoformat(), "follow_up": pack(follow_up)}
                | {"status": "voided" if each.voided else "signed"}
                | listed_columns(own)
                | owner
            )
            if each.blind:
                read = BlindRead(
                    account=db.account,
                    time=time,
                    category=each.blind,
                    call=each.call,
                    probability=0.5,
                )
                rows[tables.blind_reads].append(
                    {"case_id": case_id, "number": 1, "record": pack(read)}
                )
        before = db.value(select(tables.cases.c.number).filter_by(id=pattern.id))
        for table, values in rows.items():
            db.run(table.insert(), values)
        for table in (tables.nuclei, tables.history, tables.pictures):
            copies = select(tables.cases.c.id, *list(table.c)[1:]).join_from(
                tables.cases, table, true()
            )
            copies = copies.where(table.c.case_id == pattern.id, tables.cases.c.number > before)
            db.run(table.insert().from_select(table.c.keys(), copies))
        db.run(tables.cases.delete().filter_by(id=pattern.id))


def _details(made: Made) -> Details:
    return Details(
        patient_id=f"P{made.accession}",
        patient_name="Testpatient",
        accession=made.accession,
        taken_on=made.taken,
        received_on=made.received,
        imaging=made.imaging,
        specimen=Specimen.AXILLARY_NODE if made.node else Specimen.BREAST,
    )


def _diagnosis(call: Call | None) -> Diagnosis | None:
    if call is None:
        return None
    return Diagnosis(score=0, score_interval=(-1, 1), probability=0.5, interval=(0, 1), call=call)
