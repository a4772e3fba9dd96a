"""What a profile can do now, how each of its references fares, and how far it has to go."""

from dataclasses import dataclass

import numpy as np

from xcyt.assessment.references import (
    SCANNED,
    basis_of,
    from_a_scan,
    in_use,
    is_current,
    usual_selection,
)
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.diagnose import held_out_calls
from xcyt.diagnosis.profile import Profile, Reference
from xcyt.diagnosis.profile_classifier import FEWEST_OF_EACH, patient_counts
from xcyt.diagnosis.reason_wording import explain
from xcyt.diagnosis.reasons import Cause, Reason

ADVISED_OF_EACH = 20
"""Calls are most useful from about so many patients of each class."""
_STATES = {
    Cause.STALE_REFERENCES: "To be measured again",
    Cause.CLASSES_REVERSED: "No calls: the labels look reversed",
    Cause.CLASSES_OF_TWO_SCALES: "No calls: the classes look to be of two objectives",
    Cause.CLASSES_OVERLAP: "No calls: the classes do not part",
}


@dataclass(frozen=True, kw_only=True)
class ReferenceStatus:
    """One of a profile's references.

    Attributes:
        verdict: Where it scores with its patient held out, or why it is not used. A case that
            scores so may still be indeterminate, by its interval.
        troubled: Whether it is not used, or is called wrongly.
    """

    reference: Reference
    verdict: str
    troubled: bool


@dataclass(frozen=True, kw_only=True)
class ProfileStatus:
    """What a profile can do now.

    Attributes:
        benign: With `cancers`, how many patients' references are in use.
        state: In a few words.
        advice: How it fares, and the next thing to do.
        barred: Whether it has failed a check, which `advice` then names.
    """

    benign: int
    cancers: int
    classifier: Classifier | None
    state: str
    advice: str
    barred: bool
    references: tuple[ReferenceStatus, ...]


def profile_status(profile: Profile) -> ProfileStatus:
    selection = usual_selection(profile.references)
    used = in_use(profile.references, selection)
    basis = basis_of(used, profile.name)
    malignant = np.array([each.malignant for each in used], bool)
    benign, cancers = patient_counts(malignant, np.array([each.patient for each in used]))
    calls = dict(zip(used, held_out_calls(basis) or [None] * len(used), strict=True))

    refusal = basis.refusal
    if basis.classifier is None and not all(map(is_current, profile.references)):
        refusal = Reason(Cause.STALE_REFERENCES, {"source": profile.name})
    barred = refusal is not None and refusal.cause in _STATES
    if refusal and barred:
        state, advice = _STATES[refusal.cause], explain(refusal)
    elif refusal:
        state = f"{_of(benign)} benign and {_of(cancers)} malignant patients"
        advice = (
            f"It gives a probability once it has {FEWEST_OF_EACH} confirmed patients of each "
            "class, and until then only measurements. Add folders of old cases, or confirm new "
            "ones in their follow-up."
        )
    else:
        state = f"Fitted to {benign} benign and {cancers} malignant patients"
        advice = _performance(calls, enough=min(benign, cancers) >= ADVISED_OF_EACH)
    return ProfileStatus(
        benign=benign,
        cancers=cancers,
        classifier=basis.classifier,
        state=state,
        advice=advice,
        barred=barred,
        references=tuple(_status(each, calls, selection) for each in profile.references),
    )


def _of(count: int) -> str:
    return f"{count} of {FEWEST_OF_EACH}" if count < FEWEST_OF_EACH else str(count)


def _wrong(reference: Reference, call: Call | None) -> bool:
    return call is (Call.BENIGN if reference.malignant else Call.MALIGNANT)


def _status(
    reference: Reference, calls: dict[Reference, Call | None], selection: str
) -> ReferenceStatus:
    if reference in calls:
        call = calls[reference]
        verdict = f"Scores as {call} when held out" if call else "In use"
        return ReferenceStatus(
            reference=reference, verdict=verdict, troubled=_wrong(reference, call)
        )
    if is_current(reference) and from_a_scan(reference) != (selection == SCANNED):
        kind = "scanned slides" if from_a_scan(reference) else "picked fields"
        return ReferenceStatus(reference=reference, verdict=f"Only for {kind}", troubled=False)
    if not is_current(reference):
        why = "It was measured by an earlier version"
    elif reference.selection != selection:
        why = "Its nuclei were chosen in another way than most references' were"
    else:
        why = "Its edges are of another width than the others', as if from another objective"
    return ReferenceStatus(reference=reference, verdict=f"Set aside. {why}", troubled=True)


def _performance(calls: dict[Reference, Call | None], *, enough: bool) -> str:
    definite = sum(call is not Call.INDETERMINATE for call in calls.values())
    wrong = sum(_wrong(*each) for each in calls.items())
    unreviewed = sum(not each.reviewed for each in calls)
    sentences = [
        f"With each patient held out, {definite} of its {len(calls)} references score clear of the "
        f"overlap, {wrong} of them on the wrong side.",
        f"The outlines of {unreviewed} have not been reviewed." if unreviewed else "",
        "" if enough else f"More cases, to about {ADVISED_OF_EACH} of each, narrow the intervals.",
    ]
    return " ".join(filter(None, sentences))
