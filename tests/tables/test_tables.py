import gzip
import io
from datetime import date

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from xcyt.errors import InputError
from xcyt.tables import reading
from xcyt.tables.reading import parse_number, read_table
from xcyt.tables.results import with_source_rows
from xcyt.tables.writing import write_csv


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="tabelle ü 表.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "id,area,se\na,1001,0.25\nb,386.1,1.095\n",
        "\ufeffid;area;se\r\na;1001;0,25\r\nb;386,1;1,095\r\n",
        "id\tarea\tse\ra\t1001\t0.25\rb\t386.1\t1.095",
        "Cases of 2024, first half\n\nid,area,se\n\na,1001,0.25\n,,\nb,386.1,1.095\n\n",
        "Cases;;\nid;area;se\na;1.001;0,25\nb;386,1;1,095\n",
        "sep=;\nid;area;se\na;1\u00a0001;2,5E-01\nb;386,1;1,095\n",
        'id,area,se\na,"1,001",0.25\nb,386.1,1.095\n',
        '"id","area","se"\n"a","1001","0,25"\n"b","386,1","1,095"\n',
        "id, area, se,\na, 1001 , .25,\nb, 386.1, +1.095\n",
        "```\nid,area,se\na,1001,\uff10\uff0e\uff12\uff15\nb,386.1,1.095\n```\n",
        "# exported today\nid,area,se\na,1001,0.25\nid,area,se\nb,386.1,1.095\n",
    ],
)
def test_however_it_is_saved_a_table_reads_the_same(read, text):
    table = read(text)
    assert table.header == ("id", "area", "se")
    assert table.texts("id") == ["a", "b"]
    assert table.matrix(["area", "se"]).tolist() == [[1001, 0.25], [386.1, 1.095]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ";\t")
def test_excels_ways_of_saving_text_keep_names_and_numbers(read, encoding, delimiter):
    text = "name;area\r\nMuñoz;1001,5\r\nprélèvement µ;386,1\r\n".replace(";", delimiter)
    table = read(text.encode(encoding))
    assert table.texts("name") == ["Muñoz", "prélèvement µ"]
    assert table.numbers("area").tolist() == [1001.5, 386.1]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("mac_roman", "Zoë"), ("cp850", "Müller"), ("cp1251", "Иванова"), ("cp932", "佐藤さん")],
)
def test_other_code_pages_keep_the_numbers(read, encoding, name):
    table = read(f"name,area,se\r{name},1001,0.25\rAnn,386.1,1.5\r".encode(encoding))
    assert table.matrix(["area", "se"]).tolist() == [[1001, 0.25], [386.1, 1.5]]


@pytest.mark.parametrize(
    "text",
    [
        '"","id","area","se"\n"1","a b",1001,0.25\n"2","c",386.1,NA\n',
        '"";"id";"area";"se"\n"1";"a b";1001;0,25\n"2";"c";386,1;NA\n',
        '"id" "area" "se"\n"1" "a b" 1001 0.25\n"2" "c" 386.1 NA\n',
        '"id" "area" "se"\n"a b" 1001 0,25\n"c" 386,1 NA\n',
        "id\tarea\tse\n7\ta b\t1001\t0.25\n12\tc\t386.1\tNA\n",
        '"id","area","se"\n"x1","a b",1001,0.25\n"x2","c",386.1,NA\n',
    ],
)
def test_rs_exports_read_the_same(read, text):
    table = read(text)
    assert table.texts("id") == ["a b", "c"]
    np.testing.assert_array_equal(table.matrix(["area", "se"]), [[1001, 0.25], [386.1, np.nan]])


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in rows.items():
                sheet.write_row(place, row)
    return file.getvalue()


CASES = {"B3": ["id", "area", "taken"], "B4": [7, 1.25, date(2024, 3, 1)], "B6": ["x", 1001, None]}


