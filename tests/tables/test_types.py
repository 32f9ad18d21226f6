"""What a column's cells make of it, and what each column is for."""

import math
import random

import pytest

import dtree_export as dt
from dtree_export.errors import OptionError, TableError
from dtree_export.tables.columns import Numbers
from dtree_export.tables.read import read_table
from tests.tables.support import CLEAN, NAMES, column, contents, text


def typed(values):
    return [(type(value), value) for value in values]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1", " 2 ", "", "?", "NA", "N/A", "NaN", "null", "#N/A"], [1.0, 2.0, *[None] * 7]),
        (["1", "-", "#DIV/0!", "inf", "-inf"], [1.0, None, None, math.inf, -math.inf]),
        (["1,787", "2.5", "12,34,567"], [1787.0, 2.5, 1234567.0]),
        (["1,787", "2,5", "1.000,5"], [1.787, 2.5, 1000.5]),
        (["1.787", "950"], [1.787, 950.0]),
        (["3-", "(4)", "+5", "1e-3", "1'000"], [-3.0, -4.0, 5.0, 0.001, 1000.0]),
        (["None", "unknown", "-", "?"], ["None", "unknown", "-", None]),
        (["2", "3", "5more"], ["2", "3", "5more"]),
        (["10²", "10³", "102"], ["10²", "10³", "102"]),
        (["00501", "10001", "NA"], ["00501", "10001", None]),
        (["9007199254740993", "1"], ["9007199254740993", "1"]),
        (["9007199254740992", "1"], [2.0**53, 1.0]),
        (["01.5", "2"], [1.5, 2.0]),
        (["TRUE", "false", "True", "?"], [True, False, True, None]),
        (["Yes", "yes", " yes", "YES.", "no"], ["yes", "yes", "yes", "yes", "no"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["red, dark", "red"], ["red, dark", "red"]),
    ],
)
def test_cells_mean_what_people_mean(read, written, meant):
    assert typed(contents(read(column(*written), header=True))["x"]) == typed(meant)


def test_other_spellings_become_aliases(read):
    x = read(column("yes", "Yes.", "yes ", "Yes", "?", "no", "", "NA")).features[1]
    assert (x.values, x.aliases) == (("yes", "no"), {"Yes.": "yes"})
    assert read(column("yes", "Yes", "yes"), keep_case=True).features[1].values == ("yes", "Yes")


def test_generated_code_takes_the_rows_that_trained_it(save):
    rows = [("yes", "p"), ("Yes", "p"), ("?", "q"), ("never", "r"), ("Never.", "r")] * 3
    tree = dt.train(save("x,label\n" + "".join(f"{x},{y}\n" for x, y in rows)))
    module = {}
    exec(tree.export(), module)
    assert [module["predict"]({"x": x}) for x, _ in rows] == [tree.classify([x]) for x, _ in rows]
    assert module["predict"]({"x": "Yes"}) == "p"


def test_the_order_of_rows_changes_no_value_or_alias(read):
    written = ["Oak.", "oak.", "OAK", "Elm", "elm.", "?", "NA"]
    for seed in range(5):
        x = read(column(*random.Random(seed).sample(written, 7)), header=True).features[1]
        assert sorted(x.values) == ["Elm", "OAK"]
        assert list(x.aliases) == ["Oak.", "elm.", "oak."]


def test_missing_replaces_the_usual_markers(read):
    table = read(column("NA", "EU", "?", "NA"), missing="?")
    assert contents(table)["x"] == ["NA", "EU", None, "NA"]
    assert table.source["missing"] == ["?"]
    assert contents(read(column(1, -999, "-999.0"), missing=[-999]))["x"] == [1, None, None]


@pytest.mark.parametrize("content", [column("1,787", "950"), "a;x;y\nb;1.787;p\nb;950;q\n"])
def test_a_mark_that_nothing_settles_is_asked_about(read, content):
    with pytest.raises(TableError, match=r"column 'x'.*'1.787'.*decimal="):
        read(content)
    assert {contents(read(content, decimal=mark))["x"][0] for mark in ".,"} == {1.787, 1787}


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (
            [*range(11), "12o.5"],
            {},
            "line 13: '12o.5' in column 'x' is not a number.*categorical=",
        ),
        ([*range(38), "x", "y"], {}, "line 40: 'x' .* 1 more cell"),
        ([1, "one"], {"numeric": ["x"]}, "line 3: 'one'"),
        (["$5", "€5"], {}, r"mixes \$ and €"),
    ],
)
def test_bad_cells_are_named(read, written, options, message):
    with pytest.raises(TableError, match=message):
        read(column(*written), **options)


