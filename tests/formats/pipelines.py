"""Seeded random scikit-learn pipelines, and the rows on which a conversion could go wrong."""

import math
import random

import numpy as np
import pandas as pd
from sklearn import preprocessing as pre
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import dtree_export as dt
from dtree_export.sklearn import TreeClassifier, TreeRegressor

NUMBERS = ["mass", "eggs", "stamp", "empty"]
UNKNOWN = {"island": "dream", "ring": 5, "colour": "Teal"}


def birds(rows=200, seed=0):
    """A frame with most kinds of column, and a score that depends on them."""
    rng = np.random.default_rng(seed)

    def with_gaps(cells, gap=np.nan):
        return pd.Series(cells).mask(rng.random(rows) < 0.15, gap)

    islands = rng.choice(["Biscoe", "Dream", "Torgersen", "Rare"], rows, p=[0.34, 0.33, 0.3, 0.03])
    frame = pd.DataFrame(
        {
            "mass": with_gaps(rng.normal(4, 1, rows)),
            "island": with_gaps(islands.astype(object)),
            "eggs": rng.choice([0, 1, 2, 4, 8], rows),
            "stamp": 1.7e9 + rng.integers(0, 4000, rows),
            "empty": np.nan,
            "ring": rng.choice([10, 30, 70], rows),
            "price": with_gaps(rng.lognormal(3, 1, rows).round(2) + 0.01),
            "wing": with_gaps(rng.integers(0, 30, rows), -999),
            "colour": rng.choice(["red", "Red", "blue"], rows),
            "tagged": rng.random(rows) < 0.5,
            "nested": with_gaps(pd.array(rng.random(rows) < 0.5, "boolean"), pd.NA),
        }
    )
    score = frame["mass"].fillna(6) + (frame["island"] == "Dream") + frame["price"].isna()
    return frame, (score + (frame["price"] > 20) + rng.normal(size=rows)).to_numpy(float)


def _scaler(rng):
    return rng.choice(
        [
            pre.StandardScaler(),
            pre.MinMaxScaler((-1, 3), clip=rng.random() < 0.5),
            pre.MaxAbsScaler(),
            pre.RobustScaler(),
            pre.QuantileTransformer(n_quantiles=20),
            pre.FunctionTransformer(np.arcsinh),
        ]
    )


def _imputer(rng, **given):
    options = {
        "strategy": rng.choice(["mean", "median", "most_frequent", "constant"]),
        "add_indicator": rng.random() < 0.5,
        "keep_empty_features": rng.random() < 0.3,
    } | given
    if options["strategy"] == "constant":
        options.setdefault("fill_value", rng.choice([None, -1, 1000]))
    return SimpleImputer(**options)


def _number_steps(rng):
    coarse = [
        pre.KBinsDiscretizer(4, encode="ordinal", strategy="uniform"),
        pre.Binarizer(threshold=2),
        pre.QuantileTransformer(n_quantiles=30, output_distribution="normal"),
    ]
    return rng.choice(
        [
            [],
            [_imputer(rng)],
            [_imputer(rng), _scaler(rng)],
            [_imputer(rng), _scaler(rng), _scaler(rng)],
            [_imputer(rng), rng.choice(coarse)],
            [_imputer(rng), pre.StandardScaler(), pre.PowerTransformer()],
            [pre.StandardScaler(), _imputer(rng)],
        ]
    )


def _price_steps(rng):
    function = pre.FunctionTransformer(rng.choice([np.log, np.log1p, np.sqrt]))
    filled = _imputer(rng, strategy="median", add_indicator=False)
    return rng.choice(
        [
            [function],
            [filled, function, _scaler(rng)],
            [function, _imputer(rng)],
            [pre.PowerTransformer("box-cox")],
            [_scaler(rng)],
        ]
    )


def _category_steps(rng, is_text):
    rare = {"min_frequency": rng.choice([None, 15])}
    one_hot = pre.OneHotEncoder(
        handle_unknown=rng.choice(["error", "ignore", "infrequent_if_exist"]),
        drop=rng.choice([None, "first", "if_binary"]),
        sparse_output=False,
        **rare,
    )
    unknown = {"handle_unknown": "use_encoded_value", "unknown_value": rng.choice([-1, np.nan])}
    ordinal = pre.OrdinalEncoder(
        encoded_missing_value=rng.choice([np.nan, 9]), **rng.choice([{}, unknown]), **rare
    )
    given = {"strategy": rng.choice(["most_frequent", "constant"])}
    imputer = _imputer(rng, **given, **({"fill_value": "missing"} if is_text else {}))
    encoder = rng.choice([one_hot, ordinal])
    return rng.choice(
        [
            [encoder],
            [imputer, encoder],
            [encoder, _imputer(rng), _scaler(rng)],
            [imputer, encoder, _scaler(rng)],
            [ordinal, one_hot],
        ]
    )


