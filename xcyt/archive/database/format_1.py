"""Moves the rows of a 0.1.0 archive into today's tables. Its records stay as they are."""

import numpy as np
from sqlalchemy import bindparam, select, update

from xcyt.archive.database import tables
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.keys import accession_key

COLUMNS = {
    name: columns.split()
    for name, columns in {
        "cases": """number id status revision created patient_key name_key words patient_id
            patient_name accession taken_on category first_field model reason follow_up""",
        "versions": "case_id number patient_key images profile content nucleus_keys",
        "nuclei": "key case_id record",
        "signatures": "case_id number model letterhead signature assessment",
        "history": "key case_id time account action note version",
        "documents": "digest kind json",
        "profiles": "name document",
        "choices": "kind document",
        "settings": "key value",
    }.items()
}
_SAME = ("documents", "profiles", "choices", "cases", "versions")
_RESHAPED = (
    "INSERT INTO nuclei SELECT case_id, key, record FROM old_nuclei",
    "INSERT INTO signatures SELECT *, 0, NULL FROM old_signatures",
    """INSERT INTO history SELECT case_id, key, time, account, action, note, version
        FROM old_history""",
    """INSERT INTO people SELECT substr(key, 8), value, 'administrator' FROM old_settings
        WHERE key GLOB 'signer.*'""",
    """INSERT INTO settings SELECT CASE WHEN key GLOB 'archive.*' THEN '' ELSE :account END, key,
        value FROM old_settings WHERE key NOT GLOB 'signer.*'""",
    """UPDATE cases SET patient_key = coalesce((SELECT patient_key FROM versions
        WHERE case_id = cases.id ORDER BY number DESC LIMIT 1), patient_key)""",
)


def upgrade(db: Transaction) -> None:
    """Runs inside the caller's transaction."""
    for name in COLUMNS:
        db.run(f"ALTER TABLE {name} RENAME TO old_{name}")
    tables.metadata.create_all(db.connection)
    for name in _SAME:
        columns = ", ".join(COLUMNS[name])
        db.run(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
    for statement in _RESHAPED:
        db.run(statement, [{"account": db.account}])
    for name in ("settings", "choices", "profiles", "history", "signatures", "nuclei", "versions"):
        db.run(f"DROP TABLE old_{name}")
    db.run("DROP TABLE old_cases")
    db.run("DROP TABLE old_documents")

    cases, signatures = tables.cases, tables.signatures
    keys = [
        {"case": row.id, "accession_key": accession_key(row.accession)}
        for row in db.run(select(cases.c.id, cases.c.accession))
    ]
    db.run(update(cases).where(cases.c.id == bindparam("case")), keys)
    pictures, signed = [], []
    for row in db.run("SELECT case_id, number, images, nucleus_keys FROM versions"):
        if row.number:
            # Each nucleus had a higher key than any that the case had before.
            count = (len(row.nucleus_keys) - 4) // 8
            last = np.frombuffer(row.nucleus_keys, "<i8", count).max(initial=0)
            signed.append({"case": row.case_id, "version": row.number, "last_nucleus": int(last)})
        else:
            pictures += [
                {"case_id": row.case_id, "number": number, "image": image}
                for number, image in enumerate(row.images.split())
            ]
    db.run(tables.pictures.insert(), pictures)
    which = signatures.c.case_id == bindparam("case"), signatures.c.number == bindparam("version")
    db.run(update(signatures).where(*which), signed)
