"""The clinician's words for each reason, shared by the window, the report, JSON and tables."""

from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.columns import in_words

SYNTHETIC = "Synthetic image, made by a computer. It is not from a patient."
_WORDS = {
    Cause.NO_PICTURE: "There is no picture yet. Add a field of the smear.",
    Cause.LYMPH_NODE: "The model is for aspirates of the breast, so it is not applied to a lymph "
    "node.",
    Cause.BLIND_READ: "The call is hidden until you have chosen your category.",
    Cause.NOT_A_SMEAR: "{finding}",
    Cause.TOO_FEW_NUCLEI: "{counted}, and at least {fewest} are needed. Outline whole, separate "
    "epithelial nuclei, about 16 if the smear has them.",
    Cause.MISPLACED_OUTLINES: "Most of the outlines on {field} do not lie on nuclei. They may "
    "belong to another picture, or to this one before it was cropped or turned. Use its own "
    "outlines, or detect its nuclei.",
    Cause.INFLAMMATORY: "Most of the nuclei in {field} look inflammatory. A small-celled cancer or "
    "a lymphoma can look the same, so such a field is never called benign.",
    Cause.FEW_GROUPS: "The first groups of any slide look worse than the rest, so {slide} is "
    "sampled as the references were. Go on down its gallery until {groups} groups are accepted "
    "and {nuclei} nuclei count. Reject only what is not epithelium.",
    Cause.GROUPS_SKIPPED: "Some of the most atypical groups of {slide} have been neither accepted "
    "nor rejected. Decide on each, from the top of its gallery.",
    Cause.UNSAMPLED_SLIDE: "No field has been taken from {slide}, and a cancer may lie on one "
    "slide alone, so there is no benign call. Accept its groups, or frame a field on it.",
    Cause.NO_SCALE: "The scale of {field} is unknown. Give the size of a pixel in microns, or mark "
    "a few red cells, to see the nuclei's sizes. A probability needs a profile with this "
    "microscope's own confirmed cases.",
    Cause.NO_PROFILE: "Nuclei measure differently in every laboratory, so a probability "
    "needs a profile with this microscope's own confirmed cases.",
    Cause.NO_UNITS: "Its units are not stated. Give --reference with confirmed benign and "
    "malignant rows measured the same way, or --units cohort if it was measured as the Wisconsin "
    "cohort was.",
    Cause.OTHER_UNITS: "Its units are {units}. Give --reference with confirmed benign and "
    "malignant rows in the same units.",
    Cause.OTHER_PROFILE: 'Its profile is "{own}", and that of the references is "{usual}". Give '
    "--reference with confirmed rows of its own.",
    Cause.FEW_REFERENCES: "{source} has {benign} benign and {cancers} malignant patients to judge "
    "by. A probability needs {fewest} of each, confirmed and measured the same way.",
    Cause.STALE_REFERENCES: "The references of {source} were measured by an earlier version of "
    "Xcyt. Choose Measure again under Laboratory > Profiles, or run `xcyt profiles refresh`.",
    Cause.CLASSES_REVERSED: "The labels of {source} look reversed: its cancers' nuclei look more "
    "benign than its benign cases' do. Check whether the two were swapped.",
    Cause.CLASSES_OF_TWO_SCALES: "The cancers of {source} have nuclei of {ratio:.2g} times the "
    "area of its benign cases', as if the two were measured at different magnifications. Use cases "
    "from one objective.",
    Cause.CLASSES_OVERLAP: "The nuclei of the {benign} benign and {cancers} malignant patients of "
    "{source} do not part, so it gives no probability. Review their outlines and diagnoses, or "
    "add more cases.",
    Cause.NO_CANCERS_MEASURED: "The nuclei look benign, but Xcyt has measured too few cancers from "
    "the cohort's camera to show that it would catch one, so there is no benign call.",
    Cause.OTHER_CAMERA: "{field} is not a frame from the cohort's camera: {difference}. Use a "
    "profile of its own microscope.",
    Cause.OTHER_PREPARATION: "This smear is {own}, but {source} is for {usual} smears. Choose the "
    "profile of this preparation, or correct the case's details.",
    Cause.CHOSEN_OTHERWISE: "The references of {source} count {way}, which gives other statistics. "
    "{remedy}",
    Cause.SAMPLED_OTHERWISE: "The references of {source} are {way}, and the worst groups of a "
    "whole slide look worse than picked fields of the same smear. {remedy}",
    Cause.UNLIKE_PICTURE: "{field} is unlike the references of {source}: {difference}. Check that "
    "the objective, focus, light and stain are the profile's.",
    Cause.UNLIKE_REFERENCES: "Unlike any reference of {source}: {name} is {value:.3g}, where "
    "theirs runs from {least:.3g} to {most:.4g}. {advice}",
    Cause.UNLIKE_COHORT: "Unlike any case in the cohort: {name} is {value:.3g}, where the cohort's "
    "runs from {least:.3g} to {most:.4g}. {advice}",
    Cause.IMPOSSIBLE: "No nuclei could give these statistics: their areas, perimeters and radii, "
    "or their means and worst values, do not fit one another. Check the columns.",
    Cause.OVERLAP: "It lies where the earlier benign and malignant cases overlap.",
    Cause.WIDE_INTERVAL: "Its interval reaches both sides of 50%.",
    Cause.MALIGNANT_FIELD: "The field {field} looks malignant on its own, which bars a benign "
    "call. It should be assessed alone, unless its nuclei are histiocytes, apocrine cells or "
    "clumps, which should be left out.",
    Cause.DOUBTFUL_SCALE: "At {um_per_px:.3g} µm a pixel the nuclei are {mean_um:.1f} µm across. "
    "Breast nuclei are hardly ever of this size, so the scale is probably wrong.",
    Cause.OVERRULED_SCALE: "The scale was given as {um_per_px:.3g} µm a pixel, but the picture's "
    "file says {own:.3g}. Every size rests on the one that was given.",
    Cause.GROUPS_NOT_POOLED: "The statistics are of the most atypical groups. {further} not pooled "
    "with them.",
    Cause.OTHER_FIELDS_CALLED: "The fields under {profile} are called {call}.",
    Cause.OTHER_FIELDS_WITHHELD: "The fields under {profile} have no diagnosis.",
}
SETTLE_BY_PICTURE = " More fields, or a core biopsy, would help to settle it."
SETTLE_BY_GRADES = " Measuring the nuclei, or a core biopsy, would settle it."

