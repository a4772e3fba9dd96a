"""Finds the nuclei of a field: the network proposes outlines, and the snake finishes them."""

import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import shapely

from xcyt.imaging.field import Field
from xcyt.nuclei import geometry, snake
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.detection.cell_types import cell_types
from xcyt.nuclei.detection.network import BEST_DIAMETER_PX, Proposals, Window, look
from xcyt.nuclei.detection.selection import LEAST_CONFIDENCE, SURE, exclusions, worth_showing
from xcyt.nuclei.detection.zoom import best_zoom
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement import measure
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus, Source
from xcyt.progress import Progress

_LEAST_CONFIDENCE_WHEN_CLICKED = 0.12
_MOSTLY_A_MARK = 0.6
_CLICK_ZOOMS = (0.5, 1, 1.7)
_LEAST_DIAMETER_PX = 2.0
_POINTS = 48
_REACH = 0.3

# In the network's pixels.
_TILE_PX = 768
_MARGIN_PX = 56
_SECOND_MARGIN_PX = 24
_LARGE_PX, _GIANT_PX = 24, 48
_EDGE_PX = 1.2


def detect(
    field: Field,
    *,
    region: tuple[int, int, int, int] | None = None,
    progress: Progress | None = None,
) -> list[Nucleus]:
    """Every nucleus found, from the top down, with its type and any reason not to count it.

    The scale need not be known. Any number of threads may call this at once.

    Args:
        region: The x, y, width and height within which a nucleus's centre must lie.
        progress: Called with the tiles done and their total; it may raise to cancel.
    """
    whole = _whole(field)
    x, y, width, height = region or whole
    wanted = Window(x, y, x + width, y + height).within(whole)
    if wanted.width <= 0 or wanted.height <= 0:
        return []
    zoom = best_zoom(field)
    # Neighbours just outside a region still crowd the nuclei within it.
    found = _search(field, wanted.grown(_MARGIN_PX / zoom).within(whole), zoom, progress)
    return as_nuclei(field, settled(field, found, zoom), zoom, wanted)


def settled(
    field: Field, seen: Proposals, zoom: float, least_confidence: float = LEAST_CONFIDENCE
) -> Proposals:
    """One proposal a nucleus, from those that the network made at `zoom`.

    The largest nuclei decide a call, and debris that passes for one seldom does so at two
    magnifications. So each large one that might count is seen again at its own size, and that view
    stands if it is doubtful. It always stands for a giant, which the first view misjudges.
    """
    found = worth_showing(seen[seen.marked < _MOSTLY_A_MARK], least_confidence)
    centres, diameters = found.centres, found.diameters
    giant = diameters * zoom > _GIANT_PX
    replaced, views = np.zeros(len(found), bool), []
    for at in np.flatnonzero(giant | (diameters * zoom > _LARGE_PX) & (found.confidence >= SURE)):
        margin_px = _MARGIN_PX if giant[at] else _SECOND_MARGIN_PX
        again = _under(field, centres[at], BEST_DIAMETER_PX / diameters[at], margin_px)
        if giant[at] or not (again.confidence > LEAST_CONFIDENCE).any():
            replaced[at] = True
            views.append(again)
    if not views:
        return found
    return worth_showing(Proposals.pooled([found[~replaced], *views]), least_confidence)


def as_nuclei(field: Field, found: Proposals, zoom: float, wanted: Window) -> list[Nucleus]:
    """The finished and typed nuclei whose centres are `wanted`, judged among all those found."""
    found = _finished(field, found[found.centres.imag.argsort()], zoom)
    types = cell_types(found)
    outlines = geometry.as_outlines(list(geometry.as_points(found.rings)))
    # Measuring lifts this reason if it disagrees, and no other would be left to hold one out.
    cut = measure.cut_by_edge(field, measure.rings_of(outlines))
    reasons = exclusions(field, found, types, cut)
    return [
        Nucleus(
            outline=outlines[index],
            source=Source.DETECTED,
            confidence=found.confidence.item(index),
            cell_type=types[index],
            selection_version=SELECTION_VERSION,
            excluded=reasons[index],
        )
        for index in np.flatnonzero(wanted.holds(geometry.centres(found.rings)))
    ]


