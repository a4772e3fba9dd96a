"""Every chart, as a matplotlib `Figure` that needs neither Qt nor pyplot.

Each function takes `size` in points, which are the window's logical pixels, and a `palette`.
matplotlib is imported when the first figure is made.
"""

from xcyt.charts.canvas import save
from xcyt.charts.diagnosis import densities, dots, probability_bar
from xcyt.charts.features import shares, statistics
from xcyt.charts.plane import plane_3d
from xcyt.charts.prognosis import survival
from xcyt.charts.style import DARK, LIGHT

__all__ = [
    "DARK",
    "LIGHT",
    "densities",
    "dots",
    "plane_3d",
    "probability_bar",
    "save",
    "shares",
    "statistics",
    "survival",
]
