"""Prints the figures of docs/evidence/measurement.md.

python -m tools.evidence.measurement [--tune-peer]
"""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tools.benchmarks import peer_snake
from tools.evidence import outlined_fields as trials
from tools.evidence.markdown import print_table
from tools.evidence.outlined_fields import ORIGINALS, Trial, statistics_of
from xcyt.arrays import Floats
from xcyt.assessment.model import shipped_model
from xcyt.nuclei import geometry
from xcyt.nuclei.measurement import measure
from xcyt.nuclei.measurement.protocol import RUN_SCATTER
from xcyt.nuclei.nucleus import Outline
from xcyt.nuclei.snake import refine
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS, in_words
from xcyt.statistics.from_nuclei import raw_worst, summarise

_REPEATS = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("XCYT_REFERENCE_DATA"))
    parser.add_argument("--tune-peer", action="store_true", help="search active_contour's settings")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the reference data with --data or XCYT_REFERENCE_DATA")
    if arguments.tune_peer:
        print(peer_snake.tuned(trials.tnbc(arguments.data, held_out=False)))
        return
    originals = [trials.original(arguments.data, name) for name in ORIGINALS]
    _overlap(arguments.data, originals)
    _calibration(arguments.data, originals)
    _relations(originals)
    _steadiness(originals)
    _starts(originals)
    _scale(originals)
    _scatter(originals)
    _counts()


def _score(trial: Trial, outlines: Sequence[Outline] | None = None) -> float:
    return float(shipped_model().diagnosis.score(statistics_of(trial, outlines)))


def _overlap(data: Path, originals: Sequence[Trial]) -> None:
    groups = {name: [trial] for name, trial in zip(ORIGINALS, originals, strict=True)}
    groups["TNBC, patients 02 and 05"] = trials.tnbc(data, held_out=True)
    rows = []
    for name, group in groups.items():
        reference = [outline for trial in group for outline in trial.reference]
        rough = [outline for trial in group for outline in trial.rough]
        peer = [outline for trial in group for outline in peer_snake.refine(trial)]
        ours = [outline for trial in group for outline in refine(trial.field, trial.rough)]
        means = [trials.overlaps(outlines, reference).mean() for outlines in (rough, peer, ours)]
        rows.append([name, str(len(reference)), *(f"{mean:.3f}" for mean in means)])
    print_table(["Mean IoU", "Nuclei", "Rough", "`active_contour`", "Xcyt"], rows)


def _calibration(data: Path, originals: Sequence[Trial]) -> None:
    cohort_sd = diagnostic_cohort().statistics.std(axis=0, ddof=1)
    rows = [[in_words(name)] for name in STATISTICS]
    header, scores = ["Statistic"], ["Score"]
    for name, trial in zip(ORIGINALS, originals, strict=True):
        ours, published = statistics_of(trial), trials.published_row(data, name)
        header += [f"{name} published", "Xcyt", "Cohort SDs"]
        for row, theirs, mine, sd in zip(rows, published, ours, cohort_sd, strict=True):
            row += [f"{theirs:.4g}", f"{mine:.4g}", f"{(mine - theirs) / sd:+.1f}"]
        scores += [f"{shipped_model().diagnosis.score(each):+.1f}" for each in (published, ours)]
        scores.append("")
    print_table(header, [*rows, scores])


def _relations(originals: Sequence[Trial]) -> None:
    """Each shape feature beside what the table's cases of that radius and compactness have."""

    def terms(statistics: Floats) -> Floats:
        radius, compactness = (statistics[:, FEATURES.index(n)] for n in ("radius", "compactness"))
        return np.column_stack([np.ones(len(radius)), radius, 1 / radius, compactness])

    cohort = diagnostic_cohort().statistics
    ours = np.array([statistics_of(trial) for trial in originals])
    fit = np.linalg.lstsq(terms(cohort), cohort)[0]
    expected, spread = terms(ours) @ fit, (cohort - terms(cohort) @ fit).std(axis=0)
    rows = []
    for name in ("smoothness", "concavity", "concave_points", "symmetry", "fractal_dimension"):
        column = FEATURES.index(name)
        rows.append([in_words(name)])
        for mine, usual in zip(ours[:, column], expected[:, column], strict=True):
            rows[-1] += [f"{usual:.3f} ± {spread[column]:.3f}", f"{mine:.3f}"]
    print_table(
        ["Mean", *(part for name in ORIGINALS for part in (f"{name} expected", "Xcyt"))], rows
    )


