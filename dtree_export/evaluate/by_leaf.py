"""How each leaf does on a table: a gains table whose rows are rules."""

import math
from collections import defaultdict

import numpy as np

from dtree_export.evaluate.leaf_table import LeafScore
from dtree_export.evaluate.scoring import Routed, unit_of
from dtree_export.model.columns import Value
from dtree_export.model.conditions import RuleWriter
from dtree_export.model.paths import outline
from dtree_export.model.tree import Model, Node
from dtree_export.support.arrays import Floats, Ints

# The normal deviate of a 95% interval.
_Z = 1.959964


def leaf_scores(routed: Routed, positive: Value | None) -> tuple[LeafScore, ...]:
    """Score each leaf, and each split at which rows stop.

    The order is the tree's own, highest rate first, so that the table cannot flatter it.
    """
    model, stops = routed.model, routed.stops
    weights = np.ones(len(stops)) if routed.weights is None else routed.weights
    unit = unit_of(weights)
    weights = weights / unit
    labels = [node.prediction if positive is None else positive for node in model.nodes]
    outcomes, scale, totals = _outcomes(routed, labels, weights)

    def sums(amounts: Floats | Ints | None) -> list[float]:
        return list(np.bincount(stops, amounts, len(model.nodes)).tolist())

    squared = routed.groups.squares / unit / unit if routed.groups else weights**2
    rows, weight, squares, hits = map(sums, (routed.rows, weights, squared, weights * outcomes))
    rates = np.array(hits) / np.maximum(weight, np.finfo(float).tiny)
    scatter = sums(weights * (outcomes - rates[stops]) ** 2)
    whole, caught = float(weights.sum()), defaultdict[Value | None, float](float)
    scores = []
    for at, rule in _ranked_rules(model, labels, rows):
        node, label = model.nodes[at], None if model.is_regression else labels[at]
        trained = float(node.prediction) if label is None else _share(node, label)
        caught[label] += hits[at]
        total, rate, interval = totals[label], float(rates[at]), None
        if squares[at]:
            # Kish's effective sample size, which without weights is the rows.
            size = weight[at] ** 2 / squares[at]
            interval = (
                _mean_interval(rate, scatter[at] / weight[at], size)
                if label is None
                else _wilson_interval(rate, size)
            )
        scores.append(
            LeafScore(
                node=at + 1,
                rule=rule,
                answer=node.prediction,
                label=label,
                rows=int(rows[at]),
                training_rate=None if model.is_stale else trained,
                rate=rate * scale if rows[at] else None,
                low=interval[0] * scale if interval else None,
                high=interval[1] * scale if interval else None,
                lift=rate * whole / total if rows[at] and total else None,
                caught=min(round(caught[label] / total, 14), 1) if total else None,
            )
        )
    return tuple(scores)


def _outcomes(
    routed: Routed, labels: list[Value], weights: Floats
) -> tuple[Floats, float, dict[Value | None, float]]:
    """Return what each row adds to its leaf's rate, in what unit, and each label's total."""
    if routed.model.is_regression:
        scale = unit_of(np.abs(routed.truth))
        outcomes = routed.truth / scale
        # A share of a total means nothing where numbers can cancel.
        return outcomes, scale, {None: float(weights @ outcomes) if outcomes.min() >= 0 else 0}
    wanted = np.array([routed.model.target.positions[label] for label in labels])
    totals = np.bincount(routed.truth, weights, len(routed.labels)).tolist()
    is_hit = routed.truth == wanted[routed.stops]
    return is_hit.astype(float), 1, dict(zip(routed.labels, totals, strict=True))


def _ranked_rules(model: Model, labels: list[Value], rows: list[float]) -> list[tuple[int, str]]:
    writer, rules = RuleWriter(model.by_name), []
    for path in outline(model, every_stop=True):
        at = model.number(path.node) - 1
        if path.is_end and (rows[at] or not path.is_stop):
            rules.append((at, writer.rule(path.box) + " (no branch)" * path.is_stop))

    def rank(pair: tuple[int, str]) -> tuple[int, float]:
        node, label = model.nodes[pair[0]], labels[pair[0]]
        if model.is_regression:
            return 0, -float(node.prediction)
        chances = model.probabilities(node) or {node.prediction: 1}
        return model.target.positions[label], -chances.get(label, 0)

    return sorted(rules, key=rank)


def _share(node: Node, label: Value) -> float | None:
    shares = node.stats.shares
    return shares.get(label, 0.0) if shares else None


def _wilson_interval(rate: float, rows: float) -> tuple[float, float]:
    """Unlike the normal interval, it stays honest for a rate near 0 or 1, and for few rows."""
    pull = _Z**2 / rows
    reach = math.sqrt(max(pull * rate * (1 - rate), 0) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return 0.0 if rate <= 0 else low, 1.0 if rate >= 1 else high


def _mean_interval(mean: float, variance: float, rows: float) -> tuple[float, float] | None:
    if rows < 2:
        return None
    reach = _Z * math.sqrt(variance / (rows - 1))
    return mean - reach, mean + reach
