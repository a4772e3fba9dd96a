from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.examples import assessment
from xcyt.archive.reporting.phrases import STARTING_PHRASES as PHRASES
from xcyt.archive.reporting.phrases import Phrase, Phrases
from xcyt.case import Adequacy, BiRads, Case, Category, Details, Examination, Narrative, Specimen
from xcyt.errors import InputError
from xcyt.workflows.reporting.drafting import (
    Missing,
    conflicts,
    missing_step,
    with_category,
    with_first_phrase,
    with_phrase,
    with_specimen,
)
from xcyt.workflows.reporting.triple_test import discordance


def chosen(category, case=None):
    return with_first_phrase(with_category(case or Case(), category, PHRASES), PHRASES)


@pytest.mark.parametrize(("category", "specimen"), list(product(Category, Specimen)))
def test_a_category_alone_gives_a_report_that_can_be_signed(category, specimen):
    case = chosen(category, Case(details=Details(specimen=specimen)))
    assert all((case.narrative.description, case.narrative.conclusion, case.narrative.adequacy))
    result = assessment(diagnosis=None)
    assert missing_step(case, result, PHRASES, conflicts_seen=False, reviewed=True) is None


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from([*Category, *Specimen, 0, 1, 2]), max_size=8))
def test_changes_of_mind_leave_no_phrase_behind_and_keep_what_was_typed(steps):
    case = Case(narrative=Narrative(ancillary_tests="Typed", recommendation="Mine"))
    for step in steps:
        if isinstance(step, Category):
            case = chosen(step, case)
        elif isinstance(step, Specimen):
            case = with_first_phrase(with_specimen(case, step, PHRASES), PHRASES)
        elif offered := PHRASES.offered(case.category, case.details.specimen):
            case = with_phrase(case, offered[step % len(offered)], PHRASES)
    own = Narrative(ancillary_tests="Typed", recommendation="Mine")
    offered = PHRASES.offered(case.category, case.details.specimen)
    assert case.narrative.texts in [each.added_to(own).texts for each in offered] + [own.texts]


def test_an_edited_phrase_is_the_writers_own():
    case = chosen(Category.BENIGN)
    edited = case.narrative.with_texts({"conclusion": "Benign breast epithelium. Sparse."})
    after = chosen(Category.ATYPICAL, replace(case, narrative=edited)).narrative
    assert (after.description, after.conclusion) == ("", "Benign breast epithelium. Sparse.")


@pytest.mark.parametrize("phrase", [{"name": " ", "conclusion": "Words"}, {"name": "Empty"}])
def test_a_phrase_needs_a_name_and_some_text(phrase):
    with pytest.raises(InputError, match="has no"):
        Phrases(items=(Phrase(category=Category.BENIGN, **phrase),)).check()


@pytest.mark.parametrize("category", [Category.BENIGN, Category.INSUFFICIENT])
def test_the_triple_test_over_every_examination_and_imaging(category):
    for examination, imaging in product([None, *Examination], [None, *BiRads]):
        felt = examination in ("suspicious", "malignant")
        seen = imaging in ("4", "4A", "4B", "4C", "5", "6")
        details = Details(examination=examination, imaging=imaging)
        found = discordance(details, category)
        assert ("the examination is" in found, "the imaging is" in found) == (felt, seen)
        assert bool(found) == (felt or seen)
        assert not any(discordance(details, each) for each in ("atypical", "suspicious", None))


@pytest.mark.parametrize(
    ("examination", "imaging", "discordant"),
    [
        (Examination.BENIGN, BiRads.BENIGN, True),
        (None, BiRads.PROBABLY_BENIGN, True),
        (Examination.BENIGN, BiRads.HIGHLY_SUGGESTIVE, False),
        (Examination.NORMAL, BiRads.INCOMPLETE, False),
    ],
)
def test_a_cancer_that_nothing_else_suspects_is_discordant(examination, imaging, discordant):
    details = Details(examination=examination, imaging=imaging)
    assert bool(discordance(details, Category.MALIGNANT)) == discordant


def test_a_clear_node_beside_a_known_cancer_is_not_discordant():
    details = Details(specimen=Specimen.AXILLARY_NODE, imaging=BiRads.KNOWN_CANCER)
    assert discordance(details, Category.BENIGN) == ""


@pytest.mark.parametrize("category", Category)
def test_an_indeterminate_or_absent_call_is_no_disagreement(category):
    for result in (assessment(0.5), assessment(diagnosis=None)):
        assert conflicts(Case(category=category), result, PHRASES) == []


@pytest.mark.parametrize(
    ("case", "missing"),
    [
        (Case(), Missing.CATEGORY),
        (Case(category=Category.INSUFFICIENT), Missing.REASON),
        (
            Case(category=Category.BENIGN, narrative=Narrative(adequacy=Adequacy.INADEQUATE)),
            Missing.ADEQUACY,
        ),
        (
            Case(category=Category.BENIGN, details=Details(imaging=BiRads.LOW_SUSPICION)),
            Missing.CONFLICTS_SEEN,
        ),
    ],
)
def test_what_stands_in_the_way_of_signing(case, missing):
    assert (
        missing_step(case, assessment(0.5), PHRASES, conflicts_seen=False, reviewed=True) is missing
    )
