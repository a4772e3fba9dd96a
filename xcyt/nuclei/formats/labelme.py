"""The JSON that labelme saves beside a picture."""

from base64 import b64decode
from io import BytesIO
from typing import Any

import numpy as np

from xcyt.imaging.field import Field
from xcyt.imaging.reader import open_picture
from xcyt.nuclei.formats.labels import mask_outlines
from xcyt.nuclei.formats.shapes import (
    NotNucleus,
    Shapes,
    as_points,
    check_count,
    check_picture_size,
    ellipse,
    imported,
)


def labelme_shapes(document: dict[str, Any], field: Field | None) -> Shapes:
    """Its polygons, circles and masks, each with its label as its class."""
    check_picture_size(document.get("imageWidth"), document.get("imageHeight"), field)
    check_count(len(document["shapes"]))
    return [shape for drawn in document["shapes"] for shape in _shapes(drawn)]


def _shapes(drawn: dict[str, Any]) -> Shapes:
    points, kind = as_points(drawn["points"]), str(drawn.get("label") or "")
    match drawn.get("shape_type") or "polygon":
        case "polygon":
            return imported([points], kind=kind)
        case "circle":
            return imported([ellipse(points[0], np.hypot(*points[1] - points[0]))], kind=kind)
        case "mask":
            mask = np.asarray(open_picture(BytesIO(b64decode(drawn["mask"]))).convert("L")) > 0
            return imported(mask_outlines(mask, *points[0].astype(int)), kind=kind, traced=True)
        case "rectangle" | "oriented_rectangle":
            return [NotNucleus.BOX]
    return [NotNucleus.NO_AREA]
