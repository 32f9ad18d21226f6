"""The same jobs, as a user of other libraries would write them.

As a script, `peers.py TABLE OUTPUT.py LEAVES` goes from a file to generated code.
"""

import sys
from pathlib import Path
from typing import Any


def pipeline(features: Any, regression: bool = False, ordinal: bool = False, **options: Any) -> Any:
    """An unfitted scikit-learn tree behind an encoder for a pandas frame's text columns."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    text = list(features.select_dtypes(exclude="number").columns)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype="float32")
    encoder = [("text", OrdinalEncoder() if ordinal else one_hot, text)]
    tree = DecisionTreeRegressor if regression else DecisionTreeClassifier
    return make_pipeline(
        ColumnTransformer(encoder, remainder="passthrough"), tree(random_state=0, **options)
    )


def lightgbm_tree(frame: Any, depth: int) -> Any:
    """One tree from a pandas or polars frame whose last column is yes or no."""
    import lightgbm
    import polars as pl

    if isinstance(frame, pl.DataFrame):
        text = [index for index, kind in enumerate(frame.dtypes[:-1]) if kind == pl.String]
        codes = frame.with_columns(
            pl.nth(index).cast(pl.Categorical(pl.Categories.random())).to_physical()
            for index in text
        )
        features = codes[:, :-1].cast(pl.Float32).to_numpy()
        data = lightgbm.Dataset(
            features, (frame[:, -1] == "yes").to_numpy(), categorical_feature=text
        )
    else:
        features = frame.iloc[:, :-1]
        text = features.select_dtypes(exclude="number").columns
        data = lightgbm.Dataset(
            features.astype(dict.fromkeys(text, "category")), frame.iloc[:, -1] == "yes"
        )
    settings = {"objective": "binary", "max_depth": depth, "num_leaves": 2**depth, "verbose": -1}
    return lightgbm.train(settings, data, num_boost_round=1)


def main(table: str, output: str, leaves: str) -> None:
    import m2cgen
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    is_csv = table.endswith(".csv")
    frame = pd.read_csv(table) if is_csv else pd.read_csv(table, sep="\t", header=None)
    tree = DecisionTreeClassifier(random_state=0, max_leaf_nodes=int(leaves))
    tree.fit(pd.get_dummies(frame.iloc[:, :-1]).rename(columns=str), frame.iloc[:, -1])
    Path(output).write_text(m2cgen.export_to_python(tree))


if __name__ == "__main__":
    main(*sys.argv[1:])
