"""How mixed a node is, and how much a split unmixes it."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Literal

import numpy as np

from dtree_export.support.arrays import Floats, Ints, changes
from dtree_export.training.prepare.target import Sample
from dtree_export.training.split.bin_statistics import Cells, Grid, Sweep

Criterion = Literal["entropy", "gini", "squared error"]

# A split into two sets of values tries an order of the values for this many classes.
LEADING_CLASSES = 3
_TABLE_SIZE = 1 << 16


def x_log_x(amounts: Ints | Floats) -> Floats:
    """Return x·log2(x), which is 0 at 0. Amounts are whole."""
    if amounts.dtype.kind == "i" and amounts.size > _TABLE_SIZE // 64:
        terms: Floats = _table().take(amounts.astype(np.intp, copy=False), mode="clip")
        if amounts.max() >= _TABLE_SIZE:
            is_large = amounts >= _TABLE_SIZE
            terms[is_large] = x_log_x(amounts[is_large].astype(float))
        return terms
    floats = np.maximum(amounts, 1, dtype=float)
    floats *= np.log2(floats)
    return floats


@cache
def _table() -> Floats:
    """Looking a count up is several times as quick as a logarithm."""
    return x_log_x(np.arange(_TABLE_SIZE, dtype=float))


def square(amounts: Ints | Floats) -> Floats:
    return np.square(amounts, dtype=float)


@dataclass(frozen=True)
class Summary:
    """A level's nodes. Each array is (nodes,) but for `leaders`."""

    rows: Ints
    effective: Floats  # the rows of equal weight that would tell as much
    classes: Ints  # those present; 2 for regression, which also fits one number to a leaf
    weight: Floats
    impurity: Floats
    # The weight of the wrong answers, or the squared error, with a mean row weighing 1.
    loss: Floats
    leaders: Ints  # (nodes, LEADING_CLASSES at most), the heaviest classes first

    def take(self, nodes: Ints) -> "Summary":
        return Summary(*(getattr(self, part.name).take(nodes, axis=0) for part in fields(self)))


def summarise(sample: Sample, criterion: Criterion) -> Summary:
    """Describe each node of a level."""
    goal = sample.goal
    if goal.numbers is not None:
        return _summarise_numbers(sample, goal.numbers.take(sample.rows))
    labels = None
    if goal.classes * sample.nodes > 16 * len(sample.rows):
        sample, labels = _with_own_classes(sample)
    rows, amounts = sample.totals[0].sum(axis=0).astype(int), sample.totals[-1]
    weight = amounts.sum(axis=0)
    term = x_log_x if criterion == "entropy" else square
    impurity = _mixture(criterion, weight, term(amounts).sum(axis=0)) / weight
    leaders: Ints = (-amounts).argsort(axis=0, kind="stable")[:LEADING_CLASSES]
    if labels is not None:
        leaders = np.take_along_axis(labels, leaders, axis=0)
    loss = (weight - amounts.max(axis=0)) / goal.unit
    classes = np.count_nonzero(amounts, axis=0)
    effective = _effective(sample, rows, weight)
    return Summary(rows, effective, classes, weight, impurity * (classes > 1), loss, leaders.T)


def _effective(sample: Sample, rows: Ints, weight: Floats) -> Floats:
    if sample.goal.weights is None:
        return rows.astype(float)
    squares = np.bincount(sample.node, sample.measures[0] ** 2, sample.nodes)
    # Rounding hides the last digits, which depend on the order of the rows.
    return np.round(weight**2 / squares, 4)


def _with_own_classes(sample: Sample) -> tuple[Sample, Ints]:
    """Number each node's own classes from 0, as small nodes have few of many classes.

    Return the new sample, and the real labels as (own classes, nodes).
    """
    classes = sample.goal.classes
    pairs, pair = np.unique(sample.node * classes + sample.labels, return_inverse=True)
    node, label = np.divmod(pairs, classes)
    own = np.arange(len(pairs)) - changes(node).nonzero()[0].take(node)
    labels = np.zeros((own.max() + 1, sample.nodes), int)
    labels[own, node] = label
    weights = next(iter(sample.measures), None)
    goal = replace(sample.goal, classes=len(labels), labels=own.take(pair), weights=weights)
    return Sample(goal, np.arange(len(pair)), sample.node, sample.nodes), labels


def _summarise_numbers(sample: Sample, numbers: Floats) -> Summary:
    node, nodes = sample.node, sample.nodes
    rows = np.bincount(node, minlength=nodes)
    # Measured from one of its own numbers, a node of equal numbers has an error of just 0.
    anchor = np.empty(nodes)
    anchor[node] = numbers
    offsets = numbers - anchor.take(node)
    weighted, weight = offsets, rows.astype(float)
    if sample.goal.weights is not None:
        weighted = offsets * sample.measures[0]
        weight = np.bincount(node, sample.measures[0], nodes).astype(float)
    squares = np.bincount(node, weighted * offsets, nodes)
    error = np.maximum(squares - np.bincount(node, weighted, nodes) ** 2 / weight, squares * 1e-16)
    effective, loss = _effective(sample, rows, weight), error / sample.goal.unit
    classes, leaders = np.full(nodes, 2), np.zeros((nodes, 1), int)
    return Summary(rows, effective, classes, weight, error / weight, loss, leaders)


def _mixture(criterion: Criterion, weight: Ints | Floats, terms: Floats) -> Floats:
    """Return impurity times weight, from the sum of each class's term."""
    return x_log_x(weight) - terms if criterion == "entropy" else weight - terms / weight


@dataclass(frozen=True)
class Gauge:
    """Measures the gain of splits: the fall in entropy or Gini, or the share of squared error."""

    criterion: Criterion
    weight: Floats  # (groups,), of the group's node
    impurity: Floats  # (groups,)
    unit: float

    def two_way(self, cells: Cells, sweep: Sweep, left: Ints, right: Ints) -> Floats:
        """Return each candidate's gain, given the weights of its sides. Empty sides give NaN."""
        group = cells.groups.of
        if self.criterion == "squared error":
            assert isinstance(cells.classes, Grid)
            low, high = sweep.sides(cells.classes.amounts[0])
            # The gap between the means does not lose digits, as a difference of errors would.
            gap = low / left - high / right
            factor = (self.unit / self.weight) ** 2 / self.impurity
            return gap * gap * left * right * factor.take(group)
        term = x_log_x if self.criterion == "entropy" else square
        low_terms, high_terms = cells.classes.side_terms(term, sweep)
        mixture = _mixture(self.criterion, left, low_terms)
        mixture += _mixture(self.criterion, right, high_terms)
        return self.impurity.take(group) - mixture / self.weight.take(group)

    def many_way(self, cells: Cells) -> Floats:
        """Return each group's gain in entropy, with a branch for each cell."""
        mixture = _mixture("entropy", cells.weight, cells.classes.terms(x_log_x))
        return self.impurity - np.add.reduceat(mixture, cells.groups.starts) / self.weight
