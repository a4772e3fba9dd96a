from dataclasses import replace
from datetime import date

from xcyt.case import Case, Category, Details, Narrative
from xcyt.workflows.merge import merged

WORDS = Narrative(conclusion="A fibroadenoma.")


def test_words_join_a_colleagues_details():
    before = Case(category=Category.BENIGN)
    theirs = replace(before, details=Details(site="2 o’clock"))
    both = merged(before, replace(before, narrative=WORDS), theirs)
    assert (both.narrative, both.details) == (WORDS, theirs.details)


def test_words_written_under_one_category_never_join_another():
    before = Case(category=Category.BENIGN)
    theirs = replace(before, category=Category.MALIGNANT)
    assert merged(before, replace(before, narrative=WORDS), theirs) is None


def test_dates_that_contradict_each_other_are_not_joined():
    before = Case()
    mine = replace(before, details=Details(taken_on=date(2024, 3, 5)))
    theirs = replace(before, details=Details(received_on=date(2024, 3, 4)))
    assert merged(before, mine, theirs) is None
