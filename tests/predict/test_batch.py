"""A table's answers are the interpreter's."""

import csv
import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_export as dt
from dtree_export.errors import TableError, UnseenValueError
from dtree_export.model.interpreter import answering_node, check_row, probabilities
from dtree_export.predict.batch import checked_rows, typed_columns
from tests.random_trees import random_document, random_row
from tests.support import cases
from tests.tables.support import CLEAN, NAMES, ROWS, cells, lines, text
from tests.tables.test_formats import FILES, FRAMES
from tests.tables.test_layout import FORMS

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


@pytest.fixture(scope="module")
def tree():
    """A tree that splits on every feature, and gets each row right."""
    trained = dt.train(pl.DataFrame(CLEAN), algorithm="id3")
    assert {"city", "income", "rate"} <= {feature.name for feature in trained.model.used}
    return trained


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, [*rows[0], "extra"], restval="x", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def with_types(values):
    return [(isinstance(value, bool), value) for value in values]


@pytest.mark.parametrize("unseen", ["error", "fallback"])
@given(rng=st.randoms(use_true_random=True))
def test_random_trees_answer_as_the_interpreter_does(tmp_path_factory, rng, unseen):
    document = random_document(rng)
    tree = dt.load(document)
    rows = [random_row(rng, document, rng.choice([0, 0.02])) for _ in range(40)]
    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    path.write_bytes(as_csv(rows).encode())
    tables = [rows, [list(row.values()) for row in rows], pd.DataFrame(rows), path]
    try:
        expected = [tree.classify(row, unseen) for row in rows]
    except UnseenValueError:
        for table in tables:
            with pytest.raises(UnseenValueError):
                tree.predict(table, unseen)
        return
    for table in tables:
        assert with_types(tree.predict(table, unseen)) == with_types(expected)
        checked = list(checked_rows(tree.model, table, unseen, {}))
        assert checked == [check_row(tree.model, row, unseen) for row in rows]
    if tree.classes:
        shares = [probabilities(tree.model, answering_node(tree.model, r, unseen)) for r in rows]
        assert tree.predict_proba(rows, unseen).tolist() == shares


@pytest.mark.parametrize("unseen", ["error", "fallback"])
@pytest.mark.parametrize("case", cases("valid"))
def test_conformance_cases(case, unseen):
    tree = dt.load(case["tree"])
    examples = [example for example in case["rows"] if "answer" in example]
    if unseen == "fallback":
        # A table tidies these further.
        forgiven = ["a\nb", "É", "Red  wine", "Red wine.", "\xa0Red wine"]
        unseen_rows = [e for e in case["rows"] if "fallback" in e]
        examples += [e for e in unseen_rows if e["row"].get("x") not in forgiven]
    for example in examples:
        expected = example.get("answer", example.get("fallback"))
        assert with_types(tree.predict([example["row"]], unseen)) == with_types([expected])


def stump(*values):
    branches = [{"in": [value], "predict": at} for at, value in enumerate(values)]
    return dt.load(
        {
            "format": "dtree/2",
            "target": {"name": "y", "type": "number"},
            "features": [{"name": "x", "type": "category", "values": list(values)}],
            "tree": {"predict": -1, "split": "x", "branches": branches},
        }
    )


@pytest.mark.parametrize(
    ("values", "written", "answers"),
    [
        (["red", "Red", "blue"], ["red", "Red", " Red", "RED", "BLUE."], [0, 1, 1, -1, 2]),
        (["NA", "EU", "New York"], ["NA", "?", "", "New York"], [0, -1, -1, 2]),
        (["AA", "Bb"], ["AA", "aa"], [0, 0]),
        (["007", "7"], ["7", "007"], [1, 0]),
        ([1, 2.5], ["1.0", "2,5", "01", "three"], [0, 1, 0, -1]),
        ([1, 2.5], ["1.0", "2.50", "01", "3"], [0, 1, 0, -1]),
        ([True, False], ["TRUE", " false", "NA"], [0, 1, -1]),
    ],
)
def test_an_exact_match_wins_and_then_a_like_spelling(save, values, written, answers):
    path = save("x\n" + "\n".join(written))
    assert stump(*values).predict(path) == answers


def test_unseen_values_are_counted_by_column(save, small_blocks):
    path = save("x\n" + "ash\noak\nash\nfir\n" * 100)
    with pytest.warns(dt.DtreeWarning) as told:
        batch = typed_columns(stump("oak", "elm").model, path, "fallback", {})
    assert cells(batch.columns["x"]) == ["ash", "oak", "ash", "fir"] * 100
    assert [str(each.message) for each in told] == [
        "'x' has values that the tree has not seen, in 300 rows: "
        "'ash' (200 rows), 'fir' (100 rows).",
        "By default, generated code would refuse 300 rows.",
    ]
    with pytest.raises(UnseenValueError, match=r"line 2: 'x' has the value 'ash'.*unseen="):
        stump("oak", "elm").predict(path, "error")


@pytest.mark.parametrize("form", [*FORMS, *FILES])
def test_each_form_gives_the_clean_answers(tree, save, small_blocks, form):
    path, options = save((FORMS | FILES)[form]), {}
    if form in ("currency", "percent"):
        with pytest.raises(TableError, match=r"line 2: .* in column 'income' is not a number"):
            tree.predict(path)
        return
    if "decimal comma" in form:
        with pytest.raises(TableError, match="could be two numbers"):
            tree.predict(path)
        options = {"decimal": ","}
    answers = tree.predict(path, "error", **options)
    # A row at the edge that can be answered is.
    assert answers[form == "no units" :][:24] == CLEAN["repaid"]
    assert len(answers) == 24 + (form in ("no units", "sums with no label", "one sum"))
    scores = tree.evaluate(path, **options)
    assert (scores.rows, scores.accuracy) == (24, 1)


