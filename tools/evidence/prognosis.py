"""Measures the stage model on patients that it was not fitted on, beside a Cox model.

XCYT_REFERENCE_DATA=FOLDER python -m tools.evidence.prognosis

It also writes the table of Model facts to resources/stage_facts.json.
"""

from collections.abc import Iterator

import numpy as np
import pandas
from lifelines import CoxPHFitter, KaplanMeierFitter
from pydantic import TypeAdapter

from tools.build.models import write_json
from tools.build.prognosis import COHORTS, read_cohorts, survival_folder, wisconsin, with_band_sizes
from tools.evidence.markdown import print_table
from xcyt.arrays import Bools, Floats, Ints
from xcyt.prognosis.stage import chances, hazards, risk_terms, stage_model, surface_numbers
from xcyt.tables.summary import SummaryTable
from xcyt.training.folds import folds
from xcyt.training.metrics import concordance
from xcyt.training.stage import (
    FollowedPatients,
    expected_recurrences,
    fit_nuclear_size,
    fit_stage_surface,
)

MONTHS = np.array([60, 120])


def held_out(
    cases: FollowedPatients, splits: list[tuple[Ints, Ints]], known: int = 0b111111
) -> Floats:
    """(3, n, 2): each patient's chances at five and ten years, from a fit that left her out.

    Args:
        known: The findings that may be used, as a `surface_numbers` number.
    """
    found = np.full((3, len(cases.months), len(MONTHS)), np.nan)
    for training, test in splits:
        sized = with_band_sizes(cases, cases.take(training))
        findings = np.where(known >> np.arange(6) & 1, sized.findings[test], np.nan)
        numbers = np.unique(surface_numbers(findings)).tolist()
        surfaces = {number: fit_stage_surface(sized.take(training), number) for number in numbers}
        found[:, test] = chances(*hazards(surfaces, findings), MONTHS)
    return found


def cohort_splits(cases: FollowedPatients) -> list[tuple[Ints, Ints]]:
    """Each cohort left out in turn."""
    members = (cases.cohort == number for number in range(len(COHORTS)))
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in members]


def stage_bands(cases: FollowedPatients) -> dict[str, Bools]:
    size_cm, nodes = cases.findings[:, :2].T
    middling = (size_cm > 2) & (size_cm <= 5)
    return {
        "Up to 2 cm, no nodes": (size_cm <= 2) & (nodes == 0),
        "2 to 5 cm, no nodes": middling & (nodes == 0),
        "2 to 5 cm, 1 to 3 nodes": middling & (nodes >= 1) & (nodes <= 3),
        "4 to 9 nodes": (nodes >= 4) & (nodes <= 9),
        "10 or more nodes": nodes >= 10,
        "Those over 5 cm": (nodes >= 10) & (size_cm > 5),
    }


def observed(cases: FollowedPatients) -> Floats:
    """(2,): lifelines' Kaplan-Meier estimate at five and ten years."""
    curve = KaplanMeierFitter().fit(cases.months, cases.recurred)
    return np.array(curve.survival_function_at_times(MONTHS))


def _calibration(cases: FollowedPatients, found: Floats, *, band: bool) -> Iterator[list[str]]:
    for name, rows in stage_bands(cases).items():
        if not rows.any():
            continue
        cells = [name, f"{rows.sum():,}"]
        means = found[:, rows].mean(axis=1).T
        for month, seen, (free, low, high) in zip(
            MONTHS, observed(cases.take(rows)), means, strict=True
        ):
            followed = (cases.months[rows] >= month).any()
            mark = " †" if band and not low <= seen <= high else ""
            cells += [
                f"{free:.2f} ({low:.2f} to {high:.2f})" if band else f"{free:.3f}",
                "–" if not followed else f"{seen:.{2 if band else 3}f}{mark}",
            ]
        yield cells


