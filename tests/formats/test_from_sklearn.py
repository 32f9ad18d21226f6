import inspect
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_export as dt
from dtree_export.support.floats import equivalent_double

pytestmark = pytest.mark.filterwarnings("ignore")
CATEGORIES = ["island", "ring", "tagged"]
HAS_CATEGORIES = "categorical_features" in inspect.signature(DecisionTreeClassifier).parameters


def birds(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    islands = rng.choice(
        ["Biscoe", "Dream", "Torgersen", "Rare", None], rows, p=[0.3, 0.3, 0.28, 0.02, 0.1]
    )
    frame = pd.DataFrame(
        {
            "mass": np.where(rng.random(rows) < 0.15, np.nan, rng.normal(4, 1, rows)),
            "island": islands,
            "stamp": 1.7e9 + rng.integers(0, 4000, rows),
            "ring": rng.choice([10, 30, 70], rows),
            "tagged": rng.random(rows) < 0.5,
        }
    )
    score = frame["mass"].fillna(6) + (frame["island"] == "Dream") + rng.normal(size=rows)
    return frame, score


def probes(tree, frame):
    """The training rows, new ones, and the doubles at and around each threshold."""
    new = birds(100, 1)[0]
    parts = [frame, new[frame.columns]]
    for name, edges in tree.model.thresholds.items():
        for edge in edges:
            near = [math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf), np.nan]
            parts.append(frame.sample(40, random_state=len(parts)).assign(**{name: near * 10}))
    return pd.concat(parts, ignore_index=True)


def assert_same_answers(fitted, frame, unseen=False):
    tree = dt.load(dt.from_sklearn(fitted).to_dict())
    rows = probes(tree, frame)
    if unseen:
        rows = pd.concat([rows, frame.assign(island="Atlantis"), frame.assign(ring=5)])
    expected = fitted.predict(rows).tolist()
    assert tree.leaves > 10
    assert tree.predict(rows) == expected
    assert [tree.classify(row, "fallback") for row in rows.to_dict("records")] == expected
    if tree.classes:
        np.testing.assert_allclose(tree.predict_proba(rows), fitted.predict_proba(rows), 1e-12)
    return tree


@given(st.floats(-1e38, 1e38))
def test_the_moved_threshold_is_the_last_double_that_rounds_below(threshold):
    edge = equivalent_double(threshold)
    assert float(np.float32(edge)) <= threshold < float(np.float32(math.nextafter(edge, math.inf)))


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(random_state=0),
        DecisionTreeClassifier(class_weight="balanced", max_leaf_nodes=25, random_state=0),
        DecisionTreeRegressor(max_depth=6, random_state=0),
    ],
)
def test_a_bare_tree(estimator):
    frame, score = birds()
    frame = frame[["mass", "stamp"]]
    is_regression = isinstance(estimator, DecisionTreeRegressor)
    assert_same_answers(estimator.fit(frame, score if is_regression else score // 2 * 10), frame)


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False),
        OneHotEncoder(min_frequency=20, handle_unknown="infrequent_if_exist", drop="if_binary"),
        OrdinalEncoder(),
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=9
        ),
        make_pipeline(OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)),
    ],
)
def test_a_pipeline_gives_a_tree_over_the_raw_columns(encoder):
    frame, score = birds()
    columns = ColumnTransformer(
        [("c", encoder, CATEGORIES)], remainder="passthrough", sparse_threshold=0
    )
    fitted = make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(frame, score > 5)
    tree = assert_same_answers(fitted, frame, "handle_unknown" in repr(encoder))
    assert tree.features == list(frame.columns)
    assert tree.model.by_name["ring"].values == (10, 30, 70)


def test_a_one_hot_split_reads_as_its_value():
    frame = pd.DataFrame({"island": ["Biscoe", "Dream", "Torgersen"] * 3, "dropped": range(9)})
    columns = ColumnTransformer([("c", OneHotEncoder(), make_column_selector("island"))])
    fitted = make_pipeline(columns, DecisionTreeClassifier()).fit(frame, list("aba") * 3)
    assert dt.from_sklearn(fitted).to_textbook() == {"island = Dream": {"yes": "b", "no": "a"}}


def test_an_array_s_columns_can_be_named():
    fitted = DecisionTreeClassifier().fit([[0, 1], [0, 2]], ["a", "b"])
    assert dt.from_sklearn(fitted).features == ["col1", "col2"]
    assert dt.from_sklearn(fitted, names=["p", "q"]).classify({"q": 2}) == "b"


@pytest.mark.skipif(not HAS_CATEGORIES, reason="needs scikit-learn 1.10, and so Python 3.12")
@pytest.mark.parametrize("encoded_first", [False, True])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_categorical_features(kind, encoded_first):
    frame, score = birds()
    fitted = kind(categorical_features=CATEGORIES, random_state=0)
    if encoded_first:
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        columns = ColumnTransformer([("c", encoder, CATEGORIES)], remainder="passthrough")
        fitted = make_pipeline(columns, kind(categorical_features=[0, 1, 2], random_state=0))
    assert_same_answers(fitted.fit(frame, score > 5), frame, unseen=True)


def test_a_frame_of_dummies():
    frame, score = birds()
    dummies = pd.get_dummies(frame[["island", "mass"]])
    fitted = DecisionTreeClassifier(random_state=0).fit(dummies, score > 5)
    assert dt.from_sklearn(fitted).predict(dummies) == fitted.predict(dummies).tolist()