def _steadiness(originals: Sequence[Trial]) -> None:
    rows = []
    for name, redraw, turn in (("Redrawn", 1, 0), ("Turned and mirrored", 0, 1), ("Both", 1, 1)):
        rows.append([name])
        for original in originals:
            random = np.random.default_rng(0)
            scores = []
            for repeat in range(_REPEATS):
                trial = trials.clear_of_edge(original)
                if redraw:
                    trial = replace(trial, rough=trials.roughened(trial.reference, random))
                if turn:
                    degrees = random.uniform(0, 360)
                    trial = trials.transformed(trial, degrees=degrees, mirror=repeat % 2 == 1)
                scores.append(_score(trial))
            rows[-1].append(f"{np.mean(scores):+.2f} ± {np.std(scores, ddof=1):.2f}")
    print_table(["Score, mean ± SD", *ORIGINALS], rows)


def _starts(originals: Sequence[Trial]) -> None:
    def swollen(trial: Trial, by_px: float) -> list[Outline]:
        rings = geometry.as_rings(refine(trial.field, trial.rough), 48)
        return list(geometry.as_points(rings + by_px * geometry.normals(rings)))

    def rounder_half(trial: Trial) -> list[Outline]:
        refined = refine(trial.field, trial.rough)
        order = np.argsort(measure.measure(trial.field, refined)["compactness"])
        return [refined[index] for index in order[: len(refined) // 2]]

    starts = {
        "Refined": [refine(trial.field, trial.rough) for trial in originals],
        "Refined, then 1.5 px too large": [swollen(trial, 1.5) for trial in originals],
        "Refined, then 1.5 px too small": [swollen(trial, -1.5) for trial in originals],
        "Reference outlines, as drawn": [trial.reference for trial in originals],
        "Rough outlines, as drawn": [trial.rough for trial in originals],
        "Refined, only the rounder half of the nuclei": [rounder_half(each) for each in originals],
    }
    rows = [
        [name, *(f"{_score(*pair):+.1f}" for pair in zip(originals, outlines, strict=True))]
        for name, outlines in starts.items()
    ]
    print_table(["Score from", *ORIGINALS], rows)


def _scale(originals: Sequence[Trial]) -> None:
    names = ("radius", "area", "texture", "smoothness")
    rows = []
    for name, original in zip(ORIGINALS, originals, strict=True):
        trial = replace(original, field=replace(original.field, cohort_px_per_px=0.3 / 0.31))
        change = statistics_of(trials.transformed(trial, zoom=2)) / (statistics_of(trial) + 1e-12)
        rows.append([name, *(f"{change[FEATURES.index(each)] - 1:+.1%}" for each in names)])
    print_table(["Enlarged 2 times", *map(in_words, names)], rows)


def _scatter(originals: Sequence[Trial]) -> None:
    rows = []
    for name, trial in zip(ORIGINALS, originals, strict=True):
        rings = geometry.as_rings(refine(trial.field, trial.rough), 64)
        runs = measure.single_runs(trial.field, rings)
        scatter = np.sqrt(np.nanmean(runs.var(axis=1, ddof=1), 0)) / np.nanmean(runs, (0, 1))
        rows.append([name, *(f"{scatter[FEATURES.index(each)]:.2f}" for each in RUN_SCATTER)])
    rows.append(["Used", *(f"{value:.2f}" for value in RUN_SCATTER.values())])
    print_table(["One run's SD over the mean", *map(in_words, RUN_SCATTER)], rows)


def _counts() -> None:
    """Log-normal areas, with the spread of the cohort's median case."""
    random = np.random.default_rng(0)
    area, worst_area = FEATURES.index("area"), STATISTICS.index("worst_area")
    means = {}
    for count in (5, 8, 16, 50, 400):
        cases = random.lognormal(np.log(600), 0.2, (1000, count, len(FEATURES)))
        worst = [(raw_worst(case)[area], summarise(case)[worst_area]) for case in cases]
        means[count] = np.mean(worst, axis=0)
    rows = [
        [name, *(f"{mean[row] / means[16][row] - 1:+.1%}" for mean in means.values())]
        for row, name in enumerate(("Largest three", "Xcyt"))
    ]
    print_table(["Worst area against 16 nuclei's", *map(str, means)], rows)


if __name__ == "__main__":
    main()
