"""Assesses a case's pictures: those of each profile and sampling apart, and the worse leading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment import diagnoses
from xcyt.assessment.model import Model, shipped_model
from xcyt.assessment.prognosis import with_prognosis
from xcyt.assessment.references import basis_for, prepared_otherwise
from xcyt.assessment.result import Assessment, FieldScore, Units
from xcyt.assessment.sampling import (
    Sample,
    as_pictures,
    is_scanned,
    not_a_smear,
    picked_among,
    sample_of,
    unsampled_slides,
)
from xcyt.assessment.sizes import doubtful_scales, nuclear_sizes, overruled_scales
from xcyt.case import Case, OutlinedField, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.diagnose import Basis, diagnose
from xcyt.diagnosis.profile import Profile
from xcyt.diagnosis.profile_classifier import ProfileClassifier
from xcyt.diagnosis.reason_wording import SETTLE_BY_PICTURE, explain
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.nuclei.composition import mostly_inflammatory, type_counts
from xcyt.nuclei.outline_checks import misplaced
from xcyt.statistics.columns import FEATURES, LENGTH_POWERS, STATISTICS
from xcyt.statistics.from_nuclei import (
    case_values,
    counted_features,
    largest_area,
    raw_worst,
    resample,
    summarise,
)

FEWEST_NUCLEI = 7
"""As in the cohort's thinnest cases."""
_DRAWS = 128
_FROM_A_SCAN = ", from a scan"
_AREA, _WORST_AREA = FEATURES.index("area"), STATISTICS.index("worst_area")

_Counted = dict[OutlinedField, Floats]
"""The fields in which some nuclei count, with those nuclei's (n, 10) features."""


class _Part(NamedTuple):
    """The fields that are pooled: those of one profile that a scan chose, or that a person did."""

    profile: Profile | None
    scanned: bool

    @property
    def name(self) -> str | None:
        return self.profile.name + _FROM_A_SCAN * self.scanned if self.profile else None

    @property
    def title(self) -> str:
        """Tables tell rows apart by this, so rows from a scan are never references for others."""
        if self.profile is None:
            return "No profile" + _FROM_A_SCAN * self.scanned
        return replace(self.profile, name=self.name or "").title


def assess(case: Case, model: Model | None = None) -> Assessment:
    """Everything that can be said of a case. A poor case gets a reason, never an error."""
    model = model or shipped_model()
    breast = case.details.specimen is Specimen.BREAST
    inflamed = [
        Reason(Cause.INFLAMMATORY, {"field": _name(picture)})
        for picture in as_pictures(case.fields)
        if mostly_inflammatory([n for each in picture for n in each.nuclei])
    ]
    unseen = [Reason(Cause.UNSAMPLED_SLIDE, {"slide": s.name}) for s in unsampled_slides(case)]
    no_benign = [*inflamed, *unseen] if breast else []
    # A field in which no nucleus counts adds nothing, so neither its scale nor its content matters.
    part_of = _parts_of(case)
    parts: dict[_Part, _Counted] = defaultdict(dict)
    for each in case.fields:
        if len(features := counted_features([each])):
            parts[part_of[each]][each] = features
    results, draws = {}, {}
    for part, counted in (parts or {_Part(case.profile, False): {}}).items():
        sample = sample_of(case, [each for each in case.fields if part_of[each] == part])
        results[part], draws[part] = _assessed(
            case, part, sample, counted, model, next(iter(no_benign), None)
        )
    leading = max(results, key=lambda part: _severity(results[part]))
    result = results[leading]

    scored = {field.field_id: field for each in results.values() for field in each.fields}
    scores = [scored.get(each.id) or _field_score(each, 0) for each in case.fields]
    if len(results) > 1 or any(each.profile for each in case.fields):
        scores = [replace(s, profile=p.name) for s, p in zip(scores, part_of.values(), strict=True)]
    concerns = [why for why in no_benign if why != result.why]
    concerns += [_aside(each) for part, each in results.items() if breast and part != leading]
    concerns += [why for each in results.values() for why in each.concerns]
    visual = diagnoses.visual_diagnosis(model.visual, case.findings) if breast else None
    types = type_counts(chain.from_iterable(each.nuclei for each in case.fields))
    result = replace(
        result,
        nuclei=sum(each.nuclei for each in results.values()),
        diagnosis=diagnoses.adjusted(result.diagnosis, case.findings.pretest_probability),
        visual=visual,
        disagreement=diagnoses.disagreement(result.diagnosis, visual),
        fields=tuple(scores),
        by_type={str(kind): count for kind, count in types.items()},
        concerns=tuple(concerns),
        nuclei_aside=sum(each.nuclei for part, each in results.items() if part != leading),
        leading=leading.name if len(results) > 1 else None,
    )
    if result.units is not Units.COHORT or result.diagnosis is None:
        return with_prognosis(result, case)
    area_sd = float(np.log(draws[leading][:, _WORST_AREA].clip(1)).std())
    return with_prognosis(result, case, result.row[_WORST_AREA], area_sd)


