"""Writes a case's report with no window."""

from __future__ import annotations

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xcyt.assessment.result import Assessment
    from xcyt.case import Case

_drawing = Lock()


def write_report(case: Case, assessment: Assessment, path: Path) -> None:
    """One at a time: a Dask worker has several threads, and Qt may be started only once."""
    from ..qt import headless_qt

    with _drawing:
        headless_qt()
        from ..report.clinical import clinical_report
        from ..report.document import save_pdf

        save_pdf(clinical_report(case, assessment), path)
