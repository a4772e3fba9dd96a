"""Gathers the cases to refit on, from a table or from the archive."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.keys import patient_key
from xcyt.archive.store import Archive
from xcyt.arrays import Bools, Floats, Ints
from xcyt.assessment.references import check_references
from xcyt.assessment.result import Units
from xcyt.diagnosis.checks import far_from_cohort, foreign_units, impossible
from xcyt.errors import InputError
from xcyt.prognosis.from_table import read_inputs
from xcyt.prognosis.stage import FINDINGS, NODES, TUMOUR_SIZE
from xcyt.progress import Progress
from xcyt.statistics.cohorts import PrognosticCohort
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import Rows
from xcyt.training.planes import XCYT_PLANE
from xcyt.training.refit import FEWEST_OF_EACH, LabelledCases
from xcyt.training.rsa import SurvivalData
from xcyt.workflows.laboratory.validation import confirmed_results

_NOT_LINKED = "not linked to the cohort’s units"
_UNUSABLE = "incomplete, or unlike any case in the cohort"
_SELF_LINKED = (
    "\nThe table is not in the cohort’s units, so {:,} of its benign rows link it. Give such rows "
    "to `xcyt predict --reference` too."
)
_PLAINLY_APART_SDS = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """The cases with a confirmed diagnosis, and the cancers with follow-up.

    Attributes:
        left_out: How many were passed over, for each reason.
        references: How many of a table's benign rows linked it to the cohort, if it needed that.
    """

    diagnosed: LabelledCases
    followed: SurvivalData
    left_out: Counter[str]
    references: int = 0

    def __str__(self) -> str:
        malignant = int(self.diagnosed.malignant.sum())
        left_out = "; ".join(f"{count:,} {why}" for why, count in self.left_out.items() if count)
        return (
            f"Confirmed cases: {len(self.diagnosed.values) - malignant:,} benign and {malignant:,} "
            f"malignant. Cancers with follow-up: {len(self.followed.months):,}."
            + (f" Left out: {left_out}." if left_out else "")
            + (_SELF_LINKED.format(self.references) if self.references else "")
        )


def training_from_rows(rows: Rows) -> Training:
    """The rows that have a diagnosis or a follow-up, and are in cohort units or can be linked."""
    synthetic = np.isin([cell.casefold() for cell in rows.texts("synthetic")], ("true", "yes", "1"))
    usable = rows.usable & ~synthetic
    values, linked, references = rows.values, np.ones_like(usable), 0
    if not rows.visual:
        values, linked, references = _in_cohort_units(rows, usable)
        faults = zip(impossible(values), far_from_cohort(values), strict=True)
        usable &= linked & np.array([not any(fault) for fault in faults])
    left_out = Counter(
        {
            "synthetic": int(synthetic.sum()),
            _NOT_LINKED: int((~linked & ~synthetic).sum()),
            _UNUSABLE: int((linked & ~synthetic & ~usable).sum()),
        }
    )
    # With no name to go by, a repeated row of measurements is still the same patient.
    owners = [
        patient_key(patient) or (index if rows.visual else row.tobytes())
        for index, (patient, row) in enumerate(zip(rows.patients, rows.values, strict=True))
    ]
    outcomes = np.column_stack(
        [
            rows.malignant(),
            rows.recurred(),
            *map(rows.amounts, ("months", TUMOUR_SIZE, NODES)),
            _other_findings(rows),
        ]
    )
    training = _training(values[usable], outcomes[usable], _numbered(owners)[usable], left_out)
    return replace(training, references=references)


def training_from_archive(archive: Archive, progress: Progress | None = None) -> Training:
    """The confirmed real cases whose profile links them to the cohort."""
    statistics, outcomes, owners = [], [], []
    left_out: Counter[str] = Counter()
    for stored, assessment in confirmed_results(archive, progress=progress):
        if assessment.units is not Units.COHORT:
            left_out[_NOT_LINKED] += 1
        elif assessment.statistics is None or assessment.diagnosis is None:
            left_out[_UNUSABLE] += 1
        else:
            details, findings = stored.case.details, stored.case.findings
            months, recurred = stored.follow_up.outcome(details.taken_on) or (None, None)
            malignant = stored.follow_up.diagnosis is Confirmed.MALIGNANT
            statistics.append(assessment.row)
            outcomes.append(
                [malignant, recurred, months, *(getattr(findings, name) for name in FINDINGS)]
            )
            owners.append(patient_key(details.patient_id or details.patient_name) or stored.case.id)
    return _training(
        np.array(statistics, float).reshape(-1, len(STATISTICS)),
        np.array(outcomes, float).reshape(-1, 3 + len(FINDINGS)),
        _numbered(owners),
        left_out,
    )


def _in_cohort_units(rows: Rows, usable: Bools) -> tuple[Floats, Bools, int]:
    """The values, which rows are now in cohort units, and how many references that took.

    A model is applied to statistics that a profile has linked to the cohort. Fitted on any others,
    it would misjudge every picture. So rows in units of their own are linked as a profile is.
    """
    units = np.array([unit.casefold() for unit in rows.units])
    stated, unstated = units == Units.COHORT, units == ""
    own = unstated if unstated.any() else units == Units.MICRONS
    benign = rows.values[usable & own & (rows.malignant() == 0)]
    link = check_references(benign).link if len(benign) >= FEWEST_OF_EACH[True] else None
    if link:
        apart = np.abs(link.shift) > _PLAINLY_APART_SDS * np.sqrt(link.covariance.diagonal())
        if not unstated.any() or apart[list(XCYT_PLANE.columns)].any():
            values = np.where(own[:, None], link.apply(rows.values), rows.values)
            return values, stated | own, link.references
    if cause := foreign_units(rows.values[usable & unstated]):
        raise InputError(
            f"{rows.name} is not in the cohort's units: {cause}. Add at least "
            f"{FEWEST_OF_EACH[True]} confirmed-benign rows in the same units, to link it"
        )
    return rows.values, stated | unstated, 0


def _other_findings(rows: Rows) -> Floats:
    """(n, 4): grade, ER, PR and age, which matter only in a table with follow-up."""
    if rows.visual or "recurred" not in rows.columns:
        return np.full((len(rows.values), 4), np.nan)
    return read_inputs(rows.table).values[:, 2:-1]


def _numbered(owners: Sequence[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.intp)


def _training(values: Floats, outcomes: Floats, patients: Ints, left_out: Counter[str]) -> Training:
    """`outcomes` has malignant, recurred, months and the `FINDINGS`, with NaN for not known."""
    malignant, recurred, months, size_cm, nodes = outcomes.T[:5]
    diagnosed = np.isfinite(malignant)
    measured = values.shape[1] == len(STATISTICS)
    followed = np.isfinite(recurred) & np.isfinite(months) & (malignant != 0) & measured
    left_out["with no diagnosis or follow-up"] = int((~diagnosed & ~followed).sum())
    cancers = PrognosticCohort(
        statistics=values[followed].reshape(-1, len(STATISTICS)),
        tumour_size_cm=np.where(size_cm > 0, size_cm, np.nan)[followed],
        positive_nodes=nodes[followed],
        months=months[followed],
        recurred=recurred[followed] == 1,
    )
    return Training(
        diagnosed=LabelledCases(values=values, malignant=malignant == 1, patients=patients).take(
            diagnosed
        ),
        followed=SurvivalData.of(cancers, patients[followed], outcomes[followed, 5:]),
        left_out=left_out,
    )
