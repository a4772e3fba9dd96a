"""Outlines drawn on a whole slide, as in QuPath, and the fields that hold them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from xcyt.errors import InputError
from xcyt.imaging.decoding import MOST_PIXELS, reading
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.formats import Imported, checked_on, read_unchecked
from xcyt.nuclei.geometry import centroid
from xcyt.nuclei.nucleus import Nucleus

_FIELD_PX = 1024
_MARGIN_PX = 200


@dataclass(frozen=True, kw_only=True)
class ImportedFields:
    """Fields of a slide, and for each its nuclei in its own pixels. None is in two fields.

    Attributes:
        whole: All of them together, with what was passed over.
    """

    fields: list[Field]
    nuclei: list[tuple[Nucleus, ...]]
    whole: Imported


def read_slide_outlines(path: str | Path, slide: Slide) -> ImportedFields:
    """Cut a field round each group of the file's outlines.

    Raises:
        InputError: The file has no outline on the slide, or they are spread over too much of it.
    """
    # Outlines are checked against a field's size only, so this one needs no memory.
    extent = np.broadcast_to(np.uint8(0), (slide.height, slide.width, 3))
    nuclei, reasons = read_unchecked(Path(path), Field(pixels=extent, name=slide.path.name))
    groups: defaultdict[tuple[float, float], list[Nucleus]] = defaultdict(list)
    for nucleus in nuclei:
        x, y = centroid(nucleus.outline)
        groups[y // _FIELD_PX, x // _FIELD_PX].append(nucleus)
    if not groups:
        raise InputError(f"{path}: it has no outline of a nucleus")
    placed = [(_around(slide, group), group) for _, group in sorted(groups.items())]
    if sum(region.width * region.height for region, _ in placed) > MOST_PIXELS:
        raise InputError(
            f"{path}: its outlines cover more than {MOST_PIXELS // 10**6} megapixels of "
            f"{slide.path.name}; export those of the regions that matter"
        )
    fields = [slide.field(region) for region, _ in placed]
    with reading(path):
        parts = [
            checked_on(
                field,
                [replace(each, outline=each.outline - (region.x, region.y)) for each in group],
                Counter(),
            )
            for field, (region, group) in zip(fields, placed, strict=True)
        ]
    whole = Imported(
        nuclei=tuple(nucleus for part in parts for nucleus in part.nuclei),
        reasons=sum((part.reasons for part in parts), reasons),
        doubted=sum(part.doubted for part in parts),
    )
    return ImportedFields(fields=fields, nuclei=[part.nuclei for part in parts], whole=whole)


def _around(slide: Slide, nuclei: list[Nucleus]) -> SlideRegion:
    points = np.vstack([nucleus.outline for nucleus in nuclei])
    x, y = points.min(axis=0) - _MARGIN_PX
    width, height = np.ptp(points, axis=0) + 2 * _MARGIN_PX
    return slide.region(x, y, width, height)