def _concordances(cases: FollowedPatients, found: Floats) -> Iterator[list[str]]:
    generator = np.random.default_rng(0)
    for cohort, (training, test) in zip(COHORTS, cohort_splits(cases), strict=True):
        terms = risk_terms(with_band_sizes(cases, cases.take(training)).findings)
        frame = pandas.DataFrame(terms).assign(
            months=cases.months, recurred=cases.recurred, cohort=cases.cohort
        )
        cox = CoxPHFitter().fit(
            frame.iloc[training].dropna(), "months", "recurred", strata="cohort"
        )
        complete = test[np.isfinite(terms[test]).all(axis=1)]

        def ranked(ours: Floats, rows: Ints) -> float:
            return concordance(ours[rows], cases.months[rows], cases.recurred[rows])

        resampled = [ranked(found[0, :, 0], generator.choice(test, len(test))) for _ in range(100)]
        yield [
            cohort.name,
            f"{len(test):,}",
            *(f"{ranked(found[0, :, month], test):.3f}" for month in range(len(MONTHS))),
            f"{np.std(resampled):.3f}",
            f"{len(complete):,}",
            f"{ranked(found[0, :, 0], complete):.3f}",
            f"{ranked(-terms @ cox.params_.to_numpy(), complete):.3f}",
        ]


def _nuclear_size() -> Iterator[list[str]]:
    (cases, areas), stage = wisconsin(), stage_model()
    expected = expected_recurrences(stage.surfaces, cases.findings, cases.months)
    by_stage = np.log(-np.log(chances(*hazards(stage.surfaces, cases.findings), MONTHS)[0, :, 0]))
    found = []
    for training, test in folds(cases.recurred, count=5, repeats=10):
        size = fit_nuclear_size(expected[training], cases.recurred[training], areas[training])
        applied = size.log_ratio(areas[test])[0]
        found.append(
            [
                concordance(-by_stage[test] - added, cases.months[test], cases.recurred[test])
                for added in (0, applied, size.estimate * np.log(areas[test]))
            ]
        )
    names = ("Size and nodes", "With nuclear size, as applied", "With the whole estimate")
    for name, mean in zip(names, np.mean(found, axis=0), strict=True):
        yield [name, f"{mean:.3f}"]
    yield ["Recurrences, seen and expected", f"{cases.recurred.sum()} and {expected.sum():.0f}"]


def facts(cases: FollowedPatients, left_out: Floats) -> SummaryTable:
    """For each cohort, how a model fitted on the other two ranked it and how near it came."""
    rows = []
    for cohort, (_, test) in zip(COHORTS, cohort_splits(cases), strict=True):
        those, free = cases.take(test), left_out[0, test, 0]
        ranked = concordance(free, those.months, those.recurred)
        rows.append(
            (cohort.name, f"{ranked:.3f}", f"{free.mean():.0%}", f"{observed(those)[0]:.0%}")
        )
    return SummaryTable(
        title="Prognosis from findings, each cohort left out of the fit",
        header=("", "Concordance", "Disease-free at 5 years, predicted", "Observed"),
        rows=tuple(rows),
    )


def main() -> None:
    cases = read_cohorts(survival_folder())
    header = ["Stage", "Patients", "Five years", "Kaplan-Meier", "Ten years", "Kaplan-Meier"]
    splits = folds(2 * cases.cohort + cases.recurred)
    in_folds = held_out(cases, splits)
    for title, found in (
        ("all that is known", in_folds),
        ("size and nodes", held_out(cases, splits, 0b11)),
    ):
        print(f"Ten folds, from {title}")
        print_table(header, _calibration(cases, found, band=False))

    left_out = held_out(cases, cohort_splits(cases))
    write_json(
        "stage_facts.json", TypeAdapter(SummaryTable).dump_json(facts(cases, left_out), indent=1)
    )
    print_table(
        ["Left out", "Patients", "At five years", "At ten", "SE", "Complete", "RSA", "Cox"],
        _concordances(cases, left_out),
    )
    for title, found in (("left out", left_out), ("in ten folds", in_folds)):
        for cohort, (_, test) in zip(COHORTS, cohort_splits(cases), strict=True):
            print(cohort.name, title)
            print_table(header, _calibration(cases.take(test), found[:, test], band=True))
    print_table(["Wisconsin", "Concordance"], _nuclear_size())


if __name__ == "__main__":
    main()