def nucleus_at(field: Field, x: float, y: float) -> Nucleus | None:
    """The nucleus that a person has pointed to, however faint; None if nothing is there.

    Pointing asks for it to be counted, so its type is unknown unless it looks epithelial.
    """
    if not _whole(field).holds(np.array(complex(x, y))):
        return None
    zoom = best_zoom(field)
    seen = Proposals.pooled(_under(field, complex(x, y), zoom * by) for by in _CLICK_ZOOMS)
    seen = seen[seen.confidence > _LEAST_CONFIDENCE_WHEN_CLICKED]
    found = _finished(field, seen[seen.confidence.argsort()[-1:]], zoom)
    if not len(found):
        return None
    (cell_type,) = cell_types(found)
    return Nucleus(
        outline=geometry.as_outline(geometry.as_points(found.rings[0])),
        source=Source.DETECTED,
        edited=True,
        selection_version=SELECTION_VERSION,
        confidence=float(found.confidence[0]),
        cell_type=cell_type if cell_type.may_count else CellType.UNKNOWN,
        excluded=Exclusion.CUT if measure.cut_by_edge(field, found.rings)[0] else None,
    )


def _search(field: Field, window: Window, zoom: float, progress: Progress | None) -> Proposals:
    tiles = _tiles(window, _TILE_PX / zoom)
    parts = []
    for done, tile in enumerate(tiles, start=1):
        seen = _around(field, tile, zoom)
        # Tiles overlap, so that a nucleus on a seam is seen twice and never missed by both.
        near = tile.grown(_MARGIN_PX / zoom / 4).holds(seen.centres)
        parts.append(seen[near])
        if progress:
            progress(done, len(tiles))
    return Proposals.pooled(parts)


def _whole(field: Field) -> Window:
    return Window(0, 0, field.width, field.height)


def _around(field: Field, window: Window, zoom: float, margin_px: int = _MARGIN_PX) -> Proposals:
    """What is seen in a window, with enough of its surroundings to judge by."""
    seen, _ = look(field.pixels, window.grown(margin_px / zoom).within(_whole(field)), zoom)
    return seen[seen.marked < _MOSTLY_A_MARK]


def _under(field: Field, point: complex, zoom: float, margin_px: int = _MARGIN_PX) -> Proposals:
    """The proposals that hold a point."""
    x, y = round(point.real), round(point.imag)
    seen = _around(field, Window(x, y, x, y), zoom, margin_px)
    shapes = shapely.polygons(geometry.as_points(seen.rings))
    return seen[np.asarray(shapely.contains_xy(shapes, point.real, point.imag))]


def _tiles(window: Window, side_px: float) -> list[Window]:
    def cuts(start: int, stop: int) -> list[int]:
        count = math.ceil((stop - start) / side_px)
        return [round(at) for at in np.linspace(start, stop, count + 1)]

    rows = pairwise(cuts(window.top, window.bottom))
    columns = pairwise(cuts(window.left, window.right))
    return [Window(x0, y0, x1, y1) for (y0, y1), (x0, x1) in product(rows, columns)]


def _finished(field: Field, found: Proposals, zoom: float) -> Proposals:
    """With smooth outlines on the nuclei's edges, or on the field's where that cuts them."""
    rings = _interpolated(found.rings)
    snapped = _snapped(field, rings, near_px=_EDGE_PX / zoom)
    cut = measure.cut_by_edge(field, snapped)
    refined = snake.fitted(field, list(geometry.as_points(rings[~cut])), reach=_REACH)
    snapped[~cut] = _snapped(field, geometry.as_rings(refined, _POINTS), near_px=0)
    finished = replace(found, rings=snapped)
    return finished[finished.diameters > _LEAST_DIAMETER_PX]


def _interpolated(rings: Rings) -> Rings:
    """The smoothest curves through the network's few points."""
    turns = np.fft.fftfreq(rings.shape[1], 1 / rings.shape[1]).astype(int)
    spectra = np.zeros((len(rings), _POINTS), np.complex128)
    spectra[:, turns] = np.fft.fft(rings, norm="forward")
    return np.fft.ifft(spectra, norm="forward")


def _snapped(field: Field, rings: Rings, *, near_px: float) -> Rings:
    """The rings, with the points that are near or past the field's edge put on it."""
    x, y = (
        np.select([places < near_px, places > limit - near_px], [0, limit], places)
        for places, limit in ((rings.real, field.width), (rings.imag, field.height))
    )
    return np.asarray(x + 1j * y)
