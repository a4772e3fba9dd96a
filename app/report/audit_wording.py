"""The audit as titled tables, for the page and the terminal alike. It needs no Qt."""

from collections.abc import Iterable

from xcyt.archive.keys import short_id
from xcyt.case import Category, Specimen
from xcyt.statistics.intervals import Share
from xcyt.tables.dates import day
from xcyt.tables.summary import SummaryTable
from xcyt.workflows.audit import Audit, Group, Listed, Reader

from .wording import counted

NONE_SIGNED = "No report was signed in this period."
_NOTHING = "–"
_POSITIVE = {
    Category.MALIGNANT: "Malignant",
    Category.SUSPICIOUS: "Suspicious or worse",
    Category.ATYPICAL: "Atypical or worse",
}
_READER = ("Cancers found", "Cancers missed", "Benign cleared", "False alarms")


def scope_words(audit: Audit) -> str:
    scope = audit.scope
    limits = [f"from {day(scope.start)}"] * bool(scope.start)
    limits += [f"up to {day(scope.end)}"] * bool(scope.end)
    limits += [f"by {scope.signer}"] * bool(scope.signer)
    which = " ".join(["Reports first signed", *limits]) if limits else "All reports"
    return f"{which}. Made on {day(audit.made_on)}."


def basis(audit: Audit) -> str:
    """What was counted, and what was left out."""
    words = [f"{counted(audit.reports, 'report')}, each counted under the category first signed."]
    if audit.amended:
        changed = f"{audit.category_changed:,} changed category"
        words += [f"Of {audit.amended:,} amended since, {changed}."]
    if audit.lymph_nodes:
        words += [f"Lymph nodes, which are in no figure about categories: {audit.lymph_nodes:,}."]
    if audit.voided:
        words += [f"Voided and left out: {audit.voided:,}."]
    return " ".join([*words, "Brackets hold 95% intervals."])


def audit_tables(audit: Audit) -> list[SummaryTable]:
    """In the order of the page. The first is of the categories."""
    tables = [
        _categories(audit),
        _accuracy(audit),
        _turnaround(audit),
        _groups("By signer", "Signer", audit.by_signer),
        _groups("By period", "Period", audit.by_period),
    ]
    if any(sum(calls.values()) > calls["none"] for calls in audit.computer.calls.values()):
        tables += _computer(audit)
    if audit.blind_reads.changed.total:
        tables.append(_blind_reads(audit))
    overdue = (
        "Atypical, suspicious or malignant, or discordant in the triple test, with no follow-up "
        f"recorded {audit.scope.overdue_days} days after signing."
    )
    discrepant = "Signed benign and proved malignant, or suspicious or malignant and proved benign."
    return [
        *tables,
        _cases("Discrepancies", audit.discrepancies, discrepant),
        _cases("Overdue follow-up", audit.overdue, overdue),
    ]


