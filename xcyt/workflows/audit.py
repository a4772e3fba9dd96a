"""The laboratory's audit: its first-signed categories beside what follow-up showed.

An amendment never improves a figure, since the surgeon may have acted on the first report.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from xcyt.archive.follow_up import Confirmed, Histology
from xcyt.archive.keys import folded
from xcyt.archive.reporting.audited_reports import FirstReport, first_reports
from xcyt.archive.signature import disagrees
from xcyt.archive.store import Archive
from xcyt.case import Category, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.errors import InputError
from xcyt.statistics.intervals import Share
from xcyt.workflows.reporting.triple_test import discordance

OVERDUE_DAYS = 60
PUBLISHED_RISK = {
    Category.INSUFFICIENT: (0.17, 0.10, 0.28),
    Category.BENIGN: (0.01, 0.01, 0.03),
    Category.ATYPICAL: (0.20, 0.17, 0.23),
    Category.SUSPICIOUS: (0.86, 0.79, 0.92),
    Category.MALIGNANT: (1.00, 0.99, 1.00),
}
"""Pooled risk of malignancy and its 95% interval: Nikas et al., Am J Clin Pathol 159 (2023) 138."""
NO_CALL = "none"

_GRAVER = (Category.MALIGNANT, Category.SUSPICIOUS, Category.ATYPICAL)
_AS_CALL = {
    Category.BENIGN: Call.BENIGN,
    Category.SUSPICIOUS: Call.MALIGNANT,
    Category.MALIGNANT: Call.MALIGNANT,
}
_MOST_QUARTERS = 12
_Reports = Sequence[FirstReport]


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The reports first signed from `start` to `end` inclusive, by one name or login if given."""

    start: date | None = None
    end: date | None = None
    signer: str = ""
    overdue_days: int = OVERDUE_DAYS

    def __post_init__(self) -> None:
        if self.start and self.end and self.end < self.start:
            raise InputError("The period cannot end before it begins")
        if self.overdue_days < 0:
            raise InputError("The days after which follow-up is overdue cannot be negative")


@dataclass(frozen=True, kw_only=True)
class CategoryFigures:
    """One category.

    Attributes:
        risk: Cancers, in situ ones included, of the cases confirmed benign or malignant.
        least_risk: The same of all its cases, as if those without follow-up were benign.
        uncertain: How many had histology of uncertain malignant potential.
        published_risk: With the two ends of its interval.
    """

    share: Share
    risk: Share
    least_risk: Share
    uncertain: int
    published_risk: tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """Of sufficient, confirmed smears, with one category and all graver ones as positive."""

    sensitivity: Share
    specificity: Share
    positive_predictive_value: Share
    negative_predictive_value: Share


