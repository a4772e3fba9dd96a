"""Probabilities and calls for the rows of a table, with the same link and guards as a case."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcyt.arrays import Bools, Floats
from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.references import FEWEST_REFERENCES, check_references
from xcyt.assessment.result import Units
from xcyt.assessment.wording import explain
from xcyt.diagnosis.checks import foreign_units, out_of_scale
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.diagnose import Diagnoses, diagnose
from xcyt.diagnosis.link import IDENTITY, Link, from_microns, without_one
from xcyt.diagnosis.profile import NOMINAL_UM_PER_PX
from xcyt.diagnosis.reasons import Cause
from xcyt.errors import InputError
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.from_table import Rows

_ANSWERED_BY_REFERENCES = (Cause.NO_SCALE, Cause.MICRONS_ONLY, Cause.FEW_REFERENCES)
_MICRONS = (Units.MICRONS, "µm".casefold(), "micron", "microns")
_SAMPLING_SD_PER_SE = (1.0, 0.18, 1.5)
"""Of a mean, a standard error and a worst value of 16 normal nuclei, over their standard error."""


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


@dataclass(frozen=True, kw_only=True, eq=False)
class _Batch:
    """Rows that share a link's uncertainty, already in cohort units."""

    chosen: Bools
    linked: Floats
    link: Link


def predict(
    rows: Rows, *, reference: Rows | None = None, model: Model | None = None
) -> Predictions:
    """Score a table of the 30 statistics or of the nine grades.

    Args:
        reference: Confirmed-benign rows in the table's own units. Any that it labels malignant
            check the link instead.

    Raises:
        InputError: The table is plainly not in cohort units, or the references make no link.
    """
    model = model or shipped_model()
    pending = Prediction()
    results = [Prediction(reason=reason) if reason else pending for reason in rows.reasons]
    if rows.visual:
        if reference is not None:
            raise InputError(f"{rows.name}: visual grades have no units, so need no references")
        found = diagnose(model.visual, rows.values[rows.usable])
        _place(results, rows.usable, _predictions(found))
        return Predictions(rows=results)

    units = _units_of(rows)
    notes: tuple[str, ...] = ()
    distrust = None
    if reference is None:
        batches = _by_units(rows, units)
        advice = "give confirmed-benign rows in the same units with --reference"
    else:
        batches, notes, distrust = _by_reference(rows, units, reference)
        advice = "the references' are not the same"
    for row in np.flatnonzero(rows.usable & ~np.any([batch.chosen for batch in batches], axis=0)):
        results[row] = Prediction(reason=f"Its units are {units[row]}: {advice}.")
    protocol_sd = SCORE_SD if _exported(rows) else 0.0
    for batch in batches:
        _place(results, batch.chosen, _scored(model.diagnosis, batch, protocol_sd, distrust))
    if reference is None:
        unstated = np.flatnonzero(rows.usable & (units == ""))
        for row, reason in zip(unstated, out_of_scale(rows.values[unstated]), strict=True):
            if reason and results[row].call:
                results[row] = Prediction(reason=reason)
    if _exported(rows):
        _keep_earlier_reasons(results, rows, linked_anew=reference is not None)
        if reference is None:
            _keep_earlier_intervals(results, rows)
    return Predictions(rows=results, notes=notes)


def _exported(rows: Rows) -> bool:
    """Whether Xcyt wrote the table, so that its statistics were measured from pictures."""
    return "units" in rows.columns and "reason" in rows.table.header


def _keep_earlier_reasons(results: list[Prediction], rows: Rows, *, linked_anew: bool) -> None:
    """Let no case that Xcyt exported with a reason come back with a definite call.

    Its statistics do not show three nuclei, a photograph or one malignant field. Only a reason
    that asked for references is answered by giving them.
    """
    reasons = rows.table.texts("reason")
    causes = rows.table.texts("cause") if "cause" in rows.table.header else [""] * len(reasons)
    for row, (reason, cause) in enumerate(zip(reasons, causes, strict=True)):
        answered = linked_anew and cause in _ANSWERED_BY_REFERENCES
        found_again = (again := results[row].reason) and reason.startswith(again)
        if reason and not answered and not found_again:
            results[row] = Prediction(reason=reason)


def _keep_earlier_intervals(results: list[Prediction], rows: Rows) -> None:
    """An exported case's interval took in its profile's link, which its statistics do not show."""
    if not {"low", "high"} <= set(rows.table.header):
        return
    for row, (low, high) in enumerate(rows.table.matrix(["low", "high"]).round(5).tolist()):
        found = results[row]
        if found.low is not None and found.high is not None and 0 < low <= high < 1:
            results[row] = found._replace(low=min(found.low, low), high=max(found.high, high))


def _units_of(rows: Rows) -> NDArray[np.str_]:
    # Cut short, since every entry of the array takes the room of its longest.
    return np.array([unit[:24].casefold() for unit in rows.units])


