"""Times detection, from pixels to outlines, beside CellProfiler and a scikit-image watershed.

    python -m venv /tmp/cellprofiler
    /tmp/cellprofiler/bin/pip install --pre cellprofiler-library-nightly
    XCYT_CELLPROFILER_PYTHON=/tmp/cellprofiler/bin/python python -m tools.benchmarks.detect

XCYT_REFERENCE_DATA names the folder of labelled images. Ours is told nothing of the scale; each
peer runs at the best of 24 settings for the very images that it is scored on.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.detector import peers
from tools.detector.datasets import held_out_fields, timing_fields
from tools.detector.scoring import Tally, tally_outlines
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.detector import detect


def timings() -> Iterator[Timing]:
    reference_data = Path(os.environ["XCYT_REFERENCE_DATA"])
    results = {"scikit-image watershed": peers.trial(peers.watershed, reference_data)}
    if python := os.environ.get("XCYT_CELLPROFILER_PYTHON"):
        command = [python, "-m", "tools.detector.peers", str(reference_data)]
        results["CellProfiler"] = peers.Result(*json.loads(subprocess.check_output(command)))

    held_out = held_out_fields(reference_data)
    for size, pixels in timing_fields(held_out).items():
        ours = milliseconds(partial(detect, Field(pixels=pixels)), repeats=peers.repeats(pixels))
        for peer, result in results.items():
            theirs = result.milliseconds[size]
            yield Timing(
                work=f"Detecting a {size} field",
                value=ours,
                target=theirs / (3 if peer == "CellProfiler" else 2),
                peer=peer,
                peer_value=theirs,
            )
    tally = Tally()
    for field in held_out:
        outlines = [nucleus.outline for nucleus in detect(Field(pixels=field.pixels))]
        tally += tally_outlines(outlines, field.labels)
    for peer, result in results.items():
        yield Timing(
            work="Detection's error on held-out patients, 1 − F1",
            value=100 * (1 - tally.f1),
            unit="%",
            peer=peer,
            peer_value=100 * (1 - result.f1),
        )


if __name__ == "__main__":
    show(timings())