@dataclass(frozen=True, kw_only=True)
class Turnaround:
    """Calendar days to the first signature from receipt, or else from the aspirate."""

    cases: int
    median_days: float | None
    ninetieth_percentile_days: int | None
    longest_days: int | None
    within_3_days: Share
    within_7_days: Share


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A case to look at again. `category` is the first signed, and `standing` the latest."""

    case_id: str
    accession: str
    specimen: Specimen
    signed_on: date
    signer: str
    category: Category
    standing: Category
    follow_up: str


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How one reader's answers came out. What is neither right nor wrong was left undecided."""

    cancers_found: Share
    cancers_missed: Share
    benign_cleared: Share
    false_alarms: Share


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The image analysis beside the clinician.

    Attributes:
        calls: For each category, how many cases had each call.
        disagreements: Of the sufficient smears that had a definite call.
        clinician, computer: On the same cases, which are those confirmed that had a call.
    """

    calls: dict[Category, dict[str, int]]
    disagreements: Share
    clinician: Reader
    computer: Reader


@dataclass(frozen=True, kw_only=True)
class BlindReads:
    """The cases whose signer chose a category before seeing a call.

    Attributes:
        changed: Those that were signed with another category.
        blind, signed, computer: On the same cases, which are those confirmed.
    """

    changed: Share
    blind: Reader
    signed: Reader
    computer: Reader


@dataclass(frozen=True, kw_only=True)
class Group:
    """The reports of one signer, or of one quarter or year."""

    reports: int
    categories: dict[Category, int]
    discrepancies: int
    overdue: int
    median_days: float | None


@dataclass(frozen=True, kw_only=True)
class Audit:
    """Nothing in it names a patient.

    Attributes:
        reports: Those that stand. Lymph nodes are among them, and in the turnaround and the two
            lists, but in no figure about categories or calls.
        category_changed: How many of the `amended` now have another category.
    """

    scope: Scope
    made_on: date
    reports: int
    lymph_nodes: int
    voided: int
    amended: int
    category_changed: int
    categories: dict[Category, CategoryFigures]
    accuracy: dict[Category, Accuracy]
    turnaround: Turnaround
    discrepancies: list[Listed]
    overdue: list[Listed]
    computer: Comparison
    blind_reads: BlindReads
    by_signer: dict[str, Group]
    by_period: dict[str, Group]

    def summary(self) -> dict[str, Any]:
        """What `xcyt cases audit --json` prints."""
        return dict(json.loads(json.dumps(self, default=_plain)))


def signed_reports(archive: Archive) -> list[FirstReport]:
    with archive.database.reading() as db:
        return list(first_reports(db))


def audit(reports: _Reports, scope: Scope, today: date | None = None) -> Audit:
    """The audit of those of `signed_reports` that are in scope.

    Raises:
        InputError: The signer has never signed a report.
    """
    today = today or date.today()
    if wanted := folded(scope.signer):
        people = {(each.signer, each.account) for each in reports}
        people = {person for person in people if wanted in map(folded, person)}
        if not people:
            raise InputError(f'No report was signed by "{scope.signer}"')
        reports = [each for each in reports if (each.signer, each.account) in people]
    start, end = scope.start or date.min, scope.end or date.max
    within = [each for each in reports if start <= each.signed.date() <= end]
    standing = sorted((each for each in within if not each.voided), key=lambda each: each.signed)
    breast = _breast(standing)
    wrong = [each for each in standing if each.follow_up.contradicts(each.category)]
    late = [each for each in standing if _is_overdue(each, today, scope.overdue_days)]

    def grouped(key: Callable[[FirstReport], str]) -> dict[str, Group]:
        groups = defaultdict(list)
        for each in standing:
            groups[key(each)].append(each)
        discrepancies, overdue = Counter(map(key, wrong)), Counter(map(key, late))
        return {
            name: Group(
                reports=len(group),
                categories=_counts(_breast(group)),
                discrepancies=discrepancies[name],
                overdue=overdue[name],
                median_days=_turnaround(group).median_days,
            )
            for name, group in sorted(groups.items())
        }

    few = len(set(map(_quarter, standing))) <= _MOST_QUARTERS
    return Audit(
        scope=scope,
        made_on=today,
        reports=len(standing),
        lymph_nodes=len(standing) - len(breast),
        voided=len(within) - len(standing),
        amended=sum(each.amended for each in standing),
        category_changed=sum(each.standing is not each.category for each in standing),
        categories={category: _category_figures(breast, category) for category in Category},
        accuracy={least: _accuracy(breast, _GRAVER[: n + 1]) for n, least in enumerate(_GRAVER)},
        turnaround=_turnaround(standing),
        discrepancies=list(map(_listed, wrong)),
        overdue=list(map(_listed, late)),
        computer=_comparison(breast),
        blind_reads=_blind_reads([each for each in breast if each.blind and each.call]),
        by_signer=grouped(lambda each: each.signer),
        by_period=grouped(_quarter if few else lambda each: str(each.signed.year)),
    )


def _breast(reports: _Reports) -> list[FirstReport]:
    return [each for each in reports if each.details.specimen is Specimen.BREAST]


def _counts(reports: _Reports) -> dict[Category, int]:
    counts = Counter(each.category for each in reports)
    return {category: counts[category] for category in Category}


def _quarter(report: FirstReport) -> str:
    return f"{report.signed.year} Q{(report.signed.month + 2) // 3}"


def _confirmed(reports: _Reports, diagnosis: Confirmed) -> list[FirstReport]:
    return [each for each in reports if each.follow_up.diagnosis is diagnosis]


def _category_figures(reports: _Reports, category: Category) -> CategoryFigures:
    own = [each for each in reports if each.category is category]
    benign, cancers = (len(_confirmed(own, diagnosis)) for diagnosis in Confirmed)
    return CategoryFigures(
        share=Share(len(own), len(reports)),
        risk=Share(cancers, cancers + benign),
        least_risk=Share(cancers, len(own)),
        uncertain=sum(each.follow_up.histology is Histology.UNCERTAIN for each in own),
        published_risk=PUBLISHED_RISK[category],
    )


def _accuracy(reports: _Reports, positive: Sequence[Category]) -> Accuracy:
    sufficient = [each for each in reports if each.category is not Category.INSUFFICIENT]
    benign, cancers = (_confirmed(sufficient, diagnosis) for diagnosis in Confirmed)
    found = sum(each.category in positive for each in cancers)
    cleared = sum(each.category not in positive for each in benign)
    return Accuracy(
        sensitivity=Share(found, len(cancers)),
        specificity=Share(cleared, len(benign)),
        positive_predictive_value=Share(found, found + len(benign) - cleared),
        negative_predictive_value=Share(cleared, cleared + len(cancers) - found),
    )


def _turnaround(reports: _Reports) -> Turnaround:
    spans = ((each.details.received_on or each.details.taken_on, each.signed) for each in reports)
    days = [(end.date() - start).days for start, end in spans if start and start <= end.date()]
    return Turnaround(
        cases=len(days),
        median_days=float(np.median(days)) if days else None,
        ninetieth_percentile_days=sorted(days)[(9 * len(days) - 1) // 10] if days else None,
        longest_days=max(days, default=None),
        within_3_days=Share(sum(each <= 3 for each in days), len(days)),
        within_7_days=Share(sum(each <= 7 for each in days), len(days)),
    )


def _is_overdue(report: FirstReport, today: date, days: int) -> bool:
    """Whether it has called for tissue, as first signed or since, and has had none in time."""
    if report.follow_up.diagnosis or report.follow_up.histology:
        return False
    categories = report.category, report.standing
    wanted = any(each in _GRAVER or discordance(report.details, each) for each in categories)
    return wanted and (today - report.signed.date()).days > days


def _listed(report: FirstReport) -> Listed:
    return Listed(
        case_id=report.case_id,
        accession=report.details.accession,
        specimen=report.details.specimen,
        signed_on=report.signed.date(),
        signer=report.signer,
        category=report.category,
        standing=report.standing,
        follow_up=report.follow_up.histology or report.follow_up.diagnosis or "",
    )


def _reader(reports: _Reports, answer: Callable[[FirstReport], Call | None]) -> Reader:
    benign, cancers = (list(map(answer, _confirmed(reports, each))) for each in Confirmed)
    return Reader(
        cancers_found=Share(cancers.count(Call.MALIGNANT), len(cancers)),
        cancers_missed=Share(cancers.count(Call.BENIGN), len(cancers)),
        benign_cleared=Share(benign.count(Call.BENIGN), len(benign)),
        false_alarms=Share(benign.count(Call.MALIGNANT), len(benign)),
    )


def _comparison(reports: _Reports) -> Comparison:
    pairs = Counter((each.category, each.call or NO_CALL) for each in reports)
    called = [each for each in reports if each.call]
    differ = [
        disagrees(each.category, each.call)
        for each in reports
        if each.call
        and each.call is not Call.INDETERMINATE
        and each.category is not Category.INSUFFICIENT
    ]
    answers = (Call.BENIGN, Call.INDETERMINATE, Call.MALIGNANT, NO_CALL)
    return Comparison(
        calls={each: {str(call): pairs[each, call] for call in answers} for each in Category},
        disagreements=Share(sum(differ), len(differ)),
        clinician=_reader(called, lambda each: _AS_CALL.get(each.category)),
        computer=_reader(called, lambda each: each.call),
    )


def _blind_reads(reports: _Reports) -> BlindReads:
    return BlindReads(
        changed=Share(sum(each.blind is not each.category for each in reports), len(reports)),
        blind=_reader(reports, lambda each: _AS_CALL.get(each.blind) if each.blind else None),
        signed=_reader(reports, lambda each: _AS_CALL.get(each.category)),
        computer=_reader(reports, lambda each: each.call),
    )


def _plain(value: Any) -> Any:
    """A date or a dataclass in JSON's types. A share of nothing has no value and no interval."""
    if isinstance(value, Share) and value.total:
        return vars(value) | {"value": value.count / value.total, "interval": value.interval}
    if isinstance(value, Share):
        return vars(value) | {"value": None, "interval": None}
    return value.isoformat() if isinstance(value, date) else vars(value)
