"""The target in the form that counting needs, and the rows that are in each node of a level.

Weights and a regression's numbers are scaled to whole numbers (fixed point). Their sums are then
exact, so a tree does not depend on the order of its rows, and histogram subtraction loses nothing.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Floats, Ints
from dtree_export.support.threads import PIECE, fill_in_pieces, in_pieces

_SUM_BITS = 50


@dataclass(frozen=True)
class Target:
    """What a tree should predict for each row."""

    classes: int  # 1 for regression
    labels: Ints  # (rows,), all 0 for regression
    weights: Floats | None  # (rows,), whole
    moments: Floats | None = None  # (rows,), whole: a regression's number times weight over `unit`

    @cached_property
    def unit(self) -> float:
        """The weight of a mean row."""
        return 1.0 if self.weights is None else float(self.weights.mean())


def whole_weights(weights: Floats | None) -> Floats | None:
    if weights is None:
        return None
    return np.maximum(np.rint(np.ldexp(weights, fixed_point_power(weights))), 1)


def fixed_point_power(amounts: Floats) -> int:
    """Return the power of two that brings the amounts' total to just under 2^50."""
    sizes = np.sort(np.abs(amounts))
    largest = math.frexp(sizes[-1])[1]
    return _SUM_BITS - largest - math.frexp(np.ldexp(sizes, -largest).sum())[1]


@dataclass(frozen=True)
class Sample:
    """Some rows, each in one of a level's nodes. A row may stand in several nodes."""

    target: Target
    rows: Ints  # (n,)
    node: Ints  # (n,)
    nodes: int
    known_totals: Floats | None = None  # `totals`, if there was a quicker way to them

    @cached_property
    def labels(self) -> Ints:
        return self._gathered(self.target.labels)

    @cached_property
    def measures(self) -> list[Floats]:
        """What is summed beside the count of rows: the weights, then the moments, if any."""
        both = (self.target.weights, self.target.moments)
        return [self._gathered(measure) for measure in both if measure is not None]

    def prepare(self) -> None:
        """Fill the caches now, or the threads that share the sample would wait on each other."""
        _ = self.labels, self.measures, self.class_and_node

    def _gathered(self, column: NDArray[Any]) -> NDArray[Any]:
        return fill_in_pieces(
            np.empty(len(self.rows), column.dtype), lambda part: column.take(self.rows[part])
        )

    def _places(self, part: slice) -> Ints:
        places: Ints = self.target.labels.take(self.rows[part]) * np.intp(self.nodes)
        places += self.node[part]
        return places

    @cached_property
    def class_and_node(self) -> Ints:
        """Each row's place in an array of (classes, nodes)."""
        return fill_in_pieces(np.empty(len(self.rows), np.intp), self._places)

    @cached_property
    def totals(self) -> Floats:
        """The rows and then each measure, as (1 + measures, classes, nodes)."""
        if self.known_totals is not None:
            return self.known_totals
        size, measures = self.target.classes * self.nodes, self.measures

        def sums(part: slice) -> Floats:
            places, totals = self._places(part), np.zeros((1 + len(measures), size))
            np.add.at(totals[0], places, 1.0)
            for total, measure in zip(totals[1:], measures, strict=True):
                np.add.at(total, places, measure[part])
            return totals

        parts = in_pieces(len(self.rows), sums, max(PIECE, 4 * size))
        return reduce(np.add, parts).reshape(-1, self.target.classes, self.nodes)

    def effective_rows(self, rows: Ints, weight: Floats) -> Floats:
        """Return Kish's effective sample size, given each node's rows and their weight."""
        if self.target.weights is None:
            return rows.astype(float)
        squares = np.bincount(self.node, self.measures[0] ** 2, self.nodes)
        # Rounding hides the last digits, which depend on the order of the rows.
        return np.round(weight**2 / squares, 4)

    def of_nodes(self, wanted: Ints) -> "Sample":
        """Keep the rows of some nodes, which are numbered anew. `wanted` is in rising order."""
        if len(wanted) == self.nodes:
            return self
        is_wanted = np.zeros(self.nodes, bool)
        is_wanted[wanted] = True
        renumbered = is_wanted.cumsum() - 1

        def keep(part: slice) -> tuple[Ints, Ints]:
            kept = is_wanted.take(self.node[part]).nonzero()[0]
            return self.rows[part].take(kept), renumbered.take(self.node[part].take(kept))

        rows, node = map(np.concatenate, zip(*in_pieces(len(self.rows), keep), strict=True))
        return Sample(self.target, rows, node, len(wanted))


class NodeStatistics(NamedTuple):
    """What a task finds in each node of a sample. The arrays are (nodes,) but for `leaders`."""

    rows: Ints
    effective_rows: Floats
    classes: Ints  # those present; 2 for regression, which also fits one number to a leaf
    weight: Floats
    impurity: Floats
    loss: Floats  # as a leaf, with a mean row weighing 1
    leaders: Ints  # (nodes, a few), the classes by whose shares to order a feature's categories
    unit: float  # the weight of a mean row

    def take(self, nodes: Ints) -> "NodeStatistics":
        arrays = (array.take(nodes, axis=0) for array in self[:-1])
        return NodeStatistics._make([*arrays, self.unit])
