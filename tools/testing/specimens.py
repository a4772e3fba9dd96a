"""Specimens to render, which vary as a laboratory's cases do."""

from dataclasses import replace

import numpy as np

from tools.build.samples import SAMPLES
from tools.smear import Specimen

Slide = tuple[Specimen, int]
"""A specimen and the seed that lays it out."""


def typical(kind: str) -> Specimen:
    """One of the samples, on a smaller field."""
    return replace(SAMPLES[kind][0], width_um=190, height_um=140, nuclei=28)


def slides(kind: str, count: int, *, seed: int) -> list[Slide]:
    """Specimens like one of the samples, whose size varies between cases as in the cohort."""
    generator = np.random.default_rng(seed)
    usual = typical(kind)
    return [
        (
            replace(
                usual,
                radius_um=usual.radius_um * generator.lognormal(0, 0.13),
                chromatin=usual.chromatin * generator.lognormal(0, 0.15),
            ),
            1000 * seed + number,
        )
        for number in range(count)
    ]
