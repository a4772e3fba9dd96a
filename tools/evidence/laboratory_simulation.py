"""Repeats the simulated figures of docs/evidence/laboratory.md and docs/evidence/assessment.md.

    python -m tools.evidence.laboratory_simulation

A simulated laboratory is a third of the diagnostic cohort, held out of the plane's and the
densities' fit, with its lengths, texture and smoothness scaled. No picture is involved.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tools.evidence.markdown import print_table
from tools.testing.random_cases import named_features
from xcyt.arrays import Bools, Floats
from xcyt.assessment import assess
from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.references import check_references
from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.estimate import estimate
from xcyt.diagnosis.link import LENGTH_POWERS, from_microns
from xcyt.diagnosis.profile import NOMINAL_UM_PER_PX, WISCONSIN
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.measurement.protocol import RUN_SCATTER, SCORE_SD
from xcyt.nuclei.nucleus import Nucleus
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_table import Rows
from xcyt.tables.reading import Table
from xcyt.training.fit import fit_diagnosis
from xcyt.training.folds import folds
from xcyt.workflows.predict import Prediction, predict

REFERENCE_COUNTS = (3, 5, 10, 20, 40)
PIXEL_SIZES_UM = (0.23, 0.25, 0.27, 0.29, 0.31, 0.33, 0.35, 0.37, 0.39, 0.41, 0.43)
_WORST_OF_16_SDS = 1.42
_AREA = STATISTICS.index("mean_area")


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOut:
    """Some of the cohort's cases, and a model that has not seen them."""

    statistics: Floats
    malignant: Bools
    model: Model


@dataclass(frozen=True, kw_only=True)
class Rates:
    """Shares of cases, with benign and malignant weighted as they are in the cohort."""

    accuracy: float
    wrong: float
    indeterminate: float
    withheld: float
    cancers_called_benign: float

    @property
    def definite(self) -> float:
        return 1 - self.indeterminate - self.withheld


def held_out(repeats: int, *, seed: int = 0) -> list[HeldOut]:
    cohort = diagnostic_cohort()
    return [
        HeldOut(
            statistics=cohort.statistics[test],
            malignant=cohort.malignant[test],
            model=replace(
                shipped_model(),
                diagnosis=fit_diagnosis(cohort.statistics[fit], cohort.malignant[fit], resamples=8),
            ),
        )
        for fit, test in folds(cohort.malignant, count=3, repeats=repeats, seed=seed)
    ]


def rates(results: Iterable[tuple[Prediction, bool]]) -> Rates:
    """From each case's result and whether it is a cancer. A withheld case is not accurate."""
    by_class: dict[bool, list[list[bool]]] = {False: [], True: []}
    for found, cancer in results:
        right = found.probability is not None and (found.probability > 0.5) == cancer
        wrong = found.call is (Call.BENIGN if cancer else Call.MALIGNANT)
        by_class[cancer].append([right, wrong, found.call is Call.INDETERMINATE, not found.call])
    benign, cancers = (np.mean(by_class[cancer], axis=0) for cancer in (False, True))
    share = diagnostic_cohort().malignant.mean()
    accuracy, wrong, indeterminate, withheld = (1 - share) * benign + share * cancers
    return Rates(
        accuracy=accuracy,
        wrong=wrong,
        indeterminate=indeterminate,
        withheld=withheld,
        cancers_called_benign=cancers[1],
    )


def as_rows(values: Floats, malignant: Bools | None = None) -> Rows:
    """Statistics as if read from a table, with a diagnosis column if there are labels."""
    labels = np.zeros(len(values), bool) if malignant is None else malignant
    table = Table(
        name="simulated",
        header=("diagnosis",),
        rows=[("M" if label else "B",) for label in labels],
        lines=range(len(values)),
    )
    return Rows(
        table=table,
        columns={"diagnosis": 0},
        visual=False,
        values=values,
        reasons=[None] * len(values),
    )


