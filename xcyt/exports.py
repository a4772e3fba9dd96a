"""Tables for spreadsheets and statistics packages: a row for each nucleus, or for each case."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xcyt.assessment.result import Assessment
from xcyt.atomic import replacing
from xcyt.case import Case, OutlinedField
from xcyt.nuclei.geometry import area, centroid
from xcyt.nuclei.names import FEATURES, STATISTICS
from xcyt.tables import write_csv

NUCLEUS_COLUMNS = (
    *("field", "nucleus", "x", "y", "source", "edited", "confidence", "counted", "excluded"),
    *("outline_area_um2", "synthetic", "units", *FEATURES),
)
CASE_COLUMNS = (
    *("fields", "nuclei", "probability", "low", "high", "call", "reason", "score"),
    *("profile", "model", "synthetic", "units", *STATISTICS),
)


def write_nuclei_csv(path: str | Path, case: Case) -> None:
    """Write every nucleus of a case, counted or not. It names no patient."""
    rows = (row for outlined in case.fields for row in _nucleus_rows(outlined))
    save_table(path, NUCLEUS_COLUMNS, rows)


def write_case_csv(path: str | Path, case: Case, assessment: Assessment) -> None:
    """Write one case's result and statistics. It names no patient."""
    save_table(path, CASE_COLUMNS, [case_row(case, assessment)])


def save_table(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file whole, with the byte-order mark without which Excel garbles accents."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        write_csv(file, header, rows)


def case_row(case: Case, assessment: Assessment) -> list[object]:
    """The values of `CASE_COLUMNS`; None where there is none."""
    row: dict[str, object] = {
        "fields": len(assessment.fields),
        "nuclei": assessment.nuclei,
        "reason": assessment.withheld,
        "profile": assessment.profile,
        "model": assessment.model.version,
        "synthetic": _yes_or_no(case.synthetic),
    }
    if assessment.statistics is not None:
        row.update(assessment.statistics, units=assessment.units.value)
    if diagnosis := assessment.diagnosis:
        row.update(
            probability=diagnosis.probability,
            low=diagnosis.interval[0],
            high=diagnosis.interval[1],
            call=diagnosis.call.value,
            reason=diagnosis.reason,
            score=diagnosis.score,
        )
    return [row.get(column) for column in CASE_COLUMNS]


def _nucleus_rows(outlined: OutlinedField) -> Iterator[list[object]]:
    field = outlined.field
    for number, nucleus in enumerate(outlined.nuclei, start=1):
        x, y = centroid(nucleus.outline)
        yield [
            field.name,
            number,
            round(x, 2),
            round(y, 2),
            nucleus.source.value,
            _yes_or_no(nucleus.edited),
            nucleus.confidence,
            _yes_or_no(nucleus.counts),
            nucleus.excluded and nucleus.excluded.value,
            field.um_per_px and area(nucleus.outline) * field.um_per_px**2,
            _yes_or_no(field.synthetic),
            "cohort pixels" if field.cohort_px_per_px else "pixels",
            *([None] * len(FEATURES) if nucleus.features is None else nucleus.features.tolist()),
        ]


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"
