import pickle
import re

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from tests.support import EXAMPLES

LOANS = EXAMPLES / "loans.csv"


def noise(rows, columns=3):
    rng = np.random.default_rng(0)
    return pl.DataFrame(rng.random((rows, columns))).with_columns(y=rng.random(rows) < 0.5)


def test_a_small_table_s_summary_leads_with_a_cross_validated_score():
    tree = dt.train(noise(60), algorithm="cart")
    honest, own = tree.summary.splitlines()[-2:]
    assert honest.startswith("Cross-validated accuracy, 5 folds: ")
    assert own.startswith("Training accuracy: 100.0%")
    assert tree.summary == dt.train(noise(60), algorithm="cart", cv=5).summary
    assert pickle.loads(pickle.dumps(tree)).summary == tree.summary


def test_a_large_table_is_folded_only_on_request():
    assert "For new rows, use cv=5." in dt.train(noise(30_000, 10), max_depth=2).summary


def test_held_out_rows_are_not_trained_on():
    tree = dt.train(noise(400), algorithm="cart", holdout=0.3)
    assert (tree.model.root.stats.size, tree.evaluation.rows) == (280, 120)
    assert tree.to_dict()["training"].items() >= {("rows", 280), ("holdout", 0.3)}
    assert 0.35 < tree.evaluation.accuracy < 0.65
    assert tree.evaluate(noise(400)).accuracy == pytest.approx(0.7 + 0.3 * tree.evaluation.accuracy)
    assert "Held-out accuracy, 120 rows: " in tree.summary


def test_the_holdout_has_its_share_of_each_class_in_any_order():
    frame = pl.read_csv(LOANS).drop("id")
    one, other = (dt.train(x, holdout=0.5) for x in (frame, frame.reverse()))
    assert one.model.root == other.model.root
    assert one.model.root.stats.counts == {"no": 81, "yes": 119}


@pytest.mark.parametrize("share", [0, 1, 30, "0.3", True, 0.01, 0.99])
def test_a_holdout_must_leave_rows_on_both_sides(share):
    with pytest.raises(dt.OptionError, match="holdout="):
        dt.train(noise(20), holdout=share)


def test_each_size_has_the_score_that_max_leaves_gets():
    tree = dt.train(LOANS, sizes=True, cv=3)
    rows = [line.replace("*", "").split() for line in tree.sizes.splitlines()[2:]]
    assert [int(row[0]) for row in rows[:5]] == [1, 2, 3, 4, 5]
    assert re.search(rf"(?m)^\* +{tree.leaves} ", tree.sizes)
    scores = dt.train(LOANS, max_leaves=3, cv=3).evaluation
    assert (rows[2][1], rows[2][2], rows[2][4]) == (
        f"{scores.accuracy:.1%}",
        "±",
        f"{scores.auc:.3f}",
    )


def test_a_regression_has_sizes_too():
    assert "R²" in dt.train(LOANS, target="debt_ratio", sizes=True, cv=2, max_depth=2).sizes


def test_the_summary_ends_with_the_cost_that_flags_a_lost_class():
    rows = [["low", "ok"]] * 100 + [["high", "ok"]] * 80 + [["high", "bad"]] * 20
    last = dt.train(rows, algorithm="cart").summary.splitlines()[-1]
    assert last == (
        "The tree never predicts bad (20 rows). The riskiest leaf for bad is node 3, at 20.0%: "
        "cost={'bad': 4.1} would flag it."
    )
    flagged = dt.train(rows, algorithm="cart", cost={"bad": 4.1})
    assert flagged.classify(["high"]) == "bad"
    assert flagged.summary.endswith("Training cost: 0.400 a row (the best single answer: 0.410).")
    assert dt.train(rows, algorithm="cart", cost={"bad": 3.9}).classify(["high"]) == "ok"
