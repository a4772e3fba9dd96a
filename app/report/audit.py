"""The Audit page: a laboratory's first-signed categories beside what follow-up showed."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from xcyt.archive.signature import Letterhead
from xcyt.charts.canvas import canvas
from xcyt.charts.style import LIGHT
from xcyt.tables.summary import SummaryTable
from xcyt.workflows.audit import Audit

from .audit_wording import NONE_SIGNED, audit_tables, basis, scope_words
from .blocks import NEW_PAGE, WIDTH, chart, fine_print, heading, paragraph, table
from .document import Document
from .page_header import letterhead_block

MOST_LISTED = 200
_ROWS_A_PAGE = 34


def audit_page(audit: Callable[[], Audit], letterhead: Letterhead) -> Document:
    """It lists accession numbers, and no patient's name or ID. `audit` is run as it is set."""
    header = letterhead_block(letterhead, "Audit")
    return Document(title="Audit", header=header, compose=lambda: _blocks(audit()))


def _blocks(audit: Audit) -> Iterator[str]:
    yield paragraph(scope_words(audit), bold=True)
    if not audit.reports:
        yield paragraph(NONE_SIGNED)
        return
    yield paragraph(basis(audit))
    categories, *others = audit_tables(audit)
    yield from _section(categories)
    if any(each.risk.total for each in audit.categories.values()):
        yield _risk_chart(audit)
    for summary in others:
        yield from _section(summary)


def _section(summary: SummaryTable) -> Iterator[str]:
    """A long table comes a page at a time, since Qt would hold the window to set it whole."""
    if len(summary.rows) > MOST_LISTED:
        note = f"Only the latest {MOST_LISTED} are listed; a shorter period shows the others."
        summary = replace(summary, rows=summary.rows[-MOST_LISTED:], note=f"{summary.note} {note}")
    for start in range(0, len(summary.rows) or 1, _ROWS_A_PAGE):
        if len(summary.rows) > _ROWS_A_PAGE:
            yield NEW_PAGE
        rows = summary.rows[start : start + _ROWS_A_PAGE]
        title = heading(f"{summary.title}, continued" if start else summary.title)
        yield title + (table(summary.header, rows) if rows else "") + fine_print(summary.note)


def _risk_chart(audit: Audit) -> str:
    """Each category's risk and interval, over the published ones."""
    with canvas((WIDTH, 176), LIGHT, (84, 22, 20, 38), xlim=(-2, 102), ylim=(4.5, -0.5)) as made:
        figure, axes = made
        for place, each in enumerate(audit.categories.values()):
            published = [100 * value for value in each.published_risk]
            marks = [("Published", 0.17, LIGHT.muted, "s", published)]
            if risk := each.risk.total and (each.risk.count / each.risk.total, *each.risk.interval):
                marks += [("This audit", -0.17, LIGHT.accent, "o", [100 * v for v in risk])]
            for label, shift, colour, marker, (middle, *ends) in marks:
                axes.plot(ends, [place + shift] * 2, "-", c=colour, lw=1.4)
                axes.plot(middle, place + shift, marker, c=colour, ms=6.5, label=label)
        axes.set_yticks(range(5), [category.capitalize() for category in audit.categories])
        axes.set_xlabel("Risk of malignancy, %, with its 95% interval")
        axes.grid(axis="x")
        handles, labels = axes.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True))
        figure.legend(legend.values(), legend, loc="upper right", ncols=2, reverse=True)
    return chart(figure)
