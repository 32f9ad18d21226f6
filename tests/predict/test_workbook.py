"""`predict -o out.xlsx`, as openpyxl reads it back."""

import datetime
import math
from decimal import Decimal
from itertools import count

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from openpyxl.utils.escape import unescape

import dtree_export as dt
from dtree_export.errors import FileError, TableError
from dtree_export.predict import workbook
from dtree_export.support import xlsx
from tests.codegen import trees
from tests.support import EXAMPLES

LOANS = dt.load(EXAMPLES / "loans.json")
ANY = dt.load(trees.document([], trees.leaf("=1+1"), ["=1+1"]))
DAY, MOMENT = datetime.datetime(2020, 1, 31), datetime.datetime(2020, 1, 31, 10, 30)


@pytest.fixture
def written(tmp_path):
    """Return the columns that a table comes out as, each as its cells, by name."""

    def run(data, tree=ANY, **options):
        tree.write_predictions(data, tmp_path / "out.xlsx", **options)
        sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
        return {column[0].value: column[1:] for column in sheet.columns}

    return run


def values(cells):
    return [unescape(x.value) if x.data_type == "s" else x.value for x in cells]


def test_the_command_writes_what_the_other_forms_have(cli, tmp_path):
    command = ["predict", EXAMPLES / "loans.json", EXAMPLES / "loans.csv", "--proba", "--leaf"]
    cli(*command, "--explain", "-o", "out.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    LOANS.write_predictions(command[2], tmp_path / "out.csv", proba=True, leaf=True, explain=True)
    expected = pl.read_csv(tmp_path / "out.csv")
    assert (list(header), rows) == (expected.columns, expected.rows())


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", "-2.5", "", "n/a", "1e-05"], [1, -2.5, None, "n/a", 1e-5]),
        (["0.30000000000000004", "1.00000000000000000001"], [0.1 + 0.2, "1.00000000000000000001"]),
        (["10001", "00501"], ["10001", "00501"]),
        (["7", "4111111111111111"], ["7", "4111111111111111"]),
        (["12E3", "+44", "1-2", "5%", " 5", "inf"], ["12E3", "+44", "1-2", "5%", " 5", "inf"]),
        (["TRUE", "false", "yes"], [True, False, "yes"]),
        (["2020-01-31", "2020-01-31 10:30:00"], [DAY, MOMENT]),
        (["2020-02-30", "1850-01-01", "2020-1-2"], ["2020-02-30", "1850-01-01", "2020-1-2"]),
    ],
)
def test_a_text_file_gets_types_where_nothing_is_lost(written, save, texts, expected):
    table = save("".join(f"{row},{x}\n" for row, x in zip("nabcdef", ["x", *texts], strict=False)))
    found = values(written(table, header=True)["x"])
    assert (found, list(map(type, found))) == (expected, list(map(type, expected)))


def test_numbers_are_shown_as_they_were_typed(written, save):
    cells = written(save("n,x\na,1.50\nb,123456789012\nc,2.5\n"))["x"]
    assert [cell.number_format for cell in cells] == ["0.00", "0", "General"]


def test_numbers_follow_the_files_decimal_mark(written, save):
    assert values(written(save("n;x\na;1,5\nb;7,2\n"))["x"]) == [1.5, 7.2]
    assert values(written(save("n;x\na;1,5\nb;1,250\n"), decimal=",")["x"]) == [1.5, 1.25]
    assert values(written(save("n;x\na;3\nb;1.250\n"))["x"]) == [3, "1.250"]


def test_a_feature_of_text_stays_text(written, save):
    tree = dt.load(trees.with_features(trees.category("k", ["1", "1.0", "true"])))
    assert values(written(save("n,k\na,1\nb,1.0\nc,true\n"), tree)["k"]) == ["1", "1.0", "true"]


def test_text_is_never_a_formula_or_a_link(written):
    texts = ["=1+1", "@A1", "-x", "#N/A", "http://example.com", "<b>&amp;", " a\r\nb\t", "12"]
    texts += ["\0\x1b\uffff", "_x0041_", "🌳"]
    columns = written(pl.DataFrame({"=A1": texts}))
    assert values(columns["=A1"]) == texts
    assert values(columns["prediction"]) == ["=1+1"] * len(texts)
    assert {(x.data_type, x.hyperlink) for cells in columns.values() for x in cells} == {
        ("s", None)
    }


