"""Measured nuclei and a profile give an assessment: the one result that everything shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment import calling
from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.prognosis import with_prognosis
from xcyt.assessment.references import CaseLink, link_for
from xcyt.assessment.result import Adjusted, Assessment, Diagnosis, FieldScore, Units
from xcyt.assessment.subgroups import Part, scored, suspect_groups
from xcyt.assessment.wording import SETTLE_BY_PICTURE, explain
from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.checks import far_from_cohort
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.diagnose import diagnose
from xcyt.diagnosis.link import LENGTH_POWERS, Link
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.imaging.suitability import unsuitable
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.nuclei.placement import misplaced
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_nuclei import counted_features, raw_worst, resample, summarise

__all__ = [
    "FEWEST_NUCLEI",
    "Adjusted",
    "Assessment",
    "Diagnosis",
    "FieldScore",
    "assess",
    "nucleus_scores",
]

FEWEST_NUCLEI = 7
"""As in the cohort's thinnest cases."""
_DRAWS = 128

_Counted = dict[OutlinedField, Floats]
"""The fields in which some nuclei count, with those nuclei's features."""


def assess(case: Case, model: Model | None = None) -> Assessment:
    """Everything that can be said of a case. A poor case gets a reason, never an error."""
    model = model or shipped_model()
    counted = {each: rows for each in case.fields if len(rows := counted_features([each]))}
    # A field with no nuclei adds nothing, so neither its scale nor its content matters.
    linked = link_for(replace(case, fields=tuple(counted)) if counted else case)
    result = _measurements(case, counted, linked, model)
    if why := _why_withheld(result, case, counted, linked):
        return with_prognosis(_withheld(result, why), case)
    assert linked.link is not None
    result = _diagnosed(result, case, counted, linked.link, linked.distrust)
    if result.statistics is None or result.units is not Units.COHORT:
        return with_prognosis(result, case)
    draws = resample(np.concatenate(list(counted.values())), _DRAWS) * linked.link.errors(_DRAWS)
    area_sd = float(np.log(draws[:, STATISTICS.index("worst_area")]).std())
    return with_prognosis(result, case, result.statistics["worst_area"], area_sd)


def nucleus_scores(case: Case, assessment: Assessment) -> dict[str, float]:
    """By nucleus id, the score that the case would get if its mean and worst were that nucleus.

    It is empty where there is no diagnosis.
    """
    if assessment.diagnosis is None:
        return {}
    features = counted_features(case.fields)
    means, errors, _ = np.split(assessment.row, 3)
    own = features * (means / np.maximum(features.mean(axis=0), 1e-12))
    rows = np.hstack([own, np.broadcast_to(errors, own.shape), own])
    ids = (nucleus.id for each in case.fields for nucleus in each.nuclei if nucleus.counts)
    return dict(zip(ids, assessment.classifier.score(rows).tolist(), strict=True))


def _measurements(case: Case, counted: _Counted, linked: CaseLink, model: Model) -> Assessment:
    """The assessment as far as it goes with no diagnosis."""
    statistics = worst = None
    if sum(map(len, counted.values())) >= 2:
        if linked.link is None:
            # Back to each picture's own pixels, the only unit that they all have.
            powers = LENGTH_POWERS[: len(FEATURES)]
            features = np.concatenate(
                [
                    rows / (each.field.cohort_px_per_px or 1) ** powers
                    for each, rows in counted.items()
                ]
            )
            factors = np.ones(len(STATISTICS))
        else:
            features, factors = np.concatenate(list(counted.values())), np.exp(linked.link.shift)
        statistics = _named(STATISTICS, summarise(features) * factors)
        worst = _named(FEATURES, raw_worst(features) * factors[-len(FEATURES) :])
    fields = tuple(
        FieldScore(
            field_id=each.id,
            name=each.field.name,
            nuclei=len(counted.get(each, ())),
            um_per_px=each.field.um_per_px,
            region=each.field.region,
        )
        for each in case.fields
    )
    return Assessment(
        nuclei=sum(field.nuclei for field in fields),
        statistics=statistics,
        raw_worst=worst,
        cohort_units=linked.link is not None,
        diagnosis=None,
        withheld=None,
        prognosis=None,
        visual=calling.visual_diagnosis(model.visual, case.findings),
        disagreement=None,
        fields=fields,
        model=model,
        synthetic=case.synthetic,
        profile=linked.basis,
        nominal=bool(linked.distrust or (linked.link and linked.link.nominal)),
    )


