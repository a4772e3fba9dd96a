import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from xcyt.assessment.model import shipped_model
from xcyt.prognosis.predict import INPUTS, Reason, disease_free, prognosis
from xcyt.prognosis.recurrence import Origin
from xcyt.prognosis.stage import FINDINGS, stage_model

MODEL = shipped_model().prognosis
VALUES = {
    "tumour_size_cm": st.floats(0.1, 18),
    "positive_nodes": st.integers(0, 51),
    "grade": st.integers(1, 3),
    "er": st.booleans(),
    "pr": st.booleans(),
    "age_years": st.floats(21, 96),
    "worst_area": st.floats(150, 8000),
}
KNOWN = st.fixed_dictionaries({name: st.none() | values for name, values in VALUES.items()})


def curves(known):
    curve = prognosis(known, MODEL).patient
    return np.array([curve.low, curve.disease_free, curve.high])


def at_five_years(**known):
    return curves(known)[1, 60]


@pytest.mark.parametrize("name", ["tumour_size_cm", "positive_nodes", "grade"])
@given(known=KNOWN, data=st.data())
def test_more_nodes_a_larger_tumour_or_a_higher_grade_never_improves_a_curve(name, known, data):
    less, more = sorted(data.draw(st.tuples(VALUES[name], VALUES[name])))
    assert (curves(known | {name: more}) <= curves(known | {name: less}) + 1e-12).all()


def test_every_surface_is_monotone_by_its_signs():
    surfaces = stage_model().surfaces
    assert len({surface.inputs for surface in surfaces}) == 2 ** len(FINDINGS)
    for surface in surfaces:
        assert max(surface.weights, default=0) <= 0 <= min(surface.slopes)


@given(known=KNOWN, nodes=VALUES["positive_nodes"])
def test_a_curve_falls_from_one_for_ten_years_inside_its_band(known, nodes):
    known |= {"positive_nodes": nodes}
    found = curves(known)
    assert found.shape == (3, 121)
    assert (found[:, 0] == 1).all()
    assert (np.diff(found, axis=1) < 0).all()
    assert (np.diff(found[:, 1:], axis=0) > 0).all()
    row = np.array([[known[name] for name in INPUTS]], float)
    assert disease_free(row, MODEL, np.array([60]))[:, 0, 0] == pytest.approx(found[[1, 0, 2], 60])


@given(known=KNOWN)
@example(known={"er": True, "pr": True, "age_years": 70, "worst_area": 150})
def test_8_cm_with_20_nodes_is_grave_whatever_the_nuclei_and_the_rest(known):
    assert at_five_years(**known | {"tumour_size_cm": 8, "positive_nodes": 20}) < 0.35


def test_blank_nodes_are_not_none_positive():
    blank, none, ten = (at_five_years(tumour_size_cm=3, positive_nodes=n) for n in (None, 0, 10))
    assert ten < blank < none - 0.1


def test_nuclear_size_adjusts_a_curve_unless_the_grade_is_known():
    stage = {"tumour_size_cm": 2, "positive_nodes": 1}
    small, unknown, large = (at_five_years(**stage, worst_area=a) for a in (700, None, 2800))
    assert large < unknown - 0.05 < small - 0.1
    assert prognosis(stage | {"worst_area": 700}, MODEL).cohorts[-1].name == "Wisconsin"
    graded = stage | {"grade": 2}
    assert prognosis(graded | {"worst_area": 2800}, MODEL) == prognosis(graded, MODEL)


def test_an_uncertain_area_widens_a_stage_curves_band():
    known = {"positive_nodes": 1, "worst_area": 1300}
    sure, unsure = (prognosis(known, MODEL, area_sd=sd).patient for sd in (0, 0.4))
    assert unsure.disease_free == sure.disease_free
    assert unsure.low[60] < sure.low[60] - 0.02


def test_a_curve_says_whether_it_knows_the_stage_and_whose_it_is():
    cytology, nothing, nodes = (
        prognosis(known, MODEL) for known in ({"worst_area": 900}, {}, {"positive_nodes": 0})
    )
    assert (cytology.origin, nothing.origin) == (Origin.WISCONSIN, Origin.COHORTS)
    assert [each.knows_stage for each in (cytology, nothing, nodes)] == [False, False, True]
    assert [[cohort.name for cohort in each.cohorts] for each in (cytology, nothing, nodes)] == [
        ["Wisconsin"],
        ["Rotterdam", "METABRIC"],
        ["Rotterdam", "GBSG2", "METABRIC"],
    ]
    assert nodes.neighbours == nodes.patient.at_risk[0] > 5000


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("tumour_size_cm", 19, "tumour size .* 0.1 to 18.2 cm"),
        ("positive_nodes", 52, "nodes .* 0 to 51"),
        ("age_years", 18, "age .* 21 to 96"),
        ("worst_area", 85, "worst area .* cohort’s units"),
    ],
)
def test_a_finding_outside_the_data_gets_a_reason(name, value, words):
    refusal = prognosis({"er": True, name: value}, MODEL)
    assert (refusal.reason, refusal.input) == (Reason.OUT_OF_RANGE, name)
    assert re.search(words, str(refusal))


def test_the_surfaces_of_an_earlier_refit_never_judge_findings():
    with_nodes = replace(MODEL.surfaces[0], inputs=("worst_area", "positive_nodes"), weights=(0, 0))
    adopted = replace(MODEL, surfaces=(*MODEL.surfaces, with_nodes), origin=Origin.LABORATORY)
    known = {"positive_nodes": 20, "worst_area": 600}
    assert prognosis(known, adopted) == prognosis(known, MODEL)
    searched = replace(MODEL, surfaces=(replace(MODEL.surfaces[0], inputs=("mean_texture",)),))
    assert prognosis({"worst_area": 600}, searched).origin is Origin.COHORTS
