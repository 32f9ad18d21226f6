import pytest

import dtree_export as dt
from dtree_export.model.importance import importance
from tests import edited_trees as trees
from tests.support import loans

LOANS = dt.load(loans())


def test_importance_is_the_share_of_the_fall_in_gini_impurity():
    def impurity(no, yes):
        return (no + yes) * dt.gini(["no"] * no + ["yes"] * yes)

    home = impurity(130, 270) - impurity(10, 140) - impurity(120, 130)
    income = impurity(120, 130) - impurity(95, 20) - impurity(25, 110)
    expected = {"home": home / (home + income), "income": income / (home + income)}
    assert importance(LOANS.model)[1] == pytest.approx(expected)


def test_importance_in_regression_is_the_share_of_the_fall_in_squared_error():
    rows = [{"a": a, "b": b, "y": 4.0 * a + 2.0 * b + 0.5} for a in (0, 1) for b in (0, 1)]
    tree = dt.train(rows, algorithm="cart", task="regression")
    assert importance(tree.model)[1] == pytest.approx({"a": 0.8, "b": 0.2})


def test_importance_counts_splits_in_a_tree_with_no_statistics():
    assert importance(trees.no_counts().model) == ("splits", {"a": 0.5, "b": 0.5})


def test_show_prints_the_importances_and_what_is_ignored():
    lines = [line.split() for line in LOANS.show(importance=True).splitlines()]
    assert lines[1:3] == [[name, f"{x:.1%}"] for name, x in importance(LOANS.model)[1].items()]
    assert lines[-1] == ["It", "ignores", "id."]
    assert trees.SHAPES["one leaf"]().show(importance=True) == "The tree has no split."
    with pytest.raises(dt.DtreeError, match="Leave out rules="):
        LOANS.show(importance=True, rules=True)


def test_the_column_of_weights_is_not_said_to_be_ignored():
    rows = [{"a": a, "b": 0.5 * b, "w": 1 + b, "y": "pq"[a]} for a in (0, 1) for b in (0, 1)]
    assert dt.train(rows, weight="w").show(importance=True).endswith("It ignores b.")
