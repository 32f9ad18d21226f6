"""How often exported code differs from the scikit-learn tree that it came from."""

import math
from typing import Any

import m2cgen
import numpy as np
from measure import function_in, heading, options, public_tables, row
from sklearn.tree import DecisionTreeClassifier

import dtree_export as dt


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


def main() -> None:
    total, tables = 0, 0
    for table in public_tables(options(__doc__).data):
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


if __name__ == "__main__":
    main()
