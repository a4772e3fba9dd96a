"""Where a profile stands, in words, and what each further reference would buy."""

from dataclasses import dataclass
from functools import cache

from xcyt.assessment.model import shipped_model
from xcyt.assessment.references import FEWEST_REFERENCES, check_profile_references, scale_conflict
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.estimate import estimate
from xcyt.diagnosis.link import from_microns, uncertainty_of
from xcyt.diagnosis.profile import Profile
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.statistics.cohorts import diagnostic_cohort

ENOUGH_REFERENCES = 20
ENOUGH_CANCERS = 3


@dataclass(frozen=True, kw_only=True)
class Member:
    """One of the cases that a profile rests on.

    Attributes:
        verdict: How it is used, or why it is not.
        troubled: Whether it is a reference that was set aside, or a cancer that was missed.
    """

    case_id: str
    cancer: bool
    nuclei: int
    verdict: str
    troubled: bool


@dataclass(frozen=True, kw_only=True)
class ProfileStatus:
    """What a profile can do now.

    Attributes:
        references: How many are in use.
        definite_share: Of cases like the cohort's, those that would get a definite call.
        state: In a few words.
        advice: The next thing to do.
        barred: Whether it has failed a check, which `advice` then names.
    """

    references: int
    definite_share: float
    state: str
    advice: str
    barred: bool
    members: tuple[Member, ...]


def profile_status(profile: Profile) -> ProfileStatus:
    standing = check_profile_references(profile.references, profile.cancers)
    used = standing.link.references if standing.link else 0
    calls = standing.cancer_calls or (None,) * len(profile.cancers)
    members = [
        Member(
            case_id=each.case_id,
            cancer=False,
            nuclei=each.nuclei,
            verdict=f"Set aside. {doubt}" if doubt else "In use" if standing.link else "Waiting",
            troubled=doubt is not None,
        )
        for each, doubt in zip(profile.references, standing.doubts, strict=True)
    ] + [
        Member(
            case_id=each.case_id,
            cancer=True,
            nuclei=each.nuclei,
            verdict=f"Called {call}" if call else "Waiting for references",
            troubled=call is Call.BENIGN,
        )
        for each, call in zip(profile.cancers, calls, strict=True)
    ]
    conflict = standing.link and scale_conflict(profile, standing.link)
    if standing.link is None:
        state = "Microns only" if profile.um_per_px else "No scale yet"
    elif conflict:
        state = "No calls"
    else:
        state = "No benign calls" if standing.distrust else f"Calibrated on {used} references"
    return ProfileStatus(
        references=used,
        definite_share=definite_share(used, microns=profile.um_per_px is not None),
        state=state,
        advice=conflict or standing.distrust or _advice(profile, used),
        barred=bool(conflict or standing.distrust),
        members=tuple(members),
    )


@cache
def definite_share(references: int, *, microns: bool = False) -> float:
    """The share of the cohort's cases that a link on so many references would call definitely."""
    if references:
        link = uncertainty_of(references)
    elif microns:
        link = from_microns()
    else:
        return 0.0
    statistics = diagnostic_cohort().statistics
    calls = estimate(shipped_model().diagnosis, statistics, link, protocol_sd=SCORE_SD).calls
    return 1 - calls.count(Call.INDETERMINATE) / len(calls)


def _advice(profile: Profile, used: int) -> str:
    microns = profile.um_per_px is not None
    now = f"About {definite_share(used, microns=microns):.0%} of cases get a definite call now."
    if not used:
        now = now if microns else "It gives measurements only, and no case gets a call."
        return (
            f"{now} Add consecutive confirmed-benign cases: {FEWEST_REFERENCES} bring definite "
            f"calls to {definite_share(FEWEST_REFERENCES):.0%}, and {ENOUGH_REFERENCES} bring "
            f"them to {definite_share(ENOUGH_REFERENCES):.0%}."
        )
    steps = [now]
    if used < ENOUGH_REFERENCES:
        gain = 100 * (definite_share(used + 1) - definite_share(used))
        steps.append(
            f"The next reference would add {gain:.1f} points, and {ENOUGH_REFERENCES} in all "
            f"would give {definite_share(ENOUGH_REFERENCES):.0%}."
        )
    if len(profile.cancers) < ENOUGH_CANCERS:
        steps.append(f"Add {ENOUGH_CANCERS} or more confirmed cancers to check the profile.")
    return " ".join(steps)
