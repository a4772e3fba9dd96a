"""Each kind of workbook gives the same table. `cases.xls` was written by xlwt."""

import struct
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from xcyt.errors import InputError
from xcyt.tables.reading import read_table

ROWS = {0: ["Clinic"], 2: ["id", "area"], 3: [7, 1.25], 5: ["Müller", 1001]}
OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(path, parts):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def ods(folder, down=1, across=1):
    """As LibreOffice writes one, with the blank rest of the sheet as one repeated cell."""

    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        repeated = f' table:number-columns-repeated="{across}"'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}"{repeated}>{text}</table:table-cell>'

    def row(cells, times):
        blank = '<table:table-cell table:number-columns-repeated="16000"/>'
        repeated = f'table:number-rows-repeated="{times}"'
        return f"<table:table-row {repeated}>{cells}{blank}</table:table-row>"

    rows = "".join(row("".join(map(cell, ROWS.get(at, ()))), down) for at in range(6))
    spaces = (f'xmlns:{name}="{OFFICE}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        f'<table:table table:name="Cases">{rows}{row("", 1_048_000)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    kind = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}
    return zipped(folder / "a.ods", kind | parts)


def xlsb(folder, last=(5, 1)):
    """The least of [MS-XLSB]: numbered records, each with its length."""

    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + (
            bytes([len(data)]) + data
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, last[0], 0, last[1])) + record(145)
    for at, values in (ROWS | ({last[0]: [1]} if last[0] > 5 else {})).items():
        sheet += record(0, struct.pack("<I", at) + bytes(13))
        for column, value in enumerate(values, start=last[1] * (at > 5)):
            kind, data = (
                (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
            )
            sheet += record(kind, struct.pack("<2I", column, 0) + data)
    listed = record(156, struct.pack("<2I", 0, 1) + wide("rId1") + wide("Cases"))
    link = f'Id="rId1" Type="{RELATIONS}/worksheet" Target="worksheets/sheet1.bin"'
    book = f'Id="rId1" Type="{RELATIONS}/officeDocument" Target="xl/workbook.bin"'
    parts = {
        "_rels/.rels": f"<Relationships><Relationship {book}/></Relationships>",
        "xl/workbook.bin": record(131) + record(143) + listed + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": f"<Relationships><Relationship {link}/></Relationships>",
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    return zipped(folder / "a.xlsb", parts)


def xls(_):
    return Path(__file__).with_name("cases.xls")


@pytest.mark.parametrize("write", [xls, xlsb, ods])
def test_each_kind_of_workbook_gives_its_cells_and_row_numbers(write, tmp_path):
    table = read_table(write(tmp_path))
    assert (table.texts("id"), table.numbers("area").tolist()) == (["7", "Müller"], [1.25, 1001])
    assert table.lines == [4, 6]


@pytest.mark.parametrize("write", [xls, xlsb, ods])
def test_a_workbook_cut_short_is_refused_by_name(write, tmp_path):
    whole = write(tmp_path).read_bytes()
    for length in range(8, len(whole) - 512, len(whole) // 12):
        (tmp_path / "cut").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut: "):
            read_table(tmp_path / "cut")


def test_a_small_file_of_a_vast_sheet_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.tables.workbook.CalamineWorkbook", None)
    for path in (ods(tmp_path, down=20_000, across=300), xlsb(tmp_path, last=(900_000, 99))):
        with pytest.raises(InputError, match="at most 20,000,000 cells"):
            read_table(path)