def _withheld(result: Assessment, why: Reason) -> Assessment:
    return replace(result, why=why, withheld=explain(why))


def _why_withheld(
    result: Assessment, case: Case, counted: _Counted, linked: CaseLink
) -> Reason | None:
    if not case.fields:
        return Reason(Cause.NO_PICTURE)
    for each in counted or case.fields:
        if fault := unsuitable(each.field):
            return Reason(Cause.NOT_A_SMEAR, {"finding": fault})
    if (count := result.nuclei) < FEWEST_NUCLEI:
        words = {0: "No nuclei count", 1: "Only one nucleus counts"}.get(
            count, f"Only {count} nuclei count"
        )
        return Reason(Cause.TOO_FEW_NUCLEI, {"counted": words, "fewest": FEWEST_NUCLEI})
    for each in counted:
        if misplaced(each.field, each.nuclei):
            return Reason(Cause.MISPLACED_OUTLINES, {"field": each.field.name or "the picture"})
    if linked.link is None:
        return linked.missing
    # One field of clumps, or from another objective, would spoil the whole without showing in it.
    for each, rows in _scorable(counted).items() if len(counted) > 1 else ():
        if far := far_from_cohort(linked.link.apply(summarise(rows))[None], linked.link)[0]:
            return Reason(Cause.UNLIKE_KNOWN_CASES, {"finding": f"{each.field.name}: {far}"})
    return None


def _diagnosed(
    result: Assessment, case: Case, counted: _Counted, link: Link, distrust: str | None
) -> Assessment:
    classifier, findings = result.model.diagnosis, case.findings
    features = np.concatenate(list(counted.values()))
    statistics = result.row
    draws = link.apply(resample(features, _DRAWS))
    sampling_sd = float(classifier.score(draws).std())
    alone, suspects = _fields_alone(classifier, link, counted)
    if len(counted) > 1:
        suspects += suspect_groups(classifier, link, features)
    found = diagnose(
        classifier,
        statistics[None],
        link,
        protocol_sd=SCORE_SD,
        sampling_sd=sampling_sd,
        distrust=distrust,
        suspect=bool(suspects),
    )
    if found.calls[0] is None and (why := found.reasons[0]):
        return _withheld(result, why)
    diagnosis = calling.barred(calling.diagnosis_of(found, settle=SETTLE_BY_PICTURE), suspects)

    fields = []
    for field in result.fields:
        if part := alone.get(field.field_id):
            call = Call.INDETERMINATE if distrust and part.call is Call.BENIGN else part.call
            field = replace(field, score=part.score, call=call)
        fields.append(field)
    return replace(
        result,
        diagnosis=calling.adjusted(diagnosis, findings.pretest_probability),
        disagreement=calling.disagreement(diagnosis, result.visual),
        fields=tuple(fields),
    )


def _fields_alone(
    classifier: Classifier, link: Link, counted: _Counted
) -> tuple[dict[str, Part], list[Part]]:
    """By id, each field that has enough nuclei to be a case, and what bars a benign call."""
    fields = _scorable(counted)
    named = [(f"The field {each.field.name}".strip(), rows) for each, rows in fields.items()]
    alone, malignant, groups = {}, [], []
    for (each, rows), part in zip(fields.items(), scored(classifier, link, named), strict=True):
        if part.band is Call.MALIGNANT:
            malignant.append(part)
        elif found := suspect_groups(classifier, link, rows):
            groups += found
            part = replace(part, call=Call.INDETERMINATE)
        alone[each.id] = part
    return alone, malignant + groups


def _scorable(counted: _Counted) -> _Counted:
    return {each: rows for each, rows in counted.items() if len(rows) >= FEWEST_NUCLEI}


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))
