"""Specimens to render, which vary as a laboratory's cases do."""

from dataclasses import replace

import numpy as np

from tools.build.samples import SAMPLES
from tools.smear import Specimen


def specimens(kind: str, count: int, *, seed: int) -> list[tuple[Specimen, int]]:
    """Small specimens like one of the samples, each with the seed that lays it out.

    Their nuclei's size varies between cases as in the cohort.
    """
    generator = np.random.default_rng(seed)
    usual = replace(SAMPLES[kind][0], width_um=190, height_um=140, nuclei=28)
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
