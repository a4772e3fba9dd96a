"""Fits the stage model and writes resources/prognosis.json.

XCYT_REFERENCE_DATA=FOLDER python -m tools.build.prognosis

The folder's studies/survival has rotterdam.csv and gbsg2.csv, from the R packages survival and
TH.data, and metabric.csv, from cBioPortal with its columns named as `xcyt prognosis` names them.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from tools.build.models import write_json
from xcyt.archive.follow_up import DAYS_A_MONTH
from xcyt.arrays import Floats
from xcyt.prognosis.stage import FINDINGS, Cohort, StageModel
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.tables.reading import read_table
from xcyt.training.stage import FollowedPatients, fit_stage_model

COHORTS = (
    Cohort(
        name="Rotterdam", place="the Netherlands", first_year=1978, last_year=1993, patients=2982
    ),
    Cohort(name="GBSG2", place="Germany", first_year=1984, last_year=1989, patients=686),
    Cohort(
        name="METABRIC", place="Britain and Canada", first_year=1977, last_year=2005, patients=1744
    ),
)
ROTTERDAM = 0
_SIZE_BANDS = {"<=20": 2.0, "20-50": 5.0, ">50": 20.0}  # Each band's upper end, in cm.
_POSITIVE_FMOL_PER_MG = 10


def read_cohorts(folder: Path) -> FollowedPatients:
    """All three. A Rotterdam patient's size is her band's upper end, until `with_band_sizes`."""
    rotterdam, gbsg2, metabric = (
        read_table(folder / f"{cohort.name.lower()}.csv") for cohort in COHORTS
    )
    findings = (
        np.c_[
            [_SIZE_BANDS[band] for band in rotterdam.texts("size")],
            rotterdam.matrix(["nodes", "grade"]),
            rotterdam.matrix(["er", "pgr"]) >= _POSITIVE_FMOL_PER_MG,
            rotterdam.numbers("age"),
        ],
        np.c_[
            gbsg2.numbers("tsize") / 10,
            gbsg2.numbers("pnodes"),
            [len(numeral) for numeral in gbsg2.texts("tgrade")],
            gbsg2.matrix(["estrec", "progrec"]) >= _POSITIVE_FMOL_PER_MG,
            gbsg2.numbers("age"),
        ],
        metabric.matrix(list(FINDINGS)),
    )
    days = np.r_[rotterdam.numbers("rtime"), gbsg2.numbers("time")]
    events = np.r_[rotterdam.numbers("recur"), gbsg2.numbers("cens"), metabric.numbers("recurred")]
    return FollowedPatients(
        findings=np.concatenate(findings),
        months=np.r_[days / DAYS_A_MONTH, metabric.numbers("months")],
        recurred=events == 1,
        cohort=np.repeat(np.arange(len(COHORTS)), [len(part) for part in findings]),
        patients=np.arange(len(events)),
    )


def with_band_sizes(cases: FollowedPatients, training: FollowedPatients) -> FollowedPatients:
    """Give each Rotterdam patient the geometric mean of the measured training sizes in her band."""
    ends = list(_SIZE_BANDS.values())
    measured = training.findings[training.cohort != ROTTERDAM, 0]
    band = np.searchsorted(ends, measured)
    typical = np.exp(np.bincount(band, np.log(measured)) / np.bincount(band))
    findings, banded = cases.findings.copy(), cases.cohort == ROTTERDAM
    findings[banded, 0] = typical[np.searchsorted(ends, findings[banded, 0])]
    return replace(cases, findings=findings)


def wisconsin() -> tuple[FollowedPatients, Floats]:
    """The Wisconsin prognostic cohort, and its worst areas."""
    cohort = prognostic_cohort()
    count = len(cohort.months)
    cases = FollowedPatients(
        findings=np.c_[cohort.tumour_size_cm, cohort.positive_nodes, np.full((count, 4), np.nan)],
        months=cohort.months,
        recurred=cohort.recurred,
        cohort=np.zeros(count, np.intp),
        patients=np.arange(count),
    )
    return cases, cohort.statistics[:, STATISTICS.index("worst_area")]


def survival_folder() -> Path:
    return Path(os.environ["XCYT_REFERENCE_DATA"], "studies", "survival")


def main() -> None:
    cases = read_cohorts(survival_folder())
    model = fit_stage_model(with_band_sizes(cases, cases), COHORTS, *wisconsin())
    write_json("prognosis.json", TypeAdapter(StageModel).dump_json(model, indent=1))


if __name__ == "__main__":
    main()
