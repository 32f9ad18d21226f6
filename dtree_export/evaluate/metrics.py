"""Each score, for `train`, `evaluate` and `diff` alike."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Floats, Ints, is_run_start

# Log loss takes no probability as less than this, so that one row cannot make it endless.
LEAST_PROBABILITY = 1e-6


class RegressionScores(NamedTuple):
    r2: float | None  # None if every true answer is the same
    mae: float
    rmse: float


def accuracy(truth: NDArray[Any], predicted: NDArray[Any], weights: Floats | None = None) -> float:
    return float(np.average(truth == predicted, weights=weights))


def regression_scores(
    truth: Floats, predicted: Floats, weights: Floats | None = None
) -> RegressionScores:
    def mean(amounts: Floats) -> float:
        return float(np.average(amounts, weights=weights))

    # Scaling by a power of two is exact, and keeps the squares of huge numbers finite.
    scale = 2.0 ** (math.frexp(max(np.abs(truth).max(), np.abs(predicted).max()))[1] - 1)
    scaled = truth / scale
    errors = scaled - predicted / scale
    squared, variance = mean(errors**2), mean((scaled - mean(scaled)) ** 2)
    r2 = 1 - squared / variance if variance and truth.min() < truth.max() else None
    return RegressionScores(r2, mean(np.abs(errors)) * scale, math.sqrt(squared) * scale)


class ProbabilityScores(NamedTuple):
    auc: float | None  # None if every true answer is the same
    log_loss: float
    brier: float


def probability_scores(
    truth: Ints, stops: Ints, nodes: Sequence[Mapping[int, float]], weights: Floats | None = None
) -> ProbabilityScores:
    """Score rows that each have the probabilities, by class's code, of the node at their stop.

    The Brier score is summed over the classes, which for two classes is twice the usual one.
    Only probabilities above 0 are looked at, so that many classes cost no more than they hold.
    """
    weights = np.full(len(truth), 1 / len(truth)) if weights is None else weights / weights.sum()
    node = np.arange(len(nodes)).repeat(list(map(len, nodes)))  # (entries,)
    label = np.array([code for each in nodes for code in each], int)
    chance = np.array([share for each in nodes for share in each.values()])
    classes = max(label.max(), truth.max()) + 1
    keys, pair = np.unique(
        np.append(node * classes + label, stops * classes + truth), return_inverse=True
    )
    # For each entry, the weight of the node's rows that have its class, and of all its rows.
    hits = np.bincount(pair[len(node) :], weights, len(keys)).astype(float)[pair[: len(node)]]
    rows = np.bincount(stops, weights, len(nodes)).astype(float)[node]
    surprise = np.log(np.maximum(chance, LEAST_PROBABILITY))
    log_loss = -hits @ surprise - max(1 - hits.sum(), 0) * math.log(LEAST_PROBABILITY)
    brier = 1 + rows @ chance**2 - 2 * hits @ chance
    totals = np.bincount(truth, weights, classes)
    present = np.flatnonzero(totals)
    order = np.lexsort((-chance, label))
    by_class = np.split(order, label[order].searchsorted(np.arange(1, classes)))
    areas = [
        _area(chance[own], hits[own], rows[own] - hits[own], totals[code])
        for code in (present if len(present) > 1 else ())
        for own in [by_class[code]]
    ]
    auc = float(np.average(areas, weights=totals[present])) if areas else None
    return ProbabilityScores(auc, float(log_loss), max(float(brier), 0))


def _area(chance: Floats, hits: Floats, misses: Floats, total: float) -> float:
    """The area under one class's ROC curve, from its nodes in falling order of probability."""
    ends = np.roll(is_run_start(chance), -1)
    # The rows that no entry covers tie at probability 0, and close the curve.
    caught = np.concatenate([[0], hits.cumsum()[ends] / total, [1]])
    false = np.concatenate([[0], misses.cumsum()[ends] / (1 - total), [1]])
    return float(np.trapezoid(caught, false))
