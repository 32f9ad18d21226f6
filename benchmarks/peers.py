"""The same jobs, as a user of other libraries would write them.

As a script, `peers.py JOB ARGUMENT...` runs one of `_JOBS`.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# A lone tree takes a whole step. Naming a layout saves LightGBM a trial of both.
_LIGHTGBM = {
    "objective": "binary",
    "learning_rate": 1,
    "force_col_wise": True,
    "num_threads": 2,
    "verbose": -1,
}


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


def lightgbm_tree(frame: Any, depth: int) -> tuple[Any, Callable[[Any], Any]]:
    """One tree from a pandas or polars frame whose last column is yes or no, and its encoder."""
    import lightgbm
    import polars as pl

    if isinstance(frame, pl.DataFrame):
        text = [index for index, kind in enumerate(frame.dtypes[:-1]) if kind == pl.String]
        known = frame[:, :-1].with_columns(
            pl.nth(index).cast(pl.Categorical(pl.Categories.random())) for index in text
        )

        def encoded(rows: Any) -> Any:
            coded = known if rows is frame else rows[:, :-1].cast(known.schema)
            return coded.select(pl.all().to_physical().cast(pl.Float32)).to_numpy()

        is_yes = (frame[:, -1] == "yes").to_numpy()
        data = lightgbm.Dataset(encoded(frame), is_yes, categorical_feature=text)
    else:
        names = frame.iloc[:, :-1].select_dtypes(exclude="number").columns

        def encoded(rows: Any) -> Any:
            return rows.iloc[:, :-1].astype(dict.fromkeys(names, "category"))

        data = lightgbm.Dataset(encoded(frame), frame.iloc[:, -1] == "yes")
    settings = _LIGHTGBM | {"max_depth": depth, "num_leaves": 2**depth}
    return lightgbm.train(settings, data, num_boost_round=1), encoded


def lightgbm_file(table: str, output: str, depth: str, *absent: str) -> None:
    """From a CSV file to a saved tree. LightGBM loads the `absent` packages if it finds them."""
    sys.modules.update(dict.fromkeys(absent))
    import polars as pl

    lightgbm_tree(pl.read_csv(table), int(depth))[0].save_model(output)


def generated_code(table: str, output: str, leaves: str) -> None:
    import m2cgen
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    is_csv = table.endswith(".csv")
    frame = pd.read_csv(table) if is_csv else pd.read_csv(table, sep="\t", header=None)
    tree = DecisionTreeClassifier(random_state=0, max_leaf_nodes=int(leaves))
    tree.fit(pd.get_dummies(frame.iloc[:, :-1]).rename(columns=str), frame.iloc[:, -1])
    Path(output).write_text(m2cgen.export_to_python(tree))


_JOBS = {job.__name__: job for job in (lightgbm_file, generated_code)}

if __name__ == "__main__":
    _JOBS[sys.argv[1]](*sys.argv[2:])
