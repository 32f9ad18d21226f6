"""A workbook is read as it looks."""

import datetime
import io
from contextlib import contextmanager

import openpyxl
import pytest
import xlsxwriter

import dtree_export as dt
from dtree_export.errors import OptionError, TableError
from dtree_export.tables.read import read_table
from dtree_export.tables.readers import sheets
from tests.tables.support import NAMES, ROWS, contents
from tests.tables.test_formats import workbook

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


@pytest.fixture
def write(tmp_path):
    """Write rows to a sheet, with a number format for its first column, and let a test add more."""

    @contextmanager
    def opened(rows, number_format=None):
        with xlsxwriter.Workbook(opened.path, {"default_date_format": "dd/mm/yyyy"}) as book:
            sheet = book.add_worksheet()
            if number_format:
                sheet.set_column(0, 0, None, book.add_format({"num_format": number_format}))
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            yield sheet

    opened.path = tmp_path / "book.xlsx"
    return opened


@pytest.fixture
def book(write):
    def saved(rows, number_format=None):
        with write(rows, number_format):
            return write.path

    return saved


@pytest.fixture(params=["values", "looks"])
def either_library(request, monkeypatch):
    if request.param == "looks":
        monkeypatch.setattr(sheets, "_is_plain", lambda *_: False)


@pytest.mark.usefixtures("either_library")
class TestPlainSheets:
    def test_every_digit_and_type_is_kept(self, read):
        day = datetime.datetime(2024, 1, 31)
        rows = [["x", "zip", "on", "day", "y"], [1 / 3, "00501", True, day, "p"]]
        found = read(workbook(one=[*rows, [1e-12, "10001", False, day, "q"]]), keep=["day"])
        assert contents(found) == {
            "x": [1 / 3, 1e-12],
            "zip": ["00501", "10001"],
            "on": [True, False],
            "day": ["2024-01-31 00:00:00"] * 2,
            "y": ["p", "q"],
        }

    def test_a_sheet_is_picked_by_name_or_number(self, read):
        content = workbook(few=[NAMES, *ROWS[:5]], loans=[NAMES, *ROWS])
        assert "Read the sheet 'few'. sheet= picks one of 'loans'." in read(content).notes
        assert read(content, sheet="loans").rows == read(content, sheet=2).rows == 24
        with pytest.raises(OptionError, match="Did you mean 'loans'"):
            read(content, sheet="loan")

    def test_a_hidden_sheet_is_passed_over(self, read):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as file:
            for name in "ky":
                sheet = file.add_worksheet(name)
                sheet.write_column(0, 0, ["x", 1, 2])
                sheet.write_column(0, 1, [name, "p", "q"])
            sheet.activate()
            file.get_worksheet_by_name("k").hide()
        assert read(buffer.getvalue()).target.name == "y"

    def test_a_number_has_no_decimal_mark(self, book, save):
        path = book([["x", "y"], [1.125, "p"], ["1.125", "q"], ["2,5", "p"]])
        for options in ({}, {"decimal": ","}):
            assert contents(read_table(path, options))["x"] == [1.125, 1125, 2.5]
        tree = dt.train(save("x;z;y\n0,5;0.75;p\n900;0.75;q\n0,5;900;r\n"), algorithm="cart")
        path = book([["x", "z"], [1.125, 1.125], ["1.125", 1.125]])
        assert tree.predict(path) == ["p", "q"]

    def test_cells_and_rows_keep_their_look_and_place(self, book, tmp_path):
        tree = dt.train([[1.5, "p"], [9.5, "q"]], names=["x", "y"])
        rows = [["Title"], [], ["x", "note"], [2, "two\nlines"], [8.5, 7]]
        tree.write_predictions(book(rows), tmp_path / "out.csv")
        assert (
            tmp_path / "out.csv"
        ).read_text() == 'x,note,prediction\n2,"two\nlines",p\n8.5,7,q\n'
        with pytest.raises(TableError, match="row 6: 'lots'"):
            tree.predict(book([*rows, ["lots", 7]]))


