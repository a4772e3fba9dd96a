"""Files to calibrated fields: a picture is one, and a whole slide is its suggested ones."""

from collections.abc import Iterable
from pathlib import Path

from xcyt.imaging.field import Field
from xcyt.imaging.folder import each_slide_once
from xcyt.imaging.reader import read_field
from xcyt.imaging.slide import Slide, is_slide
from xcyt.models.profile import Profile, calibrated
from xcyt.progress import Progress
from xcyt.suggest import suggest_fields


def open_field(
    path: str | Path, *, profile: Profile | None = None, um_per_px: float | None = None
) -> Field:
    """A picture, or all of a small slide."""
    field = read_field(path, bit_depth=profile.bit_depth if profile else None)
    return calibrated(field, profile, um_per_px=um_per_px)


def open_fields(
    paths: Iterable[str | Path],
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    progress: Progress | None = None,
) -> list[Field]:
    """The fields in the files of one case. `progress` follows the scan of each slide."""
    fields: list[Field] = []
    for path in each_slide_once(map(Path, paths)):
        if is_slide(path):
            found = suggest_fields(
                Slide(path), profile=profile, um_per_px=um_per_px, progress=progress
            )
            fields += (calibrated(each.field, profile, um_per_px=um_per_px) for each in found)
        else:
            fields.append(open_field(path, profile=profile, um_per_px=um_per_px))
    return fields