def nucleus_scores(case: Case, assessment: Assessment) -> dict[str, float]:
    """By nucleus id, the score that the case would get if all its nuclei were like that one.

    It is empty where there is no diagnosis, and leaves out the fields of another profile.
    """
    if assessment.diagnosis is None:
        return {}
    fields = [
        each
        for each, score in zip(case.fields, assessment.fields, strict=True)
        if assessment.leading in (None, score.profile)
    ]
    features = counted_features(fields)
    errors = np.broadcast_to(np.split(assessment.row, 3)[1], features.shape)
    rows = np.c_[features, errors, features, features[:, _AREA]]
    ids = (nucleus.id for each in fields for nucleus in each.nuclei if nucleus.counts)
    return dict(zip(ids, assessment.classifier.score(rows).tolist(), strict=True))


def scored_by(case: Case, assessment: Assessment) -> str:
    """The title of the profile that gave a case its diagnosis, the same for all such cases."""
    return next(
        part.title
        for part, field in zip(_parts_of(case).values(), assessment.fields, strict=True)
        if field.nuclei and assessment.leading in (None, part.name)
    )


def _parts_of(case: Case) -> dict[OutlinedField, _Part]:
    """With no profile there is nothing to judge by, and so no need to keep any apart."""
    unjudged = _Part(None, any(map(is_scanned, case.fields)))
    return {
        each: _Part(profile, is_scanned(each)) if (profile := case.profile_of(each)) else unjudged
        for each in case.fields
    }


def _name(picture: Sequence[OutlinedField]) -> str:
    field = picture[0].field
    return field.region.slide if field.region and field.region.rank else field.name or "the picture"


def _assessed(
    case: Case,
    part: _Part,
    sample: Sample,
    counted: _Counted,
    model: Model,
    no_benign: Reason | None,
) -> tuple[Assessment, Floats]:
    """The measurements and diagnosis of the fields of one part, and any resamplings."""
    profile = part.profile
    pooled = {
        each: counted[each] for each in (sample.fields if profile else counted) if each in counted
    }
    basis = basis_for(list(pooled) or case.fields, profile, case.id, model.diagnosis)
    basis = replace(basis, no_benign=no_benign or basis.no_benign)
    further = len(counted) - len(pooled)
    not_pooled = [Reason(Cause.GROUPS_NOT_POOLED, {"groups": further})] if further else []
    result = replace(
        _measured(case, part, pooled, model, basis),
        fields=tuple(_field_score(each, len(rows)) for each, rows in counted.items()),
        concerns=(*doubtful_scales(pooled), *overruled_scales(counted), *not_pooled),
    )
    # What is missing from a sample comes before its thinness, but matters only if it can be judged.
    unfinished = sample.unfinished if basis.classifier else None
    if (
        why := unfinished
        or _fault(case, pooled)
        or prepared_otherwise(case, profile)
        or basis.refusal
    ):
        return replace(result, why=why, withheld=explain(why)), np.empty(0)

    # The last row is the whole; before it come the fields that have enough nuclei to be a case.
    alone = [each for each, features in counted.items() if len(features) >= FEWEST_NUCLEI]
    judged = [[each] for each in alone if len(counted) > 1] + [list(pooled)]
    parts = [np.concatenate([counted[each] for each in fields]) for fields in judged]
    assert basis.classifier is not None
    draws = [resample(part, _DRAWS) for part in parts]
    sampling_sd = [basis.classifier.score(each).std() for each in draws]
    among = [picked_among(case, fields) for fields in judged]
    values = np.array(list(map(case_values, parts, among)))
    found = diagnose(basis, values, sampling_sd=np.array(sampling_sd), pictures=True)
    rows = [
        diagnoses.diagnosis_of(found, row, settle=SETTLE_BY_PICTURE) for row in range(len(parts))
    ]
    by_field = dict(zip(alone, rows, strict=False))
    diagnosis, why = rows[-1], found.reasons[-1]

    if diagnosis and diagnosis.probability < 0.5:
        # Pooling must not hide a field that is malignant, or too unlike the known cases to judge.
        for (each, own), own_why in zip(by_field.items(), found.reasons, strict=False):
            if own and own.call is Call.MALIGNANT:
                diagnosis = diagnoses.with_malignant_field(diagnosis, own, each.field.name)
                break
            if own is None and own_why and own_why != basis.no_benign:
                diagnosis, why = (
                    None,
                    replace(own_why, facts=own_why.facts | {"field": each.field.name}),
                )
                break
    fields = tuple(
        replace(field, score=own.score, call=own.call) if (own := by_field.get(each)) else field
        for each, field in zip(counted, result.fields, strict=True)
    )
    if diagnosis is None and why:
        return replace(result, fields=fields, why=why, withheld=explain(why)), draws[-1]
    return replace(result, fields=fields, diagnosis=diagnosis), draws[-1]


