"""An assessment in words, as the terminal shows it."""

from textwrap import fill

from xcyt.assessment import Assessment
from xcyt.assessment.result import Units
from xcyt.case import Case, Findings
from xcyt.prognosis.predict import Reason
from xcyt.prognosis.recurrence import Prognosis
from xcyt.statistics.columns import FEATURES, SUMMARIES, in_words
from xcyt.tables.numbers import number, score

from ..report import prognosis_wording, wording
from .output import in_columns

_WIDTH = 88
_UNITS = {
    Units.COHORT: "in the cohort's units",
    Units.NOMINAL: "in pixels of about the cohort's size",
    Units.PIXELS: "in the picture's own pixels",
}


def describe(case: Case, assessment: Assessment) -> str:
    sections = [
        [wording.SYNTHETIC] if case.synthetic else [],
        _diagnosis(assessment),
        [fill(caution, _WIDTH) for caution in assessment.cautions],
        wording.sizes(assessment.sizes) if assessment.sizes else [],
        _prognosis(assessment.prognosis) if assessment.prognosis else [],
        _no_prognosis(case, assessment),
        _fields(case, assessment),
        _statistics(assessment),
        [f"Profile: {assessment.profile}", f"Model: {assessment.model.version}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _diagnosis(assessment: Assessment) -> list[str]:
    diagnosis = assessment.diagnosis
    if diagnosis is None:
        return ["No diagnosis", fill(assessment.withheld or "", _WIDTH)]
    return [
        diagnosis.call.capitalize(),
        f"Probability of malignancy: {wording.estimate(diagnosis)}",
        *([fill(caveat, _WIDTH)] if (caveat := wording.caveat(diagnosis)) else []),
    ]


def _prognosis(prognosis: Prognosis) -> list[str]:
    lines = ["Disease-free"]
    for years in prognosis_wording.years_quoted(prognosis):
        own, everyone = (
            wording.point_at(each, years) for each in (prognosis.patient, prognosis.cohort)
        )
        if own and everyone:
            lines.append(
                f"  after {wording.counted(years, 'year'):9}{wording.percent(own.probability):>5}"
                f" ({wording.percent_range(own.interval)});"
                f" whole cohort {wording.percent(everyone.probability)}"
            )
    notes = (prognosis_wording.stage_caution, prognosis_wording.basis, prognosis_wording.limits)
    return [*lines, fill(" ".join(note(prognosis) for note in notes).strip(), _WIDTH)]


def _no_prognosis(case: Case, assessment: Assessment) -> list[str]:
    """The reason, where one was to be expected."""
    why = assessment.no_prognosis
    if why is None or (why.reason is Reason.NO_CANCER and case.findings == Findings()):
        return []
    return ["No prognosis", fill(str(why), _WIDTH)]


def _fields(case: Case, assessment: Assessment) -> list[str]:
    lines = [f"{wording.counted(assessment.nuclei, 'nucleus', 'nuclei')} counted"]
    if seen := wording.types_seen(assessment):
        lines.append(fill(f"Seen: {seen}", _WIDTH))
    for outlined, alone in zip(case.fields, assessment.fields, strict=True):
        line = f"  {alone.name}: {alone.nuclei:,} of {len(outlined.nuclei):,}"
        if alone.um_per_px:
            line += f", at {alone.um_per_px:.3g} µm a pixel ({outlined.field.scale_source})"
        if alone.score is not None:
            line += f", score {score(alone.score)}, {alone.call}"
        lines.append(line)
    return lines


def _statistics(assessment: Assessment) -> list[str]:
    statistics = assessment.statistics
    if statistics is None:
        return []
    rows = [
        [in_words(feature), *(number(statistics[f"{each}_{feature}"]) for each in SUMMARIES)]
        for feature in FEATURES
    ]
    table = in_columns([["", "Mean", "SE", "Worst"], *rows], "lrrr")
    return [f"Statistics, {_UNITS[assessment.units]}", table]
