"""Applies one person's refused edit to the version of a case that someone else has saved."""

from dataclasses import asdict, fields, replace
from typing import TypeVar

from xcyt.case import Case, Details, Findings

Part = TypeVar("Part", Details, Findings)


def merged(before: Case, mine: Case, theirs: Case) -> Case | None:
    """`theirs` with the details and findings that `mine` changed from `before`.

    Returns None if that would lose something: both changed one item to different values, they
    gave the case to another patient, or `mine` changed anything else, such as an outline.
    """
    others = {each.name for each in fields(Case)} - {"details", "findings"}
    if any(getattr(mine, name) != getattr(before, name) for name in others):
        return None
    if theirs.details.patient_id not in (before.details.patient_id, mine.details.patient_id):
        return None
    details = _merged(before.details, mine.details, theirs.details)
    findings = _merged(before.findings, mine.findings, theirs.findings)
    return replace(theirs, details=details, findings=findings) if details and findings else None


def _merged(before: Part, mine: Part, theirs: Part) -> Part | None:
    old, their = asdict(before), asdict(theirs)
    changes = {name: value for name, value in asdict(mine).items() if value != old[name]}
    if any(their[name] not in (old[name], value) for name, value in changes.items()):
        return None
    return replace(theirs, **changes)
