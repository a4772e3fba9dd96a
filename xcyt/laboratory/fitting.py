"""Fits a profile to its references: estimate the scale, measure again, and link what remains."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from xcyt.analysis import at_scale
from xcyt.assessment import FEWEST_NUCLEI, counted_features
from xcyt.case import Case
from xcyt.models.link import benign_logs
from xcyt.models.profile import Profile, Reference, fingerprint
from xcyt.models.references import standing_of
from xcyt.nuclei.names import STATISTICS
from xcyt.nuclei.statistics import summarise
from xcyt.progress import Progress

_RADIUS = STATISTICS.index("mean_radius")
_NEAR_ENOUGH = 0.03
"""An error in scale that is left to the link, being too small to change what the snake does."""
_MOST_PASSES = 3


def fitted(
    profile: Profile,
    load: Callable[[str], Case],
    *,
    references: Sequence[str],
    cancers: Sequence[str] = (),
    progress: Progress | None = None,
) -> Profile:
    """The profile resting on these cases as they now stand, all measured at its best scale.

    Args:
        load: Gives a case by its id. Only one case's pictures are held at a time.
        references: Confirmed benign. Any case with too few nuclei is dropped.
    """

    def measured(case_ids: Sequence[str], scale: float) -> tuple[Reference, ...]:
        found = []
        for done, case_id in enumerate(case_ids):
            if progress:
                progress(done, len(case_ids))
            found.append(as_reference(load(case_id), scale))
        return tuple(filter(None, found))

    scale = profile.cohort_px_per_px or 1.0
    benign = measured(references, scale)
    for _ in range(_MOST_PASSES):
        link = standing_of(benign, ()).link
        if link is None or abs(link.shift[_RADIUS]) < _NEAR_ENOUGH:
            break
        scale *= math.exp(link.shift[_RADIUS])
        benign = measured(references, scale)
    return replace(
        profile, cohort_px_per_px=scale, references=benign, cancers=measured(cancers, scale)
    )


def as_reference(case: Case, scale: float) -> Reference | None:
    """A case measured at `scale` cohort pixels a pixel; None if too few of its nuclei count."""
    features = counted_features(
        at_scale(each, replace(each.field, cohort_px_per_px=scale)) for each in case.fields
    )
    if len(features) < FEWEST_NUCLEI:
        return None
    return Reference(
        case_id=case.id,
        fingerprints=tuple(fingerprint(each.field) for each in case.fields),
        nuclei=len(features),
        statistics=tuple(float(f"{value:.6g}") for value in summarise(features)),
    )


def rough_scale(references: Iterable[Reference], scale: float) -> float:
    """The scale that brings the middle one of some benign cases, measured at `scale`, to size."""
    radius = np.median([reference.statistics[_RADIUS] for reference in references])
    return scale * float(np.exp(benign_logs()[0][_RADIUS]) / radius)
