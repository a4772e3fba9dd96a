"""What different spellings of a name or an identifier have in common."""

import re
import unicodedata

SHORT_ID = 8
"""How much of a case's id is shown, and is enough to name it."""


def short_id(case_id: str) -> str:
    return case_id[:SHORT_ID]


def folded(text: str) -> str:
    """Text without case, accents or extra spaces, so that `zoe` finds Zoë."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(each for each in letters if not unicodedata.combining(each)).split())


def name_words(name: str) -> set[str]:
    """The words of a name, which are the same in any order and with any punctuation."""
    return set(re.findall(r"\w+", folded(name)))


def patient_key(patient_id: str) -> str:
    """What two spellings of one identifier share: `ab 12` is `AB12`."""
    return "".join(unicodedata.normalize("NFKC", patient_id).casefold().split())


def accession_key(accession: str) -> str:
    """What two spellings of one accession share: `c-24 77` is `C24/77`, but not `C247-7`."""
    parted = re.sub(r"[\s/._\u2010-\u2015-]+", "-", unicodedata.normalize("NFKC", accession))
    return patient_key(re.sub(r"(?<!\d)-|-(?!\d)", "", parted) or accession)
