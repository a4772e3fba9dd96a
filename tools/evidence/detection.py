"""Scores detection, from pixels to outlines and with no scale given, against labelled images.

    python -m tools.evidence.detection REFERENCE_DATA
    python -m tools.evidence.detection REFERENCE_DATA --weights W.onnx --unseen dsb2018

The first scores the shipped network on the held-out patients and measures the selection's bias.
The second scores a network trained with `--without dsb2018` on the whole of that data set.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from tools.detector.bias import fates, pleomorphic_smears
from tools.detector.datasets import DATA_SETS, Labelled, held_out_fields, read_data_set
from tools.detector.examples import label_image
from tools.detector.scoring import Tally, tally_outlines
from tools.evidence.markdown import print_table
from xcyt.arrays import Pixels
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.detection import network
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.formats import read_outlines


def score(fields: Sequence[Labelled], *, grey: bool = False, zoom: float = 1.0) -> Tally:
    """The pooled agreement, when the pictures are first made grey or magnified."""
    tally = Tally()
    for field in fields:
        pixels = _as_seen(field.pixels, grey=grey, zoom=zoom)
        outlines = [nucleus.outline / zoom for nucleus in detect(Field(pixels=pixels))]
        tally += tally_outlines(outlines, field.labels)
    return tally


def wisconsin_fields(reference_data: Path) -> list[Labelled]:
    """The original images. Only their clearer nuclei are outlined, so only recall means much."""
    fields = []
    for path in sorted((reference_data / "wisconsin" / "images").glob("*.gif")):
        pixels = read_field(path).pixels
        nuclei = read_outlines(path.with_suffix(".reference.geojson")).nuclei
        labels = label_image([nucleus.outline for nucleus in nuclei], pixels.shape[:2])
        fields.append(Labelled(data_set="wisconsin", name=path.stem, pixels=pixels, labels=labels))
    return fields


def _as_seen(pixels: Pixels, *, grey: bool, zoom: float) -> Pixels:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    seen = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=method)
    if grey:
        seen = cv2.cvtColor(cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return np.asarray(seen, dtype=np.uint8)


def _show_scores(tallies: dict[str, Tally]) -> None:
    rows = (
        (name, tally.true, *(f"{rate:.3f}" for rate in (tally.f1, tally.precision, tally.recall)))
        for name, tally in tallies.items()
    )
    print_table(("Images", "Nuclei", "F1", "Precision", "Recall"), rows)


def _bias_rows(name: str, fields: list[Labelled]) -> Iterator[tuple[str, ...]]:
    every = fates(fields)
    larger = every.of_the_larger_half()
    for measure, fate, values in (
        ("area", every, every.area),
        ("roundness", every, every.roundness),
        ("roundness, larger half", larger, larger.roundness),
    ):
        thirds = (f"{share:.0%}" for share in fate.counted_by_thirds(values))
        yield (name, measure, *thirds, f"{fate.ratio(values):.2f}")


def _show_shipped(reference_data: Path) -> None:
    held_out = held_out_fields(reference_data)
    tallies = {"Held-out patients": score(held_out), "In grey": score(held_out, grey=True)}
    tallies |= {f"Magnified {zoom} times": score(held_out, zoom=zoom) for zoom in (0.5, 2, 5)}
    _show_scores(tallies)
    wisconsin = score(wisconsin_fields(reference_data))
    print(f"Wisconsin: {wisconsin.matched} of {wisconsin.true}, IoU {wisconsin.mean_iou:.2f}\n")
    print_table(
        ("Nuclei", "By", "Lowest third", "Middle", "Highest", "Mean, counted over all"),
        chain(
            _bias_rows("Held-out patients", held_out),
            _bias_rows("Synthetic cancers", pleomorphic_smears(20)),
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path)
    parser.add_argument("--weights", help="an ONNX file to use in place of the shipped network")
    parser.add_argument("--unseen", choices=DATA_SETS, help="a data set that it was not trained on")
    arguments = parser.parse_args()
    chosen = cv2.dnn.readNet(arguments.weights) if arguments.weights else network.shipped_network()
    with mock.patch.object(network, "shipped_network", return_value=chosen):
        if arguments.unseen:
            fields = read_data_set(arguments.reference_data, arguments.unseen)
            _show_scores({arguments.unseen: score(fields), "In grey": score(fields, grey=True)})
        else:
            _show_shipped(arguments.reference_data)


if __name__ == "__main__":
    main()