def with_references(
    splits: Sequence[HeldOut],
    count: int,
    *,
    laboratories: int,
    biased: bool = False,
    cancers: int = 0,
) -> Rates:
    """Laboratories linked by `count` references, and checked on some `cancers`.

    Args:
        laboratories: How many for each split.
        biased: Takes the references from the half of the benign cases with the larger nuclei.
    """
    generator = np.random.default_rng([count, biased])

    def results(split: HeldOut) -> Iterator[tuple[Prediction, bool]]:
        length, texture, smoothness = np.exp(
            generator.uniform(*np.log([(0.5, 0.6, 0.6), (2, 1.6, 1.6)]))
        )
        gains = {"texture": texture, "smoothness": smoothness}
        values = split.statistics * length**LENGTH_POWERS
        values *= np.tile([gains.get(feature, 1) for feature in FEATURES], 3)
        pool = np.flatnonzero(~split.malignant)
        if biased:
            pool = pool[values[pool, _AREA] > np.median(values[pool, _AREA])]
        chosen = np.r_[
            generator.choice(pool, count, replace=False),
            generator.choice(np.flatnonzero(split.malignant), cancers, replace=False),
        ]
        rest = np.delete(np.arange(len(values)), chosen)
        reference = as_rows(values[chosen], split.malignant[chosen])
        try:
            found = predict(as_rows(values[rest]), reference=reference, model=split.model).rows
        except InputError:  # Too few of the references passed their checks.
            found = [Prediction()] * len(rest)
        return zip(found, split.malignant[rest].tolist(), strict=True)

    return rates(each for split in splits for _ in range(laboratories) for each in results(split))


def cancers_caught(count: int, *, trials: int) -> float:
    """How often one cancer, taken for benign among `count` references, is set aside."""
    cohort, generator = diagnostic_cohort(), np.random.default_rng(count)
    benign, cancers = cohort.statistics[~cohort.malignant], cohort.statistics[cohort.malignant]
    sets = (
        [generator.choice(cancers), *generator.choice(benign, count - 1)] for _ in range(trials)
    )
    return float(np.mean([check_references(np.array(each)).doubts[0] is not None for each in sets]))


def with_microns(splits: Sequence[HeldOut], true_um_per_px: float) -> Rates:
    """Microns alone, were this the cohort's real pixel, with a picture's allowance for error."""
    link = from_microns()

    def results(split: HeldOut) -> Iterator[tuple[Prediction, bool]]:
        values = split.statistics * (true_um_per_px / NOMINAL_UM_PER_PX) ** LENGTH_POWERS
        found = estimate(split.model.diagnosis, values, link, protocol_sd=SCORE_SD)
        rows = zip(found.probability.tolist(), found.calls, split.malignant.tolist(), strict=True)
        return ((Prediction(probability=p, call=call), cancer) for p, call, cancer in rows)

    return rates(each for split in splits for each in results(split))


def nuclei_like(statistics: Floats, count: int, generator: np.random.Generator) -> Floats:
    """(count, 10) log-normal features with one cohort case's means and worst values."""
    means, _, worst = np.split(np.maximum(statistics, 1e-9), 3)
    spread = (worst / means - 1).clip(0, 1) / _WORST_OF_16_SDS
    # Measured nuclei average the snake's runs, and their summary puts that scatter back.
    scatter = np.array([RUN_SCATTER.get(feature, 0) for feature in FEATURES])
    spread = np.sqrt((spread**2 - scatter**2).clip(0))
    normal = generator.standard_normal((count, len(FEATURES)))
    normal[:, LENGTH_POWERS[: len(FEATURES)] > 0] = normal[:, :1]  # The sizes go together.
    features: Floats = means * np.exp(spread * normal - spread**2 / 2)
    return features


