"""A table reads a cell as `classify` does, or says that it went further."""

import json
import random
import warnings

import pandas as pd
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.tables.read import read_table
from tests.predict.test_batch import as_csv, stump
from tests.random_trees import random_document, untidy_row
from tests.support import loans
from tests.tables.support import cells


def as_written(tree, name, cell):
    if isinstance(cell, float):
        return str(cell).replace(".", tree.model.rules[name].decimal)
    return "" if cell is None else str(cell)


@pytest.mark.parametrize("seed", range(40))
def test_untidy_rows_get_the_interpreter_s_answers(seed, save):
    rng = random.Random(seed)
    document = random_document(rng, untidy=True)
    tree = dt.load(document)
    mixed = [untidy_row(rng, document) for _ in range(40)]
    texts = [{name: as_written(tree, name, x) for name, x in row.items()} for row in mixed]
    tabbed = as_csv(texts, delimiter="\t")
    with warnings.catch_warnings(action="ignore"):
        expected = [tree.classify(row, "fallback") for row in mixed]
        assert [tree.predict([row])[0] for row in mixed[:10]] == expected[:10]
        assert tree.predict(mixed) == expected
        expected = [tree.classify(row, "fallback") for row in texts]
        assert tree.predict(texts) == tree.predict(pl.DataFrame(texts)) == expected
        try:
            assert tree.predict(save(tabbed), separator="tab", header=True) == expected
        except dt.TableError as error:
            # Its columns may have different decimal marks, which a file seldom does.
            assert "could be two numbers" in str(error)


def income_tree(**keys):
    document = loans()
    document["features"][1] |= keys
    return dt.load(document)


def test_further_tidying_and_refusals_by_code_are_counted(save):
    path = save("home,income\nown.,1\nboat,(5)\nrent,31 000\n RENT,?\n")
    with pytest.warns(dt.DtreeWarning) as told:
        assert income_tree().predict(path) == ["yes", "no", "yes", "no"]
    assert [str(each.message) for each in told][1:] == [
        "Tidied 3 rows further than classify and generated code do, such as 'own.' in 'home'.",
        "By default, generated code would refuse 3 rows.",
    ]


def test_an_open_feature_falls_back_under_auto():
    document = stump("oak").to_dict()
    with pytest.raises(dt.UnseenValueError):
        dt.load(document).predict([["elm"]], "auto")
    document["features"][0]["open"] = True
    with pytest.warns(dt.DtreeWarning) as told:
        assert dt.load(document).predict([["elm"]], "auto") == [-1]
    assert len(told) == 1


@pytest.mark.parametrize(
    ("unit", "cell"), [("$", "¥500"), (None, "5%"), ("%", "$5"), (None, "5％")]
)
def test_another_unit_is_refused(unit, cell, save):
    tree = income_tree(unit=unit) if unit else income_tree()
    with pytest.raises(dt.TableError, match=r"line 2: .* is not a number"):
        tree.predict(save(f"home,income\nrent,{cell}\n"))


def test_no_decimal_mark_is_borrowed_from_another_column(save):
    assert income_tree().predict(save('home,income,picks\nrent,31.125,"1,3"\n')) == ["no"]


@pytest.mark.parametrize(
    "table", ["home,income\nrent,31.125\n", "home;income\nrent;31.125\nrent;0.5\n"]
)
def test_a_cell_that_could_be_two_numbers_is_asked_about(table, save):
    tree, path = income_tree(decimal=","), save(table)
    with pytest.raises(dt.TableError, match=r"'31\.125' could be two numbers"):
        tree.predict(path)
    assert tree.predict(path, decimal=".")[0] == "no"
    assert tree.predict(save("home;income\nrent;31.125\n")) == ["yes"]


def test_a_tree_takes_the_intervals_that_it_was_trained_on():
    frame = pd.DataFrame({"band": pd.cut([1, 2, 8, 9], 2), "y": list("aabb")})
    tree = dt.train(frame)
    assert (
        [tree.classify(row) for _, row in frame.iterrows()] == tree.predict(frame) == list("aabb")
    )


def in_each_form(rows, save):
    lines = save("".join(json.dumps(row) + "\n" for row in rows), "rows.jsonl")
    columns = {key: pl.Series([row[key] for row in rows], dtype=pl.Object) for key in rows[0]}
    return [rows, pd.DataFrame(rows, dtype=object), pl.DataFrame(columns), lines]


def test_a_column_of_mixed_types_is_read_cell_by_cell(save):
    rows = [{"home": "rent", "income": x} for x in (31.125, "2,5", "31.125", True, "?", None)]
    for table in in_each_form(rows, save):
        assert income_tree(decimal=",").predict(table) == ["no", "no", "yes", "no", "no", "no"]
    for table in in_each_form([{"x": x} for x in (True, 3, 1)], save):
        assert stump("true", "3", "1").predict(table) == [0, 1, 2]


def test_a_real_number_beside_a_decimal_comma_trains_as_itself(save):
    for table in in_each_form([{"x": x, "y": "p"} for x in (1.125, "2,5", "1.125")], save):
        assert cells(read_table(table, {"numeric": ["x"]}).features[0]) == [1.125, 2.5, 1125]
    for table in in_each_form([{"x": x, "y": "p"} for x in (2.5, "1,125")], save):
        with pytest.raises(dt.TableError, match="decimal="):
            read_table(table, {"numeric": ["x"]})


PASSED = [
    {"id": 9007199254740993, "x": "oak", "t": 5, "n": 5, "b": True},
    {"id": 1.5, "x": "elm", "t": "five", "n": 2.5, "b": 3},
]


def test_cells_of_mixed_types_come_out_as_they_went_in(save, tmp_path):
    tree, texts = stump("oak", "elm"), ("9007199254740993", "5", "true")
    for table in in_each_form(PASSED, save):
        for suffix in ("jsonl", "csv", "parquet"):
            tree.write_predictions(table, tmp_path / f"out.{suffix}")
        rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
        assert rows == [row | {"prediction": at} for at, row in enumerate(PASSED)]
        assert rows[0]["b"] is True
        assert pl.read_parquet(tmp_path / "out.parquet")["id", "t", "b"].row(0) == texts
        assert pl.read_csv(tmp_path / "out.csv", infer_schema=False)["id", "t", "b"].row(0) == texts
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "9007199254740993,oak,5,5,true,0"


def test_json_lines_keep_their_own_text(save, tmp_path):
    table = save(
        '{"x": "oak", "n": {"a": 1.50}} \r\n\n{ }\n{"n": {"b": []}, "x": "elm"}', "a.jsonl"
    )
    stump("oak", "elm").write_predictions(table, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text().splitlines() == [
        '{"x": "oak", "n": {"a": 1.50},"prediction":0.0}',
        '{"prediction":-1.0}',
        '{"n": {"b": []}, "x": "elm","prediction":1.0}',
    ]