_ADVICE = {
    ("size", False): "These may be lymphocytes or fragments, or the scale may be of another "
    "objective. Outline whole epithelial nuclei, and check the scale.",
    ("size", True): "These may be very large tumour nuclei, clumps or whole cells, or the scale "
    "may be of another objective. Look at the largest outlines, and check the scale.",
    ("texture", False): "These may be lymphocytes, red cells or stain, or the picture may be too "
    "dark, pale or blurred to show chromatin.",
    ("texture", True): "The outlines may take in background, or the picture's contrast may have "
    "been raised. Check the outlines, and use the camera's own file.",
    ("shape", False): "These may be bubbles or drawn shapes. Outline epithelial nuclei.",
    ("shape", True): "These may be clumps, fragments or crushed nuclei. Split or leave out those "
    "outlines, and keep whole, separate nuclei.",
}
_DIFFERENCES = {
    "brightness": "its background is {:.2g} times as bright",
    "red_light": "its background is of another colour",
    "blue_light": "its background is of another colour",
    "red_stain": "its nuclei are of another colour",
    "blue_stain": "its nuclei are of another colour",
    "edge_width": "its nuclei's edges are {:.2g} times as wide",
    "area": "its nuclei have {:.2g} times the usual area",
}


_NO_BASIS = "The method has not been calibrated on this laboratory’s own confirmed cases."
_UNLIKE = "The smear is unlike those that the method was calibrated on."
_UNREVIEWED = "The slide was not sampled in the way that the method was calibrated."
_FOR_RECIPIENT = {
    Cause.NO_PICTURE: "No picture was analysed.",
    Cause.LYMPH_NODE: _WORDS[Cause.LYMPH_NODE],
    Cause.BLIND_READ: "The image analysis is withheld until a category has been chosen.",
    Cause.NOT_A_SMEAR: "The picture is not suitable for measurement.",
    Cause.TOO_FEW_NUCLEI: "Too few nuclei could be measured.",
    Cause.MISPLACED_OUTLINES: "The nuclei could not be measured reliably.",
    Cause.IMPOSSIBLE: "The nuclei could not be measured reliably.",
    # What else they might be is for the pathologist to weigh, and is not suggested in a report.
    Cause.INFLAMMATORY: "The software took most of the nuclei in a field for inflammatory cells, "
    "and is not reliable on such a field.",
    Cause.NO_CANCERS_MEASURED: "The nuclei look benign, but the method has been tried on too few "
    "cancers from this camera to exclude one.",
    Cause.OTHER_CAMERA: _UNLIKE,
    Cause.OTHER_PREPARATION: _UNLIKE,
    Cause.CHOSEN_OTHERWISE: "The nuclei were not chosen in the way that the method was calibrated.",
    Cause.SAMPLED_OTHERWISE: "The fields were not chosen in the way that the method was "
    "calibrated.",
    Cause.FEW_GROUPS: _UNREVIEWED,
    Cause.GROUPS_SKIPPED: _UNREVIEWED,
    Cause.UNSAMPLED_SLIDE: "Not every slide was analysed.",
    Cause.UNLIKE_PICTURE: _UNLIKE,
    Cause.UNLIKE_REFERENCES: _UNLIKE,
    Cause.UNLIKE_COHORT: _UNLIKE,
    Cause.CLASSES_OVERLAP: "The measurements do not part this laboratory’s confirmed benign and "
    "malignant cases.",
    Cause.OVERLAP: "It lies where earlier benign and malignant cases overlap.",
    Cause.WIDE_INTERVAL: "The interval reaches both sides of 50%.",
    Cause.MALIGNANT_FIELD: "One field looks malignant on its own.",
}


