"""Refits the prognosis on a laboratory's follow-up, and compares it with the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xcyt.prognosis.recurrence import Origin, PrognosisModel, RecurrenceSurface
from xcyt.progress import Progress
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.training import rsa
from xcyt.training.folds import not_among
from xcyt.training.refit_options import Choices, Method
from xcyt.training.rsa import SURGICAL_INPUTS, PrognosisMetrics, SurvivalData

_TRIVIAL_BRIER = 0.01  # What a model gains from having been fitted on the cases.


@dataclass(frozen=True, kw_only=True)
class PrognosisRefit:
    """The refitted model and, for each set of findings, the current metrics and then its own."""

    model: PrognosisModel
    metrics: dict[tuple[str, ...], tuple[PrognosisMetrics, PrognosisMetrics]]

    @property
    def worse(self) -> bool:
        """Whether the refitted curves have a materially higher Brier score, taken together."""
        briers = [[each.brier for each in pair] for pair in self.metrics.values()]
        current, refitted = np.nanmean(briers, axis=(0, 2))
        return bool(refitted > current + _TRIVIAL_BRIER)


def refit_prognosis(
    cases: SurvivalData, current: PrognosisModel, choices: Choices, progress: Progress
) -> PrognosisRefit:
    cohort = SurvivalData.of(prognostic_cohort())
    cohort = cohort.take(not_among(cohort.factors[:, :-2], cases.factors[:, :-2]))

    def known(training: SurvivalData) -> SurvivalData:
        return training.beside(cohort) if choices.with_cohort else training

    def inputs_for(training: SurvivalData) -> Sequence[str]:
        search = choices.method is Method.SEARCH
        return rsa.select_inputs(training) if search else rsa.PROGNOSTIC_INPUTS

    def compared(surgical: tuple[str, ...]) -> tuple[PrognosisMetrics, PrognosisMetrics]:
        def fit(training: SurvivalData) -> RecurrenceSurface:
            progress(SURGICAL_INPUTS.index(surgical), len(SURGICAL_INPUTS))
            everyone = known(training)
            return rsa.tuned_surface(everyone.knowing(surgical), (*inputs_for(everyone), *surgical))

        tested, in_use = cases.knowing(surgical), current.surface_for(surgical)
        return (
            rsa.cross_validate_prognosis(tested, lambda _: in_use, repeats=2),
            rsa.cross_validate_prognosis(tested, fit, repeats=2),
        )

    metrics = {s: compared(s) for s in SURGICAL_INPUTS if cases.knowing(s).enough}
    origin = Origin.BOTH if choices.with_cohort else Origin.LABORATORY
    model = rsa.fit_prognosis(known(cases), inputs_for(known(cases)), origin=origin)
    return PrognosisRefit(model=model, metrics=metrics)


def follow_up_shortfall(cases: SurvivalData) -> str:
    """Why the cases are too few for a refit, or an empty string."""
    if cases.enough:
        return ""
    return (
        f"Refitting the prognosis needs {rsa.FEWEST_PATIENTS} patients with follow-up, of whom "
        f"{rsa.FEWEST_RECURRENCES} recurred and as many were followed beyond two years; there "
        f"are {len(set(cases.patients))}, and {len(set(cases.patients[cases.recurred]))} recurred."
    )
