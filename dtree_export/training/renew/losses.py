"""How well a tree's leaves fit the rows, by which one shape of tree is weighed against another."""

import numpy as np

from dtree_export.support.arrays import Floats, Ints
from dtree_export.training.tasks.task import Task


def _row_weights(task: Task, rows: Ints) -> Floats:
    """Return the weights that a tree is grown by, with a mean row weighing 1."""
    target = task.target
    return np.ones(len(rows)) if target.weights is None else target.weights.take(rows) / target.unit


def row_losses(task: Task, rows: Ints, groups: Ints) -> Floats:
    """Return each row's weighted squared error about its group's mean.

    For classes that is the Brier score. Unlike the count of mistakes it sees a change of risk,
    and unlike the log loss it is not ruled by a few rare rows.
    """
    target, weights = task.target, _row_weights(task, rows)
    totals = np.bincount(groups, weights)
    if target.moments is not None:
        numbers = target.moments.take(rows) / weights
        errors: Floats = numbers - np.bincount(groups, numbers * weights)[groups] / totals[groups]
        return errors**2 * weights
    keys = groups.astype(np.int64) * target.classes + target.labels.take(rows)
    cells, cell = np.unique(keys, return_inverse=True)
    shares = np.bincount(cell, weights) / totals.take(cells // target.classes)
    squares = np.bincount(cells // target.classes, shares**2)
    losses: Floats = (1 - 2 * shares.take(cell) + squares.take(groups)) * weights
    return losses