def test_percentages_mean_what_the_tree_was_told(book, save):
    shares = [0.07, 0.7, 0.9, 1.2, 1.3, 1.5]
    labels = ["low"] * 3 + ["high"] * 3
    path = book([["x", "y"], *zip(shares, labels, strict=True)], "0.0%")
    assert contents(read_table(path, {}))["x"] == [7, 70, 90, 120, 130, 150]
    signed = save("x,y\n7%,low\n70%,low\n90%,low\n120%,high\n130%,high\n150%,high\n")
    assert dt.train(path).predict(signed) == dt.train(signed).predict(path) == labels
    fractions = dt.train(list(zip(shares, labels, strict=True)), names=["x", "y"])
    assert fractions.predict(path) == labels
    with pytest.raises(TableError, match=r"'7%' in column 'x' is not a number"):
        fractions.predict(signed)
    document = fractions.to_dict()
    document["features"][0]["unit"] = "any"
    with pytest.warns(dt.DtreeWarning, match="12% as 0.12"):
        assert dt.load(document).predict(path) == labels


def test_a_percent_sign_in_quotes_scales_nothing(book):
    path = book([["x", "y"], [12, "p"], [50, "q"]], '0"%"')
    assert contents(read_table(path, {}))["x"] == [12, 50]


def test_padded_numbers_are_codes(book, save):
    path = book([["zip", "y"], [501, "east"], [601, "south"], [90210, "west"]], "00000")
    assert contents(read_table(path, {}))["zip"] == ["00501", "00601", "90210"]
    tree = dt.train(save("zip,y\n00501,east\n00601,south\n90210,west\n"))
    assert tree.predict(path, "error") == ["east", "south", "west"]
    assert tree.predict(book([["zip"], [601]]), "error") == ["south"]


def test_merged_cells_fill_their_range_and_join_a_header(write):
    rows = [
        [],
        [],
        [None, "length", "width"],
        *[[None, 1.5 + n, 0.5, "pq"[n % 2]] for n in range(4)],
    ]
    with write(rows) as sheet:
        merged = {"A1:D1": "Flowers", "A2:A3": "Bed", "B2:C2": "Petal", "D2:D3": "Kind"}
        for cells, value in (merged | {"A4:A5": "north", "A6:A7": "south"}).items():
            sheet.merge_range(cells, value)
    found = contents(read_table(write.path, {}))
    assert list(found) == ["Bed", "Petal length", "Petal width", "Kind"]
    assert found["Bed"] == ["north", "north", "south", "south"]
    assert dt.train(write.path).predict(write.path) == list("pqpq")
    assert dt.train([[0.5, "r"], [9.5, "s"]], names=["width", "y"]).predict(write.path) == ["r"] * 4


def test_a_formula_that_was_never_calculated_is_an_error(write, book):
    rows = [["a", "x", "y"], [1.5, "=A2*2", "p"], [4.5, "=A3*2", "q"]]
    unsaved = openpyxl.Workbook()
    for row in rows:
        unsaved.active.append(row)
    for save in (lambda: book(rows), lambda: unsaved.save(write.path)):
        save()
        with pytest.raises(TableError, match=r"cell B2: the formula '=A2\*2' was never calculated"):
            read_table(write.path, {})
        assert read_table(write.path, {"ignore": ["x"]}).rows == 2
    with write([*rows, ["=SUM(A2:A3)"]]) as sheet:
        sheet.write_formula("B2", "=A2*2", None, 3)
        sheet.write_formula("B3", "=A3*0", None, 0)
    assert contents(read_table(write.path, {}))["x"] == [3, 0]


def test_hidden_rows_and_columns_are_read_and_told_of(write):
    with write([NAMES, *ROWS]) as sheet:
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column("B:C", options={"hidden": True})
    table = read_table(write.path, {})
    assert (table.rows, len(table.features)) == (24, 4)
    assert table.notes[1:] == ("Read 1 hidden row too: 4.", "Read the hidden columns too: B to C.")


@pytest.mark.parametrize("far", ["XFD20000", "A1048576"])
def test_a_far_cell_takes_no_room(write, far):
    with write([NAMES, *ROWS]) as sheet:
        sheet.write(far, "stray")
    table = read_table(write.path, {})
    assert (table.rows, table.source["columns"]) == (24, NAMES)
