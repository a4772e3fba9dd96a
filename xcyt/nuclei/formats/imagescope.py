"""The XML in which Aperio ImageScope and ASAP save what was drawn on a slide."""

from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.shapes import (
    NotNucleus,
    Shapes,
    as_points,
    check_count,
    check_points,
    ellipse,
    imported,
    slide_origin,
    unpacked,
)

_POLYGON, _RECTANGLE, _ELLIPSE = "012"


def read_xml(path: Path, field: Field | None) -> Shapes:
    """Each region, in the slide's coordinates, with its own text or its layer's name as class."""
    data = unpacked(path)
    check_points(data.count(b"<"))
    check_count(data.count(b"</Region>") + data.count(b"</Coordinates>"))
    if b"<!ENTITY" in data:
        raise InputError("it defines entities, which a file of outlines never does")
    shapes: Shapes = []
    layer = ""
    try:
        events = iterparse(BytesIO(data), ("start", "end"))
        if next(events)[1].tag not in ("Annotations", "ASAP_Annotations"):
            raise InputError("it is not ImageScope's or ASAP's XML")
        for event, element in events:
            if (event, element.tag) == ("start", "Annotation") or (
                event == "end" and element.tag == "Attribute" and not layer
            ):
                layer = element.get("Name", "")
            elif event == "end" and element.tag == "Region":
                shapes += _region(element, layer, _points(element, field))
                element.clear()
            elif event == "end" and element.tag == "Annotation":
                if element.find("Coordinates") is not None:
                    shapes += _asap_shapes(element, _points(element, field))
                element.clear()
    except ParseError as error:
        raise InputError(f"it is not valid XML: {error}") from error
    return shapes


def _points(element: Element, field: Field | None) -> Floats:
    """Both programs write a decimal comma where the computer's language has one."""
    corners = (each for each in element.iter() if each.tag in ("Vertex", "Coordinate"))
    texts = [[each.get(axis, "").replace(",", ".") for axis in "XY"] for each in corners]
    return as_points(texts) - slide_origin(field)


def _region(region: Element, layer: str, points: Floats) -> Shapes:
    form, kind = region.get("Type", _POLYGON), region.get("Text") or layer
    if region.get("NegativeROA") == "1":
        return [NotNucleus.REGION]
    if form == _ELLIPSE and len(points) == 2:
        return imported([ellipse(points.mean(axis=0), np.ptp(points, axis=0) / 2)], kind=kind)
    if form in (_POLYGON, _ELLIPSE):
        return imported([points], kind=kind)
    return [NotNucleus.BOX if form == _RECTANGLE else NotNucleus.NO_AREA]


def _asap_shapes(annotation: Element, points: Floats) -> Shapes:
    if annotation.get("Type") not in ("Polygon", "Spline", "Rectangle"):
        return [NotNucleus.NO_AREA]
    return imported([points], kind=annotation.get("PartOfGroup", "").removeprefix("None"))
