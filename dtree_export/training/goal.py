"""The target and the weights, in the form that counting needs.

Weights and a regression's numbers are scaled to whole numbers. Their sums are then exact, so a
tree does not depend on the order of its rows, and subtracting one sum from another loses nothing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dtree_export.tables.columns import Numbers, TypedColumn
from dtree_export.training.arrays import Floats, Ints

_SUM_BITS = 50


@dataclass(frozen=True)
class Goal:
    """What a tree should predict for each row."""

    classes: int  # 1 for regression
    labels: Ints  # (rows,), all 0 for regression
    weights: Floats | None  # (rows,), whole
    unit: float  # the mean of `weights`, or 1
    numbers: Floats | None  # (rows,), a regression's target less its median, times `scale`
    moments: Floats | None  # (rows,), whole: `numbers` times weight over `unit`
    scale: int  # a power of two

    def take(self, rows: Ints) -> "Goal":
        """Return the goal of a table that has just these rows."""
        arrays = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        taken: dict[str, Any] = {name: part.take(rows) for name, part in arrays.items()}
        return replace(self, **taken)


def goal_of(target: TypedColumn, weights: Floats | None) -> Goal:
    """Scale a table's target and weights."""
    unit = 1.0
    if weights is not None:
        weights = np.maximum(np.rint(np.ldexp(weights, _filling_power(weights))), 1)
        unit = float(weights.mean())
    if not isinstance(target, Numbers):
        labels = target.codes.astype(np.min_scalar_type(len(target.values)))
        return Goal(len(target.values), labels, weights, unit, None, None, 0)
    # Halving first keeps the difference of two huge numbers finite.
    halves = target.cells / 2
    centred = halves - np.partition(halves, len(halves) // 2)[len(halves) // 2]
    power = _filling_power(centred)
    relative = 1 if weights is None else weights / unit
    if weights is not None:
        power += _filling_power(np.ldexp(centred, power) * relative)
    numbers = np.ldexp(centred, power)
    labels = np.zeros(len(numbers), np.uint8)
    return Goal(1, labels, weights, unit, numbers, np.rint(numbers * relative), power - 1)


def _filling_power(amounts: Floats) -> int:
    """Return the power of two that brings the amounts' total to just under 2^50."""
    sizes = np.sort(np.abs(amounts))
    largest = math.frexp(sizes[-1])[1]
    return _SUM_BITS - largest - math.frexp(np.ldexp(sizes, -largest).sum())[1]


@dataclass(frozen=True)
class Sample:
    """Some rows, each in one of a level's nodes. A row may stand in several nodes."""

    goal: Goal
    rows: Ints  # (n,)
    node: Ints  # (n,)
    nodes: int

    @cached_property
    def labels(self) -> Ints:
        return self.goal.labels.take(self.rows)

    @cached_property
    def class_and_node(self) -> Ints:
        """Each row's place in an array of (classes, nodes)."""
        return self.labels * np.int64(self.nodes) + self.node

    @cached_property
    def measures(self) -> list[Floats]:
        """What is summed beside the count of rows: the weights, then the moments, if any."""
        both = (self.goal.weights, self.goal.moments)
        return [measure.take(self.rows) for measure in both if measure is not None]

    def of_nodes(self, wanted: Ints) -> "Sample":
        """Keep the rows of some nodes, which are numbered anew. `wanted` is in rising order."""
        if len(wanted) == self.nodes:
            return self
        renumbered = np.full(self.nodes, -1)
        renumbered[wanted] = np.arange(len(wanted))
        node = renumbered.take(self.node)
        kept = (node >= 0).nonzero()[0]
        return Sample(self.goal, self.rows.take(kept), node.take(kept), len(wanted))
