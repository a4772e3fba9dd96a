"""How a laboratory's profiles and its validation are put in words. It needs no Qt."""

from collections import Counter

from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.diagnose import Basis, held_out_calls
from xcyt.diagnosis.profile import Profile
from xcyt.diagnosis.reason_wording import explain
from xcyt.tables.dates import day
from xcyt.tables.numbers import score
from xcyt.tables.summary import SummaryTable
from xcyt.workflows.laboratory.validation import RECENT, Drift, Validation, drift

from .wording import counted

NONE_CONFIRMED = (
    "No case has a confirmed diagnosis yet. Record one in a case’s follow-up, or add folders of "
    "confirmed cases to a profile."
)


def profile_facts(profile: Profile) -> list[str]:
    """Such as "Stain: Papanicolaou", for each thing that is stated of it."""
    size, depth = profile.image_size, profile.bit_depth
    facts = {
        "Scale": f"{profile.um_per_px:.4g} µm a pixel" if profile.um_per_px else "not known",
        "Pictures": f"{size[0]} × {size[1]} pixels" if size else "any size",
        "Stain": profile.stain,
        "Fixation": profile.fixation,
        "Camera": f"{depth} bits" if depth else "",
    }
    return [f"{name}: {value}" for name, value in facts.items() if value]


def held_out_table(found: Basis) -> SummaryTable:
    """How a model in a laboratory's own units calls its own cases, each patient held out."""
    calls, classifier = held_out_calls(found), found.classifier
    if not (calls and classifier):
        assert found.refusal
        title = f"The model of {found.refusal.facts['source']}"
        return SummaryTable(title=title, header=(), rows=(), note=explain(found.refusal))
    tally = Counter(zip(classifier.cases[1].tolist(), calls, strict=True))
    return SummaryTable(
        title=f"The model of {classifier.source}",
        header=("Confirmed", *(f"Called {call}" for call in Call)),
        rows=tuple(
            (name, *(f"{tally[cancer, call]:,}" for call in Call))
            for name, cancer in (("Benign", False), ("Malignant", True))
        ),
        note="Each patient is held out. A model in its own units needs no adopting: a profile’s is "
        "in use already, and a table is given to `xcyt predict --reference`.",
    )


def basis(validation: Validation) -> str:
    """Which cases the figures rest on, and how far they can be trusted."""
    outcomes = validation.outcomes
    cancers = len(validation.calls(cancer=True))
    signed = sum(outcome.prospective for outcome in outcomes)
    sentences = [
        f"{counted(len(outcomes), 'confirmed case')} from {day(outcomes[0].day)} to "
        f"{day(outcomes[-1].day)}: {len(outcomes) - cancers:,} benign and {cancers:,} malignant."
    ]
    if signed:
        sentences.append(f"Signed cases ({signed:,}) count with the call that was signed.")
    if signed < len(outcomes):
        sentences.append(
            f"Unsigned ones ({len(outcomes) - signed:,}) are assessed as they stand today; a "
            "reference is judged by a model fitted without its patient."
        )
    if unreviewed := sum(not outcome.reviewed for outcome in outcomes):
        sentences.append(f"The outlines of {unreviewed:,} have not been reviewed.")
    if any(outcome.refit_set_aside for outcome in outcomes):
        sentences.append(
            "Unsigned cases in the cohort’s units are judged by the shipped plane, since the "
            "laboratory’s refit may have been fitted on them."
        )
    return " ".join(sentences)


def share_rows(validation: Validation) -> list[tuple[str, str, str, str]]:
    """Each figure's name, value, counts and 95% interval."""
    return [
        (
            name,
            f"{share.count / share.total:.1%}" if share.total else "–",
            f"{share.count:,} of {share.total:,}",
            "{:.1%} to {:.1%}".format(*share.interval) if share.total else "–",
        )
        for name, share in validation.shares().items()
    ]


def drift_words(validation: Validation) -> str:
    tests = {name: drift(series) for name, series in validation.series().items()}
    words = " ".join(_drift_of(name, found) for name, found in tests.items() if found)
    return words or f"Drift can be tested once a profile scores {2 * RECENT} benign cases."


def _drift_of(name: str, drift: Drift) -> str:
    change = (
        f"By {name}, the latest {RECENT} benign cases score {score(drift.change)} "
        "against the earlier ones "
        f"({score(drift.interval[0])} to {score(drift.interval[1])})"
    )
    if not drift.plain:
        return f"{change}, which chance can explain."
    risk = "false alarms" if drift.change > 0 else "missed cancers"
    return (
        f"{change}. That is drift, and it risks {risk}. Look for a change of lamp, camera, stain "
        "or fixation, and set up a new profile from recent cases."
    )
