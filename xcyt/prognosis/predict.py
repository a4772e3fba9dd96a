"""From findings and worst area to a prognosis, for one patient or for a table of them.

Any finding selects the stage model. Worst area then adjusts the curve, unless the grade is known:
grade already counts nuclear size, and no cohort has both. Worst area alone gives the Wisconsin
curve from cytology, and nothing at all gives the stage model's curve for everyone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.prognosis.kaplan_meier import LAST_MONTH, Curve
from xcyt.prognosis.recurrence import WORST_AREA, Origin, Prognosis, PrognosisModel
from xcyt.prognosis.stage import FINDINGS, GRADE, chances, hazards, stage_model, surface_numbers

INPUTS = (*FINDINGS, WORST_AREA)
"""The columns of an (n, 7) array of inputs. NaN is "not known"."""
_PLAUSIBLE_AREAS = (150.0, 8000.0)  # Wisconsin's, benign or malignant, run from 185 to 4,254.
_NAMES = ("tumour size", "number of positive nodes", "grade", "ER", "PR", "age", "worst area")
_UNITS = (" cm", "", "", "", "", " years", " in the cohort’s units")


class Reason(StrEnum):
    NO_CANCER = "no cancer"
    IN_SITU = "in situ"
    SPREAD = "spread"
    OUT_OF_RANGE = "out of range"


@dataclass(frozen=True, kw_only=True)
class NoPrognosis:
    """Why there is no curve; `str` gives it as a sentence for a clinician.

    Attributes:
        input: For `OUT_OF_RANGE`, its name from `INPUTS`, with the `limits` that it lies outside.
    """

    reason: Reason
    input: str = ""
    limits: tuple[float, float] = (0, 0)

    def __str__(self) -> str:
        match self.reason:
            case Reason.NO_CANCER:
                return "A prognosis is given for a malignant result or a confirmed cancer."
            case Reason.IN_SITU:
                return "The curves are of invasive cancers, and do not apply to cancer in situ."
            case Reason.SPREAD:
                return "The curves do not apply to a cancer that has spread to other organs."
            case Reason.OUT_OF_RANGE:
                column, (least, most) = INPUTS.index(self.input), self.limits
                return (
                    f"The {_NAMES[column]} is outside the range that the curves rest on, "
                    f"{least:g} to {most:g}{_UNITS[column]}."
                )


def prognosis(
    known: Mapping[str, float | None], model: PrognosisModel, *, area_sd: float = 0
) -> Prognosis | NoPrognosis:
    """One patient's curve, from any of the `INPUTS` by name. None is "not known", never zero.

    Args:
        area_sd: The standard deviation of the log of worst area. It widens the band.
    """
    inputs = np.array([[known.get(name) for name in INPUTS]], float)
    if refusal := out_of_range(inputs)[0]:
        return refusal
    stage, months = stage_model(), np.arange(LAST_MONTH + 1)
    names = tuple(name for name, used in zip(INPUTS, inputs_used(inputs)[0], strict=True) if used)
    if names == (WORST_AREA,) and model.has_cytology_curve:
        return replace(model.from_cytology(inputs[0, -1], area_sd), version=stage.version)

    surface = stage.surfaces[surface_numbers(inputs[:, :-1])[0]]
    free, low, high = disease_free(inputs, model, months, area_sd=area_sd)[:, 0].tolist()
    cohorts = [
        replace(cohort, patients=patients)
        for cohort, patients in zip(stage.cohorts, surface.patients, strict=True)
        if patients
    ]
    return Prognosis(
        patient=Curve(
            years=tuple((months / 12).tolist()),
            disease_free=tuple(free),
            low=tuple(low),
            high=tuple(high),
            at_risk=surface.at_risk,
        ),
        cohort=stage.everyone,
        inputs=names,
        neighbours=sum(surface.patients),
        origin=Origin.COHORTS,
        cohorts=(*cohorts, stage.nuclear_size.cohort) if WORST_AREA in names else tuple(cohorts),
        local_patients=model.local_patients,
        version=stage.version,
    )


def disease_free(
    inputs: Floats, model: PrognosisModel, months: Ints, *, area_sd: float = 0
) -> Floats:
    """(3, n, months): the chance of no recurrence, and the low and high ends of its 95% band.

    Args:
        inputs: (n, 7), none of them `out_of_range`.
        area_sd: As for `prognosis`; it widens only the stage model's band.

    Returns:
        NaN where a curve from cytology alone has run out of patients.
    """
    stage, findings, area = stage_model(), inputs[:, :-1], inputs[:, -1]
    monthly, variance = hazards(stage.surfaces, findings)
    by_area = inputs_used(inputs)[:, -1]
    log_ratio, its_variance = stage.nuclear_size.log_ratio(area[by_area], area_sd)
    monthly[by_area] *= np.exp(log_ratio)[:, None]
    variance[by_area] += its_variance
    free = chances(monthly * np.exp(model.local_log_ratio), variance, months)

    cytology = by_area & np.isnan(findings).all(axis=1) & model.has_cytology_curve
    free[:, cytology] = model.chances_from_cytology(area[cytology], months)
    return free


def inputs_used(inputs: Floats) -> Bools:
    """(n, 7): those that are known, less worst area where the grade is."""
    used: Bools = ~np.isnan(inputs)
    used[:, -1] &= ~used[:, INPUTS.index(GRADE)]
    return used


def out_of_range(inputs: Floats) -> list[NoPrognosis | None]:
    """For each of (n, 7) rows, the refusal for its first input that lies beyond the data."""
    limits = (*stage_model().ranges, _PLAUSIBLE_AREAS)
    least, most = np.transpose(limits)
    outside = ((inputs < least) | (inputs > most)) & inputs_used(inputs)
    refusals = [
        NoPrognosis(reason=Reason.OUT_OF_RANGE, input=name, limits=ends)
        for name, ends in zip(INPUTS, limits, strict=True)
    ]
    first = np.where(outside.any(axis=1), outside.argmax(axis=1), -1)
    return [refusals[column] if column >= 0 else None for column in first.tolist()]
