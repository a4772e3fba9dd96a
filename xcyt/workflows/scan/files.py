"""A scan's files: figures as JSON, outlines for QuPath, and arrays to keep in the archive."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from xcyt.atomic import replacing
from xcyt.errors import InputError
from xcyt.imaging.decoding import reading
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows.scan.nuclei import EXCLUSIONS, TYPES, SlideNuclei
from xcyt.workflows.scan.result import Scan
from xcyt.workflows.scan.run import scan_slide

LISTED_GROUPS = 20
_AT_ONCE = 2048
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".heic")

_VERSION = " | ".join(map(str, (1, SELECTION_VERSION, *TYPES, *EXCLUSIONS)))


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
        "adequacy": asdict(scan.adequacy),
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


def encode_scan(scan: Scan) -> bytes:
    """A complete scan, to be kept so that its slide need not be scanned again.

    The bytes are a NumPy archive, which holds no pixel and no name.
    """
    if not scan.complete:
        raise InputError("A scan that has not finished cannot be kept")
    file = BytesIO()
    np.savez(
        file,
        version=_VERSION,
        size=(scan.whole.width, scan.whole.height),
        um_per_px=scan.um_per_px or 0,
        unread=[(each.x, each.y, each.width, each.height) for each in scan.unread],
        **scan.nuclei.columns(),  # type: ignore[arg-type]
    )
    return file.getvalue()


def decode_scan(data: bytes, slide: Slide) -> Scan:
    """What `encode_scan` kept of this slide.

    Raises:
        InputError: The bytes are damaged, of another slide, or of another detector.
    """
    with reading(f"The scan of {slide.name}"), np.load(BytesIO(data)) as stored:
        if stored["version"] != _VERSION:
            raise InputError("another version of Xcyt made it; scan the slide again")
        if stored["size"].tolist() != [slide.width, slide.height]:
            raise InputError("it is of another slide")
        return Scan(
            whole=slide.region(0, 0, slide.width, slide.height),
            um_per_px=float(stored["um_per_px"]) or None,
            nuclei=SlideNuclei(**{name: stored[name] for name in SlideNuclei.of([]).columns()}),
            unread=tuple(slide.region(*each) for each in stored["unread"].tolist()),
        )
