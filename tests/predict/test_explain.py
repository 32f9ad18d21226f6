import numpy as np
import pandas as pd
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.model.interpreter import answering_node, check_row, path
from dtree_export.model.rounding import misleads
from dtree_export.predict.explain import Explainer, Explanation, Step
from tests import edited_trees as trees
from tests.random_trees import random_row
from tests.support import EXAMPLES, loans

LOANS = dt.load(loans())


def test_one_row_gives_its_steps():
    found = LOANS.explain({"home": "rent", "income": 41000})
    assert (found.answer, found.rows, found.purity) == ("yes", 135, 110 / 135)
    assert found.rule == "home in {family, rent} and income > 30000"
    assert found.steps[1] == Step("income", 41000, "income > 30000", "value")


def test_missing_and_unseen_values_are_named_as_the_cause():
    found = LOANS.explain({"home": "boat", "income": None}, unseen="fallback")
    assert [step.cause for step in found.steps] == ["unseen", "missing"]
    assert found.rule == "home = boat (unseen) and income is missing"
    assert str(found).splitlines() == [
        "repaid = no (node 4, 115 training rows, purity 83%)",
        "  home = boat (unseen): goes with home in {family, rent}",
        "  income is missing: goes with income <= 30000 or missing",
    ]


def test_a_row_that_no_branch_takes_says_so():
    found = trees.gappy().explain(["blue"])
    assert found.steps == (Step("colour", "blue", None),)
    assert found.rule == "colour = blue; no branch takes this colour"


def test_an_unseen_value_is_an_error_in_a_row_and_a_notice_in_a_table():
    row = {"home": "boat", "income": 1}
    with pytest.raises(dt.DtreeError, match="boat"):
        LOANS.explain(row)
    with pytest.warns(dt.DtreeWarning, match="boat"):
        assert LOANS.explain([row])[0].answer == "no"


ROW = {"home": "rent", "income": 5}


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        ROW | {"tags": []},
        ["rent", 5],
        ("rent", np.int8(5)),
        pd.Series(ROW),
        np.array(["rent", 5], object),
    ],
)
def test_forms_of_one_row(row):
    found = LOANS.explain(row)
    assert isinstance(found, Explanation)
    assert found.answer == "no"


@pytest.mark.parametrize("table", [[ROW], [["rent", 5]], pd.DataFrame([ROW]), pl.DataFrame([ROW])])
def test_forms_of_a_table(table):
    assert LOANS.explain(table) == [LOANS.explain(ROW)]


@pytest.mark.parametrize("seed", range(60))
def test_it_follows_the_interpreter_and_a_sentence_can_be_cached(seed):
    tree, document, rng = trees.seeded(seed)
    write, sentences = Explainer(tree.model).sentence, {}
    for _ in range(60):
        row = check_row(tree.model, random_row(rng, document, 0.2), "fallback")
        found = tree.explain(row, "fallback")
        assert found.answer == tree.classify(row, "fallback")
        assert (
            sum(s.condition is not None for s in found.steps) == len(path(tree.model.root, row)) - 1
        )
        odd = [
            (f.name, row[f.name])
            for f in tree.model.used
            if row[f.name] is None
            or (f.values and row[f.name] not in f.values)
            or any(misleads(x, row[f.name]) for x in tree.model.thresholds.get(f.name, ()))
        ]
        key = (id(answering_node(tree.model, row, "fallback")), *odd)
        assert sentences.setdefault(key, write(row)) == write(row) == found.rule


def test_control_characters_are_escaped():
    found = trees.hostile().explain([trees.HOSTILE[3]])
    assert all(line.isprintable() for line in [found.rule, *str(found).split("\n")])


def test_predict_explains_each_row(cli):
    table = "home,income\nown,1\nrent,\n"
    out = cli("predict", EXAMPLES / "loans.json", "-", "--explain", stdin=table).stdout
    assert out.splitlines()[1:] == [
        "own,1,home = own,yes",
        'rent,,"home in {family, rent} and income is missing",no',
    ]
