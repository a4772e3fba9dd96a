"""Times a pathologist's searches and edits on a PostgreSQL server with 100,000 cases.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.server
"""

import gc
import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PySide6.QtWidgets import QApplication
from sqlalchemy import select, true

from tools.benchmarks import window
from tools.benchmarks.archive import random_details, slowest_search
from tools.benchmarks.timing import Timing, milliseconds, show
from tools.testing.clinician import at_the_window
from tools.testing.random_cases import random_case
from tools.testing.server import Server
from xcyt.archive import versions
from xcyt.archive.database import tables
from xcyt.archive.database.tables import cases
from xcyt.archive.encoding import pack
from xcyt.archive.keys import patient_key
from xcyt.archive.store import Archive
from xcyt.archive.worklist import listed_columns

CASES = 100_000


def timings() -> Iterator[Timing]:
    _application = QApplication.instance() or QApplication([])
    with Server() as server, TemporaryDirectory() as home:
        server.new_archive()
        with Archive(Path(home), address=server.address()) as archive:
            fill(archive, CASES)
        environment = {"XCYT_HOME": home, "XCYT_DATABASE": server.address("pathologist")}
        with patch.dict(os.environ, environment), at_the_window() as user:
            gc.freeze()  # As the launch does.
            archive = user.workspace.archive
            work = f"Search {CASES:,} cases, slowest text and order"
            yield Timing(work=work, value=slowest_search(archive), target=100)
            yield Timing(
                work="Ask whether anything changed", value=milliseconds(archive.change_token)
            )
            user.window.detection.automatic = False
            for count, across, down in ((20, 1, 1), (500, 3, 2), (5000, 8, 6)):
                edits = window.editing(user, window.smear(count, across, down))
                yield from (next(edits), next(edits))


def fill(archive: Archive, count: int) -> None:
    """Drafts with details of their own, which are otherwise copies of one with three nuclei."""
    random = np.random.default_rng(0)
    archive.save(None, pattern := random_case(random))
    with archive.database.writing(alone=True) as db:
        content = versions.read_content(db, pattern.id, versions.WORKING)
        (case,) = db.run(select(cases.c.status, cases.c.created))
        (version,) = db.run(select(tables.versions))
        case_rows, version_rows = [], []
        for number in range(1, count):
            taken_on = date(2000, 1, 1) + timedelta(int(random.integers(9000)))
            details = replace(random_details(random, number), taken_on=taken_on)
            own, case_id = replace(content, details=details), random.bytes(16).hex()
            key = {"patient_key": patient_key(details.patient_id)}
            case_rows.append(case._asdict() | listed_columns(own) | key | {"id": case_id})
            version_rows.append(
                version._asdict() | key | {"case_id": case_id, "content": pack(own)}
            )
        db.run(cases.insert(), case_rows)
        db.run(tables.versions.insert(), version_rows)
        for table in (tables.nuclei, tables.history, tables.pictures):
            copies = select(cases.c.id, *list(table.c)[1:]).join_from(cases, table, true())
            copies = copies.where(table.c.case_id == pattern.id, cases.c.id != pattern.id)
            db.run(table.insert().from_select(table.c.keys(), copies))
    with archive.database.connection() as db:
        db.run("VACUUM ANALYZE")  # As autovacuum would have, over the years.


if __name__ == "__main__":
    show(timings())
