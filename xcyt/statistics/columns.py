"""The cohort's ten features and 30 statistics, in the order of its columns.

These are fixed by the published data. What Xcyt measures, which may be more, is listed in
`xcyt.nuclei.measurement.feature_definitions`.
"""

import numpy as np

FEATURES = (
    "radius",
    "texture",
    "perimeter",
    "area",
    "smoothness",
    "compactness",
    "concavity",
    "concave_points",
    "symmetry",
    "fractal_dimension",
)
SUMMARIES = ("mean", "se", "worst")
STATISTICS = tuple(f"{summary}_{feature}" for summary in SUMMARIES for feature in FEATURES)

LARGEST_AREA = "largest_area"
"""The upper tail of nuclear area, which the cohort's worst of 16 nuclei dilutes in a large case."""
VALUES = (*STATISTICS, LARGEST_AREA)
"""What a case is diagnosed from."""

LENGTH_POWER = {"radius": 1, "perimeter": 1, "area": 2}
"""The power of length in each feature that has a size; the others are pure numbers."""
LENGTH_POWERS = np.array([LENGTH_POWER.get(name, 0) for name in FEATURES] * len(SUMMARIES), float)
"""The same for each of the 30 statistics."""


def in_words(name: str) -> str:
    """A feature or a statistic as it is shown: `se_concave_points` is "SE concave points"."""
    words = name.replace("_", " ")
    return "SE" + words[2:] if name.startswith("se_") else words.capitalize()
