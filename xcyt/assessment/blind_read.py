"""An assessment for a blind read: the measurements, and nothing that tells of the call."""

from dataclasses import replace

from xcyt.assessment.result import Assessment
from xcyt.diagnosis.reason_wording import explain
from xcyt.diagnosis.reasons import Cause, Reason

_NEUTRAL = (
    *(Cause.NO_PICTURE, Cause.LYMPH_NODE, Cause.NOT_A_SMEAR, Cause.TOO_FEW_NUCLEI),
    *(Cause.MISPLACED_OUTLINES, Cause.NO_SCALE, Cause.NO_PROFILE, Cause.FEW_REFERENCES),
    *(Cause.STALE_REFERENCES, Cause.OTHER_PREPARATION, Cause.SAMPLED_OTHERWISE),
    *(Cause.FEW_GROUPS, Cause.GROUPS_SKIPPED),
)
"""Reasons for no diagnosis that do not depend on how the nuclei look, and so may be shown."""
_OF_THE_SCALE = (Cause.DOUBTFUL_SCALE, Cause.OVERRULED_SCALE)
"""Cautions that must stand beside the sizes, which are shown."""


def concealed(assessment: Assessment) -> Assessment:
    """The same for a benign, a malignant and an unjudged case, but for what was measured.

    A curve, a field's own call, and most cautions and reasons would each give the call away.
    """
    why = assessment.why
    # Of several profiles the graver leads, so there even a neutral reason tells of the others.
    if why is None or why.cause not in _NEUTRAL or assessment.leading:
        why = Reason(Cause.BLIND_READ)
    hidden = replace(
        assessment,
        diagnosis=None,
        why=why,
        withheld=explain(why),
        prognosis=None,
        no_prognosis=None,
        visual=None,
        disagreement=None,
        concerns=tuple(each for each in assessment.concerns if each.cause in _OF_THE_SCALE),
        fields=tuple(replace(each, score=None, call=None) for each in assessment.fields),
        profile_classifier=None,
    )
    if assessment.leading is None:
        return hidden
    return replace(
        hidden,
        statistics=None,
        raw_worst=None,
        largest_area=None,
        sizes=None,
        concerns=(),
        profile="",
        leading=None,
        nuclei_aside=0,
    )