def _by_units(rows: Rows, units: NDArray[np.str_]) -> list[_Batch]:
    if cause := foreign_units(rows.values[rows.usable & (units == "")]):
        raise InputError(
            f"{rows.name} is not in the cohort's units: {cause}. Give confirmed-benign rows in "
            "the same units with --reference, or a units column that says um"
        )
    links = (
        (("", Units.COHORT), IDENTITY),
        ((Units.NOMINAL,), from_microns()),
        (_MICRONS, from_microns(1 / NOMINAL_UM_PER_PX)),
    )
    return [
        _Batch(chosen=chosen, linked=link.apply(rows.values[chosen]), link=link)
        for names, link in links
        for chosen in [rows.usable & np.isin(units, names)]
    ]


def _by_reference(
    rows: Rows, units: NDArray[np.str_], reference: Rows
) -> tuple[list[_Batch], tuple[str, ...], str | None]:
    """The batches, a note for each reference that is set aside, and why no call may be benign."""
    if reference.visual:
        raise InputError(f"{reference.name}: references need the 30 statistics, not grades")
    stated = set(_units_of(reference)[reference.usable].tolist()) - {""}
    if len(stated) > 1:
        raise InputError(f"{reference.name}: its rows are in {' and '.join(sorted(stated))} units")
    cancer = np.zeros(len(reference.values), dtype=bool)
    with suppress(InputError):  # Labels such as 0 and 1, which could mean either, say nothing.
        cancer = reference.malignant() == 1
    benign = np.flatnonzero(reference.usable & ~cancer)
    # A row that is repeated is still one case, and must not narrow the link.
    benign = np.sort(benign[np.unique(reference.values[benign], axis=0, return_index=True)[1]])
    standing = check_references(
        reference.values[benign], reference.values[reference.usable & cancer]
    )
    doubts = dict(enumerate(reference.reasons)) | dict(
        zip(benign.tolist(), standing.doubts, strict=True)
    )
    notes = tuple(
        f"{reference.name}, line {reference.table.lines[row]} is set aside: {doubt}"
        for row, doubt in doubts.items()
        if doubt
    )
    if standing.link is None:
        raise InputError(
            f"{reference.name}: a link needs at least {FEWEST_REFERENCES} different benign rows, "
            f"most of them sound; it has {len(benign)}, {standing.sound.sum()} sound"
            + "".join(f" ({note})" for note in notes[:1])
        )

    alike = rows.usable & (np.isin(units, ["", *stated]) if stated else True)
    used = {row.tobytes() for row in reference.values[benign[standing.sound]]}
    own = alike & np.array([row.tobytes() in used for row in rows.values])
    link, others = standing.link, alike & ~own
    linked = link.apply(rows.values[others])
    # Size goes with shape as the cohort was measured, and less closely as pictures are here.
    if not (standing.distrust or _exported(rows)) and (cause := foreign_units(linked, link)):
        raise InputError(f"{rows.name} is not in the units of {reference.name}: linked, {cause}")
    held_out, wider = without_one(link, rows.values[own])
    batches = [
        _Batch(chosen=others, linked=linked, link=link),
        _Batch(chosen=own, linked=held_out, link=wider),
    ]
    return batches, notes + ((standing.distrust,) if standing.distrust else ()), standing.distrust


def _scored(
    classifier: Classifier, batch: _Batch, protocol_sd: float, distrust: str | None
) -> Iterator[Prediction]:
    found = diagnose(
        classifier,
        batch.linked,
        batch.link,
        protocol_sd=protocol_sd,
        sampling_sd=_sampling_sd(classifier, batch.linked),
        distrust=distrust,
    )
    return _predictions(found)


def _predictions(diagnoses: Diagnoses) -> Iterator[Prediction]:
    found = diagnoses.estimates
    shown = np.round([found.probability, found.low, found.high], 5).T.tolist()
    for (probability, low, high), call, why in zip(
        shown, diagnoses.calls, diagnoses.reasons, strict=True
    ):
        reason = explain(why) if why else None
        yield (
            Prediction(probability, low, high, call, reason) if call else Prediction(reason=reason)
        )


def _sampling_sd(classifier: Classifier, linked: Floats) -> Floats:
    """How far another choice of nuclei would move each score, from the row's standard errors."""
    errors = np.split(linked, 3, axis=1)[1]
    score, variance = classifier.score(linked), np.zeros(len(linked))
    moved = linked.copy()
    for column in classifier.columns:
        summary, feature = divmod(column, len(FEATURES))
        moved[:, column] += _SAMPLING_SD_PER_SE[summary] * errors[:, feature]
        variance += (classifier.score(moved) - score) ** 2
        moved[:, column] = linked[:, column]
    return np.sqrt(variance)


def _place(results: list[Prediction], chosen: Bools, found: Iterator[Prediction]) -> None:
    for row, prediction in zip(np.flatnonzero(chosen).tolist(), found, strict=True):
        results[row] = prediction
