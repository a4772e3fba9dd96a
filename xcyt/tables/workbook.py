"""Reads the cells of an Excel or OpenDocument workbook as text."""

import re
import struct
from io import BytesIO
from typing import IO
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from xcyt.errors import InputError

_MOST_CELLS = 20_000_000
_MOST_UNPACKED_MB = 500
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_BINARY_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
"""XLSB's record of a sheet's first and last row, and first and last column."""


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
    except (CalamineError, BadZipFile, ExpatError) as error:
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
                if extent := _EXTENT.search(start := part.read(4096)):
                    width = sum((c - 64) * 26**at for at, c in enumerate(reversed(extent[1])))
                    cells += width * int(extent[2])
                elif extent := _BINARY_EXTENT.search(start):
                    _, bottom, _, right = struct.unpack("<4I", extent[1])
                    cells += (bottom + 1) * (right + 1)
        _check_cells(cells)
        if "content.xml" in parts.namelist():
            with parts.open("content.xml") as part:
                _check_open_document(part)


def _check_open_document(content: IO[bytes]) -> None:
    """ODS states no extent, and one cell or row may stand for millions, so they are added up."""
    earlier = rows = columns = height = width = 0

    def element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal earlier, rows, columns, height, width
        times = attributes.get("table:number-columns-repeated", "1")
        times = attributes.get("table:number-rows-repeated", times)
        if not times.isdecimal():
            raise ExpatError("a count is not a number")
        if tag == "table:table":
            earlier, rows, height, width = earlier + height * width, 0, 0, 0
        elif tag == "table:table-row":
            rows, columns = rows + int(times), 0
        elif tag.endswith("table-cell"):
            columns += int(times)
            if "office:value-type" in attributes:
                height, width = rows, max(width, columns)
                _check_cells(earlier + height * width)

    parser = ParserCreate()
    parser.StartElementHandler = element
    parser.ParseFile(content)


def _check_cells(cells: int) -> None:
    if cells > _MOST_CELLS:
        raise InputError(f"a workbook may span at most {_MOST_CELLS:,} cells; save it as CSV")


def _text(cell: object) -> str:
    """A cell as a CSV file would hold it. A date comes out with its year first."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
