"""Workbooks, Parquet, JSON Lines, ARFF, frames and lists."""

import copy
import datetime
import decimal
import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from dtree_export.errors import OptionError, TableError
from dtree_export.tables.read import read_table
from tests.tables.support import CLEAN, NAMES, ROWS, contents, lines, text

DICTS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
ARFF = """% Loans
@RELATION loans
@attribute city {Zürich, 'New York', "Paris"}
@attribute 'income' NUMERIC
@attribute rate\treal % a year
@attribute member{True,False}
@attribute repaid string

@DATA
""" + "\n".join(lines(names=None)).replace("New York", "'New York'")


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


FILES = {
    "workbook": workbook(
        empty=[], cover=[["Made by hand"]], loans=[["Loans"], [], NAMES, *ROWS, ["Total", 302388]]
    ),
    "Parquet": parquet(pl.DataFrame(CLEAN)),
    "JSON Lines": "".join(json.dumps(row) + "\r\n" for row in DICTS).encode("utf-8-sig"),
    "ARFF": ARFF.encode(),
    "text": text().encode(),
}
FRAMES = {
    "polars": pl.DataFrame(CLEAN),
    "lazy": pl.LazyFrame(CLEAN),
    "polars categories": pl.DataFrame(CLEAN).cast({"city": pl.Categorical, "income": pl.Int32}),
    "pandas": pd.DataFrame(CLEAN),
    "pandas objects": pd.DataFrame(CLEAN, dtype=object, index=range(24, 0, -1)),
    "pandas nullable": pd.DataFrame(CLEAN).convert_dtypes(),
    "pandas categories": pd.DataFrame(CLEAN).astype({"city": "category", "rate": "float32"}),
    "dicts": DICTS,
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_clean_table(read, small_blocks, kind, pack):
    assert contents(read(pack(FILES[kind]))) == CLEAN


@pytest.mark.parametrize("kind", FILES)
def test_each_format_comes_through_standard_input(cli, save, kind):
    cli("train", "-", "-o", "piped.json", stdin=FILES[kind])
    done = cli("evaluate", "piped.json", "-", "--json", stdin=gzip.compress(FILES[kind]))
    assert done.stdout == cli("evaluate", "piped.json", save(text()), "--json").stdout


@pytest.mark.parametrize("kind", FRAMES)
def test_each_frame_gives_the_clean_table(kind):
    table = read_table(FRAMES[kind], {})
    assert (contents(table), table.notes) == (CLEAN, ())


@pytest.mark.parametrize("rows", [ROWS, list(map(tuple, ROWS)), np.array(ROWS, object)])
def test_rows_have_no_header_unless_told(rows):
    before = copy.deepcopy(rows)
    assert contents(read_table(rows, {"names": NAMES})) == CLEAN
    assert contents(read_table([NAMES, *rows], {"header": True})) == CLEAN
    assert np.array_equal(rows, before)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ([1.5, 2, None, np.nan, pd.NA], [1.5, 2.0, None, None, None]),
        (["NA", "?", "a", "A ", "", np.nan], ["NA", "?", "a", "A ", None, None]),
        (["1", "2"], ["1", "2"]),
        (["true", "false"], ["true", "false"]),
        ([True, np.False_, None], [True, False, None]),
        ([1.5, "?"], [1.5, None]),
        ([1, "a", True], ["1", "a", "true"]),
        ([np.float32(0.1), decimal.Decimal("2.5")], [float(np.float32(0.1)), 2.5]),
    ],
)
@pytest.mark.parametrize("make", [list, lambda rows: pd.DataFrame(rows, dtype=object)])
def test_cells_with_types_are_taken_as_they_are(given, meant, make):
    found, _ = contents(read_table(make([[cell, "p"] for cell in given]), {})).values()
    assert [(type(x), x) for x in found] == [(type(x), x) for x in meant]


def test_pandas_categories_stay_categories():
    frame = pd.DataFrame({"year": pd.Categorical([2021, None, 2020]), "y": [1, 2, 3]})
    assert read_table(frame, {}).features[0].values == (2021, 2020)


def test_a_structured_array_has_names():
    array = np.array([(1, "a"), (2, "b")], dtype=[("x", "i4"), ("y", "U1")])
    assert contents(read_table(array, {})) == {"x": [1, 2], "y": ["a", "b"]}


def test_long_whole_labels_become_text():
    table = read_table([[1, 2**53 + 1], [2, 2**53 + 3]], {"categorical": [2]})
    assert table.target.values == ("9007199254740993", "9007199254740995")


