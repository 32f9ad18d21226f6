"""Mean decrease in impurity: how much each feature does for a tree, from its statistics."""

from dtree_export.model.columns import Value
from dtree_export.model.tree import Model, Node


def importance(model: Model) -> tuple[str, dict[str, float]]:
    """Return what was measured, and each used feature's share of it, largest first."""
    splits = [(node.split.feature, node) for node in model.nodes if node.split]
    # Answers are scaled to at most 1, as their squares could overflow.
    scale = 1.0
    if model.is_regression:
        scale = max(abs(float(node.prediction)) for node in model.nodes) or 1.0
    gains = [_gain(node, scale) for _, node in splits]
    measure = "fall in squared error" if model.is_regression else "fall in Gini impurity"
    if not any(gains):
        measure, gains = "splits", [1.0] * len(splits)
    totals = dict.fromkeys((feature.name for feature in model.used), 0.0)
    for (name, _), gain in zip(splits, gains, strict=True):
        totals[name] += gain
    whole = sum(totals.values())
    ranked = sorted(totals, key=lambda name: -totals[name])
    return measure, {name: totals[name] / whole for name in ranked}


def ignored(model: Model) -> list[str]:
    """Return the features, and the training table's other columns, that play no part in it."""
    weight = str((model.training or {}).get("weight", ""))
    taken = {model.target.name, weight, *(feature.name for feature in model.used)}
    names = dict.fromkeys([*model.source_columns, *model.by_name])
    return [name for name in names if name not in taken]


def _gain(node: Node, scale: float) -> float:
    """Both falls are the children's squared distances from their parent, times their weight."""
    _, parent = _mean(node, scale)
    gain = 0.0
    for child in node.children if parent else ():
        weight, mean = _mean(child, scale)
        gain += weight * sum((mean.get(k, 0) - parent.get(k, 0)) ** 2 for k in parent | mean)
    return gain


def _mean(node: Node, scale: float) -> tuple[float, dict[Value, float]]:
    if node.stats.rows is not None:
        return node.stats.rows, {"answer": float(node.prediction) / scale}
    return sum((node.stats.weights or node.stats.counts or {}).values()), node.stats.shares or {}
