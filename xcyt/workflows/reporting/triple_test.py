"""The triple test: whether the examination, the imaging and the aspirate agree."""

from dataclasses import dataclass

from xcyt.case import BiRads, Category, Details, Examination, Specimen


@dataclass(frozen=True, kw_only=True)
class Discordance:
    """A category, and whether each of the other two parts of the test goes against it."""

    category: Category
    examination: bool
    imaging: bool


def discordance(details: Details, category: Category | None) -> Discordance | None:
    """How the category conflicts with the examination and imaging; None if it does not.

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
    elif category is Category.MALIGNANT and not (felt or seen):
        examination = details.examination is Examination.BENIGN
        imaging = details.imaging is not None and details.imaging.benign
    else:
        return None
    if not (examination or imaging):
        return None
    return Discordance(category=category, examination=examination, imaging=imaging)
