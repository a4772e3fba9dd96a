"""A signed report must say the same in every later release. Never edit the expected text."""

import re
import shutil
from pathlib import Path

import pytest

from tests.report.examples import printed
from tools.build.archive_fixture import FIXTURES
from xcyt.app.report.clinical_report import clinical_report
from xcyt.archive.report import archived_report
from xcyt.archive.store import Archive
from xcyt.case import Category


def tokens(text):
    return set(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[−+]?\d+(?:[.,]\d+)*%?", text))


def compact(text):
    return "".join(text.split())


@pytest.mark.parametrize("version", [1, 2])
def test_a_report_signed_with_0_1_0_reprints_its_words_and_figures(version, home, tmp_path):
    shutil.copytree(FIXTURES / "1" / "home", home)
    with Archive() as archive:
        (case_id,) = archive.search("C24-1")
        pages = printed(clinical_report(archived_report(archive, case_id, version)), tmp_path)
    now = re.sub(r"Page \d+ of \d+", "", " ".join(pages))
    then = (Path(__file__).parent / "printed_by_0.1.0" / f"version-{version}.txt").read_text(
        "utf-8"
    )
    assert tokens(now) == tokens(then)
    assert [line for line in then.splitlines() if compact(line) not in compact(now)] == []


def test_a_report_of_0_1_0_takes_an_addendum_and_keeps_its_notes_when_amended(home, tmp_path):
    shutil.copytree(FIXTURES / "1" / "home", home)
    with Archive() as archive:
        (case_id,) = archive.search("C24-1")
        archive.add_addendum(case_id, "ER positive", signer="Tester")
        before = printed(clinical_report(archived_report(archive, case_id)), tmp_path)[0]
        archive.amend(case_id, "Reviewed")
        stored = archive.load(case_id)
        archive.sign(stored.case, category=Category.SUSPICIOUS, model=stored.model)
        after = printed(clinical_report(archived_report(archive, case_id)), tmp_path)[0]
    for words in ("Addendum 1 ER positive", "Synthetic, for tests.", "malignancy >99%"):
        assert words in before
        assert words in after
    assert "Category: previously Malignant" in after
    assert "Account" not in after
