"""GeoJSON as QuPath reads and writes it.

Coordinates are full-resolution pixels, so those of a field cut from a slide are the slide's.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic_core import to_json

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats import classes
from xcyt.nuclei.formats.shapes import (
    NotNucleus,
    Shapes,
    as_points,
    check_count,
    imported,
    slide_origin,
)
from xcyt.nuclei.geometry import polygons
from xcyt.nuclei.nucleus import TYPE_COLOURS, Exclusion, Nucleus, Source

Json = dict[str, Any]

_DECIMALS = 3
_WRITTEN_AT_ONCE = 250
_EXCLUDED_COLOUR = "#969696"
_CLASS_KEYS = ("classification", "class", "label", "name")
_NEVER_NUCLEI = ("tile", "tmacore", "root")
_WITHOUT_AREA = ("Point", "MultiPoint", "LineString", "MultiLineString")


def geojson_shapes(document: Any, field: Field | None) -> Shapes:
    """The objects of a FeatureCollection, an array of features, one feature or a bare geometry.

    As QuPath shows one plane at a time, those of the first are taken, or else of the fullest.
    """
    try:
        features = list(_features(document))
        check_count(len(features))
        planes = list(map(_plane, features))
        counts = Counter(planes)
        shown = (0, 0) if (0, 0) in counts else max(counts, key=counts.__getitem__, default=None)
        origin = slide_origin(field)
        shapes: Shapes = []
        for feature, plane in zip(features, planes, strict=True):
            shapes += _shapes(feature, origin) if plane == shown else [NotNucleus.PLANE]
        return shapes
    except KeyError as error:
        raise InputError(f"it is not GeoJSON: an object has no {error}") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError("it is not GeoJSON: expected features, each with a geometry") from error


def write_geojson(path: Path, nuclei: Iterable[Nucleus], field: Field) -> None:
    """Write a FeatureCollection in which a nucleus's class is its type and exclusion.

    Only a few nuclei are held at a time, so they may be a whole slide's.
    """
    waiting, comma = iter(nuclei), b""
    with path.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        while some := list(islice(waiting, _WRITTEN_AT_ONCE)):
            rings = _rounded([each.outline + slide_origin(field) for each in some])
            file.write(comma + b",".join(map(to_json, map(_feature, some, rings))))
            comma = b","
        file.write(b"]}")


def _features(node: Json | list[Json]) -> Iterator[Json]:
    if isinstance(node, list):
        for item in node:
            if isinstance(item, list):
                raise InputError("it is not GeoJSON: expected features, not lists of lists")
            yield from _features(item)
    elif node["type"] == "FeatureCollection":
        yield from _features(node["features"])
    elif node["type"] == "Feature":
        yield node
        yield from _features(_properties(node).get("childObjects") or [])
    else:
        yield {"geometry": node}


def _properties(feature: Json) -> Json:
    return feature.get("properties") or {}


def _plane(feature: Json) -> tuple[int, int]:
    plane = (feature["geometry"] or {}).get("plane") or {}
    return plane.get("z", 0), plane.get("t", 0)


def _object_type(feature: Json) -> str:
    """QuPath's kind of object, under the key of any version: 0.2 wrote it as the `id`."""
    properties, oldest = _properties(feature), str(feature.get("id"))
    stated = properties.get("objectType") or properties.get("object_type")
    if not stated and oldest.endswith("Object"):
        stated = oldest.removeprefix("Path").removesuffix("Object")
    return str(stated or "").replace("_", "").lower()


def _shapes(feature: Json, origin: tuple[int, int]) -> Shapes:
    properties, kind = _properties(feature), _object_type(feature)
    if kind in _NEVER_NUCLEI or (kind == "annotation" and properties.get("childObjects")):
        return [NotNucleus.REGION]
    # A cell's own geometry is the edge of its cytoplasm.
    geometry = feature.get("nucleusGeometry")
    if kind == "cell" and not geometry:
        return [NotNucleus.CELL]
    rings = list(map(as_points, _outer_rings(geometry or feature["geometry"])))
    return imported(
        [ring - origin for ring in rings] if any(origin) else rings,
        kind=_class_name(properties),
        confidence=_confidence(properties),
    )


def _outer_rings(geometry: Json | None) -> list[Any]:
    if geometry is None or geometry["type"] in _WITHOUT_AREA:
        return []
    if geometry["type"] == "GeometryCollection":
        return [ring for part in geometry["geometries"] for ring in _outer_rings(part)]
    if geometry["type"] == "Polygon":
        return list(geometry["coordinates"][:1])
    if geometry["type"] == "MultiPolygon":
        return [ring for polygon in geometry["coordinates"] for ring in polygon[:1]]
    raise InputError(f"it is not GeoJSON: {str(geometry['type'])[:40]!r} is not one of its types")


def _class_name(properties: Json) -> str:
    """A class of several parts is written as QuPath shows it: `Tumor: Positive`."""
    named = next(filter(None, map(properties.get, _CLASS_KEYS)), None)
    if isinstance(named, dict):
        named = named.get("name") or named.get("names")
    return ": ".join(map(str, named)) if isinstance(named, list) else str(named or "")


def _confidence(properties: Json) -> float | None:
    measurements = properties.get("measurements")
    value = measurements.get("confidence") if isinstance(measurements, dict) else None
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None


def _feature(nucleus: Nucleus, ring: Floats) -> Json:
    points = ring.tolist()
    return {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [points + points[:1]]},
        "properties": {
            "objectType": "detection" if nucleus.source is Source.DETECTED else "annotation",
            "classification": {"name": classes.class_name(nucleus), "color": _colour(nucleus)},
            "measurements": _measurements(nucleus),
        },
    }


def _colour(nucleus: Nucleus) -> list[int]:
    colour = TYPE_COLOURS[nucleus.cell_type]
    if nucleus.excluded not in (None, Exclusion.CELL_TYPE):
        colour = _EXCLUDED_COLOUR
    return list(bytes.fromhex(colour[1:]))


def _rounded(outlines: list[Floats]) -> list[Floats]:
    rings = [outline.round(_DECIMALS) for outline in outlines]
    # Rounding can make a narrow neck touch itself.
    for at in np.flatnonzero(~shapely.is_simple(polygons(rings))):
        rings[at] = outlines[at]
    return rings


def _measurements(nucleus: Nucleus) -> dict[str, float]:
    values = {} if nucleus.confidence is None else {"confidence": nucleus.confidence}
    values |= nucleus.features or {}
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}