def test_a_workbook_is_read_with_its_own_row_numbers(read):
    table = read(workbook(About={"A1": ["Cases of 2024"]}, Cases=CASES, Sheet3={}), "a.xlsx")
    assert (table.texts("id"), table.numbers("area").tolist()) == (["7", "x"], [1.25, 1001])
    assert (table.texts("taken"), table.lines) == (["2024-03-01", ""], [4, 6])


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"May": CASES, "June": CASES}, 'several sheets \\("May", "June"'),
        ({"Far": CASES | {"CV900000": [1]}}, "at most 20,000,000 cells"),
    ],
)
def test_a_workbook_is_never_read_in_part_or_past_the_limit(read, sheets, cause):
    with pytest.raises(InputError, match=cause):
        read(workbook(**sheets), "a.xlsx")


@pytest.mark.parametrize("cell", [b"1\n", b"1\r", b"1,", b"1 "])
def test_too_many_lines_or_cells_are_refused_before_any_is_parsed(read, cell, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_CELLS", 2_000_000)
    monkeypatch.setattr("charset_normalizer.from_bytes", pytest.fail)
    with pytest.raises(InputError, match="at most 2,000,000"):
        read(cell * 2_000_001)


def test_one_vast_line_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr("charset_normalizer.from_bytes", pytest.fail)
    with pytest.raises(InputError, match="a line of a table may be at most 2 MB"):
        read(b"a,b\n" + b"12," * 800_000)


def results_of(table):
    header, rows = with_source_rows(table, ["x", "reason"], [[x, None] for x in table.texts("x")])
    return header, list(rows)


def test_results_line_up_with_the_sheet_and_carry_its_identifiers(read):
    table = read("Title\nPatient,x,Case No.\n\nAnn,1,7\n,,\nPatient,x,Case No.\n# a\nBea,2,8\n\n")
    assert results_of(table) == (
        ["x", "reason", "Patient", "Case No.", "line"],
        [
            [None, "blank row", None, None, 3],
            ["1", None, "Ann", "7", 4],
            [None, "blank row", None, None, 5],
            [None, "repeats the header", None, None, 6],
            [None, "comment", None, None, 7],
            ["2", None, "Bea", "8", 8],
        ],
    )


@pytest.mark.parametrize("heading", ["", "Proben-Nr", "sampleID"])
def test_an_identifier_is_carried_whatever_it_is_called(read, heading):
    header, rows = results_of(read(f"{heading},x\nS1,5\nS2,6\n"))
    assert (header[2], [row[2] for row in rows]) == (heading or "row", ["S1", "S2"])


def test_a_first_column_of_long_whole_numbers_is_an_identifier(read):
    header, rows = results_of(read("Pat-Nr,x\n1001,5\n1002,6\n"))
    assert (header[2], [row[2] for row in rows]) == ("Pat-Nr", ["1001", "1002"])
    assert results_of(read("y,x\n10,5\n3,6\n"))[0] == ["x", "reason", "line"]


def test_an_empty_margin_is_no_identifier(read):
    assert results_of(read(",x,y\n,1,2\n,3,4\n"))[0] == ["x", "reason", "line"]


def test_closing_totals_are_named_and_not_scored(read):
    _, rows = results_of(read("id,x\na,1\nb,3\n,\nTotal:,4\nMean,2\n"))
    assert [row[0] for row in rows] == ["1", "3", None, None, None]
    assert rows[-1] == [None, "sums up the rows above", None, 6]
    assert len(read("statistic,x\nmean,1\nsd,2\n").rows) == 2


def test_a_second_table_with_its_columns_in_another_order_is_refused(read):
    assert read("a,b\n1,2\nA,B\n3,4\n").lines == [2, 4]
    with pytest.raises(InputError, match="line 4 starts a table whose columns are in another"):
        read("a,b\n1,2\n\nb,a\n3,4\n")


def test_a_stray_nul_spoils_only_its_own_cell(read):
    table = read("a;b;c\n1,5;2\x005;3,5\n1,5;2,5;3,5\n")
    np.testing.assert_array_equal(table.matrix("abc"), [[1.5, np.nan, 3.5], [1.5, 2.5, 3.5]])


def test_a_row_too_wide_for_excels_column_is_no_comment(read):
    assert read("a,b,c\n#####,2,3\n1,2,3\n").lines == [2, 3]


def test_a_line_may_be_very_long(read):
    table = read("\n".join(",".join([cell] * 20_000) for cell in ("intensity", "0.1234567")))
    assert table.matrix(range(20_000)).tolist() == [[0.1234567] * 20_000]


def test_a_packed_table_is_read(read):
    assert read(gzip.compress(b"a,b\n1,2\n"), "t.csv.GZ").numbers("b").tolist() == [2]


def test_a_first_row_of_values_is_not_taken_for_a_header(read):
    table = read("7,M,?,2.5\n8,B,1.5,3.5\n")
    assert table.header == ()
    assert table.numbers(3).tolist() == [2.5, 3.5]


def test_one_slip_does_not_make_the_first_row_a_header(read):
    table = read("1,2,about 3,4,5,6\n1,2,3,4,5,6\n")
    assert (table.header, len(table.rows)) == ((), 2)


def test_rows_know_their_lines_past_a_note_of_several(read):
    table = read('Title\nid,note,x\n1,"two\nlines",5\n\n2,,6\n')
    assert list(table.lines) == [3, 6]
    assert table.texts("note") == ["two\nlines", ""]


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("?", "is missing"),
        ("", "is missing"),
        ("NaN", "is missing"),
        ("inf", "not a number"),
        ("1e999", "not a number"),
        ("1_0", "not a number"),
        ("12 cm", "not a number"),
        ("1,250", "thousands or decimals"),
    ],
)
def test_a_doubtful_cell_is_never_a_number(read, cell, fault):
    table = read(f"a;b\n1;{cell}\n2;3\n")
    assert np.isnan(table.numbers("b")).tolist() == [True, False]
    assert fault in table.fault(0, "b")