def _measured(case: Case, part: _Part, counted: _Counted, model: Model, basis: Basis) -> Assessment:
    """The assessment as far as it goes with no diagnosis."""
    scaled = all(each.field.cohort_px_per_px for each in counted)
    # Without a scale for all, each picture's own pixel is the only unit that they share.
    features = np.concatenate(
        [np.empty((0, len(FEATURES)))]
        + [
            rows if scaled else rows / (each.field.cohort_px_per_px or 1) ** LENGTH_POWERS[:10]
            for each, rows in counted.items()
        ]
    )
    classifier, among = basis.classifier, picked_among(case, list(counted))
    return Assessment(
        nuclei=len(features),
        statistics=_named(STATISTICS, summarise(features)) if len(features) > 1 else None,
        raw_worst=_named(FEATURES, raw_worst(features)) if len(features) > 1 else None,
        largest_area=largest_area(features, among) if len(features) >= FEWEST_NUCLEI else None,
        sizes=nuclear_sizes(counted),
        cohort_units=scaled and bool(counted),
        nominal=classifier is not model.diagnosis,
        diagnosis=None,
        withheld=None,
        prognosis=None,
        visual=None,
        disagreement=None,
        fields=(),
        model=model,
        profile=_title(part, basis),
        profile_classifier=classifier if isinstance(classifier, ProfileClassifier) else None,
        synthetic=case.synthetic,
    )


def _fault(case: Case, counted: _Counted) -> Reason | None:
    """Why these pictures and outlines can have no diagnosis, whatever judges them."""
    if case.details.specimen is not Specimen.BREAST:
        return Reason(Cause.LYMPH_NODE)
    if not case.fields:
        return Reason(Cause.NO_PICTURE)
    if finding := not_a_smear(list(counted) or case.fields):
        return Reason(Cause.NOT_A_SMEAR, {"finding": finding})
    if (count := sum(map(len, counted.values()))) < FEWEST_NUCLEI:
        return Reason(Cause.TOO_FEW_NUCLEI, {"count": count, "fewest": FEWEST_NUCLEI})
    for each in counted:
        if misplaced(each.field, each.nuclei):
            return Reason(Cause.MISPLACED_OUTLINES, {"field": each.field.name or "the picture"})
    return None


def _severity(result: Assessment) -> tuple[int, float]:
    """Orders results. No diagnosis is worse than a benign one, which it leaves unsure."""
    diagnosis = result.diagnosis
    order = (Call.BENIGN, None, Call.INDETERMINATE, Call.MALIGNANT)
    return (order.index(diagnosis.call), diagnosis.probability) if diagnosis else (1, 0)


def _aside(result: Assessment) -> Reason:
    """The result of the fields that do not lead."""
    if result.diagnosis is None:
        return Reason(Cause.OTHER_FIELDS_WITHHELD, {"profile": result.profile}, result.why)
    call = result.diagnosis.call.value
    return Reason(Cause.OTHER_FIELDS_CALLED, {"profile": result.profile, "call": call})


def _field_score(outlined: OutlinedField, nuclei: int) -> FieldScore:
    field = outlined.field
    return FieldScore(
        field_id=outlined.id,
        name=field.name,
        nuclei=nuclei,
        um_per_px=field.um_per_px,
        region=field.region,
    )


def _title(part: _Part, basis: Basis) -> str:
    if not (basis.classifier and basis.classifier.source):
        return part.title
    benign, cancers = len(basis.classifier.benign_scores), len(basis.classifier.malignant_scores)
    return f"{part.title} ({benign} benign and {cancers} malignant references)"


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))
