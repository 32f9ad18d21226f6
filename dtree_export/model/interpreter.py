"""The one rule that turns a row into an answer. All else is checked against it."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, get_args

from dtree_export.errors import (
    MissingFeatureError,
    ModelError,
    UnseenValueError,
    WrongTypeError,
    check_choice,
    option,
)
from dtree_export.model.columns import Column, Value, kind_of
from dtree_export.model.splits import Split, Subset, Threshold
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted

Unseen = Literal["error", "fallback"]
Row = Mapping[str, Any] | Sequence[Any]
# A row as the walk compares it: numbers as floats, and missing values as None.
Checked = Mapping[str, Value | None]


def classify(model: Model, row: Row, unseen: Unseen = "error") -> Value:
    """Return the tree's answer for one row."""
    return answering_node(model, row, unseen).prediction


def answering_node(model: Model, row: Row, unseen: Unseen = "error") -> Node:
    """Return the node at which a row stops."""
    return path(model.root, check_row(model, row, unseen))[-1][0]


def path(root: Node, checked: Checked) -> list[tuple[Node, int | None]]:
    """Return each node that a row passes, with the child that it takes. The last takes none."""
    steps: list[tuple[Node, int | None]] = []
    node = root
    while node.split and (child := choose(node.split, checked[node.split.feature])) is not None:
        steps.append((node, child))
        node = node.children[child]
    return [*steps, (node, None)]


def choose(split: Split, value: Any) -> int | None:
    """Return the child that takes a checked value (None is missing), if any does."""
    if value is None:
        return split.missing
    if isinstance(split, Threshold):
        return split.low if value <= split.threshold else split.high
    if isinstance(split, Subset):
        return split.child_of.get(value, split.other)
    return 1 - split.missing


def check_row(model: Model, row: Row, unseen: Unseen = "error") -> dict[str, Value | None]:
    """Return the value of each feature that the tree splits on, None where it is missing."""
    check_choice("unseen", unseen, get_args(Unseen))
    named = _by_name(model, row)
    # Asking `keys` keeps a defaultdict from making a value up.
    keys = named.keys()
    checked = {}
    for feature in model.used:
        if feature.name not in keys:
            raise MissingFeatureError(
                f"The row has no {feature.name!r}. If its value is missing, pass None."
            )
        checked[feature.name] = check_value(feature, named[feature.name], unseen)
    return checked


def _by_name(model: Model, row: Any) -> Any:
    if hasattr(row, "keys"):
        return row
    if hasattr(row, "_asdict"):
        return row._asdict()
    if isinstance(row, str | bytes) or not hasattr(row, "__getitem__"):
        raise WrongTypeError(f"A row is a mapping or a sequence, not {type(row).__name__}.")
    if len(row) != len(model.features):
        raise WrongTypeError(
            f"The row has {counted(len(row), 'value')}, and the tree has these features: "
            f"{', '.join(model.by_name)}."
        )
    return dict(zip(model.by_name, row, strict=True))


def check_value(feature: Column, raw: Any, unseen: Unseen) -> Value | None:
    """Return one cell as the walk compares it: numbers as floats, missing as None."""
    value = plain(raw)
    if isinstance(value, str):
        value = feature.aliases.get(value, value) if value else None
    if value is None:
        return None
    if not isinstance(value, Value) or kind_of(value) != feature.kind:
        raise WrongTypeError(f"{feature.name!r} must be a {feature.kind}, not {raw!r}.")
    if feature.type == "category" and unseen == "error" and value not in feature.positions:
        raise UnseenValueError(
            f"{feature.name!r} has the value {raw!r}, which the tree has not seen. "
            f"To answer anyway, use {option('unseen', 'fallback')}."
        )
    return value


def plain(value: Any) -> object:
    """Return a scalar of Python, NumPy or pandas as a str, float or bool, or None if missing."""
    if getattr(value, "shape", None) == () and value.dtype.kind in "bU":
        value = value.item()
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real | Decimal):
        try:
            number = float(value)
        except OverflowError:
            return -math.inf if value < 0 else math.inf
        return None if math.isnan(number) else number
    # By name, so that pandas need not be installed.
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def require_probabilities(model: Model) -> None:
    """Refuse a tree in which some node cannot give probabilities."""
    if model.is_regression:
        raise ModelError(
            f"A regression tree has no probabilities. Leave out {option('proba', True)}."
        )
    if not all(node.stats.weights or node.stats.counts for node in model.nodes):
        raise ModelError(
            "Probabilities need `counts` or `weights` in every node, and this tree lacks them. "
            f"Train it from its table, or leave out {option('proba', True)}."
        )


def probabilities(model: Model, node: Node) -> list[float]:
    """Return a node's probability for each class. `require_probabilities` must have passed."""
    shares = node.stats.shares or {}
    return [shares.get(label, 0.0) for label in model.target.values]
