"""The studies' results as tables, each under the name of its file."""

from xcyt.study.compare import Comparison
from xcyt.study.inputs.labelled_rows import Source
from xcyt.study.performance import Interval
from xcyt.study.screen import Detection, Screening
from xcyt.study.views import Gain, Views
from xcyt.tables.summary import SummaryTable

_INTERVALS = "In brackets, 95% intervals from resampling patients."
_UNLISTED = (
    " Lesions with no candidate are not counted, so these figures flatter if there are any. Give "
    "them with --listed."
)


def source_words(source: Source) -> list[str]:
    """What was studied and what was not, a sentence at a time."""
    split = " and ".join(source.split_by) or "row, since no column names the patient"
    lines = [
        f"{source.table}: {source.rows:,} rows in {source.patients:,} patients or groups, with "
        f"{source.positives:,} positive ({source.classes}). Folds are split by {split}."
    ]
    if source.left_out:
        reasons = (f"{count:,} {why}" for why, count in source.left_out.items())
        lines.append(f"Rows left out: {'; '.join(reasons)}.")
    by_reason: dict[str, list[str]] = {}
    for name, why in source.not_features.items():
        by_reason.setdefault(why, []).append(name)
    if source.features:
        lines.append(f"Features: {source.features:,}.")
    for why, names in by_reason.items():
        more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
        lines.append(f"Not a feature ({why}): {', '.join(names[:8])}{more}.")
    return lines


def study_tables(result: Comparison | Screening | Views) -> dict[str, SummaryTable]:
    match result:
        case Comparison():
            return _comparison(result)
        case Screening():
            return _screening(result)
        case Views():
            return _views(result)


def _comparison(comparison: Comparison) -> dict[str, SummaryTable]:
    outcomes = list(comparison.learners.values())
    sweep = outcomes[0].sweep
    selection = (
        f"Each fold keeps up to {sweep[0].features} features, with a window of {sweep[0].window}."
        if len(sweep) == 1
        else "Each fold chooses the count of features and the window on its own training rows."
    )
    summaries = {
        "learners": SummaryTable(
            title="Learners, by cross-validation",
            header=("Learner", "Accuracy", "Sensitivity", "Specificity", "ROC area", "PR area"),
            rows=tuple(
                (
                    each.title,
                    _within(each.accuracy, each.accuracy_interval, ".1%"),
                    f"{each.sensitivity:.1%}",
                    f"{each.specificity:.1%}",
                    _within(each.auc, each.auc_interval),
                    f"{each.pr_area:.3f}",
                )
                for each in outcomes
            ),
            note=f"{selection} The PR area is from recall 0.5 up, so at most 0.5. {_INTERVALS}",
        ),
        "features": SummaryTable(
            title="Features that differ most between the classes",
            header=("Feature", "Difference"),
            rows=tuple((name, f"{gap:.2f}") for name, gap in comparison.best_features.items()),
        ),
    }
    if len(sweep) > 1:
        summaries["sweep"] = SummaryTable(
            title="Accuracy with each selection fixed",
            header=("Features", "Window", *(each.title for each in outcomes)),
            rows=tuple(
                (str(row[0].features), str(row[0].window), *(f"{at.accuracy:.1%}" for at in row))
                for row in zip(*(each.sweep for each in outcomes), strict=True)
            ),
            note="The best of these is picked with the test rows in view, so it flatters.",
        )
    return summaries


def _screening(screening: Screening) -> dict[str, SummaryTable]:
    scorings: dict[str, Detection] = {"": screening}
    if screening.without_context:
        scorings[", no context"] = screening.without_context
    curves = {
        f"{name}{suffix}": curve
        for suffix, each in scorings.items()
        for name, curve in (("By lesion", each.by_lesion), ("By patient", each.by_patient))
    }
    review = screening.review
    thresholds = {
        "Training folds, with a margin": review.with_margin,
        "Training folds' lowest cancer": review.at_lowest,
        "Lowest cancer, in hindsight": review.in_hindsight,
    }
    cancers = screening.by_patient.targets
    return {
        "froc": SummaryTable(
            title="Sensitivity at so many false positives an image",
            header=("Found", *screening.by_lesion.sensitivity, "Area, 0.2 to 0.3"),
            rows=tuple(
                (
                    name,
                    *(f"{share:.3f}" for share in curve.sensitivity.values()),
                    _within(curve.area, curve.area_interval, ".4f"),
                )
                for name, curve in curves.items()
            ),
            note=f"{screening.by_lesion.targets:,} lesions in {cancers:,} patients; "
            f"{screening.images:,} images. The area is at most 0.1. {_INTERVALS}"
            + ("" if screening.lesions_listed else _UNLISTED),
        ),
        "skipping": SummaryTable(
            title="Patients who could skip review",
            header=("Threshold", "Skip", f"Missed, of {cancers:,}"),
            rows=tuple(
                (name, _within(each.share, each.share_interval, ".1%"), str(each.missed))
                for name, each in thresholds.items()
            ),
            note="The answer file uses the first."
            + (" It does not reach 100% sensitivity here." if review.with_margin.missed else ""),
        ),
    }


def _views(views: Views) -> dict[str, SummaryTable]:
    return {
        "levels": SummaryTable(
            title="Four levels of learning, by cross-validation",
            header=("Level", "ROC area", "Gain", "PR area", "Gain"),
            rows=tuple(
                (
                    level.title,
                    _within(level.auc, level.auc_interval),
                    _gain(level.auc_gain),
                    _within(level.pr_area, level.pr_area_interval),
                    _gain(level.pr_area_gain),
                )
                for level in views.levels.values()
            ),
            note="Each gain is over the line above. The PR area is from recall 0.5 up, so at most "
            f"0.5. {_INTERVALS}",
        ),
        "rules": SummaryTable(
            title="Rules learned from all the patients",
            header=("Risk is higher if", "Findings", "Positive", "Lift", "Folds"),
            rows=tuple(
                (
                    each.rule,
                    str(each.covers),
                    str(each.positives),
                    f"{each.lift:.0%}",
                    str(each.folds),
                )
                for each in views.rules
            ),
            note="Lift is on the tuning set that chose the rule. One that few folds also learned "
            "may be chance; the gain of level 4 is the test."
            if views.rules
            else "None lifted the precision-recall area by 2%.",
        ),
    }


def _within(value: float, interval: Interval, style: str = ".3f") -> str:
    low, high = (format(end, style).removesuffix("%") for end in interval)
    return f"{value:{style}} ({low} to {high})"


def _gain(gain: Gain | None) -> str:
    return _within(gain.value, gain.interval, "+z.3f") if gain else ""
