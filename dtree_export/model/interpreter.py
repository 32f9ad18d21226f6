"""Turns one row into an answer, in the plainest way. All else is checked against it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from dtree_export.errors import (
    MissingFeatureError,
    ModelError,
    UnseenValueError,
    WrongTypeError,
    check_choice,
    option,
)
from dtree_export.model.columns import Column, Value
from dtree_export.model.figures import STALE
from dtree_export.model.splits import Split, Subset, Threshold
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, quoted

Unseen = Literal["auto", "error", "fallback"]
Row = Mapping[str, Any] | Sequence[Any]
# A row as the walk compares it: numbers as floats, and missing values as None.
Checked = Mapping[str, Value | None]


def classify(model: Model, row: Row, unseen: Unseen = "auto") -> Value:
    """Return the tree's answer for one row."""
    return answering_node(model, row, unseen).prediction


def answering_node(model: Model, row: Row, unseen: Unseen = "auto") -> Node:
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


def check_row(model: Model, row: Row, unseen: Unseen = "auto") -> dict[str, Value | None]:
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
        rule, cell = model.rules[feature.name], named[feature.name]
        checked[feature.name] = value = rule.read(cell)
        if rule.is_unseen(value) and refuses_unseen(feature, unseen):
            raise UnseenValueError(unseen_problem(feature, cell))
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


def refuses_unseen(feature: Column, unseen: Unseen) -> bool:
    """Tell whether a category that the tree has not seen is an error in this feature."""
    return unseen == "error" or (unseen == "auto" and not feature.open)


def unseen_problem(feature: Column, cell: object) -> str:
    return (
        f"{feature.name!r} has the value {quoted(cell)}, which the tree has not seen. "
        f"To answer anyway, use {option('unseen', 'fallback')}."
    )


def require_probabilities(model: Model) -> None:
    """Refuse a tree in which some node cannot give probabilities."""
    if model.is_regression:
        raise ModelError(
            f"A regression tree has no probabilities. Leave out {option('proba', True)}."
        )
    if model.is_stale:
        raise ModelError(f"{STALE} Until then it gives labels, and no probabilities.")
    if not model.has_probabilities:
        raise ModelError(
            "Probabilities need `counts` or `weights` in every node, and this tree lacks them. "
            f"Train it from its table, or leave out {option('proba', True)}."
        )


def probabilities(model: Model, node: Node) -> list[float]:
    """Return a node's probability for each class. `require_probabilities` must have passed."""
    shares = model.probabilities(node) or {}
    return [shares.get(label, 0.0) for label in model.target.values]