def test_a_row_with_a_cell_too_many_is_not_read_askew(read):
    table = read("a,b,c\n1.5,2.5,3.5\n1,5,2.5,3.5\n")
    assert np.isnan(table.matrix(["a", "b", "c"])).sum(axis=1).tolist() == [0, 3]
    assert "line 3 has more cells" in table.fault(1, "a")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\3", "neither a table of text"),
        (b"PK\3\4 cut short", "not a workbook"),
        pytest.param(b"a," * 10_000 + b"\n1" * 10_000, "at most 50,000,000 cells", id="vast"),
        (b'a,b,c,d\n1,"2,3,4\n5,6,7,8\n', "line 2 is never closed"),
    ],
)
def test_what_is_no_table_is_refused_by_name(read, content, cause):
    with pytest.raises(InputError, match=rf"^bad\.csv.*{cause}"):
        read(content, "bad.csv")


def test_the_size_limit_counts_unpacked_text(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TABLE_MB", 1)
    with pytest.raises(InputError, match="at most 1 MB"):
        read(gzip.compress(b"1,2\n" * 300_000), "big.gz")


@given(st.text('01.,;"\n\r -a#\0', max_size=40))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        table = read_table(path)
    except InputError:
        return
    assert table.matrix(range(table.width)).shape == (len(table.rows), table.width)


@pytest.mark.parametrize("text", ["0,25", "0.25", "0.250", "0,250", " ,25 ", "2.5e-1"])
def test_a_typed_number_has_either_decimal_mark(text):
    assert parse_number(text) == 0.25


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1.2.3", "1,000.5", "1_0", "2 cm"])
def test_other_typing_is_refused(text):
    with pytest.raises(InputError, match="not a number"):
        parse_number(text)


def test_written_text_stays_text_and_reads_back(read):
    names = ["=1+1", "@SUM(A1)", "-x", "<b>Ann</b>", 'a,"b"']
    file = io.StringIO()
    write_csv(file, ["name", "x", "y"], [[name, -1.5, float("nan")] for name in names])
    assert file.getvalue().splitlines()[1:4] == ["'=1+1,-1.5,", "'@SUM(A1),-1.5,", "'-x,-1.5,"]
    assert read(file.getvalue()).texts("name") == names
