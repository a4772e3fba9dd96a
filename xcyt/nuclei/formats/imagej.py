"""ImageJ's `.roi` files, and the `RoiSet.zip` that its ROI Manager saves."""

import logging
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
import shapely
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats import classes
from xcyt.nuclei.formats.shapes import (
    NotNucleus,
    Shapes,
    check_bytes,
    check_count,
    imported,
)
from xcyt.nuclei.nucleus import Nucleus
from xcyt.nuclei.overlap import check_depth

logging.getLogger("roifile").addHandler(logging.NullHandler())

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)


def read_rois(path: Path, field: Field | None) -> Shapes:
    """Read one ROI or a set. A set drawn through a stack does not belong to any one field."""
    contents = _unzipped(path) if is_zipfile(path) else [path.read_bytes()]
    if not all(content.startswith(b"Iout") for content in contents):
        raise InputError("it is not an ImageJ ROI or a set of them, or it is cut short")
    rois = [ImagejRoi.frombytes(content) for content in contents]
    planes = {(roi.position, roi.z_position, roi.t_position) for roi in rois} - {(0, 0, 0)}
    if field is not None and len(planes) > 1:
        raise InputError(
            f"its outlines lie on {len(planes)} slices of a stack; save those of one slice"
        )
    return [shape for roi in rois for shape in _shapes(roi)]


def write_rois(path: Path, nuclei: Sequence[Nucleus], field: Field) -> None:
    """Write sub-pixel ROIs, each named by its number and, if it does not count, its class."""
    rois = [
        ImagejRoi.frompoints(nucleus.outline, name=_name(number, nucleus))
        for number, nucleus in enumerate(nuclei, start=1)
    ]
    if path.suffix.lower() == ".zip":
        roiwrite(path, rois, mode="w")
    elif len(rois) == 1:
        rois[0].tofile(path)
    else:
        raise InputError(f"a .roi file holds one outline; save these {len(rois)} as a .zip")


def _name(number: int, nucleus: Nucleus) -> str:
    return f"{number:04} {classes.class_name(nucleus)}" if nucleus.excluded else f"{number:04}"


def _unzipped(path: Path) -> list[bytes]:
    with ZipFile(path) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if entry.filename.lower().endswith(".roi") and not entry.filename.startswith("__MACOSX")
        ]
        if archive.infolist() and not entries:
            raise InputError("it holds no ImageJ ROI")
        check_count(len(entries))
        check_bytes(sum(entry.file_size for entry in entries))
        return [archive.read(entry) for entry in entries]


def _shapes(roi: ImagejRoi) -> Shapes:
    if roi.roitype not in _AREAS or roi.text:
        return [NotNucleus.NO_AREA]
    rings = [np.asarray(ring, dtype=float) for ring in roi.coordinates(multi=True)]
    kind = roi.name.lstrip("0123456789- ")
    return imported(_without_holes(rings) if roi.composite else rings, kind=kind)


def _without_holes(rings: list[Floats]) -> list[Floats]:
    rings = [ring for ring in rings if len(ring) > 3]
    if not rings:
        return []
    parts = shapely.make_valid([shapely.Polygon(ring) for ring in rings])
    check_depth(rings)
    inner, _ = shapely.STRtree(parts).query(parts, "within")
    return [rings[at] for at in np.flatnonzero(np.bincount(inner) == 1)]