def test_any_other_mix_is_a_category_with_a_note(read):
    table = read(column(*[*range(10), "5more"] * 2))
    assert "makes categories of 'x' (such as '5more')" in table.notes[-1]


@pytest.mark.parametrize("quote", ["", '"', " "])
@pytest.mark.parametrize(
    ("last", "meant"),
    [
        ("007", "007"),
        ("9007199254740993", "9007199254740993"),
        ("?", None),
        ("NaN", None),
        ("−3", -3),
    ],
)
def test_the_last_cell_counts_as_much_as_the_first(read, small_blocks, last, meant, quote):
    rows = "".join(f"a,{n % 20},p\n" for n in range(400))
    found = contents(read(f"other,x,label\n{rows}new,{quote}{last}{quote},q\n"))
    assert (found["x"][-1], found["other"][-1], found["label"][-2:]) == (meant, "new", ["p", "q"])
    assert found["x"][:2] == (["0", "1"] if isinstance(meant, str) else [0, 1])


def test_a_value_may_first_come_after_many_rows(read):
    words = ["oak", "elm"] * 100_000 + ["ash", None]
    table = read("x,label\n" + "".join(f"{word or ''},ppp\n" for word in words))
    assert (contents(table)["x"], table.features[0].codes.itemsize) == (words, 1)
    assert contents(read_table([[word, "p"] for word in words], {}))["col1"] == words


def test_a_bad_cell_in_the_last_row_is_found(read, small_blocks):
    with pytest.raises(TableError, match=r"line 402: '12o\.5'"):
        read(column(*range(400), "12o.5"))


def test_declared_categories_keep_their_type(read):
    x = read(column("1", "1.0", "2.5", "?"), categorical=["x"]).features[1]
    assert (typed(x.values), x.aliases) == (typed([1, 2.5]), {})
    assert read(column("1", "inf"), categorical=["x"]).features[1].values == ("1", "inf")
    x = read(column("007", "8"), numeric=["x"]).features[1]
    assert (x.cells.tolist(), x.declared) == ([7, 8], True)


@pytest.mark.parametrize(
    ("name", "written", "is_kept"),
    [
        ("x", [3, 1, 2, 5, 4], False),
        ("x", [0, 1, 2, 3, 4], False),
        ("x", [1, 2, 3, 4], True),
        ("x", [1, 2, 3, 4, 6], True),
        ("no", [101, 102, 103, 104], False),
        ("index", [0, 5, 10, 14], False),
        ("index", [14, 5, 10, 0], False),
        ("Sr. No.", [7, 9, 30], False),
        ("#", [7, 9, 30], False),
        ("", [0, 1, 2, 0, 1, 2], False),
        ("Unnamed: 0", [0, 1, 0, 1], False),
        ("index", [100.5, 101, 102.5], True),
        ("number", [7, 30, 9, 11], True),
        ("year", [2001, 2002, 2003, 2004, 2005], True),
        ("Age", [1, 2, 3, 4, 5], True),
        ("customerId", [7, 9, 11, 30], False),
        ("user_id", [7, 9, 11, 30], False),
        ("", [7, 9, 11, 30], False),
        ("PAID", [7, 9, 11, 30], True),
        ("store_id", [7, 7, 9, 9], True),
        ("x", list("abcdefghij"), False),
        ("x", list("abcdefghi"), True),
        (
            "x",
            ["2024-01-31", "2024/2/1 10:30", "31.01.2024", "1/31/24", "31 Jan 2024", "Jan 3, 2024"],
            False,
        ),
        ("x", ["Jan", "Feb", "2024-01"], True),
    ],
)
def test_identifiers_and_dates_are_left_out(read, name, written, is_kept):
    content = f"{name},n,label\n" + "".join(f'"{cell}",1.5,p\n' for cell in written)
    table = read(content)
    assert len(table.features) == 1 + is_kept
    assert any("Left out" in note for note in table.notes) != is_kept
    assert len(read(content, keep=[1]).features) == 2


@pytest.mark.parametrize(
    ("start", "step", "is_kept"),
    [(101, 1, False), (0, 3, False), (18, 2, True), (1990, 1, True), (20_000, 500, True)],
)
def test_numbering_is_told_by_its_size_where_there_is_no_header(read, start, step, is_kept):
    table = read("".join(f"{start + step * n},1.5,p\n" for n in range(12)))
    assert len(table.features) == 1 + is_kept


