"""A refit's comparison, set out as tables."""

from collections.abc import Iterator

from xcyt.models.exhibits import Exhibit, diagnosis_exhibit, prognosis_exhibit
from xcyt.models.fitting import SURGICAL_INPUTS
from xcyt.models.refit import Refit
from xcyt.models.trials import Verdict

_FINDINGS = dict(
    zip(SURGICAL_INPUTS, ("Cytology", "With size", "With nodes", "With both"), strict=True)
)


def refit_exhibits(outcome: Refit) -> Iterator[Exhibit]:
    """The current model beside the refitted one."""
    if trial := outcome.diagnosis:
        kept = ", so the current one stays" if trial.verdict is Verdict.WORSE else ""
        yield diagnosis_exhibit(
            "Diagnosis on your cases",
            {"Current": trial.current, "Refitted": trial.refitted},
            f"By its Brier score the refit, {trial.design}, is {trial.verdict}{kept}. Each patient "
            "was held out of the refit in turn; a current model that was fitted on these same "
            "cases looks better than it is. Accuracy, sensitivity and specificity count every case "
            "by its side of the plane, indeterminate ones too.",
        )
    if curves := outcome.prognosis:
        rows = (
            (f"{_FINDINGS[surgical]}, {which}", figures)
            for surgical, pair in curves.figures.items()
            for which, figures in zip(("current", "refitted"), pair, strict=True)
        )
        verdict = "worse, so the current ones stay" if curves.worse else "not materially worse"
        note = f"By their Brier score the refitted curves are {verdict}."
        yield prognosis_exhibit("Prognosis on your cases", rows, note)
