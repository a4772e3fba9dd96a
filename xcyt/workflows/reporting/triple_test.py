"""The triple test: whether the examination, the imaging and the aspirate agree."""

from xcyt.case import BiRads, Category, Details, Examination, Specimen


def discordance(details: Details, category: Category | None) -> str:
    """How the category conflicts with the examination and imaging, in words; empty if it does not.

    A benign or insufficient aspirate conflicts with either one that is suspicious. A malignant one
    conflicts with benign findings when neither is suspicious; a normal examination is no such
    finding, since many cancers cannot be felt.
    """
    felt = details.examination in (Examination.SUSPICIOUS, Examination.MALIGNANT)
    seen = details.imaging is not None and details.imaging.suspicious
    if details.specimen is Specimen.AXILLARY_NODE and details.imaging is BiRads.KNOWN_CANCER:
        seen = False  # It speaks of the breast, and a node beside a cancer is often clear.
    if category in (Category.BENIGN, Category.INSUFFICIENT):
        examination, imaging = felt, seen
        advice = "This aspirate does not exclude cancer, and further sampling is advised."
    elif category is Category.MALIGNANT and not (felt or seen):
        examination = details.examination is Examination.BENIGN
        imaging = details.imaging is not None and details.imaging.benign
        advice = "Confirm it by core biopsy before treatment."
    else:
        return ""
    against = [f"the examination is {details.examination}"] * examination
    against += [f"the imaging is BI-RADS {details.imaging}"] * imaging
    but = " and ".join(against)
    return but and f"Discordant: the cytology is {category}, but {but}. {advice}"
