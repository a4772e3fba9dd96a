"""Scores detection, typing and the choice of nuclei on labelled images, with no scale given.

    python -m tools.evidence.detection REFERENCE_DATA [--weights W.onnx] [--validation]

It prints the tables of docs/evidence/detection.md. With `--validation` it scores only NuCLS's
validation hospitals, which are the ones to choose a limit on.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from tools.detector import captions, counting, nucls
from tools.detector.bias import fates, pleomorphic_smears
from tools.detector.datasets import Labelled, held_out_fields
from tools.detector.examples import label_image
from tools.detector.scoring import Tally, tally_outlines
from tools.evidence.markdown import print_table
from xcyt.arrays import Pixels
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.composition import type_counts
from xcyt.nuclei.detection import network
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.formats import read_outlines
from xcyt.nuclei.nucleus import CellType

_SMEARS = ("aspirates/*/*.jpg", "wisconsin/images/*.gif", "cytology/images/*.png")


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


def _show_outlines(reference_data: Path) -> None:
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


def _show_shares(groups: dict[str, counting.Shares]) -> None:
    rows = (
        (name, nuclei, *(f"{share:.1%}" for share in shares))
        for name, (nuclei, *shares) in groups.items()
    )
    print_table(("Nuclei", "Number", "Found", "Counted", "Typed inflammatory"), rows)


def _show_sections(reference_data: Path, hospitals: tuple[str, ...]) -> None:
    fields = nucls.read_hospitals(reference_data, hospitals)
    grey = [replace(each, pixels=_as_seen(each.pixels, grey=True, zoom=1)) for each in fields]
    each = {
        name: list(counting.in_sections(f for f in fields if f.name.split("-")[1] == name))
        for name in hospitals
    }
    marked = {"all": list(chain(*each.values())), **each, "grey": list(counting.in_sections(grey))}
    groups: dict[str, counting.Shares] = {}
    for name, labels in counting.SECTION_GROUPS.items():
        groups |= {f"{name}, {part}": counting.shares(marked[part], *labels) for part in marked}
    _show_shares(groups)


def _show_smears(reference_data: Path) -> None:
    cervical = list(counting.in_cervical_smears(reference_data))
    blood = list(counting.in_blood_films(reference_data))
    groups = {name: counting.shares(cervical, *of) for name, of in counting.CRIC_GROUPS.items()}
    kinds = sorted({each.label for each in blood})
    _show_shares(groups | {kind: counting.shares(blood, kind) for kind in kinds})
    rows = []
    for pattern in _SMEARS:
        fields = [read_field(path).pixels for path in sorted(reference_data.glob(pattern))]
        for grey in (False, True):
            shown = (Field(pixels=_as_seen(pixels, grey=grey, zoom=1)) for pixels in fields)
            nuclei = list(chain(*map(detect, shown)))
            counted = sum(nucleus.excluded is None for nucleus in nuclei)
            inflammatory = type_counts(nuclei).get(CellType.INFLAMMATORY, 0)
            rows.append((pattern + ", grey" * grey, len(nuclei), counted, inflammatory))
    print_table(("Fields", "Found", "Counted", "Typed inflammatory"), rows)


def _show_captions(reference_data: Path) -> None:
    paths = [path for pattern in _SMEARS for path in sorted(reference_data.glob(pattern))]
    effects = [captions.effect(read_field(path).pixels, seed) for seed, path in enumerate(paths)]
    print_table(captions.Effect._fields, [np.sum(effects, axis=0).tolist()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path)
    parser.add_argument("--weights", help="an ONNX file to use in place of the shipped network")
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()
    data = arguments.reference_data
    chosen = cv2.dnn.readNet(arguments.weights) if arguments.weights else network.shipped_network()
    with mock.patch.object(network, "shipped_network", return_value=chosen):
        _show_sections(data, nucls.VALIDATION if arguments.validation else nucls.TEST)
        if not arguments.validation:
            _show_smears(data)
            _show_captions(data)
            _show_outlines(data)


if __name__ == "__main__":
    main()
