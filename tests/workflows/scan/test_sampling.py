"""A slide is sampled in one way everywhere, and judged only by references sampled so."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import xcyt
from tests.outputs import csv_rows
from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from xcyt.archive.case_file import anonymous
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.assessment import assess
from xcyt.assessment.references import DETECTED, DRAWN, SCANNED, basis_for
from xcyt.assessment.sampling import sample_length
from xcyt.case import Case, CaseSlide, Rejection
from xcyt.diagnosis.profile import WISCONSIN, Profile
from xcyt.diagnosis.reason_wording import for_recipient
from xcyt.diagnosis.reasons import Cause
from xcyt.errors import InputError
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.editing import reconcile
from xcyt.nuclei.overlap import same_nucleus
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.from_nuclei import counted_features
from xcyt.workflows.analyze import with_field, without_field
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_cases, add_folder
from xcyt.workflows.laboratory.validation import validate
from xcyt.workflows.slide_review import with_accepted, with_group, with_slide


def profile_of(*selections):
    usual = laboratory(20, 20)
    references = (
        replace(each, selection=selection, case_id=selection + each.case_id)
        for selection in selections
        for each in usual.references
    )
    return replace(usual, references=tuple(references))


def benign_case(profile, ranks, *, out_of=500, rejected=()):
    """A field of 12 nuclei for each rank; None is a field that was picked."""
    cohort = diagnostic_cohort()
    usual = np.median(cohort.statistics[~cohort.malignant], axis=0)
    rng = np.random.default_rng(0)
    case = case_of(*(nuclei_like(usual, 12, rng) for _ in ranks), profile=profile)
    place = SlideRegion(slide="a.svs", x=0, y=0, width=640, height=400, out_of=out_of)
    fields = tuple(
        replace(each, field=replace(each.field, region=replace(place, rank=rank)), slide="key")
        for each, rank in zip(case.fields, ranks, strict=True)
    )
    turned_down = tuple(Rejection(rank=rank, x=0, y=0) for rank in rejected)
    slide = CaseSlide(key="key", name="a.svs", rejected=turned_down)
    return replace(case, fields=fields, slides=(slide,))


def outcome(case):
    assessment = assess(case)
    return assessment.why.cause if assessment.why else assessment.diagnosis.call


SIX = range(1, 7)


@pytest.mark.parametrize(
    ("references", "ranks", "expected"),
    [
        ([SCANNED], SIX, "benign"),
        ([DRAWN], [None] * 3, "benign"),
        ([DRAWN], SIX, Cause.SAMPLED_OTHERWISE),
        ([DETECTED], SIX, Cause.SAMPLED_OTHERWISE),
        ([SCANNED], [None] * 3, Cause.SAMPLED_OTHERWISE),
        ([SCANNED], [*SIX, None], Cause.SAMPLED_OTHERWISE),
        ([DRAWN], [*SIX, None], Cause.SAMPLED_OTHERWISE),
        ([DRAWN, SCANNED], [*SIX, None, None, None], "benign"),
        (["scanned 1"], SIX, Cause.STALE_REFERENCES),
    ],
)
def test_references_judge_only_what_was_sampled_as_they_were(references, ranks, expected):
    assert outcome(benign_case(profile_of(*references), ranks)) == expected


def test_the_cohorts_plane_never_judges_a_scan():
    assert outcome(benign_case(WISCONSIN, SIX)) is Cause.SAMPLED_OTHERWISE


@pytest.mark.parametrize(
    ("ranks", "options", "expected"),
    [
        ([1, 2, 3], {}, Cause.FEW_GROUPS),
        ([1, 2, 3], {"out_of": 4, "rejected": [4]}, "benign"),
        (range(2, 8), {}, Cause.GROUPS_SKIPPED),
        (range(2, 8), {"rejected": [1]}, "benign"),
        (range(2, 8), {"rejected": [9]}, Cause.GROUPS_SKIPPED),
    ],
)
def test_the_sample_is_the_first_groups_that_were_not_rejected(ranks, options, expected):
    assert outcome(benign_case(profile_of(SCANNED), ranks, **options)) == expected


@pytest.mark.parametrize(("references", "ranks"), [(SCANNED, SIX), (DRAWN, [None] * 3)])
def test_a_slide_that_gave_no_field_bars_a_benign_call(references, ranks):
    case = benign_case(profile_of(references), ranks)
    assert outcome(case) == "benign"
    case = replace(case, slides=(*case.slides, CaseSlide(key="other", name="Smith.svs")))
    assert outcome(case) is Cause.UNSAMPLED_SLIDE
    assert "Smith.svs" in assess(case).withheld
    assert "Smith" not in for_recipient(assess(case).why)


def test_a_case_without_identifiers_still_knows_that_a_slide_gave_no_field():
    case = benign_case(profile_of(SCANNED), SIX)
    case = replace(case, slides=(*case.slides, CaseSlide(key="other", name="Smith.svs")))
    assert outcome(anonymous(case)) is Cause.UNSAMPLED_SLIDE
    assert not any(each in repr(anonymous(case).slides) for each in ("Smith", "other"))


def test_a_malignant_call_stands_beside_a_slide_that_gave_no_field():
    cohort = diagnostic_cohort()
    usual = np.median(cohort.statistics[cohort.malignant], axis=0)
    case = case_of(nuclei_like(usual, 40, np.random.default_rng(0)), profile=profile_of(DRAWN))
    result = assess(replace(case, slides=(CaseSlide(key="key", name="a.svs"),)))
    assert result.diagnosis.call == "malignant"
    assert [each.cause for each in result.concerns] == [Cause.UNSAMPLED_SLIDE]


@pytest.mark.parametrize("seed", range(12))
def test_a_case_without_identifiers_is_sampled_and_judged_as_it_was(seed):
    verdicts = np.random.default_rng(seed).choice(3, 11, p=[0.65, 0.27, 0.08])
    ranks, rejected = ((1 + np.flatnonzero(verdicts == each)).tolist() for each in (0, 1))
    profile = profile_of(SCANNED if seed % 6 else DETECTED)
    case = benign_case(profile, ranks, out_of=11, rejected=rejected)
    nameless = anonymous(case)
    assert outcome(nameless) == outcome(case)
    assert assess(nameless).statistics == assess(case).statistics
    assert assess(nameless).largest_area == assess(case).largest_area
    assert {each.field.region.slide for each in nameless.fields} == {"Slide 1"}


def test_a_benign_slide_looks_no_worse_for_being_cellular():
    rng = np.random.default_rng(0)
    case = benign_case(None, SIX)
    usual = counted_features(case.fields).mean(axis=0)

    def largest_area(groups):
        areas = rng.lognormal(np.log(500), 0.2, (groups, 12))
        worst = np.tile(usual, (6, 12, 1))
        worst[..., FEATURES.index("area")] = areas[np.argsort(-areas.max(axis=1))[:6]]
        fields = [
            replace(
                own, field=replace(each.field, region=replace(each.field.region, out_of=groups))
            )
            for own, each in zip(case_of(*worst).fields, case.fields, strict=True)
        ]
        return assess(replace(case, fields=tuple(fields))).largest_area

    sparse, cellular = (np.mean([largest_area(groups) for _ in range(8)]) for groups in (20, 2000))
    assert cellular == pytest.approx(sparse, rel=0.05)


def test_further_groups_do_not_dilute_the_sample():
    case = benign_case(profile_of(SCANNED), [9, *SIX, 40])
    more, sample = assess(case), assess(replace(case, fields=case.fields[1:-1]))
    assert (more.statistics, more.nuclei) == (sample.statistics, 72)
    assert "2 further groups" in more.cautions[0]
    assert all(field.call for field in more.fields)


def test_one_dark_group_does_not_make_the_slide_unsuitable():
    case = benign_case(None, SIX)
    dark = [
        replace(each, field=replace(each.field, pixels=each.field.pixels // 4))
        for each in case.fields
    ]
    assert outcome(replace(case, fields=(dark[0], *case.fields[1:]))) is Cause.NO_SCALE
    assert outcome(replace(case, fields=tuple(dark))) is Cause.NOT_A_SMEAR


def test_small_groups_make_a_longer_sample():
    assert [sample_length([size] * 25) for size in (40, 3, 1)] == [6, 10, 20]
    assert sample_length([40] * 5) is None


def accepted(smear, count):
    case = with_slide(Case(), smear.slide)
    for group in smear.scan.groups[:count]:
        case = with_accepted(case, smear.slide, smear.scan, group)
    return case


def counted_on_the_slide(case):
    return [
        nucleus.outline + np.array([each.field.region.x, each.field.region.y])
        for each in case.fields
        for nucleus in each.nuclei
        if nucleus.counts
    ]


def test_no_nucleus_counts_twice_between_fields(smear):
    case = accepted(smear, len(smear.scan.groups))
    assert len(counted_on_the_slide(case)) == smear.scan.nuclei.counted.sum()
    assert sum(assess(case).by_type.values()) <= len(smear.scan.nuclei)
    again = (
        each.with_nuclei(reconcile(each.nuclei, xcyt.detect(each.field))) for each in case.fields
    )
    neighbours = [
        n for each in case.fields for n in each.nuclei if n.excluded == "in another group"
    ]
    assert neighbours
    assert set(neighbours) <= {nucleus for each in again for nucleus in each.nuclei}

    group = smear.scan.groups[0]
    framed = smear.slide.field(group.region)
    case = with_group(
        with_field(Case(), framed, xcyt.detect(framed)), smear.slide, smear.scan, group
    )
    outlines = counted_on_the_slide(case)
    assert len(outlines) >= 15
    assert not len(same_nucleus(outlines, outlines)[0])


def test_the_gallery_analyze_a_batch_and_a_reference_take_the_same_sample(smear, cli, tmp_path):
    case = accepted(smear, 6)
    expected = assess(case)
    analysed = json.loads(cli("analyze", smear.slide.path, "--json").out)
    assert analysed["features"] == pytest.approx(expected.statistics)
    assert [each["name"] for each in analysed["fields"]] == [each.name for each in expected.fields]

    (folder := tmp_path / "slides").mkdir()
    shutil.copy(smear.slide.path, folder)
    cli("batch", folder, "-o", tmp_path / "a.csv", "--jobs", 1)
    (row,) = csv_rows(tmp_path / "a.csv")
    assert float(row["mean_area"]) == pytest.approx(expected.statistics["mean_area"], rel=1e-4)
    assert row["profile"].endswith("from a scan")

    with Archive() as archive:
        profile = profiles.create(archive, Profile(name="Scanner", um_per_px=0.5))
        (reference,) = add_folder(archive, profile, folder, Confirmed.MALIGNANT).profile.references
        assert archive.load(reference.case_id).case.slides[0].key == smear.slide.key
    assert reference.selection == SCANNED
    assert reference.statistics == pytest.approx(tuple(expected.statistics.values()), rel=1e-4)


def test_scanned_and_picked_cases_drift_apart():
    with Archive() as archive:
        archive.profiles.put(profile := profile_of(DRAWN, SCANNED))
        picked = benign_case(profile, [None] * 3)
        for case in (benign_case(profile, SIX), picked):
            archive.add(case)
            archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN))
        names = set(validate(archive).series())
    assert names == {"Room 2, version 1", "Room 2, from a scan, version 1"}


def test_a_slide_is_never_its_own_reference_whichever_groups_are_taken(smear):
    profile = profile_of(SCANNED)
    own = (replace(each, fingerprints=(smear.slide.key,)) for each in profile.references)
    fields = accepted(smear, 1).fields
    basis = basis_for(fields, replace(profile, references=tuple(own)), "other", None)
    assert basis.refusal.facts["benign"] == 0


def test_an_unfinished_review_cannot_be_a_reference(smear):
    case = accepted(smear, 2)
    with Archive() as archive:
        profile = profiles.create(archive, Profile(name="Scanner", um_per_px=0.5))
        archive.add(case)
        archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.MALIGNANT))
        with pytest.raises(InputError, match="until 6 groups are accepted"):
            add_cases(archive, profile, [case.id])


def test_one_slide_given_twice_is_refused(smear, tmp_path):
    with pytest.raises(InputError, match="the same slide"):
        xcyt.analyze(smear.slide.path, shutil.copy(smear.slide.path, tmp_path / "copy.tif"))


def test_a_case_opens_whole_when_its_slide_has_gone(smear):
    case = accepted(smear, 1)
    case = replace(case, slides=(replace(case.slides[0], path="gone.tif"),))
    with Archive() as archive:
        archive.add(case)
        (kept,) = archive.load(case.id).case.fields
    np.testing.assert_array_equal(kept.field.pixels, case.fields[0].field.pixels)
    assert kept.field.region == case.fields[0].field.region


def test_a_group_gets_its_nuclei_back_from_a_framed_field_that_is_removed(smear):
    group, case = smear.scan.groups[0], with_slide(Case(), smear.slide)
    alone = with_accepted(case, smear.slide, smear.scan, group)
    framed = smear.slide.field(group.region)
    both = with_field(case, framed, xcyt.detect(framed))
    both = with_accepted(both, smear.slide, smear.scan, group)
    assert sum(each.counts for each in both.fields[1].nuclei) < 5
    (left,) = without_field(both, both.fields[0].id).fields
    assert [n.excluded for n in left.nuclei] == [n.excluded for n in alone.fields[0].nuclei]


def test_the_groups_of_a_damaged_slide_are_no_sample_in_the_gallery_either(smear):
    damaged = replace(smear.scan, unread=(smear.slide.region(0, 0, 256, 256),))
    with pytest.raises(InputError, match="damaged"):
        with_accepted(with_slide(Case(), smear.slide), smear.slide, damaged, damaged.groups[0])


def test_the_nuclei_behind_a_result_are_those_that_were_pooled():
    case = benign_case(profile_of(DRAWN, SCANNED), [*SIX, 7, 8, None])
    picked = replace(case.fields[-1], nuclei=case.fields[-1].nuclei[:7])
    first = benign_case(None, [None]).fields[0].nuclei
    grown = [replace(n, features={**n.features, "area": 1.1 * n.features["area"]}) for n in first]
    groups = (each.with_nuclei(grown) for each in case.fields[:-1])
    assessment = assess(replace(case, fields=(*groups, picked)))
    assert assessment.leading.endswith("from a scan")
    assert (assessment.nuclei_in_statistics, assessment.nuclei) == (72, 79)
