"""Gathers the cases to refit on, from a table or from the archive."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xcyt.archive.follow_up import Confirmed, Histology
from xcyt.archive.keys import patient_key
from xcyt.archive.store import Archive
from xcyt.arrays import Floats, Ints, group_numbers
from xcyt.assessment.model import shipped_model
from xcyt.assessment.prognosis import UNSUITED
from xcyt.assessment.references import basis_of, in_use, usual_selection
from xcyt.assessment.result import Units
from xcyt.diagnosis.checks import unlike_known_cases
from xcyt.diagnosis.diagnose import Basis
from xcyt.diagnosis.reasons import Cause
from xcyt.errors import InputError
from xcyt.prognosis.from_table import read_inputs
from xcyt.prognosis.stage import FINDINGS, NODES, TUMOUR_SIZE
from xcyt.progress import Progress
from xcyt.statistics.cohorts import PrognosticCohort, with_largest_area
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import Rows
from xcyt.training.folds import LabelledCases
from xcyt.training.recurrence_surface import SurvivalData
from xcyt.workflows.laboratory.validation import confirmed_results
from xcyt.workflows.predict import profiles_of, table_basis, unfit_references, units_of
from xcyt.workflows.prognosis import unsuited_rows

_OTHER_UNITS = "not in the cohort’s units"
_UNUSABLE = "incomplete, or unlike any case in the cohort"


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    """The diagnosed cases that are in the cohort's units, and all the cancers with follow-up.

    Attributes:
        left_out: How many were passed over, for each reason.
        own_units: The models of the cases in other units: a table's, or each profile's.
    """

    diagnosed: LabelledCases
    followed: SurvivalData
    left_out: Counter[str]
    own_units: tuple[Basis, ...] = ()

    def __str__(self) -> str:
        malignant = int(self.diagnosed.malignant.sum())
        left_out = "; ".join(f"{count:,} {why}" for why, count in self.left_out.items() if count)
        return (
            f"Confirmed cases: {len(self.diagnosed.values) - malignant:,} benign and {malignant:,} "
            f"malignant. Cancers with follow-up: {len(self.followed.months):,}."
            + (f" Left out: {left_out}." if left_out else "")
        )


def training_from_rows(rows: Rows, *, cohort_units: bool = False) -> Training:
    """A table's rows to refit on. `cohort_units` says that those with no units have the cohort's.

    Raises:
        InputError: Its labels look reversed, or rows that are in other units are in several.
    """
    synthetic = rows.synthetic
    kept = ~synthetic & ~rows.of_node
    usable = rows.usable & kept
    values, in_units, own_units = rows.values, np.ones_like(usable), tuple[Basis, ...]()
    if not rows.visual:
        units = units_of(rows, cohort_units=cohort_units)
        in_units = units == Units.COHORT
        own_units = tuple(_own_bases(rows, units))
        unlike = unlike_known_cases(shipped_model().diagnosis, with_largest_area(values))
        usable &= in_units & np.array([reason is None for reason in unlike])
    left_out = Counter(
        {
            "synthetic": int(synthetic.sum()),
            "of lymph nodes": int((rows.of_node & ~synthetic).sum()),
            _OTHER_UNITS: int((~in_units & kept).sum()),
            _UNUSABLE: int((in_units & kept & ~usable).sum()),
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
    values = np.where(usable[:, None], values, np.nan)[kept]
    training = _training(values, outcomes[kept], group_numbers(owners)[kept], left_out)
    return replace(training, own_units=own_units)


def training_from_archive(archive: Archive, progress: Progress | None = None) -> Training:
    """The confirmed real cases, and the model of each profile."""
    statistics, outcomes, owners = [], [], []
    left_out: Counter[str] = Counter()
    for stored, assessment in confirmed_results(archive, progress=progress):
        row = np.full(len(STATISTICS), np.nan)
        if assessment.units is not Units.COHORT:
            left_out[_OTHER_UNITS] += 1
        elif assessment.diagnosis or (
            assessment.why and assessment.why.cause is Cause.NO_CANCERS_MEASURED
        ):
            row = assessment.row
        else:
            left_out[_UNUSABLE] += 1
        details = stored.case.details
        findings = stored.follow_up.case_now(stored.case).known_findings
        months, recurred = stored.follow_up.outcome(details.taken_on) or (None, None)
        malignant = stored.follow_up.diagnosis is Confirmed.MALIGNANT
        statistics.append(row)
        in_situ = stored.follow_up.histology is Histology.IN_SITU
        known = (getattr(findings, name) for name in FINDINGS)
        suited = findings.confirmed not in UNSUITED and not in_situ
        outcomes.append([malignant, recurred, months, *known, suited])
        owners.append(patient_key(details.patient_id or details.patient_name) or stored.case.id)
    training = _training(
        np.array(statistics, float).reshape(-1, len(STATISTICS)),
        np.array(outcomes, float).reshape(-1, 4 + len(FINDINGS)),
        group_numbers(owners),
        left_out,
    )
    own_units = (
        basis_of(in_use(each.references, usual_selection(each.references)), each.name)
        for each in archive.profiles.all()
    )
    return replace(training, own_units=tuple(own_units))


def _own_bases(rows: Rows, units: NDArray[np.str_]) -> Iterator[Basis]:
    """The model of the rows that are not in the cohort's units; of an export, one a profile."""
    own, profiles = units != Units.COHORT, profiles_of(rows)
    own[list(unfit_references(rows))] = False
    for profile, unit in sorted(set(zip(profiles[own].tolist(), units[own].tolist(), strict=True))):
        if profile:
            chosen = own & (profiles == profile) & (units == unit)
            yield table_basis(rows, chosen, source=f"{profile} in {rows.name}")
    if (own := own & (profiles == "")).any():
        if len(stated := sorted(set(units[own].tolist()) - {""})) > 1:
            raise InputError(f"{rows.name}: its rows are in {' and '.join(stated)} units")
        yield table_basis(rows, own, source=rows.name)


def _other_findings(rows: Rows) -> Floats:
    """(n, 5): grade, ER, PR, age and whether a curve applies. They matter only with follow-up."""
    if rows.visual or "recurred" not in rows.columns:
        return np.full((len(rows.values), 5), np.nan)
    read = read_inputs(rows.table)
    suited = ~np.isin(range(len(read.values)), [*unsuited_rows(read)])
    return np.column_stack([read.values[:, 2:-1], suited])


def _training(values: Floats, outcomes: Floats, patients: Ints, left_out: Counter[str]) -> Training:
    """`outcomes` has malignant, recurred, months, the `FINDINGS` and whether a curve applies.

    NaN is "not known". A case with no `values` still serves the stage model with its follow-up.
    """
    malignant, recurred, months, size_cm, nodes = outcomes.T[:5]
    usable = np.isfinite(values).all(axis=1)
    diagnosed = np.isfinite(malignant) & usable
    measured = values.shape[1] == len(STATISTICS)
    followed = np.isfinite(recurred) & np.isfinite(months) & (malignant != 0) & measured
    left_out["with no diagnosis or follow-up"] = int((usable & ~diagnosed & ~followed).sum())
    left_out["from follow-up, as in situ or spread"] = int(
        (followed & (outcomes[:, -1] == 0)).sum()
    )
    followed &= outcomes[:, -1] == 1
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
        followed=SurvivalData.of(cancers, patients[followed], outcomes[followed, 5:-1]),
        left_out=left_out,
    )
