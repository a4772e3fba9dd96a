"""Gathers the cases to refit on, from a table or from the archive."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xcyt.archive.follow_up import Confirmed, Histology
from xcyt.archive.keys import patient_key
from xcyt.archive.store import Archive
from xcyt.arrays import Bools, Floats, group_numbers
from xcyt.assessment.model import shipped_model
from xcyt.assessment.prognosis import UNSUITED
from xcyt.assessment.references import basis_of, in_use, usual_selection
from xcyt.assessment.result import Units
from xcyt.diagnosis.checks import unlike_known_cases
from xcyt.diagnosis.diagnose import Basis
from xcyt.diagnosis.reasons import Cause
from xcyt.errors import InputError
from xcyt.prognosis.from_table import read_inputs
from xcyt.prognosis.predict import INPUTS
from xcyt.prognosis.stage import FINDINGS, NODES, TUMOUR_SIZE
from xcyt.progress import Progress
from xcyt.statistics.cohorts import PrognosticCohort, with_largest_area
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import Rows
from xcyt.training.folds import LabelledCases, PatientRows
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


@dataclass(frozen=True, kw_only=True, eq=False)
class _Outcomes(PatientRows):
    """What is known of each case beside its statistics. Yes is 1, no is 0 and NaN is "not known".

    Attributes:
        findings: The (n, 6) `FINDINGS`.
        suited: Whether a curve applies, as it does not to a cancer in situ or spread.
    """

    malignant: Floats
    recurred: Floats
    months: Floats
    findings: Floats
    suited: Bools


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
    findings, suited = _findings(rows)
    outcomes = _Outcomes(
        patients=group_numbers(owners),
        malignant=rows.malignant(),
        recurred=rows.recurred(),
        months=rows.amounts("months"),
        findings=findings,
        suited=suited,
    )
    values = np.where(usable[:, None], values, np.nan)[kept]
    training = _training(values, outcomes.take(kept), left_out)
    return replace(training, own_units=own_units)


def training_from_archive(archive: Archive, progress: Progress | None = None) -> Training:
    """The confirmed real cases, and the model of each profile."""
    statistics, owners = [], []
    known: dict[str, list[object]] = defaultdict(list)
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
        in_situ = stored.follow_up.histology is Histology.IN_SITU
        statistics.append(row)
        known["malignant"].append(stored.follow_up.diagnosis is Confirmed.MALIGNANT)
        known["recurred"].append(recurred)
        known["months"].append(months)
        known["findings"].append([getattr(findings, name) for name in FINDINGS])
        known["suited"].append(findings.confirmed not in UNSUITED and not in_situ)
        owners.append(patient_key(details.patient_id or details.patient_name) or stored.case.id)
    outcomes = _Outcomes(
        patients=group_numbers(owners),
        malignant=np.array(known["malignant"], float),
        recurred=np.array(known["recurred"], float),
        months=np.array(known["months"], float),
        findings=np.array(known["findings"], float).reshape(-1, len(FINDINGS)),
        suited=np.array(known["suited"], bool),
    )
    training = _training(np.reshape(statistics, (-1, len(STATISTICS))), outcomes, left_out)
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


def _findings(rows: Rows) -> tuple[Floats, Bools]:
    """Each row's `FINDINGS`, and whether a curve applies. Both matter only with follow-up."""
    findings = {name: np.full(len(rows.values), np.nan) for name in FINDINGS}
    suited = np.ones(len(rows.values), bool)
    if not rows.visual and "recurred" in rows.columns:
        read = read_inputs(rows.table)
        findings = dict(zip(INPUTS, read.values.T, strict=True))
        suited[list(unsuited_rows(read))] = False
    size_cm = rows.amounts(TUMOUR_SIZE)
    findings |= {TUMOUR_SIZE: np.where(size_cm > 0, size_cm, np.nan), NODES: rows.amounts(NODES)}
    return np.column_stack([findings[name] for name in FINDINGS]), suited


def _training(values: Floats, known: _Outcomes, left_out: Counter[str]) -> Training:
    """A case with no `values` still serves the stage model with its follow-up."""
    usable = np.isfinite(values).all(axis=1)
    diagnosed = np.isfinite(known.malignant) & usable
    followed = np.isfinite(known.recurred) & np.isfinite(known.months) & (known.malignant != 0)
    followed &= values.shape[1] == len(STATISTICS)
    left_out["with no diagnosis or follow-up"] = int((usable & ~diagnosed & ~followed).sum())
    left_out["from follow-up, as in situ or spread"] = int((followed & ~known.suited).sum())
    followed &= known.suited
    cancers = known.take(followed)
    cohort = PrognosticCohort(
        statistics=values[followed].reshape(-1, len(STATISTICS)),
        tumour_size_cm=cancers.findings[:, FINDINGS.index(TUMOUR_SIZE)],
        positive_nodes=cancers.findings[:, FINDINGS.index(NODES)],
        months=cancers.months,
        recurred=cancers.recurred == 1,
    )
    labelled = LabelledCases(values=values, malignant=known.malignant == 1, patients=known.patients)
    return Training(
        diagnosed=labelled.take(diagnosed),
        followed=replace(
            SurvivalData.of(cohort), patients=cancers.patients, findings=cancers.findings
        ),
        left_out=left_out,
    )
