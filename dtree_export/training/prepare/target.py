"""The target and the weights, in the form that counting needs.

Weights and a regression's numbers are scaled to whole numbers. Their sums are then exact, so a
tree does not depend on the order of its rows, and subtracting one sum from another loses nothing.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Floats, Ints
from dtree_export.support.threads import PIECE, fill_in_pieces, in_pieces
from dtree_export.tables.columns import Numbers, TypedColumn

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
        return self._gathered(self.goal.labels)

    @cached_property
    def measures(self) -> list[Floats]:
        """What is summed beside the count of rows: the weights, then the moments, if any."""
        both = (self.goal.weights, self.goal.moments)
        return [self._gathered(measure) for measure in both if measure is not None]

    def prepare(self) -> None:
        """Work out what counting needs, before threads share the sample and wait on each other."""
        _ = self.labels, self.measures, self.class_and_node

    def _gathered(self, column: NDArray[Any]) -> NDArray[Any]:
        return fill_in_pieces(
            np.empty(len(self.rows), column.dtype), lambda part: column.take(self.rows[part])
        )

    def _places(self, part: slice) -> Ints:
        return self.goal.labels.take(self.rows[part]) * np.intp(self.nodes) + self.node[part]

    @cached_property
    def class_and_node(self) -> Ints:
        """Each row's place in an array of (classes, nodes)."""
        return fill_in_pieces(np.empty(len(self.rows), np.intp), self._places)

    @cached_property
    def totals(self) -> Floats:
        """The rows and then each measure, as (1 + measures, classes, nodes)."""
        size, measures = self.goal.classes * self.nodes, self.measures

        def sums(part: slice) -> Floats:
            places, amounts = self._places(part), (None, *(m[part] for m in measures))
            return np.array([np.bincount(places, amount, size) for amount in amounts], float)

        parts = in_pieces(len(self.rows), sums, max(PIECE, 4 * size))
        return reduce(np.add, parts).reshape(-1, self.goal.classes, self.nodes)

    def of_nodes(self, wanted: Ints) -> "Sample":
        """Keep the rows of some nodes, which are numbered anew. `wanted` is in rising order."""
        if len(wanted) == self.nodes:
            return self
        renumbered = np.full(self.nodes, -1)
        renumbered[wanted] = np.arange(len(wanted))

        def keep(part: slice) -> tuple[Ints, Ints]:
            node = renumbered.take(self.node[part])
            kept = (node >= 0).nonzero()[0]
            return self.rows[part].take(kept), node.take(kept)

        rows, node = map(np.concatenate, zip(*in_pieces(len(self.rows), keep), strict=True))
        return Sample(self.goal, rows, node, len(wanted))
