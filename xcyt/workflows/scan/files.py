"""From a slide's file to its scan's figures for JSON, and its outlines for QuPath."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xcyt.atomic import replacing
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows.scan.result import Scan
from xcyt.workflows.scan.run import scan_slide

LISTED_GROUPS = 20
_AT_ONCE = 2048
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".heic")


def open_slide(path: str | Path) -> Slide:
    """The slide, or an error that says what to do with a picture of one field."""
    try:
        return Slide(path)
    except InputError as error:
        if Path(path).is_file() and Path(path).suffix.lower() in _PICTURE_SUFFIXES:
            raise InputError(f"{path}: it is not a whole slide; use detect or analyze") from error
        raise


def scan_file(path: Path, output: Path | None, **options: Any) -> dict[str, Any]:
    """The `summary` of a scan with `scan_slide`'s options. Its outlines go to any `output`."""
    scan = scan_slide(open_slide(path), **options)
    if output is None:
        return summary(scan)
    write_scan(output, scan)
    return summary(scan) | {"output": str(output)}


def summary(scan: Scan) -> dict[str, Any]:
    """What `xcyt scan --json` prints: counts, adequacy and the most atypical groups."""
    unit, scale = ("um", scan.um_per_px) if scan.um_per_px else ("px", 1.0)
    sizes = scan.nuclei.diameters[scan.nuclei.counted] * scale
    return {
        "slide": scan.whole.slide,
        "width": scan.whole.width,
        "height": scan.whole.height,
        "um_per_px": scan.um_per_px,
        "nuclei": len(scan.nuclei),
        "by_type": {str(kind): count for kind, count in scan.by_type.items()},
        "counted": len(sizes),
        "doubtful": int(scan.nuclei.doubtful.sum()),
        f"median_diameter_{unit}": round(float(np.median(sizes)), 2) if len(sizes) else None,
        "adequacy": {
            "large_groups": scan.adequacy.large_groups,
            "single_share": scan.adequacy.single_share,
        },
        "groups": len(scan.groups),
        "most_atypical": [
            {
                "rank": group.rank,
                **_place(group.region),
                "nuclei": len(group.members),
                "counted": group.counted,
                f"diameter_{unit}": round(group.diameter_px * scale, 2),
                "atypia": round(group.atypia, 2),
            }
            for group in scan.groups[:LISTED_GROUPS]
        ],
        "unread": [_place(region) for region in scan.unread],
        "cautions": scan.cautions,
    }


def _place(region: SlideRegion) -> dict[str, int]:
    return {"x": region.x, "y": region.y, "width": region.width, "height": region.height}


def check_output(path: Path) -> None:
    """Refuse a name that `write_scan` would, so that no scan is spent on it."""
    if path.suffix.lower() not in (".geojson", ".json"):
        raise InputError(f"{path}: a slide's outlines are written as .geojson")
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: cannot be written: its folder does not exist")


def write_scan(path: str | Path, scan: Scan) -> None:
    """Write every nucleus as GeoJSON, with its `atypia` and `group_rank` among its measurements."""
    from xcyt.nuclei.formats.geojson import write_geojson

    check_output(Path(path))
    with replacing(path) as temporary:
        write_geojson(temporary, _with_ranks(scan), Field(pixels=np.zeros((1, 1, 3), np.uint8)))


def _with_ranks(scan: Scan) -> Iterator[Nucleus]:
    for first in range(0, len(scan.nuclei), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        for nucleus, atypia, rank in zip(
            scan.nuclei.as_nuclei(part),
            scan.atypia[part].round(2).tolist(),
            scan.groups.ranks[part].tolist(),
            strict=True,
        ):
            more = {"atypia": atypia, "group_rank": rank or math.nan}
            yield replace(nucleus, features=(nucleus.features or {}) | more)