def test_a_frame_keeps_its_types(written):
    frame = pl.DataFrame(
        {
            "whole": [1, 2**63 - 1, None],
            "float": [1 / 3, math.inf, math.nan],
            "single": pl.Series([0.1, None, 2], dtype=pl.Float32),
            "decimal": [Decimal("1.50"), None, None],
            "truth": [True, False, None],
            "day": [DAY.date(), datetime.date(1850, 1, 1), None],
            "moment": [MOMENT, None, None],
            "time": [MOMENT.time(), None, None],
            "kind": pl.Series(["a<", "b", None], dtype=pl.Categorical),
            "nothing": [None] * 3,
        }
    ).with_columns(zoned=pl.col("moment").dt.replace_time_zone("UTC"))
    assert [values(cells) for cells in written(frame).values()][:-1] == [
        [1, str(2**63 - 1), None],
        [1 / 3, "inf", None],
        [0.1, None, 2],
        [1.5, None, None],
        [True, False, None],
        [DAY, "1850-01-01", None],
        [MOMENT, None, None],
        [MOMENT.time(), None, None],
        ["a<", "b", None],
        [None] * 3,
        ["2020-01-31 10:30:00.000000+00:00", None, None],
    ]


def test_mixed_cells_keep_their_types(written):
    rows = [{"x": x} for x in (1, "1", True, 2.5, None, 10**20)]
    assert values(written(rows)["x"]) == [1, "1", True, 2.5, None, str(10**20)]


def test_a_workbook_comes_back_as_it_was(written, tmp_path):
    book = openpyxl.Workbook()
    rows = [["2020-01-31", "12", 0.125, DAY, True, 7], ["b", 3.5, 0.5, MOMENT, False, 8]]
    for row in [["name", "mixed", "rate", "when", "ok", "n"], *rows]:
        book.active.append(row)
    book.active["C2"].number_format = book.active["C3"].number_format = "0%"
    book.save(tmp_path / "in.xlsx")
    columns = written(tmp_path / "in.xlsx")
    assert [list(row[:-1]) for row in zip(*map(values, columns.values()), strict=True)] == rows
    assert columns["rate"][0].number_format.endswith("%")


def test_rows_run_on_from_one_part_to_the_next(written, monkeypatch):
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", 1)
    assert values(written(pl.DataFrame({"n": range(250)}))["n"]) == list(range(250))


def test_the_last_row_of_a_sheet_is_used(written, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    assert values(written(pl.DataFrame({"n": range(3)}))["n"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.DataFrame({"n": range(1_048_576)}), "holds 1,048,575 rows"),
        (pl.DataFrame({"x": ["🌳" * 16_384]}), "more than 32,767 characters"),
        (pl.DataFrame({"x": [[1]]}), "cannot hold the List values"),
    ],
)
def test_what_no_sheet_holds_is_refused_and_nothing_lost(tmp_path, frame, message):
    path = tmp_path / "out.xlsx"
    ANY.write_predictions(pl.DataFrame({"n": [1]}), path)
    before = path.read_bytes()
    with pytest.raises(TableError, match=message):
        ANY.write_predictions(frame, path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_the_input_and_other_workbooks_are_not_replaced(tmp_path):
    path, book = tmp_path / "report.xlsx", openpyxl.Workbook()
    for row in (["home", "income"], ["own", 1]):
        book.active.append(row)
    book.save(path)
    before = path.read_bytes()
    with pytest.raises(FileError, match="is an input"):
        LOANS.write_predictions(path, path, force=True)
    with pytest.raises(FileError, match="force=True"):
        LOANS.write_predictions(EXAMPLES / "loans.csv", path)
    assert path.read_bytes() == before
    LOANS.write_predictions(EXAMPLES / "loans.csv", path, force=True)
    assert LOANS.predict(path) == LOANS.predict(EXAMPLES / "loans.csv")


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("is_plain", [False, True])
def test_escaped_text_is_read_back_by_either_reader(tmp_path, is_shared, is_plain):
    texts, path = ["a\x01b", "First_x0020_Name", "c"], tmp_path / "in.xlsx"
    book = openpyxl.Workbook()
    # A percentage takes a workbook to the reader that knows formats.
    xlsx.style(book.active, number_format="General" if is_plain else "0%")
    rows = [["note", "n"], *([text, 1] for text in texts)]
    if is_shared:
        with xlsxwriter.Workbook(path) as other:
            sheet, look = (
                other.add_worksheet(),
                other.add_format({"num_format": 0 if is_plain else 9}),
            )
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row, look)
    else:
        cells = (
            [xlsx.cell(f"{x}{n}", y) for x, y in zip("AB", row, strict=True)]
            for n, row in enumerate(rows, 1)
        )
        with path.open("wb") as file:
            xlsx.write(book, [map(xlsx.row, count(1), cells)], file)
    ANY.write_predictions(path, tmp_path / "out.parquet", header=True)
    assert pl.read_parquet(tmp_path / "out.parquet")["note"].to_list() == texts
