"""Workbooks, Parquet, JSON Lines, ARFF, frames and lists."""

import bz2
import copy
import datetime
import decimal
import gzip
import io
import json
import lzma
import os
import sys
import zipfile
from contextlib import ExitStack

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import xlsxwriter

import dtree_export as dt
from dtree_export.errors import TableError
from dtree_export.tables import limits
from dtree_export.tables.read import read_table
from dtree_export.tables.readers import records
from dtree_export.tables.readers.packing import zstd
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


def written(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def zipped(content, **others):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        members = {"data/": "", "data/loans": content, "README.txt": "", "__MACOSX/._loans": ""}
        for name, member in (members | others).items():
            archive.writestr(name, member)
    return buffer.getvalue()


FILES = {
    "workbook": workbook(
        empty=[], cover=[["Made by hand"]], loans=[["Loans"], [], NAMES, *ROWS, ["Total", 302388]]
    ),
    "Parquet": written(pl.DataFrame(CLEAN).write_parquet),
    "Feather": written(pl.DataFrame(CLEAN).write_ipc, compression="lz4"),
    "JSON": json.dumps(DICTS, indent=2).encode(),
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


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]
)
@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_clean_table(read, small_blocks, kind, pack):
    assert contents(read(pack(FILES[kind]))) == CLEAN


@pytest.mark.parametrize("kind", FILES)
def test_each_format_comes_through_standard_input(monkeypatch, kind):
    def piped(content):
        reader, writer = os.pipe()
        os.write(writer, content)
        os.close(writer)
        monkeypatch.setattr(sys, "stdin", stack.enter_context(os.fdopen(reader)))
        return "-"

    with ExitStack() as stack:
        tree = dt.train(piped(FILES[kind]), algorithm="id3")
        for pack in (bytes, gzip.compress, zipped):
            scores = tree.evaluate(piped(pack(FILES[kind])))
            assert (scores.rows, scores.accuracy) == (24, 1)


def test_a_zip_file_must_hold_one_table(read):
    with pytest.raises(TableError, match=r"zip file of 2 files: 'data/loans', 'more'"):
        read(zipped(text(), more=text()))
    with pytest.raises(TableError, match="a Word document"):
        read(zipped("", **{"word/document.xml": ""}))


def test_a_stored_pandas_index_is_neither_feature_nor_target(read):
    frame = pl.DataFrame(CLEAN).with_columns(shop=pl.lit("a"), __index_level_1__=pl.lit(7))
    remark = json.dumps({"index_columns": ["shop", "__index_level_1__"], "columns": []})
    content = written(frame.write_parquet, metadata={"pandas": remark})
    assert contents(read(content)) == CLEAN
    assert contents(read(written(frame.drop("shop").write_ipc))) == CLEAN
    assert read(content, target="shop").target.name == "shop"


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
        (pl.DataFrame({"a": [[1]], "b": [1]}), "column 'a'.*ignore="),
        (pd.DataFrame({"a": [[1], [2]], "b": 1}), "column 'a': it holds lists.*ignore="),
        (scipy.sparse.eye(3).tocsr(), r"SciPy.*toarray"),
        (pl.LazyFrame({"a": ["x"]}).cast(pl.Int64), "LazyFrame failed"),
        ([[1, None]], "target 'col2' has no values"),
        ([[None, 1]], "no feature"),
    ],
)
def test_bad_tables_in_python(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data, {})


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
        (arff("{1-,2-,3}", "1-,p", "2-,q", "3,q"), ("1-", "2-", "3")),
        (arff("{'5%','1,000'}", "'5%',p", "'1,000',q"), ("5%", "1,000")),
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
        (arff("real", "1,{2},p"), "line 5: only a weight"),
        (arff("real", "1,p,{-2}"), "line 5: the weight"),
        (arff("relational"), "line 2: the type"),
        (arff("real"), "no rows"),
        ("@relation r\n@attribute x real\n", "no @data"),
    ],
)
def test_bad_arff_names_the_line(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content)


def test_arffs_row_weights_are_used(save):
    path = save(arff("real", "1,p,{5}", "1,q", "1,q, {0.5} % few", "{0 1, 1 q}, {2}", "1,q,{0}"))
    assert read_table(path, {}).weights.tolist() == [5, 1, 0.5, 2]
    assert dt.train(path).predict(path) == ["p"] * 5


def test_a_file_may_unfold_only_so_far(read, monkeypatch):
    attributes = "".join(f"@attribute a{n} real\n" for n in range(3000))
    with pytest.raises(TableError, match=r"5,000 rows of 3,000 columns, past the limit"):
        read(f"{attributes}@data\n" + "{0 1}\n" * 5000)
    with pytest.raises(TableError, match="4,000 columns, past the limit"):
        read("".join(f'{{"{n}":1}}\n' for n in range(4000)))
    monkeypatch.setattr(limits, "FREE_BYTES", 1 << 20)
    for pack in (gzip.compress, zstd.compress, zipped):
        with pytest.raises(TableError, match=r"100 times its size.*unpack it first"):
            read(pack(b"1,p\n" * 2_000_000))
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    for kind in ("text", "Parquet"):
        with pytest.raises(TableError, match="limit of 100 cells"):
            read(FILES[kind])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_damage_in_the_middle_of_a_parquet_file_gives_no_partial_result(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK_CELLS", 1000)
    table, path = pl.DataFrame({"x": range(20_000), "y": ["a", "b"] * 10_000}), tmp_path / "t"
    table.write_parquet(path, row_group_size=1000)
    content = path.read_bytes()
    at = len(content) // 2
    path.write_bytes(content[:at] + b"\xff" * 3000 + content[at + 3000 :])
    with pytest.raises(TableError, match="cannot be read as Parquet"):
        read_table(path, {})
