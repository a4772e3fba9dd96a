"""The clinician's words for each reason, shared by the window, the report, JSON and tables."""

from xcyt.diagnosis.reasons import Cause, Reason

_WORDS = {
    Cause.NO_PICTURE: "There is no picture yet. Add a field of the smear.",
    Cause.TOO_FEW_NUCLEI: "{counted}, and at least {fewest} are needed. Outline whole, separate "
    "epithelial nuclei, about 16 if the smear has them.",
    Cause.MISPLACED_OUTLINES: "Most of the outlines on {field} do not lie on nuclei. They may "
    "belong to another picture, or to this one before it was cropped or turned. Use its own "
    "outlines, or detect its nuclei.",
    Cause.MICRONS_ONLY: "Only microns are known, and the cohort's own scale is too uncertain for "
    "them to settle this case. Set up a profile with confirmed-benign references from this "
    "microscope to narrow the range: five settle most cases.",
    Cause.FEW_REFERENCES: "With {references} references, the link to the cohort could still "
    "overturn the call. More confirmed-benign references would narrow it.",
    Cause.SUSPECT_PART: "{part} {finding} on its own, which bars a benign call. Those nuclei "
    "should be assessed alone, unless they are histiocytes, apocrine cells or clumps, which "
    "should be left out.",
    Cause.OVERLAP: "It lies where the cohort's benign and malignant cases overlap.",
}
SETTLE_BY_PICTURE = " More nuclei from the most atypical field, or a core biopsy, would settle it."
SETTLE_BY_GRADES = " Measuring the nuclei, or a core biopsy, would settle it."


def explain(reason: Reason, *, settle: str = "") -> str:
    """A reason in words. `settle` follows where the classes overlap, to say what would decide."""
    words = _WORDS.get(reason.cause, "{finding}").format_map(reason.facts)
    return words + settle if reason.cause is Cause.OVERLAP else words
