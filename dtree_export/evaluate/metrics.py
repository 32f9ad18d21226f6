"""Accuracy, R², MAE and RMSE, for `train`, `evaluate` and `diff` alike."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Floats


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
