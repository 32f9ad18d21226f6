"""Finds the best split of each group of cells, for each shape that a split can have."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats, Ints, first_best
from dtree_export.training.split.bin_statistics import Cells, Groups, Sweep
from dtree_export.training.split.criterion import Gauge, x_log_x
from dtree_export.training.split.mdl import bits_a_row, naming_bits


@dataclass(frozen=True)
class Best:
    """The best split of each group."""

    gain: Floats  # (groups,), -inf where there is no split
    information: Floats  # (groups,), the entropy of the branches' weights
    branch: Ints  # (cells,), where each cell goes


def thresholds(cells: Cells, gauge: Gauge, min_leaf: int, halves_noise: bool = False) -> Best:
    """Cut between neighbouring numbers, with missing values on either side or on their own."""
    sweep = Sweep(cells.groups, running=True)
    return _with_missing_on_either_side(cells, gauge, min_leaf, sweep, halves_noise)


def one_value(cells: Cells, gauge: Gauge, min_leaf: int) -> Best:
    """Put one value against the rest, with missing values on either side or on their own."""
    return _with_missing_on_either_side(cells, gauge, min_leaf, Sweep(cells.groups, running=False))


def two_sets(cells: Cells, gauge: Gauge, min_leaf: int, leaders: Ints) -> Best:
    """Order the values by their share of a class, or by their mean, and cut that order.

    For two classes and for regression the best of all sets is among these cuts. For more, each
    of the classes in `leaders`, which is (groups, orders), gives an order.
    """
    groups = cells.groups
    found = []
    for labels in leaders.T:
        shares = cells.classes.of_class(groups.spread(labels)) / cells.weight
        order = np.lexsort((shares, groups.of))
        best = _sweep(cells.reordered(order), gauge, min_leaf, Sweep(groups, running=True))
        branch = np.empty_like(best.branch)
        branch[order] = best.branch
        found.append(replace(best, branch=branch))
    return reduce(lambda first, second: _better(groups, first, second), found)


def each_value(cells: Cells, gauge: Gauge, min_leaf: int) -> Best:
    """Give each value a branch, and missing values one too."""
    groups = cells.groups
    allowed = (groups.sizes > 1) & (np.minimum.reduceat(cells.rows, groups.starts) >= min_leaf)
    terms = np.add.reduceat(x_log_x(cells.weight), groups.starts)
    return Best(
        np.where(allowed, gauge.many_way(cells), -np.inf),
        np.log2(gauge.weight) - terms / gauge.weight,
        np.arange(len(groups.of)) - groups.spread(groups.starts),
    )


def _with_missing_on_either_side(
    cells: Cells, gauge: Gauge, min_leaf: int, sweep: Sweep, halves_noise: bool = False
) -> Best:
    groups = cells.groups
    best = _sweep(cells, gauge, min_leaf, sweep, halves_noise)
    moved: Flags = (cells.code.take(groups.starts) == 0) & (groups.sizes > 2)
    if not moved.any():
        return best
    other = _sweep(cells, gauge, min_leaf, replace(sweep, moved=moved), halves_noise)
    return _better(groups, best, other)


def _sweep(
    cells: Cells, gauge: Gauge, min_leaf: int, sweep: Sweep, halves_noise: bool = False
) -> Best:
    groups = cells.groups
    left_rows, right_rows = left, right = sweep.sides(cells.rows)
    if cells.weight is not cells.rows:
        left, right = sweep.sides(cells.weight)
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = gauge.two_way(cells, sweep, left, right)
    smaller = np.minimum(left_rows, right_rows)
    if sweep.moved is not None:
        # The missing values alone on one side were a candidate before they moved.
        smaller[groups.starts[sweep.moved]] = 0
        if sweep.running:
            smaller[groups.starts + groups.sizes - 1] = 0
    gains[smaller < min_leaf] = -np.inf
    chosen = first_best(gains, groups.starts, groups.of)
    if halves_noise:
        # Chance favours cuts near the ends. One in the middle tells the level below the most.
        rows = (left_rows + right_rows).take(chosen)
        bits = bits_a_row(gains.take(chosen), gauge.criterion) * rows
        is_noise = bits <= naming_bits(groups.sizes, np.array(True))
        chosen = np.where(is_noise, first_best(smaller, groups.starts, groups.of), chosen)
    terms = x_log_x(left.take(chosen)) + x_log_x(right.take(chosen))
    goes_right = np.greater if sweep.running else np.not_equal
    branch = goes_right(np.arange(len(gains)), groups.spread(chosen))
    if sweep.moved is not None:
        branch[groups.starts[sweep.moved]] = sweep.running
    information = np.log2(gauge.weight) - terms / gauge.weight
    return Best(gains.take(chosen), information, branch.view(np.int8))


def _better(groups: Groups, first: Best, second: Best) -> Best:
    wins = second.gain > first.gain + TIE
    return Best(
        np.where(wins, second.gain, first.gain),
        np.where(wins, second.information, first.information),
        np.where(wins.take(groups.of), second.branch, first.branch),
    )
