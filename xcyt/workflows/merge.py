"""Applies one person's refused edit to the version of a case that someone else has saved."""

from dataclasses import asdict, fields, replace
from typing import TypeVar

from xcyt.case import Case, Details, Findings, Narrative
from xcyt.errors import InputError

Part = TypeVar("Part", Details, Narrative, Findings)


def merged(before: Case, mine: Case, theirs: Case) -> Case | None:
    """`theirs` with the details, narrative and findings that `mine` changed from `before`.

    Returns None if that would lose something: both changed one item to different values, they
    gave the case to another patient, or `mine` changed anything else, such as an outline. So it
    does where the two do not fit: words written under another category, or impossible dates.
    """
    others = {each.name for each in fields(Case)} - {"details", "narrative", "findings"}
    if any(getattr(mine, name) != getattr(before, name) for name in others):
        return None
    if theirs.details.patient_id not in (before.details.patient_id, mine.details.patient_id):
        return None
    if mine.narrative != before.narrative and before.category not in (None, theirs.category):
        return None
    details = _merged(before.details, mine.details, theirs.details)
    narrative = _merged(before.narrative, mine.narrative, theirs.narrative)
    findings = _merged(before.findings, mine.findings, theirs.findings)
    if not (details and narrative and findings):
        return None
    try:
        details.check()
    except InputError:
        return None
    return replace(theirs, details=details, narrative=narrative, findings=findings)


def _merged(before: Part, mine: Part, theirs: Part) -> Part | None:
    old, their = asdict(before), asdict(theirs)
    changes = {name: value for name, value in asdict(mine).items() if value != old[name]}
    if any(their[name] not in (old[name], value) for name, value in changes.items()):
        return None
    return replace(theirs, **changes)
