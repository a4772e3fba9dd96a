"""`skimage.segmentation.active_contour` at its best, to compare the snake with."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from skimage.filters import gaussian
from skimage.segmentation import active_contour

from tools.evidence.outlined_fields import Trial, overlaps
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Outline

_MARGIN_PX = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are those that `tuned` finds."""

    sigma: float = 1.38
    alpha: float = 0.0112
    beta: float = 0.0313
    w_edge: float = 1.04
    w_line: float = -0.0178
    gamma: float = 0.224


def refine(trial: Trial, settings: Settings | None = None) -> list[Outline]:
    """Each rough outline, refined on a crop so that the field's size costs the peer nothing."""
    options = asdict(settings or Settings())
    sigma = options.pop("sigma")
    refined = []
    for start in geometry.as_points(geometry.as_rings(trial.rough, 48)):
        corner = np.maximum(start.min(axis=0).astype(int) - _MARGIN_PX, 0)
        right, bottom = start.max(axis=0).astype(int) + _MARGIN_PX + 1
        grey = trial.field.pixels[corner[1] : bottom, corner[0] : right].mean(axis=2) / 255
        rows_columns = (start - corner - 0.5)[:, ::-1]
        found = active_contour(gaussian(grey, sigma), rows_columns, max_num_iter=100, **options)
        refined.append(found[:, ::-1] + corner + 0.5)
    return refined


def tuned(trials: Sequence[Trial]) -> Settings:
    """The best mean IoU of a seeded random search, on a few nuclei of each field."""
    sample = [replace(each, reference=each.reference[:5], rough=each.rough[:5]) for each in trials]

    def overlap(settings: Settings) -> float:
        pairs = [overlaps(refine(each, settings), each.reference) for each in sample]
        return float(np.concatenate(pairs).mean())

    random = np.random.default_rng(0)
    best = Settings(sigma=1, alpha=0.015, beta=0.1, w_edge=1, w_line=-0.05, gamma=0.1)
    most = overlap(best)
    for _ in range(200):
        tried = {
            name: float(f"{value * random.lognormal(0, 0.5 * random.integers(2)):.3g}")
            for name, value in asdict(best).items()
        }
        if (found := overlap(Settings(**tried))) > most:
            best, most = Settings(**tried), found
    return best
