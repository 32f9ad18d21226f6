"""How often exported code differs from the scikit-learn tree or pipeline that it came from."""

import math
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import m2cgen
import numpy as np
import pandas as pd
from measure import function_in, heading, options, public_tables, row, to_pandas
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_export as dt
from dtree_export.model.splits import Threshold

PIPELINE_ROWS = (
    "Training rows",
    "Beside thresholds",
    "With a missing cell",
    "With an unknown value",
)


def beside_thresholds(fitted: Any, x: Any) -> Any:
    """For each split, a training row that reaches it, moved to the doubles around its threshold."""
    tree, paths, rows = fitted.tree_, fitted.decision_path(x).tocsc(), []
    for node in np.flatnonzero((tree.children_left >= 0) & np.isfinite(tree.threshold)):
        edge = tree.threshold[node]
        for value in (math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf)):
            rows.append(x[paths[:, node].indices[0]].copy())
            rows[-1][tree.feature[node]] = value
    return np.array(rows)


def differences(x: Any, y: Any) -> Any:
    """Return rows, m2cgen's differences and ours: for the training rows, then beside thresholds."""
    fitted = DecisionTreeClassifier(max_depth=12, random_state=0).fit(x, y)
    # m2cgen writes the threshold of an "is missing" split as a name that it never defines.
    score = function_in("from math import inf\n" + m2cgen.export_to_python(fitted), "score")
    predict = function_in(dt.from_sklearn(fitted).export(), "predict")
    figures = []
    for rows in (x, beside_thresholds(fitted, x)):
        expected = fitted.predict(rows)
        theirs = fitted.classes_[[np.argmax(score(cells)) for cells in rows.tolist()]]
        ours = np.array([predict(cells) for cells in rows.tolist()])
        figures.append([len(rows), (theirs != expected).sum(), (ours != expected).sum()])
    return np.array(figures)


def pipelines(frame: Any, categorical: list[str], task: str) -> Iterator[Any]:
    """Three ways in which people prepare a table for a tree."""
    numbers = [name for name in frame.columns if name not in categorical]
    tree = DecisionTreeClassifier if task == "classification" else DecisionTreeRegressor
    ordinal = pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    for for_numbers, for_text in (
        (
            [SimpleImputer(strategy="median"), pre.StandardScaler()],
            [SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder(handle_unknown="ignore")],
        ),
        (
            [SimpleImputer(add_indicator=True), pre.MinMaxScaler()],
            [SimpleImputer(strategy="constant"), ordinal],
        ),
        (
            [pre.RobustScaler(), pre.PowerTransformer()],
            [pre.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=10)],
        ),
    ):
        columns = make_column_transformer(
            (make_pipeline(*for_numbers), numbers),
            (make_pipeline(*for_text), categorical),
            sparse_threshold=0,
        )
        yield make_pipeline(columns, tree(max_depth=12, random_state=0))


def beside_raw_thresholds(tree: dt.Tree, frame: Any) -> Any:
    """As `beside_thresholds`, at the converted tree's thresholds on the raw columns."""
    model, stops = tree.model, tree.apply(frame)
    nodes = [node for node in model.nodes if isinstance(node.split, Threshold)]
    comes = [(stops >= model.number(x)) & (stops <= model.last_number(x)) for x in nodes]
    rows = frame.iloc[np.repeat([flags.argmax() for flags in comes], 3)].to_dict("records")
    for at, cells in enumerate(rows):
        split = nodes[at // 3].split
        towards = (-math.inf, split.threshold, math.inf)[at % 3]
        cells[split.feature] = math.nextafter(split.threshold, towards)
    # A column of text may be all missing in these rows.
    texts = frame.select_dtypes(exclude="number").dtypes
    return pd.DataFrame(rows, columns=frame.columns).astype(dict(texts))


def with_each(frame: Any, names: list[str], cell: object) -> Any:
    """For each of these columns, 50 rows with that cell in it."""
    rows = frame.sample(50, random_state=0)
    # Unlike plain assignment, this leaves a column of text one of text.
    parts = [rows.assign(**{name: rows[name].mask([True] * 50, cell)}) for name in names]
    return pd.concat([rows[:0], *parts])


def pipeline_differences(fitted: Any, frame: Any, categorical: list[str]) -> Any:
    """Return rows and our differences, for each kind of row in `PIPELINE_ROWS`."""
    tree = dt.load(dt.from_sklearn(fitted).to_json())
    predict = function_in(tree.export(), "predict")
    figures = []
    for rows in (
        frame,
        beside_raw_thresholds(tree, frame),
        with_each(frame, list(frame.columns), np.nan),
        with_each(frame, categorical, "never seen"),
    ):
        expected = fitted.predict(rows).tolist() if len(rows) else []
        ours = [predict(cells) for cells in rows.to_dict("records")]
        figures.append([len(rows), sum(map(operator.ne, ours, expected))])
    return np.array(figures)


def bare_trees(data: Path) -> None:
    total, tables = 0, 0
    for table in public_tables(data):
        frame = table.frame()
        numbers = frame[:, :-1].drop(table.categorical, strict=False)
        if table.task == "classification" and numbers.width:
            total += differences(numbers.to_numpy().astype(float), frame[:, -1].to_numpy())
            tables += 1
    heading(
        f"Rows, from the number columns of {tables} tables",
        "Count",
        "m2cgen differs",
        "dtree-export differs",
    )
    for kind, counts in zip(("Training rows", "Beside thresholds"), total, strict=True):
        row(kind, *(f"{count:,}" for count in counts))


def whole_pipelines(data: Path) -> None:
    total, count = 0, 0
    for table in public_tables(data):
        frame = to_pandas(table.frame())
        x, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        categorical = [name for name in table.categorical if name in x]
        # Before pandas 3, a missing text would be None, which the imputer does not fill.
        x = x.fillna(np.nan)
        for pipeline in pipelines(x, categorical, table.task):
            total += pipeline_differences(pipeline.fit(x, y), x, categorical)
            count += 1
    heading(f"Rows, for {count} pipelines", "Count", "dtree-export differs")
    for kind, counts in zip(PIPELINE_ROWS, total, strict=True):
        row(kind, *(f"{count:,}" for count in counts))


def main() -> None:
    parts = {"trees": bare_trees, "pipelines": whole_pipelines}
    given = options(__doc__, tuple(parts))
    for name in given.only:
        parts[name](given.data)


if __name__ == "__main__":
    main()
