"""Nuclear morphometry, diagnosis and prognosis for breast fine-needle aspirates.

The public names are loaded on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xcyt import charts as charts
    from xcyt.api import analyze as analyze
    from xcyt.api import open_field as open_field
    from xcyt.api import read_outlines as read_outlines
    from xcyt.api import scan as scan
    from xcyt.errors import InputError as InputError
    from xcyt.errors import XcytError as XcytError
    from xcyt.nuclei.detection.detector import detect as detect
    from xcyt.nuclei.measurement.measure import measure as measure
    from xcyt.nuclei.nucleus import CellType as CellType
    from xcyt.nuclei.snake import refine as refine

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
__all__ = sorted([*_MODULES, "charts"])


def __getattr__(name: str) -> Any:
    if name == "charts":
        return import_module("xcyt.charts")
    if name not in _MODULES:
        raise AttributeError(f"module 'xcyt' has no attribute {name!r}")
    return getattr(import_module(f"xcyt.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
