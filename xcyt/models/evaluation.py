"""Evaluates the shipped model's design on the Wisconsin cohorts, in a few seconds."""

from xcyt.models.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.models.design import VISUAL_PLANE, XCYT_PLANE
from xcyt.models.figures import Comparisons, Evaluation, PublishedFits
from xcyt.models.model import shipped_model
from xcyt.models.performance import PrognosisFigures, cross_validate, cross_validate_prognosis
from xcyt.models.prognosis import RecurrenceSurface
from xcyt.models.recurrence import Followed, fit_surface
from xcyt.models.separation import Labelled, single_planes
from xcyt.models.surface import Surface

PUBLISHED_VISUAL_PLANE = Surface(
    weights=(0.303, -0.0087, 0.227, 0.210, 0.0096, 0.230, 0.16, 0.126, 0.304), offset=-5.14
)
# The source calls a sum of 50 or more malignant. Sums are whole numbers, so that is above 49.5.
PUBLISHED_ROUNDED_PLANE = Surface(weights=(3, 0, 2, 2, 0, 2, 2, 1, 3), offset=-49.5)


def evaluate(comparisons: Comparisons | None = None) -> Evaluation:
    """Refit in ten repeats of cross-validation: ten-fold, and five-fold for prognosis."""
    model = shipped_model()
    diagnostic, visual = diagnostic_cohort(), visual_cohort().training_cases()
    cytology, *_, everything = model.prognosis.surfaces
    return Evaluation(
        model=model.version,
        diagnosis=cross_validate(XCYT_PLANE, diagnostic.statistics, diagnostic.malignant),
        visual=cross_validate(
            VISUAL_PLANE, visual.grades, visual.malignant, patients=visual.samples
        ),
        prognosis=_refitted_like(cytology),
        prognosis_with_size_and_nodes=_refitted_like(everything),
        fits=_published_fits(),
        comparisons=comparisons,
    )


def _refitted_like(surface: RecurrenceSurface) -> PrognosisFigures:
    share = surface.neighbours / len(surface.months)
    return cross_validate_prognosis(
        Followed.of(prognostic_cohort()).knowing(surface.inputs),
        lambda cases: fit_surface(cases, surface.inputs, pooled=surface.pooled, share=share),
    )


def _published_fits() -> PublishedFits:
    diagnostic, visual = diagnostic_cohort(), visual_cohort().training_cases()
    three = XCYT_PLANE.labelled(diagnostic.statistics, diagnostic.malignant)
    thirty = Labelled(diagnostic.statistics, diagnostic.malignant)
    nine = Labelled(visual.grades, visual.malignant)
    on_three, on_thirty, on_nine = single_planes([three, thirty, nine])
    return PublishedFits(
        plane_errors=three.errors(on_three),
        errors_on_all_30=thirty.errors(on_thirty),
        visual_weights=(*on_nine.weights, on_nine.offset),
        visual_errors=(
            nine.errors(on_nine),
            nine.errors(PUBLISHED_VISUAL_PLANE),
            nine.errors(PUBLISHED_ROUNDED_PLANE),
        ),
    )
