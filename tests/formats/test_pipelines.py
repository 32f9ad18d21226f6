import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import preprocessing as pre
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_export as dt
from dtree_export.sklearn import TreeClassifier
from tests.formats.pipelines import assert_same_answers, assert_same_on, birds

pytestmark = pytest.mark.filterwarnings("ignore")
FRAME, SCORE = birds()
HIGH = SCORE > 5.5


def tree_after(*steps, depth=5):
    return make_pipeline(*steps, DecisionTreeClassifier(max_depth=depth, random_state=0))


def everyday(estimator=None):
    numbers = make_pipeline(SimpleImputer(strategy="median"), pre.StandardScaler())
    text = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="missing"),
        pre.OneHotEncoder(handle_unknown="ignore"),
    )
    columns = make_column_transformer(
        (numbers, make_column_selector("mass|eggs|price")), (text, ["island", "colour"])
    )
    return make_pipeline(columns, estimator) if estimator else tree_after(columns)


def test_the_everyday_pipeline_leaves_no_trace_of_its_steps():
    fitted = everyday().fit(FRAME, HIGH)
    tree = assert_same_answers(fitted, FRAME)
    assert tree.features == ["mass", "island", "eggs", "price", "colour"]
    island = tree.model.by_name["island"]
    assert (island.values, island.open) == (("Biscoe", "Dream", "Rare", "Torgersen"), True)
    for cell in ("missing", "Atlantis", "dream"):
        assert_same_on(fitted, tree, FRAME.assign(island=cell))
    code = {}
    exec(tree.export(), code)
    rows = FRAME.assign(colour="Teal")
    assert [code["predict"](x) for x in rows.to_dict("records")] == fitted.predict(rows).tolist()


def test_an_encoder_that_refuses_unknown_values_leaves_the_feature_closed():
    tree = dt.from_sklearn(tree_after(pre.OneHotEncoder()).fit(FRAME[["island"]], HIGH))
    with pytest.raises(dt.UnseenValueError):
        tree.classify(["Atlantis"])


def test_a_sparse_matrix_is_scaled_by_its_own_arithmetic():
    frame = FRAME[["mass", "eggs"]].fillna(0).assign(code=np.arange(200) % 40)
    columns = make_column_transformer((pre.OneHotEncoder(), ["code"]), remainder="passthrough")
    fitted = tree_after(columns, pre.StandardScaler(with_mean=False), depth=8).fit(frame, HIGH)
    assert columns.sparse_output_
    assert_same_answers(fitted, frame)


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([SimpleImputer(), pre.StandardScaler()], {}),
        ([pre.MinMaxScaler()], {}),
        ([pre.RobustScaler()], {}),
        ([pre.StandardScaler()], {"dtype": "float32"}),
    ],
)
def test_a_frame_of_32_bit_floats(steps, options):
    frame = FRAME[["mass", "eggs", "price"]].astype("float32")
    assert_same_answers(tree_after(*steps, depth=9).fit(frame, HIGH), frame, **options)


def test_an_array_with_selected_columns():
    array = FRAME[["eggs", "mass", "stamp", "price"]].to_numpy()
    for selector in (SelectKBest(k=2), RFE(DecisionTreeClassifier(random_state=0))):
        fitted = tree_after(make_pipeline("passthrough", SimpleImputer(), selector)).fit(
            array, HIGH
        )
        tree = dt.from_sklearn(fitted)
        assert tree.features == [f"col{at + 1}" for at in selector.get_support(indices=True)]
        assert tree.predict(array) == fitted.predict(array).tolist()


def test_a_polars_frame_whose_nulls_are_none():
    frame = pl.DataFrame({"island": [x if x == x else None for x in FRAME["island"]]})
    imputer = SimpleImputer(missing_values=None, strategy="most_frequent")
    fitted = tree_after(imputer, pre.OrdinalEncoder()).fit(frame, HIGH)
    tree = dt.from_sklearn(fitted, names=["island"])
    assert tree.predict(frame) == fitted.predict(frame).tolist()


@pytest.mark.parametrize(
    "steps", [[], [pre.OneHotEncoder()], [SimpleImputer(add_indicator=True), pre.OneHotEncoder()]]
)
def test_nullable_booleans(steps):
    frame = FRAME[["nested", "ring"]]
    labels = frame["nested"].astype("string").fillna("gap").to_numpy(object)
    tree = assert_same_answers(tree_after(*steps).fit(frame, labels), frame)
    assert [tree.classify([x, 10]) for x in (True, False)] == ["True", "False"]


def test_numbers_that_a_logarithm_makes_nan_go_where_scikit_learn_sends_them():
    frame = pd.DataFrame({"price": [1.0, 2, 30, 40, 50]})
    fitted = tree_after(pre.FunctionTransformer(np.log1p)).fit(frame, list("aabbb"))
    tree = assert_same_answers(fitted, frame)
    assert_same_on(fitted, tree, pd.DataFrame({"price": [-5, -0.5, np.nan]}))
    assert [tree.classify([x]) for x in (-5, -0.5)] == ["b", "a"]
    assert sum(node.stats.size for node in tree.model.nodes if not node.children) == 5


