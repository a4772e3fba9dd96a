"""The report of a case in the archive, at any of its versions."""

from xcyt.archive.store import Archive, Status

from .clinical_report import clinical_report
from .document import Document


def archived_report(archive: Archive, case_id: str, version: int | None = None) -> Document:
    """A signed version, marked if it no longer stands; with None, the case as it is now."""
    stored = archive.load(case_id)
    case, signature = stored.case, stored.signed_as_is
    if version is not None:
        case, signature = archive.signed_version(case_id, version)
    return clinical_report(
        case,
        signature.assessment if signature else stored.assessment(),
        signature=signature,
        letterhead=archive.letterhead(),
        voided=stored.status is Status.VOIDED,
        superseded=bool(version and stored.signature and version < stored.signature.version),
    )
