"""GeoJSON as QuPath reads and writes it.

Coordinates are full-resolution pixels, so those of a field cut from a slide are the slide's.
"""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats import classes
from xcyt.nuclei.formats.shapes import Shapes, check_count, imported
from xcyt.nuclei.nucleus import TYPE_COLOURS, Exclusion, Nucleus, Source

Json = dict[str, Any]

_DECIMALS = 3
_EXCLUDED_COLOUR = "#969696"
_NEVER_NUCLEI = ("tile", "tmaCore", "root")
_WITHOUT_AREA = ("Point", "MultiPoint", "LineString", "MultiLineString")


def read_geojson(path: Path, field: Field | None) -> Shapes:
    """Read a FeatureCollection, an array of features, one feature or a bare geometry."""
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error.msg} (line {error.lineno})") from error
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text, as GeoJSON must be") from error
    try:
        features = list(_features(document))
        check_count(len(features))
        return [shape for feature in features for shape in _shapes(feature, _origin(field))]
    except KeyError as error:
        raise InputError(f"it is not GeoJSON: an object has no {error}") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError("it is not GeoJSON: expected features, each with a geometry") from error


def write_geojson(path: Path, nuclei: Sequence[Nucleus], field: Field) -> None:
    """Write a FeatureCollection in which a nucleus's class is its type and exclusion."""
    features = [_feature(nucleus, field) for nucleus in nuclei]
    collection = {"type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, allow_nan=False, separators=(",", ":")), "utf-8")


def _origin(field: Field | None) -> tuple[int, int]:
    return (field.region.x, field.region.y) if field and field.region else (0, 0)


def _features(node: Json | list[Json]) -> Iterator[Json]:
    if isinstance(node, list):
        for item in node:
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


def _shapes(feature: Json, origin: tuple[int, int]) -> Shapes:
    properties = _properties(feature)
    kind = properties.get("objectType")
    class_name = _class_name(properties)
    holds_others = kind == "annotation" and properties.get("childObjects")
    if kind in _NEVER_NUCLEI or holds_others or class_name == "Region*":
        return [None]
    # A cell's own geometry is the edge of its cytoplasm.
    is_cell = kind == "cell" or feature.get("nucleusGeometry")
    geometry = feature.get("nucleusGeometry") if is_cell else feature["geometry"]
    return imported(
        [_points(ring) - origin for ring in _outer_rings(geometry)],
        class_name=class_name,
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


def _points(ring: list[list[float]]) -> Floats:
    try:
        return np.array([(x, y) for x, y, *_ in ring], dtype=float).reshape(-1, 2)
    except (TypeError, ValueError) as error:
        raise InputError("a polygon's coordinates are not rings of x, y numbers") from error


def _class_name(properties: Json) -> str:
    classification = properties.get("classification")
    if isinstance(classification, dict):
        classification = classification.get("name") or classification.get("names")
    return (
        ": ".join(map(str, classification))
        if isinstance(classification, list)
        else str(classification)
    )


def _confidence(properties: Json) -> float | None:
    measurements = properties.get("measurements")
    value = measurements.get("confidence") if isinstance(measurements, dict) else None
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None


def _feature(nucleus: Nucleus, field: Field) -> Json:
    return {
        "type": "Feature",
        "geometry": {
            "type": "Polygon",
            "coordinates": [_closed_ring(nucleus.outline + _origin(field))],
        },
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


def _closed_ring(outline: Floats) -> Any:
    ring = outline.round(_DECIMALS)
    if not shapely.Polygon(ring).is_valid:  # Rounding can make a narrow neck touch itself.
        ring = outline
    return np.vstack([ring, ring[:1]]).tolist()


def _measurements(nucleus: Nucleus) -> dict[str, float]:
    values = {} if nucleus.confidence is None else {"confidence": nucleus.confidence}
    values |= nucleus.features or {}
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}
