"""Regression: a leaf answers its mean, and loses its squared error."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from dtree_export.model.columns import Column
from dtree_export.model.tree import Node, Stats
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers, Table
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.options import Goal
from dtree_export.training.prepare.sample import (
    NodeStatistics,
    Sample,
    Target,
    fixed_point_power,
    whole_weights,
)
from dtree_export.training.split.criterion import Criterion
from dtree_export.training.tasks.task import Task

# A leaf is charged about this many times its own variance, for being searched for.
_SEARCH_CHARGE = 12


class Regression(Task):
    empty_stats, description = Stats(rows=0), "a number"

    def __init__(self, table: Table, column: Column, smoothing: float) -> None:
        super().__init__(table, column, smoothing)
        assert isinstance(table.target, Numbers)
        self.truth, weights = table.target.cells, whole_weights(table.weights)
        self._largest = np.abs(self.truth).max() or 1
        # Halving first keeps the difference of two huge numbers finite.
        halves = self.truth / 2
        centred = halves - np.partition(halves, len(halves) // 2)[len(halves) // 2]
        power = fixed_point_power(centred)
        relative = 1 if weights is None else weights / weights.mean()
        if weights is not None:
            power += fixed_point_power(np.ldexp(centred, power) * relative)
        self._scaled, self.scale = np.ldexp(centred, power), power - 1
        labels = np.zeros(table.rows, np.uint8)
        self.target = Target(1, labels, weights, moments=np.rint(self._scaled * relative))

    def node_statistics(self, sample: Sample, criterion: type[Criterion]) -> NodeStatistics:
        node, nodes, numbers = sample.node, sample.nodes, self._scaled.take(sample.rows)
        rows = np.bincount(node, minlength=nodes)
        # Measured from one of its own numbers, a node of equal numbers has an error of exactly 0.
        anchor = np.empty(nodes)
        anchor[node] = numbers
        offsets = numbers - anchor.take(node)
        weighted, weight = offsets, rows.astype(float)
        if self.target.weights is not None:
            weighted = offsets * sample.measures[0]
            weight = np.bincount(node, sample.measures[0], nodes).astype(float)
        squares, sums = (np.bincount(node, x, nodes) for x in (weighted * offsets, weighted))
        error = np.maximum(squares - sums**2 / weight, squares * 1e-16)
        return NodeStatistics(
            rows=rows,
            effective_rows=sample.effective_rows(rows, weight),
            classes=np.full(nodes, 2),
            weight=weight,
            impurity=error / weight,
            loss=error / self.target.unit,
            leaders=np.zeros((nodes, 1), int),
            unit=self.target.unit,
        )

    def pessimistic_loss(self, tree: TreeArrays) -> Floats:
        rows = tree.effective_rows
        return tree.loss * (rows + _SEARCH_CHARGE) / np.maximum(rows - 1, 0.5)

    def full_loss(self, whole: NodeStatistics) -> float:
        return float(whole.loss[0])

    def leaves(self, rows: Ints, stops: Ints, *, parent: Ints, depth: Ints) -> dict[int, Node]:
        numbers, nodes = self.truth.take(rows), len(parent)
        weights = None if self.table.weights is None else self.table.weights.take(rows)
        # Adding in a fixed order gives the same last digit for a shuffled table.
        order = numbers.argsort() if weights is None else np.lexsort((weights, numbers))
        numbers, stops = numbers.take(order), stops.take(order)
        weights = np.ones(len(order)) if weights is None else weights.take(order) / weights.max()
        power = math.frexp(np.abs(numbers).max())[1]
        scaled = np.ldexp(numbers, -power)
        parts = (None, weights, scaled * weights)
        sums = np.column_stack([np.bincount(stops, part, nodes) for part in parts])
        least, most = np.full(nodes, np.inf), np.full(nodes, -np.inf)
        np.minimum.at(least, stops, numbers)
        np.maximum.at(most, stops, numbers)
        levels = [(depth == level).nonzero()[0] for level in range(depth.max(), 0, -1)]
        for own in levels:
            for merge, amounts in ((np.add, sums), (np.minimum, least), (np.maximum, most)):
                merge.at(amounts, parent[own], amounts[own])
        means, mixed = least.copy(), least < most
        exact = np.ldexp(sums[mixed, 2] / sums[mixed, 1], power).tolist()
        # Fifteen digits drop the noise of float arithmetic: 0.15, not 0.15000000000000002.
        means[mixed] = np.clip([float(f"{x:.15g}") for x in exact], least[mixed], most[mixed])
        # A node's squared error is its children's, and that of their means about its own.
        centres = np.ldexp(np.where(least <= most, means, 0), -power)
        errors = np.bincount(stops, (scaled - centres.take(stops)) ** 2 * weights, nodes)
        for own in levels:
            between = (centres[own] - centres[parent[own]]) ** 2 * sums[own, 1]
            np.add.at(errors, parent[own], errors[own] + between)
        spreads = np.ldexp(np.sqrt(errors / np.where(mixed, sums[:, 1], 1)), power).tolist()
        facts = zip(means.tolist(), sums[:, 0].astype(int).tolist(), spreads, strict=True)
        return {
            node: Node(mean, Stats(None, None, size, _rounded(spread)))
            for node, (mean, size, spread) in enumerate(facts)
            if size
        }

    def predictions(self, nodes: Iterable[Node]) -> Floats:
        return np.array([node.prediction for node in nodes], float)

    def row_losses(self, nodes: Sequence[Node], rows: Ints, goal: Goal) -> Callable[[Ints], Floats]:
        # Dividing first keeps the squares of huge numbers finite.
        answers, truth = (x / self._largest for x in (self.predictions(nodes), self.truth[rows]))
        weights = self.relative_weights(rows)
        return lambda stops: (answers.take(stops) - truth) ** 2 * weights


def _rounded(spread: float) -> float:
    """Keep four digits, unless that would pass the largest float."""
    return spread and min(float(f"{spread:.4g}"), sys.float_info.max)
