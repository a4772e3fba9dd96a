"""Reads the cells of an Excel or OpenDocument workbook as text."""

import re
from io import BytesIO
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from xcyt.errors import InputError

_MOST_CELLS = 20_000_000
_MOST_UNPACKED_MB = 500
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def sheet_rows(data: bytes) -> list[list[str]]:
    """Every row, from the first, of the workbook's one visible sheet that holds numbers.

    Raises:
        InputError: It is no workbook, is too large, or has numbers on several sheets.
    """
    try:
        _check_size(data)
        with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"it is not a workbook that can be opened ({error})") from error
    tables = [
        name
        for name, rows in sheets.items()
        if any(len(row) > 1 and isinstance(cell, float | int) for row in rows[1:] for cell in row)
    ] or [name for name, rows in sheets.items() if rows]
    if len(tables) > 1:
        names = ", ".join(f'"{name}"' for name in tables[:6])
        raise InputError(f"it has tables on several sheets ({names}); save each in its own file")
    return [[_text(cell) for cell in row] for name in tables for row in sheets[name]]


def _check_size(data: bytes) -> None:
    """Refuse from the zip's directory and each sheet's stated extent, before a cell is read."""
    if not is_zipfile(BytesIO(data)):
        return
    with ZipFile(BytesIO(data)) as parts:
        if sum(part.file_size for part in parts.infolist()) > _MOST_UNPACKED_MB * 2**20:
            raise InputError(f"a workbook may unpack to at most {_MOST_UNPACKED_MB} MB; split it")
        cells = 0
        for name in (name for name in parts.namelist() if "worksheets/" in name):
            with parts.open(name) as part:
                if extent := _EXTENT.search(part.read(4096)):
                    width = sum((c - 64) * 26**at for at, c in enumerate(reversed(extent[1])))
                    cells += width * int(extent[2])
    if cells > _MOST_CELLS:
        raise InputError(f"a workbook may span at most {_MOST_CELLS:,} cells; save it as CSV")


def _text(cell: object) -> str:
    """A cell as a CSV file would hold it. A date comes out with its year first."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
