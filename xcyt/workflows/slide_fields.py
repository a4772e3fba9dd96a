"""Chooses the fields of a whole slide that most need a look.

Pooling a whole smear would bury a small cancer among benign cells, so fields are ranked by how
atypical they are, and not by how typical.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from xcyt.assessment.model import shipped_model
from xcyt.case import OutlinedField
from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.imaging.suitability import unsuitable
from xcyt.imaging.survey import USUAL_UM_PER_PX, Candidate, survey
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.measurement.measure import measured
from xcyt.progress import Progress, part_of
from xcyt.statistics.from_nuclei import counted_features, summarise

SUGGESTED_FIELDS = 6
_CLOSE_LOOKS = 40
_MOST_CLOSE_LOOKS = 120
"""How far the search goes on while too few fields have proved usable."""
_FEWEST_NUCLEI = 10
_SURVEY_SHARE = 0.6
"""Of the time."""


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """A field of a slide, with the slide's own scale.

    Attributes:
        nuclei: How many in it are sharp, whole and apart.
        atypia: Its score on the cohort's plane, which only ranks the fields.
    """

    field: Field
    nuclei: int
    atypia: float


def suggest_fields(
    slide: Slide,
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    progress: Progress | None = None,
) -> list[Suggestion]:
    """Up to six sharp, cellular, well-spread fields that do not overlap, most atypical first.

    Raises:
        InputError: The slide has no such field, or its scale contradicts the profile.
    """
    surveying, looking = part_of(progress, 0, _SURVEY_SHARE), part_of(progress, _SURVEY_SHARE, 1)
    corner = calibrated(slide.field(slide.region(0, 0, 1, 1)), profile, um_per_px=um_per_px)
    candidates = survey(slide, corner.um_per_px or USUAL_UM_PER_PX, surveying)
    found: list[Suggestion] = []
    for looks, region in enumerate(islice(_shortlist(candidates), _MOST_CLOSE_LOOKS), start=1):
        if suggestion := _look_closely(slide.field(region), profile, um_per_px):
            found = sorted([*found, suggestion], key=lambda each: -each.atypia)[:SUGGESTED_FIELDS]
        looking(min(looks, _CLOSE_LOOKS), _CLOSE_LOOKS + 1)
        if looks >= _CLOSE_LOOKS and len(found) == SUGGESTED_FIELDS:
            break
    if not found:
        raise InputError(
            unsuitable(Field(pixels=slide.overview(), name=slide.path.name))
            or f"{slide.path.name} has no field with {_FEWEST_NUCLEI} sharp, well-spread nuclei. "
            "Frame its cells yourself in the window."
        )
    looking(1, 1)
    return found


def _shortlist(candidates: list[Candidate]) -> Iterator[SlideRegion]:
    """Three with the largest nuclei, then the most cellular, in turn.

    The cellular ones are there in case the survey has taken clumps for large nuclei.
    """
    taken: list[SlideRegion] = []
    largest = _apart(sorted(candidates, key=lambda each: -each.largest_um), taken)
    fullest = _apart(sorted(candidates, key=lambda each: -each.nuclei), taken)
    return filter(None, chain.from_iterable(zip_longest(largest, largest, largest, fullest)))


def _apart(candidates: Iterable[Candidate], taken: list[SlideRegion]) -> Iterator[SlideRegion]:
    for candidate in candidates:
        if not overlaps_any(candidate.region, taken):
            taken.append(candidate.region)
            yield candidate.region


def overlap(one: SlideRegion, other: SlideRegion) -> bool:
    """Whether two regions share pixels, so that their fields would count some nuclei twice."""
    across = one.x < other.x + other.width and other.x < one.x + one.width
    down = one.y < other.y + other.height and other.y < one.y + one.height
    return one.slide == other.slide and across and down


def overlaps_any(region: SlideRegion, others: Iterable[SlideRegion]) -> bool:
    return any(overlap(region, other) for other in others)


def _look_closely(
    field: Field, profile: Profile | None, um_per_px: float | None
) -> Suggestion | None:
    if unsuitable(field):
        return None
    scaled = calibrated(field, profile, um_per_px=um_per_px)
    accepted = [nucleus for nucleus in detect(scaled) if nucleus.excluded is None]
    features = counted_features([OutlinedField(field=scaled, nuclei=measured(scaled, accepted))])
    if len(features) < _FEWEST_NUCLEI:
        return None
    score = shipped_model().diagnosis.score(summarise(features))
    return Suggestion(field=field, nuclei=len(features), atypia=float(score))
