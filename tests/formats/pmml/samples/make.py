"""Writes the `sklearn-*.pmml` files here, from a made-up table.

It needs sklearn2pmml, Java, and a release of scikit-learn that sklearn2pmml takes. These files are
from 0.133.1 with 1.9.0.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer as columns
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline as chain
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn2pmml import PMMLPipeline, sklearn2pmml
from sklearn2pmml.decoration import CategoricalDomain, ContinuousDomain

rng, size = np.random.default_rng(0), 600
table = pd.DataFrame(
    {
        "a": rng.normal(size=size),
        "b": rng.uniform(0, 90, size),
        "gaps": np.where(rng.random(size) < 0.3, np.nan, rng.normal(size=size)),
        "colour": pd.Series(rng.choice(["red", "dark red", "green"], size), dtype=object),
        "size": pd.Series(rng.choice(["S", "M", "L"], size), dtype=object),
        "code": rng.choice([1, 2, 5], size),
        "flag": rng.random(size) < 0.5,
    }
)
signs = [table.a > 0, table.b > 40, table.gaps.isna(), table.gaps > 0, table.colour == "red"]
signs += [table["size"] == "M", table.code == 2, table.flag]
amount = pd.Series(sum(sign * 1.0 for sign in signs), name="y")
label = pd.Series(np.where(amount > 3, "high", "low"), name="y")
numbers = ["a", "b", "gaps"]


def write(name, steps, y, names=table.columns, **options):
    kind = DecisionTreeRegressor if y is amount else DecisionTreeClassifier
    tree = kind(max_leaf_nodes=24, random_state=0)
    fitted = PMMLPipeline([*(("first", step) for step in steps), ("tree", tree)])
    fitted.fit(table[names], y).configure(**options)
    sklearn2pmml(fitted, Path(__file__).with_name(f"sklearn-{name}.pmml"))


write("regression", [], amount, numbers)
write("missing", [], (amount > 3).astype(int), numbers, allow_missing=True)
write("flat", [], label, ["a", "b"], compact=False, flat=True)
scaled = columns(
    (chain(SimpleImputer(), pre.StandardScaler()), ["a"]),
    (pre.MinMaxScaler(), ["b"]),
    (SimpleImputer(add_indicator=True), ["gaps"]),
    (pre.OneHotEncoder(handle_unknown="ignore"), ["colour", "code"]),
    (pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ["size"]),
    ("passthrough", ["flag"]),
)
write("pipeline", [scaled], label)
binned = columns(
    (pre.RobustScaler(), ["a"]),
    (pre.MaxAbsScaler(), ["b"]),
    (pre.Binarizer(), ["code"]),
    (chain(SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder()), ["colour"]),
    (pre.OneHotEncoder(drop="first"), ["size"]),
)
write("encoders", [binned], amount, compact=False)
domains = columns(
    (ContinuousDomain(invalid_value_treatment="as_missing", missing_value_replacement=0), ["gaps"]),
    (ContinuousDomain(outlier_treatment="as_extreme_values", low_value=10, high_value=80), ["b"]),
    (chain(CategoricalDomain(), pre.OrdinalEncoder()), ["colour", "size"]),
)
write("domains", [domains], label, numeric=False)
