"""Probabilities and calls for the rows of a table, by the same `diagnose` as a case's."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcyt.archive.keys import patient_key
from xcyt.arrays import Bools, Floats, Ints, group_numbers
from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.result import Units
from xcyt.diagnosis.checks import below_benign_cases
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.diagnose import Basis, Diagnoses, diagnose, from_references, wisconsin_pictures
from xcyt.diagnosis.profile_classifier import ProfileClassifier
from xcyt.diagnosis.reason_wording import explain
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.errors import InputError
from xcyt.statistics.cohorts import in_wisconsin_tables, with_largest_area
from xcyt.statistics.columns import FEATURES, LARGEST_AREA, STATISTICS
from xcyt.statistics.from_table import Rows

_SAMPLING_SD_PER_SE = (1.0, 0.18, 1.5)
"""Of a mean, a standard error and a worst value of 16 normal nuclei, over their standard error."""
_OF_THE_BASIS = {
    *(Cause.NO_SCALE, Cause.NO_PROFILE, Cause.FEW_REFERENCES, Cause.STALE_REFERENCES),
    *(Cause.CLASSES_OVERLAP, Cause.CLASSES_REVERSED, Cause.CLASSES_OF_TWO_SCALES),
}
"""The causes for which an exported case had nothing to be judged by, and references now serve."""
_OF_THE_PICTURE = {
    *(Cause.NOT_A_SMEAR, Cause.TOO_FEW_NUCLEI, Cause.MISPLACED_OUTLINES, Cause.OTHER_CAMERA),
    *(Cause.OTHER_PREPARATION, Cause.CHOSEN_OTHERWISE, Cause.UNLIKE_PICTURE),
    *(Cause.FEW_GROUPS, Cause.GROUPS_SKIPPED),
}
"""The causes for which an exported case was not measured as the others were."""
_IN, _OF = "in {} units", "of the profiles {}; keep those of one"
_VERSION = re.compile(r", version \d+( \(.*)?$")
_UNLIKE = (Cause.UNLIKE_COHORT, Cause.UNLIKE_REFERENCES)
_MOST_UNLIKE_SHARE, _MOST_UNLIKE_ROWS = 0.1, 3
"""With more of both, the table is in other units, and its remaining rows cannot be trusted."""


class Prediction(NamedTuple):
    """One row's result. A withheld row has only a reason."""

    probability: float | None = None
    low: float | None = None
    high: float | None = None
    call: Call | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One result for each row, in order, and what there is to say of the references."""

    rows: list[Prediction]
    notes: tuple[str, ...] = ()


def predict(
    rows: Rows,
    *,
    reference: Rows | None = None,
    cohort_units: bool = False,
    model: Model | None = None,
) -> Predictions:
    """Score a table of the 30 statistics or of the nine grades.

    Args:
        reference: Confirmed benign and malignant rows in the table's own units.
        cohort_units: Whether rows that state no units were measured as the cohort's were.

    Raises:
        InputError: Nothing says what units the table is in, it is plainly not in those, or the
            references' labels look reversed.
    """
    model = model or shipped_model()
    results = [Prediction(reason=reason) for reason in rows.reasons]
    if rows.visual:
        if reference is not None:
            raise InputError(f"{rows.name}: visual grades have no units, so need no references")
        _place(
            results, rows.usable, diagnose(Basis(classifier=model.visual), rows.values[rows.usable])
        )
        return Predictions(rows=results)

    # Xcyt's own exports were measured from pictures, and are judged as pictures are.
    exported = _exported(rows)
    notes: tuple[str, ...] = ()
    profiles, usual = profiles_of(rows), ""
    if reference is None:
        units = units_of(rows, cohort_units=cohort_units)
        judged = rows.usable & (units == Units.COHORT)
        basis = (
            wisconsin_pictures(model.diagnosis) if exported else Basis(classifier=model.diagnosis)
        )
        if rows.usable.any() and not (units[rows.usable] != "").any():
            unstated = explain(Reason(Cause.NO_UNITS)).removesuffix(".")
            raise InputError(f"{rows.name}: {unstated[0].lower()}{unstated[1:]}")
    else:
        basis, notes, used = _reference_basis(reference)
        units, stated = _stated_units(rows), _only(_stated_units(reference)[used], reference, _IN)
        usual = _only(profiles_of(reference)[used], reference, _OF)
        judged = rows.usable
        for own, wanted in ((units, stated), (profiles, usual)):
            judged = judged & (np.isin(own, ["", wanted]) if wanted else True)

    for row in np.flatnonzero(rows.usable & ~judged).tolist():
        if usual and profiles[row] not in ("", usual):
            why = Reason(Cause.OTHER_PROFILE, {"own": str(profiles[row]), "usual": usual})
        elif units[row]:
            why = Reason(Cause.OTHER_UNITS, {"units": str(units[row])})
        else:
            why = Reason(Cause.NO_UNITS)
        results[row] = Prediction(reason=explain(why))
    values = with_largest_area(rows.values[judged])
    found = diagnose(
        basis,
        values,
        sampling_sd=_sampling_sd(basis.classifier, values) if basis.classifier else 0,
        pictures=exported,
        held_out=_held_out_scores(basis.classifier, values),
    )
    if not exported and (sign := _sign_of_other_units(basis, values, found)):
        whose = f"the units of {reference.name}" if reference else "the cohort's units"
        raise InputError(f"{rows.name} is not in {whose}: {sign}")
    _place(results, judged, found)
    if exported:
        _keep_exported_reasons(results, rows, judged_anew=reference is not None)
    return Predictions(rows=results, notes=notes)


def units_of(rows: Rows, *, cohort_units: bool = False) -> NDArray[np.str_]:
    """Each row's units in lower case: as stated, `cohort` for Wisconsin's own rows, or empty."""
    units = _stated_units(rows)
    unstated = rows.usable & (units == "")
    if not cohort_units:
        unstated[unstated] = in_wisconsin_tables(rows.values[unstated])
    return np.where(unstated, Units.COHORT.value, units)


def profiles_of(rows: Rows) -> NDArray[np.str_]:
    """The name of the profile under which Xcyt exported each row; empty for any other table."""
    return np.array([_VERSION.sub("", title)[:60] for title in _exported_texts(rows, "profile")])


def unfit_references(rows: Rows) -> dict[int, str]:
    """By row, why it cannot teach a model."""
    malignant, unfit, twins = rows.malignant(), {}, defaultdict(list)
    columns = (rows.reasons, rows.synthetic.tolist(), _exported_texts(rows, "cause"))
    for row, (fault, synthetic, cause) in enumerate(zip(*columns, strict=True)):
        if fault or np.isnan(malignant[row]):
            unfit[row] = fault or "it has no diagnosis"
        elif synthetic:
            unfit[row] = "it is synthetic"
        elif cause in _OF_THE_PICTURE:
            unfit[row] = f"its picture could not be judged ({cause})"
        else:
            twins[rows.values[row].tobytes()].append(row)
    for same in twins.values():
        if len(same) > 1 and np.ptp(malignant[same]):
            unfit |= dict.fromkeys(same, "the same measurements are both benign and malignant")
    return unfit


def table_basis(rows: Rows, chosen: Bools, *, source: str) -> Basis:
    """The basis that the chosen rows give, none of which is among the `unfit_references`.

    Raises:
        InputError: Their labels look reversed.
    """
    # A row that is repeated is still one case.
    at: Ints = np.flatnonzero(chosen)
    at = np.sort(at[np.unique(rows.values[at], axis=0, return_index=True)[1]])
    patients = rows.patients
    owners = group_numbers(patient_key(patients[row]) or row for row in at.tolist())
    values, malignant = with_largest_area(rows.values[at]), rows.malignant()[at] == 1
    basis = from_references(values, malignant, owners, source=source)
    if basis.refusal and basis.refusal.cause is Cause.CLASSES_REVERSED:
        raise InputError(explain(basis.refusal).removesuffix("."))
    return basis


def _sign_of_other_units(basis: Basis, values: Floats, found: Diagnoses) -> str | None:
    unlike = [why for why in found.reasons if why and why.cause in _UNLIKE]
    if len(unlike) > max(_MOST_UNLIKE_SHARE * len(values), _MOST_UNLIKE_ROWS):
        return (
            f"{len(unlike):,} of its {len(values):,} rows are unlike any case there, the first in "
            f"its {unlike[0].facts['statistic']}"
        )
    own = None if basis.refusal else basis.classifier
    if isinstance(own, ProfileClassifier) and (name := below_benign_cases(own, values)):
        column = "worst_area" if name == LARGEST_AREA else name
        return f"in {column}, a quarter of its rows lie well below even the benign cases there"
    return None


def _reference_basis(reference: Rows) -> tuple[Basis, tuple[str, ...], Bools]:
    """The basis, a note for each row that is not used and for any refusal, and the rows used."""
    if reference.visual:
        raise InputError(f"{reference.name}: references need the 30 statistics, not grades")
    name, unfit = reference.name, unfit_references(reference)
    used = ~np.isin(np.arange(len(reference.values)), list(unfit))
    basis = table_basis(reference, used, source=name)
    if np.isnan(reference.malignant()).all():
        return basis, (f"{name} has no diagnosis column; give each row benign or malignant",), used
    notes = [
        f"{name}, line {reference.table.lines[row]} is set aside: {unfit[row]}"
        for row in sorted(unfit)
    ]
    return basis, (*notes, *([explain(basis.refusal)] if basis.refusal else [])), used


def _exported(rows: Rows) -> bool:
    return "units" in rows.columns and "reason" in rows.table.header


def _exported_texts(rows: Rows, heading: str) -> list[str]:
    """A column of Xcyt's own exports; empty texts for a table that is none, or lacks it."""
    present = _exported(rows) and heading in rows.table.header
    return rows.table.texts(heading) if present else [""] * len(rows.values)


