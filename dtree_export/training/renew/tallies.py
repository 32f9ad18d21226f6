"""Sums up rows by the node at which they stop, in memory that does not grow with their number."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_export.errors import TableError, option
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.scoring import Groups, Routed, score
from dtree_export.model.columns import Column
from dtree_export.model.tree import MAX_CLASSES, Model, Node
from dtree_export.support.arrays import Floats, Ints
from dtree_export.support.formatting import named, quoted
from dtree_export.tables.columns import Categories, Numbers, Table
from dtree_export.training.grow.start_tree import ancestry
from dtree_export.training.prepare.costs import target_column
from dtree_export.training.tasks.classification import Classification, class_leaves
from dtree_export.training.tasks.regression import Regression

# A mean that differs by this share of itself and its spread was only added up in another order.
_SAME = 1e-12
_PIECE = 1 << 15


class ClassTally:
    """The rows and the weight of each class that stops at each node."""

    empty_stats = Classification.empty_stats

    def __init__(self, model: Model, options: Mapping[str, Any]) -> None:
        self._model, self._options = model, options
        self._keys, self._sums = np.zeros(0, np.int64), np.zeros((0, 2))
        self._labels, self._is_weighted = model.target.values, False

    def add(self, stops: Ints, table: Table, rows: Ints | None) -> None:
        assert isinstance(table.target, Categories)
        self._labels, self._is_weighted = table.target.values, table.weights is not None
        if len(self._labels) > MAX_CLASSES:
            raise TableError(
                f"{quoted(table.target.name)} is past the limit of {MAX_CLASSES:,} classes. "
                f"Name the right column with {option('target')}."
            )
        keys, cell = np.unique(
            stops * np.int64(MAX_CLASSES) + table.target.codes, return_inverse=True
        )
        amounts = rows, rows if table.weights is None else table.weights
        sums = np.column_stack([np.bincount(cell, amount) for amount in amounts])
        self._keys, cell = np.unique(np.append(self._keys, keys), return_inverse=True)
        self._sums = np.column_stack(
            [np.bincount(cell, x) for x in np.vstack([self._sums, sums]).T]
        )

    def result(self) -> tuple[Column, dict[int, Node]]:
        """Return the target, and as a leaf each node that any row passes."""
        model, (stops, codes) = self._model, np.divmod(self._keys, MAX_CLASSES)
        old, present = model.target, set(codes.tolist())
        if min(present) >= len(old.values):
            raise no_known_class(old.name, old)
        # New classes are sorted, so that the order of the rows does not matter.
        labels = (
            *old.values,
            *sorted(
                x for at, x in enumerate(self._labels) if at >= len(old.values) and at in present
            ),
        )
        target = replace(old, values=labels, positive=old.positive if len(labels) == 2 else None)
        codes = np.array([target.positions.get(x, -1) for x in self._labels]).take(codes)
        if self._options.get("class_weight"):
            totals = Table((), Categories(old.name, codes, labels), self._sums[:, 1])
            asked: Any = {
                x: self._options[x] for x in ("class_weight", "cost") if x in self._options
            }
            target = replace(target, costs=target_column(totals, asked).costs)
        parent, depth = ancestry(model)
        sums = self._sums[:, : 1 + self._is_weighted]
        keys = stops * len(labels) + codes
        return target, class_leaves(target, model.smoothing, keys, sums, parent=parent, depth=depth)

    def scores(self, model: Model, answering: Sequence[Node]) -> Evaluation:
        """Score a tree on these rows, given the node that answers at each stop."""
        stops, codes = np.divmod(self._keys, MAX_CLASSES)
        rows, weights = self._sums.T
        # Only a table by leaf needs the squares of the weights.
        groups = Groups(rows.astype(int), np.zeros(len(rows)), self._is_weighted)
        lines = Routed(model, answering, stops, self._labels, codes, weights, groups)
        return score([lines], probabilities=False)


class MeanTally:
    """Stands for each node's rows with two, which have their weight, mean and variance."""

    empty_stats = Regression.empty_stats

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = np.zeros(len(model.nodes), int)
        self._stops, self._numbers, self._weights = np.zeros(0, int), np.zeros(0), np.zeros(0)
        self._waiting: tuple[Ints, Floats, Floats] = self._stops, self._numbers, self._weights

    def add(self, stops: Ints, table: Table, rows: Ints | None) -> None:
        assert isinstance(table.target, Numbers)
        self._rows += np.bincount(stops, rows, len(self._rows)).astype(int)
        own = np.ones(table.rows) if rows is None else rows.astype(float)
        stops = np.append(self._waiting[0], stops)
        numbers = np.append(self._waiting[1], table.target.cells)
        weights = np.append(self._waiting[2], own if table.weights is None else table.weights)
        # Adding in pieces of one size gives the same last digit however the rows are batched.
        piece = max(_PIECE, 4 * len(self._rows))
        end = len(stops) - len(stops) % piece
        for part in (slice(start, start + piece) for start in range(0, end, piece)):
            self._merge(stops[part], numbers[part], weights[part])
        self._waiting = stops[end:], numbers[end:], weights[end:]

    def _merge(self, stops: Ints, numbers: Floats, weights: Floats) -> None:
        nodes = len(self._rows)
        stops, numbers = np.append(self._stops, stops), np.append(self._numbers, numbers)
        weights = np.append(self._weights, weights)
        # Scaling keeps the squares of huge numbers finite.
        power = math.frexp(np.abs(numbers).max())[1]
        numbers = np.ldexp(numbers, -power)
        totals = np.bincount(stops, weights, nodes)
        shares = weights / totals.take(stops)
        # Measured from one of its own numbers, a node of equal numbers keeps just that number.
        means = np.zeros(nodes)
        means[stops] = numbers
        means += np.bincount(stops, (numbers - means.take(stops)) * shares, nodes)
        spreads = np.sqrt(np.bincount(stops, (numbers - means.take(stops)) ** 2 * shares, nodes))
        reached = totals.nonzero()[0]
        self._stops, self._weights = np.tile(reached, 2), np.tile(totals[reached] / 2, 2)
        self._numbers = np.ldexp(
            np.append((means - spreads)[reached], (means + spreads)[reached]), power
        )

    def result(self) -> tuple[Column, dict[int, Node]]:
        """Return the target, and as a leaf each node that any row passes."""
        model, rows = self._model, self._rows.copy()
        self._merge(*self._waiting)
        self._waiting = self._stops[:0], self._numbers[:0], self._weights[:0]
        parent, depth = ancestry(model)
        for at in range(len(rows) - 1, 0, -1):
            rows[parent[at]] += rows[at]
        table = Table((), Numbers(model.target.name, self._numbers), self._weights)
        leaves = Regression(table, model.target, 0).leaves(
            np.arange(table.rows), self._stops, parent=parent, depth=depth
        )
        for at, leaf in leaves.items():
            mean, old = float(leaf.prediction), float(model.nodes[at].prediction)
            is_same = abs(mean - old) <= _SAME * (leaf.stats.spread or 0) + _SAME * abs(mean)
            leaves[at] = Node(old if is_same else mean, leaf.stats._replace(rows=int(rows[at])))
        return model.target, leaves

    def scores(self, model: Model, answering: Sequence[Node]) -> Evaluation:
        """Score a tree on these rows. Means and variances tell all but the absolute error."""
        scores = score([Routed(model, answering, self._stops, (), self._numbers, self._weights)])
        rows = int(self._rows.sum())
        return replace(
            scores, rows=rows, mae=None, is_weighted=not math.isclose(self._weights.sum(), rows)
        )


def no_known_class(name: str, target: Column) -> TableError:
    return TableError(
        f"{quoted(name)} has none of the tree's classes, {named(target.values)}. "
        f"Name the right column with {option('target')}."
    )