def test_a_transform_that_falls_beside_a_threshold_is_refused(monkeypatch):
    fitted = tree_after(pre.MaxAbsScaler()).fit([[0.0], [1.0]], [0, 1])
    (edge,) = dt.from_sklearn(fitted).model.thresholds["col1"]
    dip = edge + 5 * np.spacing(edge)
    # The normal quantile function does this now and then, by rounding.
    monkeypatch.setattr(pre.MaxAbsScaler, "transform", lambda _, x: np.where(x == dip, 0, x))
    with pytest.raises(dt.ModelError, match="'col1' that does not rise"):
        dt.from_sklearn(fitted)


def test_searches_and_thresholds_around_a_pipeline():
    search = GridSearchCV(everyday(), {"decisiontreeclassifier__max_depth": [2, 3]}, cv=2)
    assert_same_answers(search.fit(FRAME, HIGH), FRAME)
    strict = FixedThresholdClassifier(FrozenEstimator(search), threshold=0.9).fit(FRAME, HIGH)
    assert (strict.predict(FRAME) != search.predict(FRAME)).any()
    tree = assert_same_answers(strict, FRAME)
    assert tree.refit(FRAME.assign(target=HIGH)).predict(FRAME) == tree.predict(FRAME)
    tuned = TunedThresholdClassifierCV(everyday(), scoring="recall", cv=2)
    assert_same_answers(tuned.fit(FRAME, HIGH.astype(int)), FRAME)


def test_monotonic_constraints_give_a_file_that_opens():
    frame = FRAME[["eggs", "stamp"]]
    fitted = DecisionTreeClassifier(monotonic_cst=[1, -1], random_state=0).fit(frame, HIGH)
    assert_same_answers(fitted, frame)


def test_our_own_estimator():
    frame = FRAME[["mass", "island", "ring"]].assign(colour=FRAME["colour"].replace("blue", "?"))
    alone = TreeClassifier().fit(frame, pd.Series(HIGH, name="high"))
    assert dt.from_sklearn(alone) == alone.tree_
    assert dt.from_sklearn(alone, names=list("abcd"), target="y").features == list("abcd")
    imputer = SimpleImputer(strategy="most_frequent").set_output(transform="pandas")
    for algorithm in ("c45", "cart"):
        estimator = TreeClassifier(algorithm, prune="none", categorical=["ring"])
        fitted = make_pipeline(imputer, estimator).fit(frame, HIGH)
        tree = assert_same_answers(fitted, frame)
        rows = frame.assign(island="Atlantis", ring=5)
        assert tree.predict(rows) == fitted.predict(rows).tolist()


def test_an_import_does_not_know_its_blanks_until_it_is_refitted():
    tree = dt.from_sklearn(everyday().fit(FRAME, HIGH))
    with pytest.warns(dt.DtreeWarning) as heard:
        tree.predict(FRAME.assign(mass=np.nan, island="Atlantis"))
    assert not any("blank" in str(each.message) for each in heard)
    with pytest.warns(dt.DtreeWarning, match="Drift in 'mass'.*blank"):
        tree.refit(FRAME.assign(target=HIGH)).predict(FRAME.assign(mass=np.nan))


class Scaler(pre.StandardScaler):
    pass


def after(*steps, rows=((1.0,), (2.0,))):
    return lambda: tree_after(*steps).fit(np.array(rows), range(len(rows)))


TWICE = make_column_transformer((pre.OneHotEncoder(), [0]), ("passthrough", [0]))
NONE_AND_NAN = np.array([["a"], [None], [np.nan]], object)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: RandomForestClassifier(2).fit([[0], [1]], [0, 1]), "RandomForestClassifier"),
        (lambda: LogisticRegression().fit([[0], [1]], [0, 1]), "LogisticRegression"),
        (DecisionTreeClassifier, "not fitted"),
        (lambda: GridSearchCV(DecisionTreeClassifier(), {}), "GridSearchCV that is not fitted"),
        (lambda: DecisionTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]]), "several targets"),
        (lambda: DecisionTreeClassifier().fit(np.c_[:300], np.arange(300) % 2), "limit of 256"),
        (lambda: "tree.pkl", "a path"),
        (after(PCA()), "PCA"),
        (after(KNNImputer()), "KNNImputer"),
        (after(pre.Normalizer()), "Normalizer"),
        (after(Scaler()), "tests's Scaler"),
        (after(pre.FunctionTransformer(np.square)), r"FunctionTransformer\(square\)"),
        (after(pre.KBinsDiscretizer(2)), 'encode="onehot"'),
        (after(pre.StandardScaler(), pre.OneHotEncoder()), "after it is scaled"),
        (after(TWICE), "two ways"),
        (after(pre.OneHotEncoder(), rows=NONE_AND_NAN), "None, NaN"),
        (
            after(SimpleImputer(strategy="constant"), pre.OneHotEncoder(), rows=NONE_AND_NAN),
            "None, NaN",
        ),
    ],
)
def test_anything_else_is_refused_by_name(make, name):
    fitted = make()
    with pytest.raises(dt.ModelError, match=f"cannot convert .*{name}"):
        dt.from_sklearn(fitted)
