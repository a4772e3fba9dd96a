"""Trains the nucleus detector further, and writes its weights. It needs `torch` and `onnx`.

    python -m tools.detector REFERENCE_DATA START.onnx resources/detector.onnx

It runs on one core, and the same arguments give the same weights. docs/evidence/detection.md has
the commands that made the shipped ones.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import torch

from tools.detector import nucls
from tools.detector.datasets import DATA_SETS, read_data_set
from tools.detector.examples import (
    Example,
    boxed_example,
    model_labelled_fields,
    real_example,
    red_cell_example,
    synthetic_example,
)
from tools.detector.network import export, load
from tools.detector.training import train

SHARES = {
    "nucls": 0.29,
    "ducts": 0.02,
    "tnbc": 0.25,
    "dsb2018": 0.03,
    "bttfa": 0.08,
    "cytology": 0.025,
    "red cells": 0.015,
    "synthetic": 0.29,
}
"""How often a crop comes from each source."""


def examples(reference_data: Path, smears: int) -> list[Example]:
    """Everything that may be trained on, with this many rendered smears."""
    outlined = [field for name in DATA_SETS for field in read_data_set(reference_data, name)]
    outlined += model_labelled_fields(reference_data)
    boxed = nucls.read_hospitals(reference_data, nucls.TRAINING)
    return [
        *(real_example(field) for field in outlined if not field.held_out),
        *(boxed_example(field) for field in boxed if len(field.boxes)),
        red_cell_example(reference_data),
        *map(synthetic_example, range(smears)),
    ]


def fit(
    material: Sequence[Example], start: Path, weights: Path, *, steps: int, rate: float, seed: int
) -> None:
    """Train on from the weights in `start`, writing the latest to `weights` as it goes."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    for network in train(load(start), material, SHARES, steps=steps, rate=rate, seed=seed):
        export(network, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path)
    parser.add_argument("start", type=Path, help="the ONNX file to start from")
    parser.add_argument("weights", type=Path, help="the ONNX file to write")
    parser.add_argument("--steps", type=int, default=9000)
    parser.add_argument("--smears", type=int, default=640, help="synthetic fields to render")
    parser.add_argument("--rate", type=float, default=1.0, help="multiplies the learning rate")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    material = examples(arguments.reference_data, arguments.smears)
    fit(
        material,
        arguments.start,
        arguments.weights,
        steps=arguments.steps,
        rate=arguments.rate,
        seed=arguments.seed,
    )


if __name__ == "__main__":
    main()
