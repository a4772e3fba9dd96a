"""The classical detectors that ours is set against, each with the settings to tune it over.

CellProfiler needs older libraries than Xcyt does, so this module is also run by the Python of an
environment that has `cellprofiler-library-nightly`, and imports nothing that is not there.

    python -m tools.detector.peers REFERENCE_DATA     prints CellProfiler's results as JSON
    python -m tools.detector.peers --stream N         times it on pictures from standard input
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, segmentation

from tools.benchmarks.timing import milliseconds
from tools.detector.datasets import Labelled, Labels, held_out_fields, timing_fields
from tools.detector.scoring import Tally, tally_labels
from xcyt.arrays import Floats, Pixels


class Settings(NamedTuple):
    """`strictness` multiplies the automatic threshold."""

    haematoxylin: bool
    strictness: float
    diameter_px: int


class Result(NamedTuple):
    settings: Settings
    f1: float
    milliseconds: dict[str, float]


Peer = Callable[[Pixels, Settings], Labels]
_CHOICES = [Settings(*each) for each in product((True, False), (0.85, 1.0, 1.2, 1.4), (10, 14, 20))]


def watershed(pixels: Pixels, settings: Settings) -> Labels:
    """Otsu's threshold, then a watershed on the distance to the edge."""
    stain = filters.gaussian(_stain(pixels, settings), settings.diameter_px / 10)
    mask = ndimage.binary_fill_holes(stain > settings.strictness * filters.threshold_otsu(stain))
    depth = filters.gaussian(ndimage.distance_transform_edt(mask), 1)
    peaks = feature.peak_local_max(
        depth, min_distance=settings.diameter_px // 2, threshold_abs=2, exclude_border=False
    )
    markers = np.zeros(mask.shape, np.int16)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return np.asarray(segmentation.watershed(-depth, markers, mask=mask), dtype=np.int16)


def cellprofiler(pixels: Pixels, settings: Settings) -> Labels:
    """IdentifyPrimaryObjects, with Otsu's threshold and clumps parted by shape."""
    from cellprofiler_library.modules._identifyprimaryobjects import identifyprimaryobjects

    labels = identifyprimaryobjects(
        _stain(pixels, settings),
        threshold_method="Otsu",
        threshold_correction_factor=settings.strictness,
        threshold_smoothing=settings.diameter_px / 7,
        min_size=settings.diameter_px,
        max_size=6 * settings.diameter_px,
        exclude_border_objects=False,
        unclump_method="Shape",
        watershed_method="Shape",
    )
    return np.asarray(labels, dtype=np.int16)


def trial(peer: Peer, reference_data: Path) -> Result:
    """The peer at its best settings for the held-out patients, chosen with their labels in view."""
    held_out = held_out_fields(reference_data)
    scores = {settings: _f1(peer, settings, held_out) for settings in _CHOICES}
    best = max(scores, key=scores.__getitem__)
    times = {
        name: milliseconds(partial(peer, pixels, best), repeats=repeats(pixels))
        for name, pixels in timing_fields(held_out).items()
    }
    return Result(best, scores[best], times)


def repeats(pixels: Pixels) -> int:
    """How often to time a picture. A few runs of a small one would mostly time the noise."""
    return max(3, 20_000_000 // pixels[..., 0].size)


def _f1(peer: Peer, settings: Settings, fields: Sequence[Labelled]) -> float:
    return sum((tally_labels(peer(f.pixels, settings), f.labels) for f in fields), Tally()).f1


def _stain(pixels: Pixels, settings: Settings) -> Floats:
    """How deeply each pixel is stained, from 0 to 1."""
    if settings.haematoxylin:
        return np.asarray((4 * color.rgb2hed(pixels)[..., 0]).clip(0, 1))
    return np.asarray(1 - color.rgb2gray(pixels))


def _streamed(diameter_px: int) -> float:
    """CellProfiler's processor seconds on RGB pictures that each follow a width and a height."""
    settings, seconds = Settings(False, 1.0, diameter_px), 0.0
    cellprofiler(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8), settings)
    while header := sys.stdin.buffer.read(16):
        width, height = np.frombuffer(header, np.int64)
        pixels = np.frombuffer(sys.stdin.buffer.read(3 * width * height), np.uint8)
        start = time.process_time()
        cellprofiler(pixels.reshape(height, width, 3), settings)
        seconds += time.process_time() - start
    return seconds


if __name__ == "__main__":
    if sys.argv[1] == "--stream":
        print(_streamed(int(sys.argv[2])))
    else:
        print(json.dumps(trial(cellprofiler, Path(sys.argv[1]))))