def _estimator(rng, is_regression):
    depth = rng.choice([3, 6, 9])
    if rng.random() < 0.2:
        kind = TreeRegressor if is_regression else TreeClassifier
        return kind("cart", max_depth=depth, prune="none")
    if is_regression:
        kind = rng.choice([DecisionTreeRegressor, ExtraTreeRegressor])
        return kind(max_depth=depth, random_state=0)
    kind = rng.choice([DecisionTreeClassifier, DecisionTreeClassifier, ExtraTreeClassifier])
    return kind(max_depth=depth, class_weight=rng.choice([None, "balanced"]), random_state=0)


def random_pipeline(seed):
    """Return a fitted model, and the frame that it was fitted on."""
    rng = random.Random(seed)
    frame, score = birds(seed=seed)
    number_steps = _number_steps(rng)
    branches = {
        "numbers": (number_steps, NUMBERS if number_steps else NUMBERS[:-1]),
        "price": (_price_steps(rng), ["price"]),
        "wing": ([_imputer(rng, missing_values=-999), _scaler(rng)], ["wing"]),
        "text": (_category_steps(rng, True), ["island", "colour"]),
        "codes": (_category_steps(rng, False), ["ring", "nested"]),
    }
    columns = ColumnTransformer(
        [
            (name, make_pipeline(*steps) if steps else "passthrough", chosen)
            for name, (steps, chosen) in rng.sample(list(branches.items()), len(branches))
        ]
        + [("none", "drop", [] if number_steps else ["empty"])],
        remainder=rng.choice(["drop", "passthrough"]),
    )
    after = rng.choice([[], [], [_imputer(rng)], [pre.StandardScaler()], [VarianceThreshold(0.1)]])
    is_regression = rng.random() < 0.3
    model = make_pipeline(columns, *after, _estimator(rng, is_regression))
    if "FunctionTransformer" not in repr(branches) or rng.random() < 0.3:
        model.set_output(transform=rng.choice(["default", "pandas"]))
    if not is_regression and rng.random() < 0.3:
        model = FixedThresholdClassifier(
            model, threshold=rng.choice([0.25, 0.5]), pos_label=rng.choice(["high", "low"])
        )
    labels = score if is_regression else np.where(score > 5.5, "high", "low")
    return model.fit(frame, labels), frame


def beside_thresholds(tree, frame):
    """For each threshold, a row that comes to it, moved to the doubles at and around it."""
    model, stops, picks, moves = tree.model, tree.apply(frame), [], []
    for node in model.nodes:
        edge = getattr(node.split, "threshold", None)
        comes = np.flatnonzero((stops >= model.number(node)) & (stops <= model.last_number(node)))
        if edge is not None and len(comes):
            kind = np.float32 if frame[node.split.feature].dtype == np.float32 else np.float64
            near = [np.nextafter(kind(edge), kind(way)) for way in (-math.inf, edge, math.inf)]
            picks += [comes[0]] * 3
            moves += [(node.split.feature, number) for number in near]
    rows = frame.iloc[picks].reset_index(drop=True)
    for name in {name for name, _ in moves}:
        cells = rows[name].to_numpy(np.float32 if rows[name].dtype == np.float32 else float, True)
        for at, (moved, number) in enumerate(moves):
            cells[at] = number if moved == name else cells[at]
        rows[name] = cells
    return rows


def assert_same_on(fitted, tree, rows):
    expected = fitted.predict(rows).tolist()
    assert tree.predict(rows) == expected
    # With no leave to fall back, so an unknown value needs an open feature.
    assert [tree.classify(row) for row in rows.to_dict("records")] == expected
    if tree.classes:
        order = [tree.classes.index(label) for label in fitted.classes_]
        chances = tree.predict_proba(rows)[:, order]
        np.testing.assert_allclose(chances, fitted.predict_proba(rows), 1e-12, 1e-15)


def answers(fitted, rows):
    """Tell whether scikit-learn takes these rows at all."""
    try:
        fitted.predict(rows)
    except ValueError:
        return False
    return True


def assert_same_answers(fitted, frame, **options):
    """Convert, save and load a model, and compare it on its rows and beside its thresholds."""
    tree = dt.load(dt.from_sklearn(fitted, **options).to_json())
    assert_same_on(fitted, tree, frame)
    near = beside_thresholds(tree, frame)
    # The logarithm of 0 is infinite, which scikit-learn refuses.
    near = near[~near["price"].isin([-1, 0])] if "price" in near else near
    if len(near):
        assert_same_on(fitted, tree, near)
    return tree
