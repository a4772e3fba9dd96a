"""A laboratory's confirmed cases with their assessments, for validation and refitting."""

from collections.abc import Iterator

from xcyt.archive.store import Archive
from xcyt.archive.stored import Stored
from xcyt.assessment import Assessment, assess
from xcyt.laboratory.profiles import up_to_date
from xcyt.progress import Progress


def confirmed_results(
    archive: Archive,
    profile_name: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Stored, Assessment]]:
    """Each real, confirmed case of one profile or of all, oldest first and one at a time.

    A signed case has the assessment that was signed. A draft is assessed under the latest
    version of its profile, with itself left out of the references.

    Args:
        progress: Is given the number done, and 0 for the total, which is not known ahead.
    """
    for done, stored in enumerate(archive.confirmed_cases()):
        if progress:
            progress(done, 0)
        case = stored.case
        if case.synthetic or profile_name not in (None, case.profile and case.profile.name):
            continue
        signature = stored.signed_as_is
        if signature:
            yield stored, signature.assessment
        else:
            yield stored, assess(up_to_date(archive, case), stored.model)
