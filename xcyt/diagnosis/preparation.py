"""Whether the stain and fixation that a case states are those of its profile."""

import re

from xcyt.diagnosis.profile import Profile
from xcyt.diagnosis.reasons import Cause, Reason

_STAINS = {
    "Papanicolaou stained": r"pap(anicolaou)?",
    "Giemsa stained": r"giemsa|mgg|diff.?qui?c?k|romanowsky|wright",
    "H&E stained": r"h ?& ?e|eosin",
}
_FIXATIONS = {
    "air-dried": r"air",
    "alcohol-fixed": r"alcohol|ethanol|wet",
    "liquid-based": r"liquid|thinprep|surepath",
}


def other_preparation(stain: str, fixation: str, profile: Profile) -> Reason | None:
    """The reason that the profile cannot judge a smear so prepared, if the words are plain.

    Air-dried nuclei are larger than wet-fixed ones, by too little for a picture to show it.
    """
    for kinds, texts in (
        (_STAINS, (stain, profile.stain)),
        (_FIXATIONS, (fixation, profile.fixation)),
    ):
        own, usual = (
            [kind for kind, words in kinds.items() if re.search(rf"\b({words})\b", text.casefold())]
            for text in texts
        )
        if own and usual and set(own).isdisjoint(usual):
            facts = {"own": own[0], "usual": usual[0], "source": profile.name}
            return Reason(Cause.OTHER_PREPARATION, {**facts})
    return None
