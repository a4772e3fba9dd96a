"""Which nuclei an assessment's warnings are about."""

from collections.abc import Callable, Sequence
from statistics import median

from xcyt.assessment.result import Assessment
from xcyt.assessment.sampling import as_pictures
from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.nuclei.composition import mostly_inflammatory
from xcyt.nuclei.nucleus import CellType, Nucleus, Source
from xcyt.nuclei.outline_checks import misplaced

_EXTREMES = 3
"""A worst value is the mean of so many nuclei."""
_FAR_OFF = 5
"""Times the usual area. Only such outlines make measured statistics contradict one another."""
_OF_THE_LIGHT = ("brightness", "red_light", "blue_light")


def warned_nuclei(case: Case, assessment: Assessment) -> dict[str, list[str]]:
    """By field id, the ids of the nuclei that gave rise to a warning, in the case's order.

    It is empty where no warning is about particular nuclei, as with a missing profile.
    """
    why = assessment.diagnosis.why if assessment.diagnosis else assessment.why
    warned = set(_behind(why, case, assessment)) if why else set()
    inflamed = any(
        each and each.cause is Cause.INFLAMMATORY for each in (why, *assessment.concerns)
    )
    for picture in as_pictures(case.fields) if inflamed else ():
        if mostly_inflammatory(nuclei := [n for each in picture for n in each.nuclei]):
            warned.update(n for n in nuclei if n.cell_type is CellType.INFLAMMATORY)
    if not warned:
        return {}
    by_field = {each.id: [n.id for n in each.nuclei if n in warned] for each in case.fields}
    return {field_id: ids for field_id, ids in by_field.items() if ids}


def _behind(why: Reason, case: Case, assessment: Assessment) -> Sequence[Nucleus]:
    scores = {score.field_id: score for score in assessment.fields}
    judged = [each for each in case.fields if assessment.leading in (None, scores[each.id].profile)]
    named = [each for each in judged if each.field.name == why.facts.get("field")] or judged

    def counted(wanted: Callable[[OutlinedField], bool] = lambda _: True) -> list[Nucleus]:
        return [n for each in filter(wanted, named) for n in each.nuclei if n.counts]

    match why.cause:
        case Cause.MISPLACED_OUTLINES:
            astray = counted(lambda each: misplaced(each.field, each.nuclei))
            return [n for n in astray if n.source is not Source.DETECTED]
        case Cause.UNLIKE_PICTURE if why.facts["quality"] not in _OF_THE_LIGHT:
            return counted()
        case Cause.UNLIKE_REFERENCES | Cause.UNLIKE_COHORT:
            return _beyond(why, counted())
        case Cause.IMPOSSIBLE:
            areas = {each: (each.features or {})["area"] for each in counted()}
            usual = median(areas.values())
            return [each for each in areas if not 1 / _FAR_OFF < areas[each] / usual < _FAR_OFF]
        case Cause.MALIGNANT_FIELD:
            return counted(lambda each: scores[each.id].call is Call.MALIGNANT)
    return []


def _beyond(why: Reason, nuclei: Sequence[Nucleus]) -> Sequence[Nucleus]:
    """Those whose own value is past the known cases' statistic, or else the few nearest to it."""
    feature = str(why.facts["statistic"]).partition("_")[2]
    too_high = float(why.facts["value"]) > float(why.facts["most"])
    sign, limit = (1, float(why.facts["most"])) if too_high else (-1, float(why.facts["least"]))
    past = {each: sign * ((each.features or {})[feature] - limit) for each in nuclei}
    ranked = sorted(past, key=past.__getitem__, reverse=True)
    return ranked[: max(_EXTREMES, sum(value > 0 for value in past.values()))]
