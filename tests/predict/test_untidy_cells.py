"""A table reads a cell as `classify` does, or says that it went further."""

import random
import warnings

import polars as pl
import pytest

import dtree_export as dt
from tests.predict.test_batch import as_csv, stump
from tests.random_trees import random_document, untidy_row
from tests.support import loans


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
        for row in mixed:
            assert tree.predict([row]) == [tree.classify(row, "fallback")], row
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
    import pandas as pd

    frame = pd.DataFrame({"band": pd.cut([1, 2, 8, 9], 2), "y": list("aabb")})
    tree = dt.train(frame)
    assert (
        [tree.classify(row) for _, row in frame.iterrows()] == tree.predict(frame) == list("aabb")
    )