def for_recipient(reason: Reason | None) -> str:
    """A reason as a report gives it, with no file's name and no advice on using the software.

    Release 0.1.0 kept only the words of a reason, which gives None.
    """
    if reason is None:
        return "The method gave no estimate for this smear."
    return _FOR_RECIPIENT.get(reason.cause, _NO_BASIS)


def caution_for_recipient(concern: Reason) -> str:
    """A caution as a report gives it: without the reason behind it, which may name a file."""
    return _FOR_RECIPIENT.get(concern.cause) or _sentences(concern)


def explain(reason: Reason, *, settle: str = "") -> str:
    """A reason in words. `settle` follows an indeterminate one, to say what would decide it."""
    words = _sentences(reason)
    if reason.because:
        return f"{words} {explain(reason.because)}"
    return words + settle * (reason.cause in (Cause.OVERLAP, Cause.WIDE_INTERVAL))


def _sentences(reason: Reason) -> str:
    facts = dict(reason.facts)
    match reason.cause:
        case Cause.TOO_FEW_NUCLEI:
            few = {0: "No nuclei count", 1: "Only one nucleus counts"}
            facts["counted"] = few.get(int(facts["count"]), f"Only {facts['count']} nuclei count")
        case Cause.OTHER_CAMERA:
            facts["difference"] = (
                f"it is {facts['size']} pixels, not 640×400"
                if facts["size"]
                else "its nuclei's edges are too wide, as if it were enlarged or out of focus"
            )
        case Cause.CHOSEN_OTHERWISE if facts["usual"] != "drawn":
            other = "a chosen few" if facts["own"] == "drawn" else "an earlier detector's"
            facts["way"] = f"the nuclei that are detected today, not {other}"
            facts["remedy"] = "Detect this case's nuclei; outlines drawn or changed will stay."
        case Cause.CHOSEN_OTHERWISE:
            facts["way"] = "nuclei chosen by hand, not all that are detected"
            facts["remedy"] = "Outline this case's nuclei in the same way."
        case Cause.SAMPLED_OTHERWISE if facts["scanned"]:
            facts["way"] = "fields that a person picked"
            facts["remedy"] = (
                "Frame this case's fields by hand instead, or add confirmed slides to the profile."
            )
        case Cause.SAMPLED_OTHERWISE:
            facts["way"] = "the most atypical groups of scanned slides"
            facts["remedy"] = (
                "Use only groups from this case's scan, or add confirmed pictures to the profile."
            )
        case Cause.UNLIKE_PICTURE:
            facts["difference"] = _DIFFERENCES[str(facts["quality"])].format(facts["ratio"])
        case Cause.UNLIKE_REFERENCES | Cause.UNLIKE_COHORT:
            name = str(facts["statistic"])
            feature = name.rpartition("_")[2]
            kind = {"radius": "size", "area": "size", "texture": "texture"}.get(feature, "shape")
            place = f"{facts['field']}: " if "field" in facts else ""
            facts["name"] = in_words(name).lower()
            facts["advice"] = _ADVICE[kind, float(facts["value"]) > float(facts["most"])]
            return place + _WORDS[reason.cause].format_map(facts)
        case Cause.GROUPS_NOT_POOLED:
            groups = facts["groups"]
            facts["further"] = (
                "One further group is" if groups == 1 else f"{groups} further groups are"
            )
    return _WORDS[reason.cause].format_map(facts)