def _stated_units(rows: Rows) -> NDArray[np.str_]:
    # Cut short, since every entry of the array takes the room of its longest.
    return np.array([unit[:24].casefold() for unit in rows.units])


def _only(cells: NDArray[np.str_], reference: Rows, several: str) -> str:
    """The one value that the references state, if any. `several` words the error if there are."""
    stated = sorted(set(cells.tolist()) - {""})
    if len(stated) > 1:
        raise InputError(f"{reference.name}: its rows are {several.format(' and '.join(stated))}")
    return "".join(stated)


def _held_out_scores(classifier: Classifier | None, values: Floats) -> Floats | None:
    """For each row that is also a reference, its score with its patient held out; else NaN."""
    if not isinstance(classifier, ProfileClassifier):
        return None
    known = dict(zip(map(np.ndarray.tobytes, classifier.cases[0]), classifier.scores, strict=True))
    return np.array([known.get(row.tobytes(), np.nan) for row in values])


def _sampling_sd(classifier: Classifier, values: Floats) -> Floats:
    """How far another choice of nuclei would move each score, from the row's standard errors."""
    score, variance = classifier.score(values), np.zeros(len(values))
    moved = values.copy()
    for name, column in zip(classifier.inputs, classifier.columns, strict=True):
        statistic = STATISTICS.index("worst_area" if name == LARGEST_AREA else name)
        summary, feature = divmod(statistic, len(FEATURES))
        moved[:, column] += _SAMPLING_SD_PER_SE[summary] * values[:, len(FEATURES) + feature]
        variance += (classifier.score(moved) - score) ** 2
        moved[:, column] = values[:, column]
    return np.sqrt(variance)


