import shutil
from dataclasses import replace

import numpy as np
import pytest

from tools.testing.slides import write_smear_slide
from tools.testing.small_slides import write_small_slide
from xcyt.case import Case
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError
from xcyt.imaging.slide import Slide
from xcyt.workflows.analyze import with_field, with_field_profile, with_scale
from xcyt.workflows.scan import scan_slide
from xcyt.workflows.slide_review import (
    is_sampled,
    review_of,
    scale_of,
    with_accepted,
    with_framed,
    with_rejected,
    with_slide,
    with_undecided,
    without_slide,
)


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    write_smear_slide(path := tmp_path_factory.mktemp("slide") / "smear.tif", 2304)
    return Slide(path)


@pytest.fixture(scope="module")
def scan(slide):
    return scan_slide(slide)


@pytest.mark.parametrize("seed", range(3))
def test_each_group_has_the_last_verdict_that_it_was_given(slide, scan, seed):
    case, last, random = with_slide(Case(), slide), {}, np.random.default_rng(seed)
    for rank, verdict in zip(random.integers(1, 7, 20), random.integers(3, size=20), strict=True):
        group, last[rank] = scan.groups[rank - 1], verdict
        edit, on = (
            (with_accepted, slide),
            (with_rejected, slide.key),
            (with_undecided, slide.key),
        )[verdict]
        case = edit(case, on, scan, group)
    review = review_of(case, slide.key, scan)
    assert set(review.accepted) == {rank for rank in last if last[rank] == 0}
    assert set(review.rejected) == {rank for rank in last if last[rank] == 1}
    assert len(case.fields) == len(review.accepted)
    assert len(case.slides[0].rejected) == len(review.rejected)


def test_decisions_outlast_a_scan_that_ranks_the_groups_otherwise(slide, scan):
    first, accepted, rejected = scan.groups[:3]
    case = with_accepted(with_slide(Case(), slide), slide, scan, accepted)
    case = with_rejected(case, slide.key, scan, rejected)
    kept = ~np.isin(np.arange(len(scan.nuclei)), first.members)
    again = replace(scan, nuclei=scan.nuclei[kept])
    review = review_of(case, slide.key, again)
    for (rank,), group in ((review.accepted, accepted), (review.rejected, rejected)):
        assert rank != group.rank
        now = again.nuclei.centres[again.groups[rank - 1].members]
        np.testing.assert_array_equal(now, scan.nuclei.centres[group.members])


def test_the_next_decision_gives_the_earlier_ones_the_new_scans_ranks(slide, scan):
    """Or the sample would be put together from two rankings, and could pass over a group."""
    without_first = ~np.isin(np.arange(len(scan.nuclei)), scan.groups[0].members)
    earlier, case = replace(scan, nuclei=scan.nuclei[without_first]), with_slide(Case(), slide)
    case = with_rejected(case, slide.key, earlier, earlier.groups[0])
    groups = iter(earlier.groups[1:])
    while not is_sampled(case, slide.key):
        case = with_accepted(case, slide, earlier, next(groups))
    case = with_rejected(case, slide.key, scan, scan.groups[-1])
    review = review_of(case, slide.key, scan)
    assert 1 not in {*review.accepted, *review.rejected}
    assert {each.field.region.rank for each in case.fields} == set(review.accepted)
    assert not is_sampled(case, slide.key)


def test_a_field_that_was_cut_before_slides_were_kept_finds_its_place(slide, tmp_path):
    other = Slide(write_small_slide(tmp_path / "smear.tif"))
    case = Case()
    for each in (slide, other):
        case = with_field(case, each.field(each.region(100, 100, 300, 200)))
    renamed = Slide(shutil.copy(slide.path, tmp_path / "renamed.tif"))
    case = with_slide(replace(case, reviewed=True), renamed)
    assert ([each.slide for each in case.fields], case.reviewed) == ([slide.key, ""], True)
    with pytest.raises(InputError, match="count twice"):
        with_framed(case, renamed, renamed.region(350, 250, 100, 100))
    assert without_slide(case, slide.key).fields == case.fields[1:]


def test_two_slides_with_one_file_name_share_no_place(slide, tmp_path):
    other = Slide(write_small_slide(tmp_path / "smear.tif"))
    case = with_slide(with_slide(Case(), slide), other)
    for each in (slide, other):
        case = with_framed(case, each, each.region(100, 100, 300, 200))
    assert [each.slide for each in case.fields] == [slide.key, other.key]


def test_a_slides_next_field_takes_the_profile_of_its_stain(slide, scan):
    giemsa = Profile(name="Giemsa", um_per_px=0.25, cohort_px_per_px=0.8)
    case = with_accepted(with_slide(Case(), slide), slide, scan, scan.groups[0])
    case = with_field_profile(case, case.fields[0].id, giemsa)
    case = with_accepted(case, slide, scan, scan.groups[1])
    assert [each.profile for each in case.fields] == [giemsa, giemsa]


def test_a_scale_given_to_one_field_holds_for_a_slide_that_has_none(tmp_path):
    bare = Slide(write_small_slide(tmp_path / "bare.tif", um_per_px=0))
    case = with_framed(with_slide(Case(), bare), bare, bare.region(0, 0, 100, 100))
    assert scale_of(case, bare) is None
    case = with_scale(case, case.fields[0].id, 0.5)
    case = with_framed(case, bare, bare.region(200, 0, 100, 100))
    assert (case.fields[1].field.um_per_px, scale_of(case, bare)) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("box", "words"), [((-50, -50, 40, 40), "off the slide"), ((0, 0, 40_000, 10), "too large")]
)
def test_a_frame_that_cannot_be_a_field_is_refused(slide, box, words):
    region = slide.region(*box) if box[0] else replace(slide.region(*box), width=box[2])
    with pytest.raises(InputError, match=words):
        with_framed(with_slide(Case(), slide), slide, region)
