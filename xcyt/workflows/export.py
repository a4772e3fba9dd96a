"""CSV exports: the nuclei of a case, or its result."""

from collections.abc import Iterator
from pathlib import Path

from xcyt.assessment.result import Assessment
from xcyt.case import Case, OutlinedField
from xcyt.nuclei.composition import type_counts
from xcyt.nuclei.geometry import area, centroid
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import CellType
from xcyt.statistics.columns import STATISTICS
from xcyt.tables.writing import save_table

NUCLEUS_COLUMNS = (
    *("field", "nucleus", "x", "y", "source", "edited", "confidence", "counted", "excluded"),
    *("outline_area_um2", "synthetic", "units", "cell_type"),
)
"""A column for each feature follows them."""
CASE_COLUMNS = (
    *("fields", "nuclei", "probability", "low", "high", "call", "reason", "score"),
    *("profile", "model", "synthetic", "units", *STATISTICS, "cause"),
    *(f"{cell_type}_nuclei" for cell_type in CellType),
)


def write_nuclei_csv(path: str | Path, case: Case) -> None:
    """Write every nucleus of a case, counted or not. It names no patient."""
    rows = (row for outlined in case.fields for row in _nucleus_rows(outlined))
    save_table(path, (*NUCLEUS_COLUMNS, *FEATURES), rows)


def write_case_csv(path: str | Path, case: Case, assessment: Assessment) -> None:
    """Write one case's result and statistics. It names no patient."""
    save_table(path, CASE_COLUMNS, [case_row(case, assessment)])


def case_row(case: Case, assessment: Assessment) -> list[object]:
    """The values of `CASE_COLUMNS`; None where there is none."""
    row: dict[str, object] = {
        "fields": len(assessment.fields),
        "nuclei": assessment.nuclei,
        "reason": assessment.withheld,
        "profile": assessment.profile,
        "model": assessment.model.version,
        "synthetic": yes_no_cell(case.synthetic),
    }
    seen = type_counts(nucleus for outlined in case.fields for nucleus in outlined.nuclei)
    if case.fields:
        row.update({f"{cell_type}_nuclei": seen.get(cell_type, 0) for cell_type in CellType})
    if why := assessment.diagnosis.why if assessment.diagnosis else assessment.why:
        row["cause"] = why.cause.value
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
            yes_no_cell(nucleus.edited),
            nucleus.confidence,
            yes_no_cell(nucleus.counts),
            nucleus.excluded and nucleus.excluded.value,
            field.um_per_px and area(nucleus.outline) * field.um_per_px**2,
            yes_no_cell(field.synthetic),
            "cohort pixels" if field.cohort_px_per_px else "pixels",
            nucleus.cell_type.value,
            *map((nucleus.features or {}).get, FEATURES),
        ]


def yes_no_cell(fact: bool) -> str:
    return "yes" if fact else "no"
