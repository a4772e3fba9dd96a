from dataclasses import replace

import pytest

from tools.evidence.laboratories import carcinoma_calls
from tools.smear import Microscope, render
from tools.testing.specimens import specimens
from xcyt.case import Case
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.profile import SYNTHETIC, WISCONSIN, Profile
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.nucleus import Exclusion
from xcyt.statistics.from_nuclei import counted_features
from xcyt.workflows.analyze import analyze, with_field, with_field_profile, with_profile, with_scale


@pytest.fixture(scope="module")
def case():
    ((specimen, seed),) = specimens("benign", 1, seed=0)
    pixels, outlines = render(specimen, Microscope(), seed)
    return analyze([Field(pixels=pixels, name="a.png")], [outlines], as_drawn=True)[0]


def radius(case):
    return counted_features(case.fields)[:, 0].mean()


def test_a_new_scale_measures_again_and_keeps_what_a_person_did(case):
    (outlined,) = case.fields
    first = next(each for each in outlined.nuclei if each.counts)
    rest = [each for each in outlined.nuclei if each is not first]
    case = case.with_nuclei(outlined.id, (replace(first, excluded=Exclusion.LEFT_OUT), *rest))
    doubled = with_scale(case, outlined.id, 0.62, source="a line")
    assert radius(doubled) == pytest.approx(2 * radius(case), rel=0.04)
    assert doubled.fields[0].field.scale_source == "a line"
    assert doubled.fields[0].nuclei[0].excluded is Exclusion.LEFT_OUT
    assert doubled.fields[0].nuclei[0].id == first.id
    assert radius(with_scale(doubled, outlined.id, None)) == pytest.approx(radius(case))


def test_a_nucleus_outlined_three_times_counts_once(case):
    (outlined,) = case.fields
    three = [each.outline for each in outlined.nuclei if each.counts][:3]
    thrice = [outline + shift for outline in three for shift in (0, 0.5, 1)]
    _, assessment = analyze([outlined.field], [thrice], profile=WISCONSIN)
    assert (assessment.nuclei, assessment.diagnosis) == (3, None)


def test_the_same_profile_again_measures_nothing(case):
    once = with_profile(case, WISCONSIN)
    assert with_profile(once, WISCONSIN).fields[0] is once.fields[0]


def test_synthetic_and_real_fields_never_mix(case):
    real = case.fields[0].field
    sample = with_field(Case(profile=WISCONSIN), replace(real, synthetic=True))
    assert sample.profile == with_profile(sample, None).profile == SYNTHETIC
    with pytest.raises(InputError, match="cannot be fields of one case"):
        with_field(sample, real)
    with pytest.raises(InputError, match="cannot be fields of one case"):
        with_field(case, sample.fields[0].field)
    assert with_field(sample.with_fields(()), real).profile is None


def test_no_real_carcinoma_field_is_called_benign_by_microns_or_as_the_cohorts(reference_data):
    calls = list(carcinoma_calls(reference_data))
    assert len(calls) == 48
    assert Call.BENIGN not in calls


def test_a_field_with_its_own_profile_keeps_it_and_its_scale(case):
    pap, giemsa = (
        Profile(name="Pap", cohort_px_per_px=1.0),
        Profile(name="MGG", cohort_px_per_px=2.0),
    )
    both = with_field(with_profile(case, pap), case.fields[0].field, case.fields[0].nuclei)
    split = with_field_profile(both, both.fields[1].id, giemsa)
    for each in (split, with_profile(split, replace(pap, version=2))):
        assert [one.field.cohort_px_per_px for one in each.fields] == [1, 2]
        assert each.profile_of(each.fields[1]) == giemsa
    assert with_field_profile(split, split.fields[1].id, pap).fields[1].profile is None