def test_dates_in_frames_and_workbooks_are_left_out(read):
    days = [datetime.datetime(2024, 1, day) for day in (1, 2, 2)]
    columns = {"day": days, "x": [1, 2, 3], "y": ["p", "q", "p"]}
    zoned = pd.DataFrame(columns).assign(day=lambda frame: frame.day.dt.tz_localize("UTC"))
    book = workbook(one=[list(columns), *zip(*columns.values(), strict=True)])
    for table in (read_table(pl.DataFrame(columns), {}), read_table(zoned, {}), read(book)):
        assert list(contents(table)) == ["x", "y"]
        assert "Left out as dates: 'day'" in table.notes[-1]


def test_numbers_held_as_text_get_advice():
    frame = pd.DataFrame({"a": 1, "x": [f"{n}.5" for n in range(12)], "y": "p"})
    assert "numeric=" in read_table(frame, {}).notes[0]
    assert contents(read_table(frame, {"numeric": ["x"]}))["x"][1] == 1.5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        (pd.DataFrame(columns=["a", "b"]), "no rows"),
        ([[1, 2], [1]], "row 2: it has 1 cell"),
        (["a", "b"], "row 1: the rows must"),
        ({"a": 1}, "not dict"),
        (None, "not NoneType"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"]), "two columns named 'a'"),
        (pl.DataFrame({"a": [[1]], "b": [1]}), "column 'a'.*ignore="),
        ([[1, None]], "target 'col2' has no values"),
        ([[None, 1]], "no feature"),
    ],
)
def test_bad_tables_in_python(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data, {})


def test_a_workbook_keeps_every_digit(read):
    book = workbook(one=[["x", "zip", "y"], [1 / 3, "00501", "p"], [1e-12, "10001", "q"]])
    assert contents(read(book)) == {"x": [1 / 3, 1e-12], "zip": ["00501", "10001"], "y": ["p", "q"]}


def test_a_sheet_is_picked_by_name_or_number(read):
    book = workbook(few=[NAMES, *ROWS[:5]], loans=[NAMES, *ROWS])
    assert "Read the sheet 'few'. sheet= picks one of 'loans'." in read(book).notes
    assert read(book, sheet="loans").rows == read(book, sheet=2).rows == 24
    with pytest.raises(OptionError, match="Did you mean 'loans'"):
        read(book, sheet="loan")


def test_json_lines_may_bring_a_key_or_a_type_late(read, small_blocks):
    found = contents(
        read('{"x": 1, "y": "p"}\n' * 50 + '{"z": "a", "x": 1.5, "y": "q"}', target="y")
    )
    assert (found["x"][-2:], found["z"][-2:]) == ([1, 1.5], [None, "a"])


def test_text_in_json_lines_keeps_its_type_and_merges_its_spellings(read):
    rows = [(1, "1", "oak"), ("n/a", "2", " Oak"), (2.5, "2", "oak"), (None, "1", "?")]
    content = "\r".join(json.dumps(dict(zip("abc", row, strict=True)) | {"y": 1}) for row in rows)
    found = contents(read(content))
    assert (found["a"], found["b"]) == ([1, None, 2.5, None], ["1", "2", "2", "1"])
    assert found["c"] == ["oak", "oak", "oak", None]


def arff(kind, *rows):
    return f"@relation r\n@attribute x {kind}\n@attribute y {{p,q}}\n@data\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        (arff("{1,2}", "1,p", "2,q", "?,q"), (1, 2)),
        (arff("{NA,Red,red,'?'}", "NA,p", "Red,q", "red,q", "'?',p"), ("NA", "Red", "red", "?")),
        (arff("string", r"'it\'s, 5%',p % note", '"a b" q'), ("it's, 5%", "a b")),
        (arff("{a,b}", "{}", "{0 b, 1 q}"), ("a", "b")),
    ],
)
def test_arffs_declared_types_win(read, content, meant):
    assert read(content).features[0].values == meant


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (arff("{a}", "a,p", "b,p"), "line 6: 'b' is not a declared value of 'x'"),
        (arff("real", "1,p", "one,p"), "line 6: 'one' in column 'x' is not a number"),
        (arff("real", "1"), "line 5: the row has 1 value"),
        (arff("string", "'a,p"), "line 5: the quote"),
        (arff("real", "1,p,{2}"), "line 5: weights"),
        (arff("relational"), "line 2: the type"),
        (arff("real"), "no rows"),
        ("@relation r\n@attribute x real\n", "no @data"),
    ],
)
def test_bad_arff_names_the_line(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content)
