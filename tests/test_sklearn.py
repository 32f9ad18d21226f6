import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import dtree_export as dt
from dtree_export.sklearn import TreeClassifier, TreeRegressor


@parametrize_with_checks([TreeClassifier(), TreeRegressor()])
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


def customers(rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "pro", None], rows),
            "calls": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 9, rows)),
            "target": rng.random(rows) < 0.5,
        },
        index=rng.permutation(rows),
    )
    leaves = (frame["plan"] == "basic") & (frame["calls"] > 3)
    return frame, leaves.map({True: "leaves", False: "stays"}).rename("churn")


@pytest.mark.parametrize("as_polars", [False, True])
def test_a_raw_frame_in_cross_validation(as_polars):
    frame, labels = customers()
    if as_polars:
        frame = pl.DataFrame(frame.astype(object).where(frame.notna(), None).to_dict("list"))
    assert cross_val_score(TreeClassifier(), frame, labels, error_score="raise").min() == 1


def test_grid_search_gives_a_tree_to_ship():
    frame, labels = customers()
    before = frame.copy()
    search = GridSearchCV(TreeClassifier(), {"max_depth": np.arange(1, 3)}).fit(frame, labels)
    tree = search.best_estimator_.tree_
    assert search.best_params_ == {"max_depth": 2}
    assert isinstance(tree, dt.Tree)
    assert tree.to_dict()["target"]["name"] == "churn"
    assert tree.classify({"plan": "basic", "calls": 8}) == "leaves"
    pd.testing.assert_frame_equal(frame, before)


def test_probabilities_follow_classes_although_id3_keeps_the_file_s_order():
    model = TreeClassifier("id3").fit(pd.DataFrame({"x": list("ppq")}), ["z", "z", "a"])
    assert model.tree_.classes == ["z", "a"]
    assert model.predict_proba(pd.DataFrame({"x": ["p"]})).tolist() == [[0, 1]]


def test_a_regressor_on_a_raw_frame():
    frame, labels = customers()
    prices = (labels == "leaves") * 10.0 + 1
    assert cross_val_score(TreeRegressor(), frame, prices.to_numpy()).min() == 1


def test_a_column_that_counts_the_rows_stays_a_feature():
    frame = pd.DataFrame({"day": np.arange(200), "idle": 0.5})
    prices = (frame["day"] > 100) * 5.0
    assert TreeRegressor().fit(frame, prices).score(frame, prices) == 1


@pytest.mark.parametrize(
    "options",
    [{"class_weight": "balanced"}, {"class_weight": {1: 5}}, {"cost": {1: 5}, "goal": "label"}],
    ids=str,
)
def test_costs_move_labels_and_not_probabilities(options):
    x, y = np.repeat([[0], [1]], 200, axis=0), np.repeat([0, 1, 0, 1], [196, 4, 140, 60])
    model = TreeClassifier(positive=1, **options).fit(x, y)
    assert model.predict([[0], [1]]).tolist() == [0, 1]
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.02, 0.3], abs=0.003)


@pytest.mark.parametrize("estimator", [TreeClassifier, TreeRegressor])
def test_constraints(estimator):
    frame, y = pd.DataFrame({"grade": ["low", "low", "high"] * 20}), [0, 0, 1] * 20
    order = {"ordered": {"grade": ["low", "high"]}}
    assert estimator(increasing=["grade"], **order).fit(frame, y).tree_.leaves == 2
    assert estimator(decreasing=["grade"], **order).fit(frame, y).tree_.leaves == 1