def _keep_exported_reasons(results: list[Prediction], rows: Rows, *, judged_anew: bool) -> None:
    """Let no case that Xcyt exported with a reason come back with a definite call.

    Its statistics do not show three nuclei, a photograph or one malignant field. Only the want of
    something to judge it by is answered, by references.
    """
    reasons, causes = (_exported_texts(rows, heading) for heading in ("reason", "cause"))
    for row, (reason, cause) in enumerate(zip(reasons, causes, strict=True)):
        answered = judged_anew and cause in _OF_THE_BASIS
        found_again = (
            cause in (Cause.OVERLAP, Cause.WIDE_INTERVAL)
            and results[row].call is Call.INDETERMINATE
        )
        if reason and not (answered or found_again):
            results[row] = Prediction(reason=reason)


def _place(results: list[Prediction], chosen: Bools, found: Diagnoses) -> None:
    """Put the diagnoses of the `chosen` rows among the results."""
    distinct = {id(why): why for why in found.reasons}
    words = {key: explain(why) if why else None for key, why in distinct.items()}
    rows, shown = np.flatnonzero(chosen).tolist(), found.probabilities.round(5).tolist()
    for row, figures, call, why in zip(rows, shown, found.calls, found.reasons, strict=True):
        probability, low, high = figures if call else (None, None, None)
        results[row] = Prediction(probability, low, high, call, words[id(why)])
