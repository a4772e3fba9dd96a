"""Repeats the simulated figures of docs/evidence/laboratory.md, which rest on the cohort's table.

python -m tools.evidence.reference_tables
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tools.evidence.markdown import print_table
from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from xcyt.arrays import Bools, Ints
from xcyt.assessment import assess
from xcyt.diagnosis.checks import below_benign_cases
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.diagnose import diagnose, from_references
from xcyt.diagnosis.profile_classifier import fit_profile_classifier
from xcyt.statistics.cohorts import diagnostic_cohort, with_largest_area
from xcyt.statistics.columns import FEATURES, LENGTH_POWERS, STATISTICS


class Rates(NamedTuple):
    """Shares of all the cases, but the last, which is of the cancers."""

    definite: float
    wrong: float
    withheld: float
    cancers_called_benign: float


def rates(calls: Sequence[Call | None], malignant: Bools) -> Rates:
    found = np.array([call or "" for call in calls])
    return Rates(
        definite=float(np.isin(found, [Call.BENIGN, Call.MALIGNANT]).mean()),
        wrong=float(np.mean(found == np.where(malignant, Call.BENIGN, Call.MALIGNANT))),
        withheld=float(np.mean(found == "")),
        cancers_called_benign=float(np.mean(found[malignant] == Call.BENIGN)),
    )


def in_other_units(
    each: int, *, laboratories: int = 300, shuffled: bool = False, seed: int = 1
) -> Rates:
    """The cohort's other rows, judged by so many random references of each class.

    Each laboratory has its own unit of length, and its own factor for every other feature.
    """
    cohort, generator = diagnostic_cohort(), np.random.default_rng(seed)
    calls, truth = [], []
    for _ in range(laboratories):
        factors = np.tile(np.exp(generator.uniform(-0.5, 0.5, len(FEATURES))), 3)
        factors = np.where(LENGTH_POWERS, generator.uniform(0.2, 3) ** LENGTH_POWERS, factors)
        values = with_largest_area(cohort.statistics * factors)
        known = _references(cohort.malignant, each, generator)
        labels = (
            generator.permutation(cohort.malignant[known]) if shuffled else cohort.malignant[known]
        )
        basis = from_references(values[known], labels, known, source="references")
        calls += diagnose(basis, np.delete(values, known, axis=0)).calls
        truth += np.delete(cohort.malignant, known).tolist()
    return rates(calls, np.array(truth))


def seen_as_smaller(each: int, length: float, *, laboratories: int = 300) -> float:
    """How often the other rows, at this share of the references' scale, are seen to be smaller."""
    cohort, generator = diagnostic_cohort(), np.random.default_rng(1)
    values, scaled = (
        with_largest_area(cohort.statistics * by**LENGTH_POWERS) for by in (1, length)
    )
    seen = 0
    for _ in range(laboratories):
        known = _references(cohort.malignant, each, generator)
        fitted = fit_profile_classifier(values[known], cohort.malignant[known], known, source="")
        seen += bool(below_benign_cases(fitted, np.delete(scaled, known, axis=0)))
    return seen / laboratories


def _references(malignant: Bools, each: int, generator: np.random.Generator) -> Ints:
    sides = (np.flatnonzero(malignant == side) for side in (False, True))
    return np.concatenate([generator.choice(rows, each, replace=False) for rows in sides])


def called_benign(nuclei: int, tumour_share: float, *, cases: int = 400) -> float:
    """The share of benign cases that are still called so with some plainly malignant nuclei."""
    cohort, generator = diagnostic_cohort(), np.random.default_rng(1)
    cancers = cohort.statistics[cohort.malignant]
    worst_areas = cancers[:, STATISTICS.index("worst_area")]
    plain = cancers[worst_areas > np.median(worst_areas)]
    profiles = [laboratory(20, 20, seed=seed) for seed in range(min(cases, 10))]
    tumour, benign = round(tumour_share * nuclei), 0
    for number in range(cases):
        rest = nuclei_like(
            generator.choice(cohort.statistics[~cohort.malignant]), nuclei - tumour, generator
        )
        features = np.r_[rest, nuclei_like(generator.choice(plain), tumour, generator)]
        diagnosis = assess(case_of(features, profile=profiles[number % len(profiles)])).diagnosis
        benign += bool(diagnosis and diagnosis.call is Call.BENIGN)
    return benign / cases


def main() -> None:
    rows = [(f"{each} and {each}", in_other_units(each)) for each in (8, 10, 20, 50)]
    rows.append(("10 and 10, labels shuffled", in_other_units(10, shuffled=True)))
    print_table(
        ["References", "Definite", "Wrong", "Withheld", "Cancers called benign"],
        [[name, *(f"{share:.1%}" for share in found)] for name, found in rows],
    )
    lengths = (1, 0.85, 0.8, 0.7)
    print_table(
        ["Refused, at scale", *map(str, lengths)],
        [
            [f"{each} and {each}", *(f"{seen_as_smaller(each, by):.0%}" for by in lengths)]
            for each in (10, 50)
        ],
    )
    counts = (20, 60, 400)
    print_table(
        ["Called benign, with nuclei", *map(str, counts)],
        [
            [f"{share:.0%} tumour", *(f"{called_benign(count, share):.1%}" for count in counts)]
            for share in (0, 0.2, 0.05, 0.01)
        ],
    )


if __name__ == "__main__":
    main()
