"""Scans a slide block by block, and gives the results as they come."""

import time
from collections.abc import Callable
from itertools import product

from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.imaging.slide import Slide
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.measurement.measure import measured
from xcyt.progress import Progress
from xcyt.workflows.scan.nuclei import SlideNuclei
from xcyt.workflows.scan.result import Scan

_BLOCK_PX, _MARGIN_PX = 2048, 160


def scan_slide(
    slide: Slide,
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    so_far: Callable[[Scan], None] | None = None,
) -> Scan:
    """Find, type and measure every nucleus of a slide.

    Args:
        jobs: How many cores to use; by default all.
        progress: Called in this thread; it may raise to cancel.
        so_far: Called in this thread, now and then, with the results so far.

    Raises:
        InputError: The slide cannot be read, or its scale contradicts the profile.
    """
    whole = slide.region(0, 0, slide.width, slide.height)
    scale = calibrated(slide.field(slide.region(0, 0, 1, 1)), profile, um_per_px=um_per_px)
    corners = list(product(range(0, slide.height, _BLOCK_PX), range(0, slide.width, _BLOCK_PX)))
    parts, due = [], 0.0
    for done, (y, x) in enumerate(corners, start=1):
        region = slide.region(x - _MARGIN_PX, y - _MARGIN_PX, *[_BLOCK_PX + 2 * _MARGIN_PX] * 2)
        field = calibrated(slide.field(region), profile, um_per_px=um_per_px)
        found = detect(field, region=(x - region.x, y - region.y, _BLOCK_PX, _BLOCK_PX))
        parts.append(SlideNuclei.of(measured(field, found), complex(region.x, region.y)))
        if progress:
            progress(done, len(corners))
        if so_far and found and time.monotonic() > due:
            nuclei = SlideNuclei.pooled(parts)
            so_far(Scan(whole=whole, um_per_px=scale.um_per_px, nuclei=nuclei, complete=False))
            due = time.monotonic() + 1
    return Scan(whole=whole, um_per_px=scale.um_per_px, nuclei=SlideNuclei.pooled(parts))