@pytest.mark.parametrize(
    "table",
    [
        "name,a,b\nAnn,0,1\nBob,1,0\nCy,1,0\nDi,0,1\nEd,2,2\n",
        "name,a,b\nAnn,0,1\nBob,1,0\nCy,1,0\nDi,0,1\nTotal,2,\n",
        "a,b,note\n,pro,\n1,5,\n0,10,\n1,5,x\n0,5,\n",
    ],
)
def test_no_row_that_can_be_answered_is_left_out(save, table):
    tree = dt.train(save("a,y\n0,no\n1,yes\n2,yes\n0,no\n"))
    rows = csv.DictReader(io.StringIO(table))
    assert tree.predict(save(table)) == [tree.classify(row) for row in rows]


def test_columns_of_one_name_are_told_apart_only_as_in_training(save):
    path = save("x,x,y\n1,5.5,p\n2,7.5,q\n2,5.5,p\n1,7.5,q\n")
    assert dt.train(path).predict(path) == ["p", "q", "p", "q"]
    with pytest.raises(TableError, match="two columns named 'x'"):
        stump(1, 2).predict(path)


@pytest.mark.parametrize(
    "data", [*FRAMES.values(), ROWS, np.array(ROWS, object)[:, :4], pd.DataFrame(ROWS)]
)
def test_a_clean_table_is_answered_in_silence(tree, data):
    with warnings.catch_warnings(action="error"):
        assert tree.predict(data) == CLEAN["repaid"]


def test_columns_are_matched_by_name(tree, save):
    rows = [line.split(",")[::-1] for line in lines(names=[f" {name.upper()} " for name in NAMES])]
    assert (
        tree.predict(save("\n".join(",".join(["z", *row[1:]]) for row in rows))) == CLEAN["repaid"]
    )


@pytest.mark.parametrize("names", [None, NAMES])
@pytest.mark.parametrize("rows", [1, 24])
@pytest.mark.parametrize("width", [4, 5])
def test_a_tree_from_a_headerless_file_answers_for_one(save, width, rows, names):
    tree = dt.train(save(text(names=None)), names=names, algorithm="id3")
    short = [",".join(line.split(",")[:width]) for line in lines(names=None)[:rows]]
    assert tree.predict(save("\n".join(short))) == CLEAN["repaid"][:rows]


def test_a_header_of_new_names_is_not_a_row(save):
    assert (
        dt.train(save(text(names=None)), algorithm="id3").predict(save(text())) == CLEAN["repaid"]
    )


def test_a_row_may_end_in_a_missing_cell(tree, save):
    assert tree.predict(save("Paris,950,1,\n")) == [tree.classify(["Paris", 950, 1, None])]


def test_an_empty_last_cell_never_shifts_the_columns(save):
    tree = dt.train(save("p,a,b\nq,b,a\np,a,a\nq,b,b\n"), target=1)
    with pytest.raises(TableError, match="names="):
        tree.predict(save("a,b,\n"))


def test_one_column_is_not_split_at_its_spaces(save):
    assert stump("New York", "San José").predict(save("San José\nNew York\n")) == [1, 0]


def test_the_tree_remembers_how_its_table_was_read(save):
    tree = dt.train(save("x;r;y\n0,5;NA;p\n1,5;NA;p\n900;EU;q\n2000;EU;q\n"), missing="?")
    assert tree.predict(save("x;r\n1.500;NA\n")) == ["q"]
    assert tree.predict(save("x;r\n1,500;NA\n")) == ["p"]
    assert tree.predict(save("x,r\n1.500,NA\n"), decimal=".") == ["p"]


def test_a_textbook_tree_needs_names_for_a_headerless_file(save):
    tree = dt.load({"b": {0: "no", 1: {"a": {0: "no", 1: "yes"}}}})
    with pytest.raises(TableError, match="names="):
        tree.predict(save("1,1,yes\n0,1,no\n"))
    assert tree.evaluate(save("1,1,yes\n0,1,no\n"), names=["a", "b"]).accuracy == 1
    assert tree.evaluate(save("a,b,fish\n1,1,yes\n0,1,no\n"), target="fish").accuracy == 1


def test_true_answers_are_taken_if_the_table_has_them(tree):
    frame = pl.DataFrame(CLEAN)
    assert cells(typed_columns(tree.model, frame, "error", {}, None).labels) == CLEAN["repaid"]
    assert typed_columns(tree.model, frame.drop("repaid"), "error", {}, None).labels is None


def test_no_rows_give_no_answers(tree):
    assert tree.predict([]) == tree.predict(pd.DataFrame(columns=NAMES)) == []
    assert tree.predict_proba(pl.DataFrame(CLEAN).clear()).shape == (0, 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (text().replace("income", "incom"), "no column 'income'.*Did you mean 'incom'"),
        (text() + "Paris,12o.5,1,true,no\n", r"line 26: '12o\.5' in column 'income'"),
        ("Paris,1\n", "2 columns.*trained on 5"),
        ([["Paris", "high", 1, True]], "row 1: .* in column 'income' is not a number"),
        (
            [dict(zip(NAMES, ROWS[0], strict=True)), {"city": "Paris"}],
            "row 2: there is no 'income'",
        ),
    ],
)
def test_tables_that_do_not_fit_the_tree(tree, save, data, message):
    with pytest.raises(TableError, match=message):
        tree.predict(save(data) if isinstance(data, str) else data)