@pytest.mark.parametrize(
    ("other", "meant"),
    [
        (["0,5", "2,5"], 1200),
        (["7,25 €", "8,5 €"], 1200),
        (["0.75", "-2.5"], 1.2),
        (["8.30", "9.15"], None),
        (["24.12", "31.1"], None),
        (["3.2024", "11.2024"], None),
        (["1.0", "2.1"], None),
        (["1,3", "2,4"], None),
    ],
)
def test_only_a_column_that_must_be_numbers_lends_its_decimal_mark(read, other, meant):
    content = "price;other;y\n950;{};p\n1.200;{};q\n".format(*other)
    if meant is None:
        with pytest.raises(TableError, match=r"column 'price'.*decimal="):
            read(content)
        table = read(content, decimal=",")
        assert contents(table)["price"] == [950, 1200]
    else:
        assert contents(read(content))["price"] == [950, meant]


@pytest.mark.parametrize(
    ("name", "written", "are_numbers"),
    [
        ("grams", [f"{20 * n:04}" for n in range(12)], True),
        ("grams", [f"{20 * n:06}" for n in range(12)], True),
        ("grams", [f"{20 * n:04}" for n in range(5)], False),
        ("item_code", [f"{20 * n:04}" for n in range(12)], False),
        ("place", [f"{7919 * n + 501:05}" for n in range(12)], False),
        ("place", [f"{97 * n + 1001:05}" for n in range(12)], False),
    ],
)
def test_padded_quantities_are_numbers_and_codes_are_not(read, name, written, are_numbers):
    table = read(column(*written * 2).replace(",x,", f",{name},"))
    assert contents(table)[name][:2] == [float(x) if are_numbers else x for x in written[:2]]


@pytest.mark.parametrize(
    ("written", "first"),
    [
        (["NA", "EU", "APAC"], "NA"),
        (["NA", "ZA", "BW", ""], "NA"),
        (["NA", "NY", "TX"], None),
        (["NA", "YES", "NO", ""], None),
        (["NA", "oak", "elm", ""], None),
    ],
)
def test_na_may_be_a_code(read, written, first):
    assert contents(read(column(*written)))["x"][0] == first


def test_missing_cells_are_counted_by_marker(read):
    content = "c,x,y\nNA,1,p\nred,-999,q\n?,,p\nblue,4,q\n?,4,q\n"
    assert "Read as missing: 2 cells of '?', 1 empty cell, 1 cell of 'NA'." in read(content).notes
    assert read(content, missing=[-999]).notes[1:] == (
        "Read as missing: 1 empty cell, 1 cell of '-999'.",
        "As missing= replaces the usual markers, these are now values: '?' and 'NA' in 'c'.",
    )


def test_the_only_feature_is_kept():
    table = read_table([[n, n % 2] for n in range(120)], {})
    assert contents(table)["col1"] == list(range(120))


def test_rows_with_no_target_or_no_weight_are_left_out(read):
    table = read("x,y,w\na,p,1\nb,?,\nc,q,0\nd,r,2.5\n", weight="w")
    assert contents(table) == {"x": ["a", "d"], "y": ["p", "r"]}
    assert (table.features[0].values, table.target.values) == (("a", "d"), ("p", "r"))
    assert table.weights.tolist() == [1, 2.5]
    assert table.notes[1:] == ("Left out 1 row with no target.", "Left out 1 row of weight 0.")


@pytest.mark.parametrize("weight", ["-1", "inf", "", "heavy"])
def test_a_bad_weight_is_refused(read, weight):
    with pytest.raises(TableError, match=r"line 3: .*'w'"):
        read(f"w,x,y\n1,1,p\n{weight},2,q\n", weight="w")


def test_columns_are_given_by_name_or_number(read):
    table = read(text(), target=2, ignore=["CITY", "4"])
    assert list(contents(table)) == ["rate", "repaid", "income"]
    assert isinstance(table.target, Numbers)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"names": NAMES}, NAMES),
        ({"names": NAMES[:-1]}, [*NAMES[:-1], "col5"]),
        ({"names": NAMES[:-1], "target": "repaid"}, NAMES),
        ({"names": NAMES[1:], "target": 1}, ["col1", *NAMES[1:]]),
    ],
)
def test_names_may_leave_out_the_target(read, options, names):
    table = read(text(names=None), **options)
    assert (table.source["columns"], contents(table)["rate"]) == (names, CLEAN["rate"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "repayd"}, "Did you mean 'repaid'"),
        ({"target": 0}, "a number from 1 to 5"),
        ({"names": ["a", "b"]}, "2 names.*5 columns"),
        ({"target": "city", "ignore": "city"}, "cannot be both"),
    ],
)
def test_options_that_do_not_fit_the_table(read, options, message):
    with pytest.raises(OptionError, match=message):
        read(text(), **options)
