"""Makes a figure with its axes, and saves one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xcyt.atomic import replacing
from xcyt.charts.style import LIGHT, Palette, Size
from xcyt.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNIT_SQUARE: dict[str, Any] = {"xlim": (-0.01, 1.01), "ylim": (-0.01, 1.01)}


@contextmanager
def canvas(
    size: Size, palette: Palette, margins: tuple[float, ...] = (0, 0, 0, 0), **options: Any
) -> Iterator[tuple[Figure, Axes]]:
    """A figure and its axes, to be drawn on within the block.

    Args:
        margins: Left, top, right and bottom, in points.
        options: Passed to `Figure.add_subplot`.
    """
    from xcyt.charts.figure import StyledFigure

    figure, (width, height) = StyledFigure(size, palette), size
    left, top, right, bottom = margins
    with figure.styled():
        figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
        axes = figure.add_subplot(**options)
        axes.patch.set_visible(False)
        yield figure, axes
        for legend in figure.legends if figure.get_layout_engine() is None else ():
            if legend.get_bbox_to_anchor() is figure.bbox:  # which saving with a margin would move
                legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)


@contextmanager
def line_chart(
    x_label: str,
    y_label: str,
    title: str = "",
    *,
    size: Size = (560, 400),
    palette: Palette = LIGHT,
    **options: Any,
) -> Iterator[tuple[Figure, Axes]]:
    """A `canvas` with level grid lines, fitted margins, and a legend of what has a label."""
    with canvas(size, palette, xlabel=x_label, ylabel=y_label, **options) as (figure, axes):
        figure.set_layout_engine("constrained")
        axes.set_title(title, loc="left", color=palette.text, size=13, weight="bold")
        axes.grid(axis="y")
        yield figure, axes
        if labels := axes.get_legend_handles_labels()[1]:
            columns = max(1, int(size[0] / (40 + 6.5 * max(map(len, labels)))))
            figure.legend(loc="outside lower left", ncols=columns, borderaxespad=0.5)


def guide(axes: Axes, x: Size = (0, 1), y: Size = (0, 1)) -> None:
    """Draw a quiet reference line; by default, the diagonal of chance."""
    axes.plot(x, y, color=axes.xaxis.label.get_color(), lw=0.9, ls="--", zorder=1)


def svg(figure: Figure) -> str:
    """Take away the figure's background, and give it as SVG for the window or a page."""
    figure.set_frameon(False)
    figure.savefig(drawing := StringIO(), format="svg")
    return drawing.getvalue()


def save(figure: Figure, path: Path | str) -> None:
    """Write the whole figure or nothing, as PNG, SVG or PDF by the path's suffix."""
    path = Path(path)
    kind = path.suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path.name}: a chart is saved as .png, .svg or .pdf")
    box = None if figure.get_layout_engine() else figure.bbox_inches.padded(0.2)
    with replacing(path) as temporary:
        figure.savefig(temporary, format=kind, bbox_inches=box)