def _percent(share: float) -> str:
    """A decimal is kept wherever rounding would claim none or all."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def _share(share: Share) -> str:
    if not share.total:
        return _NOTHING
    low, high = (_percent(round(each, 9)).rstrip("%") for each in share.interval)
    return f"{_percent(share.count / share.total)} ({low} to {high})"


def _of(share: Share) -> str:
    return f"{share.count:,} of {share.total:,}"


def _days(days: float | None) -> str:
    return _NOTHING if days is None else f"{days:g}"


def _categories(audit: Audit) -> SummaryTable:
    rows = tuple(
        (
            category.capitalize(),
            f"{each.share.count:,}",
            _share(each.share),
            _of(each.risk),
            _share(each.risk),
            _percent(each.least_risk.count / total)
            if (total := each.least_risk.total)
            else _NOTHING,
            "{:.0f}% ({:.0f} to {:.0f})".format(*(100 * value for value in each.published_risk)),
        )
        for category, each in audit.categories.items()
    )
    uncertain = sum(each.uncertain for each in audit.categories.values())
    return SummaryTable(
        title="Categories and risk of malignancy",
        header=("Category", "Reports", "Share", "Cancers", "Risk", "At least", "Published"),
        rows=rows,
        note="Cancers, in situ ones included, are of the cases confirmed benign or malignant. "
        "Worrying lumps are confirmed more often, which raises the risk; “at least” counts every "
        "other case as benign. "
        + f"Histology of uncertain potential confirms neither: {uncertain:,}. " * bool(uncertain)
        + "Published: pooled by Nikas et al., Am J Clin Pathol 159 (2023) 138.",
    )


def _accuracy(audit: Audit) -> SummaryTable:
    any_row, insufficient = (
        audit.accuracy[Category.MALIGNANT],
        audit.categories[Category.INSUFFICIENT],
    )
    return SummaryTable(
        title="Sensitivity and specificity",
        header=("Counted as positive", "Sensitivity", "Specificity", "Positive PV", "Negative PV"),
        rows=tuple(
            (_POSITIVE[least], *map(_share, vars(each).values()))
            for least, each in audit.accuracy.items()
        ),
        note=f"From {counted(any_row.sensitivity.total, 'cancer')} and "
        f"{counted(any_row.specificity.total, 'benign case')}. Insufficient smears are left out, "
        f"and with them {counted(insufficient.risk.count, 'cancer')}. PV is the predictive value.",
    )


def _turnaround(audit: Audit) -> SummaryTable:
    found = audit.turnaround
    days = (found.median_days, found.ninetieth_percentile_days, found.longest_days)
    undated = audit.reports - found.cases
    return SummaryTable(
        title="Turnaround",
        header=("", "Median", "90% within", "Longest", "Within 3 days", "Within 7 days"),
        rows=(
            ("Days", *map(_days, days), _share(found.within_3_days), _share(found.within_7_days)),
        ),
        note="Calendar days from receipt, or else from the aspirate, to the first signature."
        + f" Left out for lack of such a date: {undated:,}." * bool(undated),
    )


def _groups(title: str, what: str, groups: dict[str, Group]) -> SummaryTable:
    def row(name: str, group: Group) -> tuple[str, ...]:
        total = sum(group.categories.values())
        shares = (
            _percent(count / total) if total else _NOTHING for count in group.categories.values()
        )
        counts = f"{group.discrepancies:,}", f"{group.overdue:,}"
        return name, f"{group.reports:,}", *shares, *counts, _days(group.median_days)

    categories = ("Insuff.", "Benign", "Atypical", "Susp.", "Malig.")
    return SummaryTable(
        title=title,
        header=(what, "Reports", *categories, "Discrepant", "Overdue", "Median days"),
        rows=tuple(row(*each) for each in groups.items()),
    )


def _readers(readers: Iterable[tuple[str, Reader]]) -> tuple[tuple[str, ...], ...]:
    return tuple((name, *map(_share, vars(reader).values())) for name, reader in readers)


def _confirmed(reader: Reader) -> str:
    cancers, benign = reader.cancers_found.total, reader.benign_cleared.total
    return f"{counted(cancers, 'cancer')} and {counted(benign, 'benign case')}"


def _computer(audit: Audit) -> list[SummaryTable]:
    found = audit.computer
    return [
        SummaryTable(
            title="The image analysis's call in each category",
            header=("Category", "Benign", "Indeterminate", "Malignant", "No call"),
            rows=tuple(
                (category.capitalize(), *(f"{count:,}" for count in calls.values()))
                for category, calls in found.calls.items()
            ),
            note=f"It differed from the category in {_of(found.disagreements)} sufficient smears "
            "that had a definite call.",
        ),
        SummaryTable(
            title="The computer beside the clinician",
            header=("", *_READER),
            rows=_readers([("Clinician", found.clinician), ("Computer", found.computer)]),
            note=f"On the same {_confirmed(found.computer)}, each with a call. Suspicious counts "
            "as malignant. Insufficient, atypical and indeterminate are neither right nor wrong. "
            "The clinician may have seen the call, so the two are not independent.",
        ),
    ]


def _blind_reads(audit: Audit) -> SummaryTable:
    found = audit.blind_reads
    readers = [
        ("Blind read", found.blind),
        ("As signed", found.signed),
        ("Computer", found.computer),
    ]
    return SummaryTable(
        title="Blind reads",
        header=("", *_READER),
        rows=_readers(readers),
        note=f"After seeing the call, the signer chose another category in {_of(found.changed)} "
        f"cases. The rows are of those confirmed: {_confirmed(found.blind)}.",
    )


def _cases(title: str, cases: list[Listed], note: str) -> SummaryTable:
    def row(case: Listed) -> tuple[str, ...]:
        node = " (node)" * (case.specimen is not Specimen.BREAST)
        now = f", now {case.standing}" * (case.standing is not case.category)
        return (
            (case.accession or f"Case {short_id(case.case_id)}") + node,
            day(case.signed_on),
            case.signer,
            case.category.capitalize() + now,
            case.follow_up.capitalize() or "None",
        )

    return SummaryTable(
        title=f"{title}: {len(cases) or 'none'}",
        header=("Accession", "Signed", "Signer", "Category", "Follow-up"),
        rows=tuple(map(row, cases)),
        note=note,
    )