def case_of(*fields: Floats) -> Case:
    """A case under the cohort's own profile, with a field for each (n, 10) array of features."""
    pixels = np.full((64, 64, 3), 220, np.uint8)
    pixels[20:36, 20:36] = 100  # So that it is not blank.
    outline = np.array([[20.0, 20], [36, 20], [36, 36], [20, 36]])
    return Case(
        profile=WISCONSIN,
        fields=tuple(
            OutlinedField(
                field=Field(pixels=pixels, name=f"field {number}", cohort_px_per_px=1.0),
                nuclei=tuple(
                    Nucleus(outline=outline, features=named_features(row)) for row in features
                ),
            )
            for number, features in enumerate(fields, 1)
        ),
    )


def called_benign(nuclei: int, tumour_share: float, *, cases: int) -> tuple[float, float]:
    """The share of benign cases, mixed with a plain cancer's nuclei, that are called benign.

    Returns:
        That share, and what it would be from the pooled score alone.
    """
    cohort, classifier = diagnostic_cohort(), shipped_model().diagnosis
    generator = np.random.default_rng(nuclei)
    benign = cohort.statistics[~cohort.malignant]
    plain = cohort.statistics[cohort.malignant & (classifier.score(cohort.statistics) > 5)]
    tumour = round(tumour_share * nuclei)
    called = []
    for _ in range(cases):
        parts = zip((benign, plain), (nuclei - tumour, tumour), strict=True)
        features = [nuclei_like(generator.choice(rows), count, generator) for rows, count in parts]
        result = assess(case_of(np.vstack(features)))
        assert result.statistics is not None
        pooled = estimate(
            classifier, np.array([[*result.statistics.values()]]), protocol_sd=SCORE_SD
        )
        calls = (result.diagnosis and result.diagnosis.call, *pooled.calls)
        called.append([call is Call.BENIGN for call in calls])
    guarded, pooled_only = np.mean(called, axis=0)
    return guarded, pooled_only


def _print_percentages(
    title: str, columns: Sequence[object], rows: dict[str, Iterable[float]]
) -> None:
    cells = ([name, *(f"{100 * share:.1f}" for share in shares)] for name, shares in rows.items())
    print_table([title, *columns], cells)


def main() -> None:
    splits = held_out(10)
    fair, biased, checked = (
        [
            with_references(splits, n, laboratories=10, biased=bias, cancers=k)
            for n in REFERENCE_COUNTS
        ]
        for bias, k in ((False, 0), (True, 0), (True, 5))
    )
    _print_percentages(
        "References",
        REFERENCE_COUNTS,
        {
            "Accuracy, %": (each.accuracy for each in fair),
            "Wrong definite calls, %": (each.wrong for each in fair),
            "Indeterminate, %": (each.indeterminate for each in fair),
            "Withheld, %": (each.withheld for each in fair),
            "Cancers called benign, % of cancers": (each.cancers_called_benign for each in fair),
            "The same, references from the larger half": (
                each.cancers_called_benign for each in biased
            ),
            "The same, checked on five cancers": (each.cancers_called_benign for each in checked),
            "A cancer among the references is caught, %": (
                cancers_caught(count, trials=500) for count in REFERENCE_COUNTS
            ),
        },
    )
    microns = [with_microns(splits, size) for size in PIXEL_SIZES_UM]
    _print_percentages(
        "The cohort's true pixel, µm",
        PIXEL_SIZES_UM,
        {
            "Wrong definite calls, %": (each.wrong for each in microns),
            "Definite calls, %": (each.definite for each in microns),
            "Cancers called benign, % of cancers": (each.cancers_called_benign for each in microns),
        },
    )
    print(f"Definite calls on average: {np.mean([each.definite for each in microns]):.1%}\n")
    counts = (15, 40, 400)
    rows = {}
    for share, words in (
        (0, "No tumour"),
        (0.2, "One fifth tumour"),
        (0.05, "One twentieth tumour"),
    ):
        found = np.array([called_benign(count, share, cases=400) for count in counts])
        rows[f"{words}, called benign, %"], rows[f"{words}, by the pooled score alone"] = found.T
    _print_percentages("Nuclei", counts, rows)


if __name__ == "__main__":
    main()
