"""A matplotlib figure that keeps Xcyt's style, whatever the caller's own settings are."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import RLock
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

from xcyt.charts.style import DASHED, FAMILIES, Palette, Size

_FAMILY = min(set(FAMILIES) & set(get_font_names()), key=FAMILIES.index)
_LOCK = RLock()
"""matplotlib's settings are global, and the window draws in other threads."""


class StyledFigure(Figure):
    def __init__(self, size: Size, palette: Palette) -> None:
        super().__init__((size[0] / 72, size[1] / 72), dpi=144, facecolor=palette.paper)
        self._palette = palette

    @contextmanager
    def styled(self) -> Iterator[None]:
        with _LOCK, style.context(["default", _settings(self._palette)]):
            yield

    def savefig(self, *args: Any, **options: Any) -> None:
        with self.styled():
            super().savefig(*args, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, float]]:
        """Shows the figure in a notebook that has not loaded pyplot."""
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue(), {"width": 72 * self.get_figwidth()}


def _settings(palette: Palette) -> dict[str, Any]:
    colours = ("accent", "malignant", "indeterminate", "text", "benign", "muted")
    dashes = ("-", DASHED, "-", ":", "-.", DASHED)
    muted = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
    return dict.fromkeys(muted, palette.muted) | {
        "font.family": _FAMILY,
        "font.size": 11,
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.prop_cycle": cycler(color=[palette[name] for name in colours], linestyle=dashes),
        "grid.color": palette.grid,
        "ytick.major.size": 0,
        "ytick.major.pad": 6,
        "lines.markeredgecolor": palette.paper,
        "lines.solid_capstyle": "butt",
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.borderaxespad": 0,
        "legend.handlelength": 1.6,
        "legend.handletextpad": 0.45,
        "legend.columnspacing": 1.2,
    }
