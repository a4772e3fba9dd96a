"""Model facts: what the shipped model is for, how it does and where it fails, on one page."""

from dataclasses import dataclass

from xcyt.models.exhibits import Exhibit, diagnosis_exhibit, prognosis_exhibit
from xcyt.models.figures import Comparisons, Evaluation


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The page's words and tables, for the manual and the Help menu to set out."""

    version: str
    intended_use: str
    cohorts: Exhibit
    discrimination: Exhibit
    calibration: Exhibit
    prognosis: Exhibit
    limits: tuple[str, ...]


def model_facts(evaluation: Evaluation, comparisons: Comparisons) -> Facts:
    diagnosis = evaluation.diagnosis
    _, low, high = comparisons.cytology_advantage
    everything = next(f for f in comparisons.factors if f.name == "Cytology, size and nodes")
    return Facts(
        version=evaluation.model,
        intended_use="For a cytopathologist reading a breast fine-needle aspirate together with "
        "the examination and imaging. It gives a probability of malignancy from the epithelial "
        "nuclei that they have reviewed or from nine visual grades, and a disease-free curve for "
        "invasive cancer without distant spread. It is not for screening or other tissues.",
        cohorts=Exhibit(
            title="Cohorts",
            header=("Model", "Cases", "Dates", "Inputs"),
            rows=(
                (
                    "Diagnosis",
                    "357 benign, 212 malignant",
                    "published 1995",
                    "worst area, worst smoothness, mean texture",
                ),
                (
                    "Visual grades",
                    "443 benign, 239 malignant",
                    "1989 to 1991",
                    "nine grades by eye",
                ),
                (
                    "Prognosis",
                    "198 cancers, 47 recurred",
                    "treated 1984 to 1995",
                    "worst area; tumour size and nodes if known",
                ),
            ),
            note="All are patients of one surgeon, Dr. William H. Wolberg, at the University of "
            "Wisconsin. The tables do not record age, ethnicity or tumour type.",
        ),
        discrimination=diagnosis_exhibit(
            "Discrimination",
            {
                "Plane": diagnosis,
                "Nested": comparisons.search.inside_folds,
                "Grades": evaluation.visual,
            },
            "By ten-fold cross-validation. Nested also chooses the inputs inside each fold.",
        ),
        calibration=Exhibit(
            title="Calibration of the plane",
            header=("Mean probability given", "Were malignant", "Share of cases"),
            rows=tuple(tuple(f"{share:.1%}" for share in band) for band in diagnosis.calibration),
            note="Probabilities assume even odds beforehand; 37% of the cohort had cancer.",
        ),
        prognosis=prognosis_exhibit(
            "Prognosis",
            [
                ("Cytology alone", comparisons.nested),
                ("  inputs chosen in the folds", comparisons.selected),
                ("With size and nodes", everything.nested),
            ],
            "By nested cross-validation. The rows with fixed inputs are optimistic.",
        ),
        limits=(
            "These figures are for Dr. Wolberg’s own measurements. They do not measure the path "
            "from your image, which has not been validated clinically: check it on your "
            "laboratory’s confirmed cases.",
            f"Even on his measurements, {diagnosis.cancers_called_benign:.1%} of cancers are "
            "called benign. Size leads the score, so small-celled cancers (lobular, tubular, low "
            "grade) are the known misses, and large benign nuclei (apocrine cells, histiocytes) "
            "raise it.",
            "An aspirate cannot tell in situ from invasive cancer, and one field cannot show that "
            "a smear is adequate.",
            "The curves rank patients only modestly, predate today’s treatment, and stop where "
            "fewer than ten patients remain. The cohort has no recurrence after 78 months, which "
            "does not mean that there are none.",
            "Cytology does not replace node staging. It ranks patients about as well as size and "
            f"nodes do, but the difference in concordance could be from {low:+.2f} to {high:+.2f}.",
        ),
    )
