"""How numbers and results are put, wherever they are shown. It needs no Qt."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from xcyt.diagnosis.profile import RED_CELL_UM
from xcyt.diagnosis.reason_wording import SYNTHETIC as SYNTHETIC
from xcyt.tables.dates import day
from xcyt.tables.dates import moment as moment
from xcyt.tables.numbers import percent as percent
from xcyt.tables.numbers import percent_range as percent_range

if TYPE_CHECKING:
    from xcyt.archive.follow_up import FollowUp
    from xcyt.archive.signature import BlindRead
    from xcyt.assessment import Adjusted, Assessment, Diagnosis
    from xcyt.assessment.result import NuclearSizes
    from xcyt.case import Category
    from xcyt.prognosis.kaplan_meier import Curve

NOTICE = "Xcyt supports a clinician’s judgement. It is not a certified medical device."
NO_PICTURE = "No picture was analysed."


class Point(NamedTuple):
    """The share still disease-free at one time, with its band."""

    probability: float
    interval: tuple[float, float]


def point_at(curve: Curve, years: int) -> Point | None:
    """A curve after whole years; None past its end."""
    if years not in curve.years:
        return None
    month = curve.years.index(years)
    return Point(curve.disease_free[month], (curve.low[month], curve.high[month]))


def estimate(result: Diagnosis | Adjusted | Point) -> str:
    """A probability with its interval."""
    return f"{percent(result.probability)} (interval {percent_range(result.interval)})"


def sizes(found: NuclearSizes) -> list[str]:
    """The nuclei's diameters, a figure a line, in microns and in red cells."""
    about = "about " if found.approximate else ""

    def length(um: float) -> str:
        return f"{about}{um:.1f} µm, or {um / RED_CELL_UM:.1f} red cells"

    return [
        f"Mean diameter: {length(found.mean_um)}",
        f"Variation: SD {about}{found.sd_um:.1f} µm, or {found.sd_um / found.mean_um:.0%}",
        f"Largest: {length(found.largest_um)}",
    ]


def types_seen(assessment: Assessment) -> str:
    """Such as "120 epithelial, 14 inflammatory"; empty if no nucleus has a known type."""
    if set(assessment.by_type) <= {"unknown"}:
        return ""
    return ", ".join(f"{count:,} {kind}" for kind, count in assessment.by_type.items())


def caveat(diagnosis: Diagnosis) -> str | None:
    """Why a call is indeterminate, or that its interval crosses one half, as the grades' can."""
    if diagnosis.reason is None and diagnosis.straddles:
        return "This is a close call: its interval reaches the other side of 50%."
    return diagnosis.reason


def adjusted(figure: Adjusted) -> str:
    """The figure for a pre-test probability, which is never shown without it."""
    prior = f"{100 * figure.prior:.4g}%"
    return f"Adjusted to a pre-test probability of {prior}: {estimate(figure)}."


def blind_read(read: BlindRead) -> str:
    """The category that was chosen blind, beside what the computer then said."""
    if not read.counts:
        return "Not counted as a blind read: the call could be seen before Blind read was ticked."
    if read.call is None or read.probability is None:
        return f"Read blind as {read.category}. The computer had no call."
    return f"Read blind as {read.category}. The call was {read.call}, {percent(read.probability)}."


def follow_up(known: FollowUp) -> str:
    """Such as "invasive histology, lobular carcinoma, 3 Apr 2026"."""
    found = f"{known.histology} histology" if known.histology else known.diagnosis
    dates = (("disease-free", known.disease_free_on), ("recurred", known.recurred_on))
    parts = [found or "not confirmed", known.histology_type, day(known.histology_on), known.note]
    size, nodes = known.staging.tumour_size_cm, known.staging.positive_nodes
    parts += [
        f"{size:g} cm" if size else "",
        "" if nodes is None else counted(nodes, "positive node"),
    ]
    return ", ".join(filter(None, parts + [f"{what} {day(when)}" for what, when in dates if when]))


def contradiction(category: Category, known: FollowUp) -> str:
    """That a follow-up contradicts a report of this category; empty if it does not."""
    words = f"The follow-up contradicts this {category} report: {follow_up(known)}."
    return words if known.contradicts(category) else ""


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 field", "2 fields" and "1,200 nuclei"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
