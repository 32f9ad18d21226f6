"""Converts a fitted scikit-learn tree into one that gives the same answers from raw columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dtree_export.errors import ModelError, OptionError
from dtree_export.formats.dtree.document import check_document, to_document
from dtree_export.model.cells import plain
from dtree_export.model.columns import Column, Value, tidy_number
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import CURRENT, MAX_DEPTH, Model, Node, Stats

try:
    from sklearn.pipeline import Pipeline
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
except ModuleNotFoundError:
    raise ModelError("from_sklearn needs scikit-learn: pip install scikit-learn") from None

from dtree_export.formats.sklearn.encodings import Input, follow, follow_native, refuse

# The values of `split_kind`, which scikit-learn has from 1.10.
_THRESHOLD, _SET = 0, 1


def convert(fitted: Any, names: Sequence[str] | None, target: str) -> Model:
    """Return the model of a tree, or of a pipeline that ends in one."""
    steps, estimator = _unwrapped(fitted)
    columns = _column_names(steps, estimator, names)
    inputs = [Input(raw) for raw in range(len(columns))]
    for step in steps:
        inputs = follow(step, inputs)
    inputs = follow_native(estimator, inputs)
    features = _features(columns, inputs)
    labels = tuple(_value(label, target) for label in getattr(estimator, "classes_", ()))
    root = _root(estimator.tree_, inputs, features, labels)
    model = Model(
        Column(target, "category" if labels else "number", labels),
        tuple(features[raw] for raw in sorted(features)),
        root,
        {"columns": [*columns, target]},
        {"algorithm": "scikit-learn", "rows": int(estimator.tree_.n_node_samples[0])},
        counted=CURRENT,
    )
    check_document(to_document(model), "The converted tree")
    return model


def _unwrapped(fitted: Any) -> tuple[list[Any], Any]:
    steps = []
    while type(fitted) is Pipeline:
        steps += [step for _, step in fitted.steps[:-1] if step not in (None, "passthrough")]
        fitted = fitted.steps[-1][1]
    name = type(fitted).__name__
    if type(fitted) not in (DecisionTreeClassifier, DecisionTreeRegressor):
        refuse(name)
    if not hasattr(fitted, "tree_"):
        refuse(f"a {name} that is not fitted")
    if fitted.n_outputs_ > 1:
        refuse(f"a {name} with several targets")
    if fitted.tree_.max_depth > MAX_DEPTH:
        refuse(f"a {name} of depth {fitted.tree_.max_depth}, past the limit of {MAX_DEPTH}")
    return steps, fitted


def _column_names(steps: list[Any], estimator: Any, names: Sequence[str] | None) -> list[str]:
    first = [*steps, estimator][0]
    if not hasattr(first, "n_features_in_"):
        refuse(f"a {type(first).__name__} that is not fitted")
    count = first.n_features_in_
    if names is None:
        names = getattr(first, "feature_names_in_", [f"col{at + 1}" for at in range(count)])
    if isinstance(names, str) or len(names) != count:
        raise OptionError(f"names must list the {count} columns that the model was fitted on.")
    return [str(name) for name in names]


def _is_missing(category: Any) -> bool:
    return plain(category) in (None, "")


def _value(category: Any, column: str) -> Value:
    value = plain(category)
    if not isinstance(value, Value):
        refuse(f"the {type(category).__name__} values of {column!r}")
    if isinstance(value, float):
        # A whole number past 2^53 must stay as it is, for the format's check to refuse.
        return int(category) if isinstance(category, int | np.integer) else tidy_number(value)
    return str(value) if isinstance(value, str) else value


def _features(columns: list[str], inputs: list[Input]) -> dict[int, Column]:
    features: dict[int, Column] = {}
    seen: dict[int, Any] = {}
    for column in inputs:
        name, categories = columns[column.raw], column.categories
        if column.raw in seen and seen[column.raw] is categories:
            continue
        seen[column.raw] = categories
        values = tuple(_value(x, name) for x in categories or () if not _is_missing(x))
        feature = Column(name, "category" if values else "number", values)
        if features.setdefault(column.raw, feature) != feature:
            refuse(f"a pipeline that reads {name!r} in two ways")
    return features


def _root(
    tree: Any, inputs: list[Input], features: dict[int, Column], labels: tuple[Value, ...]
) -> Node:
    records = tree.__getstate__()["nodes"]
    nodes = _leaves(tree, labels)
    # A child's number is above its parent's.
    for index in np.flatnonzero(tree.children_left >= 0)[::-1].tolist():
        record = records[index]
        column = inputs[record["feature"]]
        feature = features[column.raw]
        left, right = nodes[record["left_child"]], nodes[record["right_child"]]
        if column.categories is None:
            split, is_swapped = _number_split(record, feature)
        else:
            split, is_swapped = _category_split(record, column, feature)
        children = (right, left) if is_swapped else (left, right)
        nodes[index] = nodes[index]._replace(split=split, children=children)
    return nodes[0]


def _leaves(tree: Any, labels: tuple[Value, ...]) -> list[Node]:
    """Return every node as if it were a leaf."""
    values, rows = tree.value[:, 0], tree.n_node_samples
    if not labels:
        pairs = zip(values[:, 0].tolist(), rows.tolist(), strict=True)
        return [Node(mean, Stats(rows=count)) for mean, count in pairs]
    amounts = values * tree.weighted_n_node_samples[:, None]
    whole = np.rint(amounts).astype(int)
    is_counted = np.allclose(amounts, whole, 1e-12, 0) and (whole.sum(axis=1) == rows).all()
    nodes = []
    for best, row in zip(values.argmax(axis=1), whole if is_counted else amounts, strict=True):
        present = {labels[at]: row[at].item() for at in np.flatnonzero(row > 0)}
        stats = Stats(counts=present) if is_counted else Stats(weights=present)
        nodes.append(Node(labels[best], stats))
    return nodes


def equivalent_double(threshold: float) -> float:
    """Return the largest double whose 32-bit rounding is at most the threshold."""
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    middle = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    # The double half way between two floats rounds to the even one.
    return middle if np.float32(middle) == below else math.nextafter(middle, -math.inf)


def _number_split(record: Any, feature: Column) -> tuple[Split, bool]:
    """Return a node's split, and whether its first child is scikit-learn's right one."""
    if record["threshold"] == math.inf:
        return IsMissing(feature.name), True
    threshold = equivalent_double(float(record["threshold"]))
    return Threshold(feature.name, threshold, missing=int(not record["missing_go_to_left"])), False


def _goes_right(record: Any, codes: Any) -> list[bool]:
    kind = record["split_kind"] if "split_kind" in record.dtype.names else _THRESHOLD
    if kind == _THRESHOLD:
        goes_left = codes.astype(np.float32).astype(float) <= record["threshold"]
    elif kind == _SET:
        word, bit = np.divmod(np.nan_to_num(codes).astype(int), 32)
        goes_left = record["left_cat_bitset"][word] >> bit & 1
    else:
        refuse('categorical_features with splitter="random"')
    sides: list[bool] = (
        np.where(np.isnan(codes), record["missing_go_to_left"], goes_left) == 0
    ).tolist()
    return sides


def _category_split(record: Any, column: Input, feature: Column) -> tuple[Split, bool]:
    """As `_number_split`. The child for unseen values comes last."""
    categories = column.categories or ()
    sides = _goes_right(record, column.codes())
    unknown = sides[len(categories) :]
    pairs = list(zip(categories, sides, strict=False))
    missing = {side for category, side in pairs if _is_missing(category)}
    if not any(plain(category) is None for category in categories):
        missing.update(unknown)
    if len(missing) > 1:
        refuse(f"a split that tells apart None, NaN or empty text in {feature.name!r}")
    present = [side for category, side in pairs if not _is_missing(category)]
    sets: tuple[list[Value], list[Value]] = ([], [])
    for value, side in zip(feature.values, present, strict=True):
        sets[side].append(value)
    other = unknown[0] if unknown else len(sets[1]) >= len(sets[0])
    is_rest = len(sets[other]) >= max(len(sets[not other]), 2)
    groups = tuple(sets[not other]), () if is_rest else tuple(sets[other])
    missing_child = int(other in missing) if missing else None
    if not any(groups) and missing_child == 0:
        return IsMissing(feature.name), not other
    return Subset(feature.name, groups, missing_child, other=1), not other
