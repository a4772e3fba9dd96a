"""Nuclear morphometry, diagnosis and prognosis for breast fine-needle aspirates.

The public names are loaded on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xcyt import charts
    from xcyt.api import analyze, open_field, read_outlines, scan
    from xcyt.errors import InputError, XcytError
    from xcyt.nuclei.detection.detector import detect
    from xcyt.nuclei.measurement.measure import measure
    from xcyt.nuclei.nucleus import CellType
    from xcyt.nuclei.snake import refine

__all__ = [
    "CellType",
    "InputError",
    "XcytError",
    "analyze",
    "charts",
    "detect",
    "measure",
    "open_field",
    "read_outlines",
    "refine",
    "scan",
]

_MODULES = {
    "CellType": "nuclei.nucleus",
    "InputError": "errors",
    "XcytError": "errors",
    "analyze": "api",
    "detect": "nuclei.detection.detector",
    "measure": "nuclei.measurement.measure",
    "open_field": "api",
    "read_outlines": "api",
    "refine": "nuclei.snake",
    "scan": "api",
}


def __getattr__(name: str) -> Any:
    if name == "charts":
        return import_module("xcyt.charts")
    if name not in _MODULES:
        raise AttributeError(f"module 'xcyt' has no attribute {name!r}")
    return getattr(import_module(f"xcyt.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
