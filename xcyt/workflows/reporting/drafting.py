"""Takes a draft to its sign-off: its wording, and what a clinician must confirm before signing.

The wording keeps in step with the category and the specimen, from the laboratory's phrases.
Only a phrase that stands unedited is ever taken out. What a person has typed stays.
"""

import re
from dataclasses import replace
from enum import Enum

from xcyt.archive.reporting.phrases import Phrase, Phrases
from xcyt.archive.signature import disagreements
from xcyt.assessment.result import Assessment
from xcyt.case import Adequacy, Case, Category, Narrative, Specimen
from xcyt.workflows.reporting.triple_test import discordance


def with_category(case: Case, category: Category, phrases: Phrases) -> Case:
    """The case under a category, less the phrases of its last one, with an adequacy that fits."""
    if category is case.category:
        return case
    narrative = _own_words(case, phrases)
    adequacy = narrative.adequacy
    if category is Category.INSUFFICIENT:
        adequacy = Adequacy.INADEQUATE
    elif adequacy is Adequacy.INADEQUATE and case.category is Category.INSUFFICIENT:
        adequacy = Adequacy.LIMITED if narrative.adequacy_reason else None
    return replace(case, category=category, narrative=replace(narrative, adequacy=adequacy))


def with_specimen(case: Case, specimen: Specimen, phrases: Phrases) -> Case:
    """The case as another kind of specimen, less the phrases of its last kind."""
    if specimen is case.details.specimen:
        return case
    details = replace(case.details, specimen=specimen)
    return replace(case, details=details, narrative=_own_words(case, phrases))


def with_phrase(case: Case, phrase: Phrase | None, phrases: Phrases) -> Case:
    """The case with this phrase, or with none, in place of any other of its category."""
    narrative = _own_words(case, phrases)
    return replace(case, narrative=phrase.added_to(narrative) if phrase else narrative)


def with_first_phrase(case: Case, phrases: Phrases) -> Case:
    """The case with its category's first phrase, if nothing is written yet, and an adequacy."""
    narrative = case.narrative
    if case.category is None:
        return case
    if not (narrative.description or narrative.conclusion):
        first = phrases.offered(case.category, case.details.specimen)[:1]
        narrative = first[0].added_to(narrative) if first else narrative
    adequacy = narrative.adequacy or Adequacy.ADEQUATE
    return replace(case, narrative=replace(narrative, adequacy=adequacy))


def stray_words(case: Case, phrases: Phrases) -> str:
    """Quotes what the report says that only other categories' phrases say; empty if nothing.

    A phrase that has been edited outlives a change of category, and can then contradict it.
    """
    if case.category is None:
        return ""
    own: set[str] = set()
    others: set[str] = set()
    for phrase in phrases.items:
        (own if phrase.category is case.category else others).update(_sentences(phrase))
    stray = " ".join(each for each in _sentences(case.narrative) if each in others - own)
    return stray and f"These words are from another category’s phrase: “{stray}”"


def _sentences(words: Phrase | Narrative) -> list[str]:
    """Those of the description and the conclusion. One recommendation can suit any category."""
    text = f"{words.description}\n{words.conclusion}"
    return [each for each in map(str.strip, re.split(r"(?<=\.)\s|\n", text)) if each]


def _own_words(case: Case, phrases: Phrases) -> Narrative:
    narrative = case.narrative
    for phrase in phrases.offered(case.category, case.details.specimen):
        narrative = phrase.taken_from(narrative)
    return narrative


class Missing(Enum):
    """A step of the sign-off that has not been taken."""

    CATEGORY = "category"
    REASON = "the reason that the smear is insufficient"
    ADEQUACY = "an adequacy that fits the category"
    CONFLICTS_SEEN = "conflicts seen"
    REVIEW = "review"


def conflicts(case: Case, assessment: Assessment, phrases: Phrases) -> list[str]:
    """What goes against the case's category, and so must be put before whoever signs it."""
    if case.category is None:
        return []
    triple = discordance(case.details, case.category)
    found = (stray_words(case, phrases), triple and f"Triple test. {triple}")
    return [*filter(None, found), *disagreements(case.category, assessment)]


def missing_step(
    case: Case, assessment: Assessment, phrases: Phrases, *, conflicts_seen: bool, reviewed: bool
) -> Missing | None:
    """The first step that stands in the way of signing, or None if the case may be signed."""
    if case.category is None:
        return Missing.CATEGORY
    narrative, insufficient = case.narrative, case.category is Category.INSUFFICIENT
    if narrative.adequacy and (narrative.adequacy is Adequacy.INADEQUATE) != insufficient:
        return Missing.ADEQUACY
    if insufficient and not narrative.adequacy_reason.strip():
        return Missing.REASON
    if conflicts(case, assessment, phrases) and not conflicts_seen:
        return Missing.CONFLICTS_SEEN
    return Missing.REVIEW if assessment.fields and not reviewed else None
