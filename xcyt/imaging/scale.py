"""Turns the pixel size that a file states into a scale, if it is a believable calibration."""

import math
from dataclasses import dataclass

from xcyt.errors import InputError

UM_PER_UNIT = {
    "nm": 1e-3,
    "µm": 1.0,
    "μm": 1.0,
    "\\u00b5m": 1.0,  # ImageJ's spelling
    "um": 1.0,
    "micron": 1.0,
    "microns": 1.0,
    "micrometer": 1.0,
    "mm": 1e3,
    "cm": 1e4,
    "inch": 25_400.0,
    "m": 1e6,
}

_FINEST_UM = 0.01
# Microscopy formats are believed down to a 4× objective. A bare resolution tag is believed only
# down to a 10× one, because above that it is usually the camera's pixel pitch, or a printer's dpi.
_COARSEST_UM = 3.0
_COARSEST_TAG_UM = 1.1
_SQUARE_WITHIN = 0.015
_SHORTEST_LINE_PX = 50
"""A pixel's slip at each end is then 4% of the scale, and 8% of every area."""


@dataclass(frozen=True, kw_only=True)
class Scale:
    """The side of a pixel, None where unknown, and where that came from."""

    um_per_px: float | None = None
    source: str = ""


UNKNOWN = Scale()


def stated_scale(x_um: float, y_um: float, source: str, *, coarsest: float = _COARSEST_UM) -> Scale:
    """The scale that a microscopy format states, if an objective could give it."""
    if not (0 < x_um < math.inf and 0 < y_um < math.inf):
        return UNKNOWN
    um_per_px = math.sqrt(x_um * y_um)
    placeholder = math.isclose(um_per_px, 1.0, rel_tol=1e-6)  # What uncalibrated software writes.
    if placeholder or not _FINEST_UM <= um_per_px <= coarsest:
        return UNKNOWN
    if not math.isclose(x_um, y_um, rel_tol=_SQUARE_WITHIN):
        raise InputError(
            f"its pixels are not square (width to height {x_um / y_um:.3g}), which would distort "
            "every nucleus; export it with square pixels"
        )
    return Scale(um_per_px=um_per_px, source=source)


def tagged_scale(x_um: float, y_um: float) -> Scale:
    """The scale in a general image format's resolution tag, if it is plainly a calibration."""
    return stated_scale(x_um, y_um, "the file's resolution tag", coarsest=_COARSEST_TAG_UM)


def pixel_um(px_per_unit: float, unit: str) -> float:
    """The side of a pixel at a resolution; NaN for none, or for a unit that is not a length."""
    return UM_PER_UNIT.get(unit.lower(), math.nan) / px_per_unit if px_per_unit else math.nan


def check_line_length(length_px: float) -> None:
    """Raise InputError if a line drawn on a micrometer is too short to give a scale."""
    if length_px < _SHORTEST_LINE_PX:
        raise InputError(f"Draw a line at least {_SHORTEST_LINE_PX} pixels long")
