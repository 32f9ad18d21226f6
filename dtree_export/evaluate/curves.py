"""The cumulative gains curve and the calibration plot, as points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtree_export.evaluate.leaf_table import LeafScore
from dtree_export.evaluate.scoring import Routed
from dtree_export.model.columns import Value
from dtree_export.model.tree import Model, Node
from dtree_export.support.arrays import Floats

_MOST_CURVES = 6
_MOST_CORNERS = 200
# Past so many leaves, those that predict alike are pooled into groups of about equal size.
_MOST_POINTS, _GROUPS = 20, 10


class Gains(NamedTuple):
    """The share of the rows taken, best first, against that of `label` or of the total caught."""

    label: Value | None
    points: list[tuple[float, float]]


class Point(NamedTuple):
    """A leaf's predicted and actual rate, or those of several leaves together."""

    nodes: list[int]
    rows: int
    predicted: float
    actual: float
    low: float | None = None
    high: float | None = None


def gains(routed: Routed, weights: Floats) -> list[Gains]:
    """Return the positive class's curve, or the largest classes', or that of a regression."""
    model = routed.model
    if model.is_regression:
        # A share of a total means nothing where numbers can cancel.
        if routed.truth.min() < 0 or not routed.truth.any():
            return []
        return [_curve(routed, None, weights, weights * (routed.truth / routed.truth.max()))]
    totals = dict(zip(routed.labels, np.bincount(routed.truth, weights), strict=False))
    labels = model.target.values if model.positive is None else [model.positive]
    largest = sorted((x for x in labels if totals.get(x)), key=lambda label: -totals[label])
    return [
        _curve(routed, label, weights, weights * (routed.truth == model.target.positions[label]))
        for label in largest[:_MOST_CURVES]
    ]


def _curve(routed: Routed, label: Value | None, weights: Floats, hits: Floats) -> Gains:
    model = routed.model
    # Rows that the tree ranks alike are taken together, so that their order cannot matter.
    ranks = [-_prediction(model, node, label) for node in model.nodes]
    place = np.unique(ranks, return_inverse=True)[1][routed.stops]
    taken, caught = (np.append(0, np.bincount(place, each).cumsum()) for each in (weights, hits))
    taken, caught = taken / taken[-1], caught / caught[-1]
    kept = np.unique((taken * _MOST_CORNERS * 10).round(), return_index=True)[1]
    if len(kept) > _MOST_CORNERS:
        kept = np.unique((taken * _MOST_CORNERS).round(), return_index=True)[1]
    corners = zip(taken[kept].round(5).tolist(), caught[kept].round(5).tolist(), strict=True)
    return Gains(label, list(dict.fromkeys([*corners, (1.0, 1.0)])))


def _prediction(model: Model, node: Node, label: Value | None) -> float:
    if label is None:
        return float(node.prediction)
    return (model.probabilities(node) or {node.prediction: 1}).get(label, 0)


def calibration(routed: Routed, weights: Floats, leaves: Sequence[LeafScore]) -> list[Point]:
    """Return what the leaves predict beside what their rows had. It needs probabilities."""
    model = routed.model
    if not (model.is_regression or model.has_probabilities):
        return []
    points = [
        Point([x.node], x.rows, _prediction(model, node, x.label), x.rate, x.low, x.high)
        for x in leaves
        for node in [model.nodes[x.node - 1]]
        if x.rate is not None
    ]
    points.sort(key=lambda point: point.predicted)
    if len(points) <= _MOST_POINTS:
        return points
    sizes = np.bincount(routed.stops, weights)[[point.nodes[0] - 1 for point in points]]
    group = ((sizes.cumsum() - sizes / 2) / sizes.sum() * _GROUPS).astype(int)
    return [
        _pooled([points[at] for at in own], sizes[own] / sizes[own].sum())
        for own in np.split(np.arange(len(points)), np.flatnonzero(np.diff(group)) + 1)
    ]


def _pooled(points: list[Point], shares: Floats) -> Point:
    predicted, actual = shares @ np.array([(point.predicted, point.actual) for point in points])
    nodes = [point.nodes[0] for point in points]
    return Point(nodes, sum(point.rows for point in points), float(predicted), float(actual))
