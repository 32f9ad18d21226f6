"""Reads the estimator at the end of a pipeline as a model of the columns that it is given."""

import math
import os
from typing import Any

import numpy as np
from sklearn import tree as sklearn_tree

from dtree_export.formats.sklearn.flows import Flow
from dtree_export.formats.sklearn.raw_features import as_value
from dtree_export.formats.sklearn.refusal import class_name, refuse, refuse_unfitted
from dtree_export.formats.sklearn.steps import follow
from dtree_export.model.columns import Column, Value
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import CURRENT, MAX_DEPTH, Model, Node, Stats
from dtree_export.support.floats import equivalent_double

_TREES = (
    sklearn_tree.DecisionTreeClassifier,
    sklearn_tree.DecisionTreeRegressor,
    sklearn_tree.ExtraTreeClassifier,
    sklearn_tree.ExtraTreeRegressor,
)
_ENSEMBLE_MODULES = ("sklearn.ensemble", "lightgbm", "xgboost", "catboost")
# The values of `split_kind`, which scikit-learn has from 1.10.
_THRESHOLD, _SET = 0, 1


def is_ours(estimator: Any) -> bool:
    # By name, as the estimators are a layer above this one.
    return type(estimator).__module__ == "dtree_export.sklearn"


def check_estimator(estimator: Any) -> None:
    """Refuse all but one fitted tree that the format can hold."""
    name = type(estimator).__name__
    if isinstance(estimator, str | os.PathLike):
        refuse(
            "a path, as it runs no pickle",
            "If you trust the file, load it with `joblib.load`, and pass the model.",
        )
    if type(estimator).__module__.startswith(_ENSEMBLE_MODULES):
        refuse(
            f"a {name}, which is an ensemble of many trees",
            "For one tree that imitates it, use `train` on a table of its predictions.",
        )
    if type(estimator) not in _TREES and not is_ours(estimator):
        refuse(class_name(estimator))
    if not hasattr(estimator, "tree_"):
        refuse_unfitted(estimator)
    if is_ours(estimator):
        return
    if estimator.n_outputs_ > 1:
        refuse(f"a {name} with several targets", "Fit a tree for each.")
    if (depth := estimator.tree_.max_depth) > MAX_DEPTH:
        refuse(f"a {name} of depth {depth}, past the limit of {MAX_DEPTH}", "Set its max_depth.")


def input_names(step: Any) -> list[str]:
    numbered = [f"col{at + 1}" for at in range(step.n_features_in_)]
    return [str(name) for name in getattr(step, "feature_names_in_", numbered)]


def read_tree(estimator: Any, flows: list[Flow]) -> tuple[Model, dict[str, Flow]]:
    """Return the model, and the flow behind each of its features."""
    if is_ours(estimator):
        model = estimator.tree_.model
        by_name = dict(zip(input_names(estimator), flows, strict=True))
        return model, {name: by_name[name] for name in model.by_name}
    inputs = {str(at): flow for at, flow in enumerate(_natively_encoded(estimator, flows))}
    labels = tuple(as_value(label, "target") for label in getattr(estimator, "classes_", ()))
    model = Model(
        Column("target", "category" if labels else "number", labels),
        tuple(Column(name, "number", blanks=None) for name in inputs),
        _root(estimator.tree_, labels),
        training={"algorithm": "scikit-learn", "rows": int(estimator.tree_.n_node_samples[0])},
        counted=CURRENT,
    )
    return model, inputs


def _natively_encoded(estimator: Any, flows: list[Flow]) -> list[Flow]:
    """Apply the encoder that a tree with `categorical_features` has within it."""
    is_categorical = getattr(estimator, "is_categorical_", None)
    if is_categorical is None:
        return flows
    places = np.flatnonzero(is_categorical).tolist()
    codes = follow(estimator._categorical_encoder, [flows[at] for at in places])
    encoded = dict(zip(places, codes, strict=True))
    return [encoded.get(at, flow) for at, flow in enumerate(flows)]


def _root(tree: Any, labels: tuple[Value, ...]) -> Node:
    records = tree.__getstate__()["nodes"]
    nodes = _as_leaves(tree, labels)
    # A child's number is above its parent's.
    for index in np.flatnonzero(tree.children_left >= 0)[::-1].tolist():
        record = records[index]
        children = nodes[record["left_child"]], nodes[record["right_child"]]
        nodes[index] = nodes[index]._replace(split=_split(record), children=children)
    return nodes[0]


def _as_leaves(tree: Any, labels: tuple[Value, ...]) -> list[Node]:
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


def _split(record: Any) -> Split:
    name, missing = str(record["feature"]), int(not record["missing_go_to_left"])
    kind = record["split_kind"] if "split_kind" in record.dtype.names else _THRESHOLD
    if kind == _SET:
        bits = record["left_cat_bitset"][:, None] >> np.arange(32, dtype=np.uint32) & 1
        return Subset(name, (tuple(np.flatnonzero(bits).tolist()), ()), missing, other=1)
    if kind != _THRESHOLD:
        refuse('categorical_features with splitter="random"', 'Fit it with splitter="best".')
    if record["threshold"] == math.inf:
        return IsMissing(name, 1)
    # The tree rounds its input to 32 bits.
    return Threshold(name, equivalent_double(float(record["threshold"])), missing)
