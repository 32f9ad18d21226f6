"""Finds the best split of each group of bins, for each shape that a split can have."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats, Ints, first_argmax
from dtree_export.training.split.bin_statistics import BinStatistics, Groups, Sweep
from dtree_export.training.split.criterion import ClassCriterion, Criterion, x_log_x
from dtree_export.training.split.mdl import naming_bits

_MANY_VALUES = 32


@dataclass(frozen=True)
class BestSplits:
    """The best split of each group."""

    gain: Floats  # (groups,), -inf where there is no split
    information: Floats  # (groups,), the entropy of the branches' weights
    branch: Ints  # (bins,), where each bin goes


Scan = Callable[[BinStatistics, Criterion], BestSplits]


def thresholds(bins: BinStatistics, criterion: Criterion, or_median: bool = False) -> BestSplits:
    """Cut between neighbouring numbers, or if `or_median` and the best is noise, in the middle."""
    sweep = Sweep(bins.groups, running=True)
    return _missing_either_side(bins, criterion, sweep, or_median)


def one_value(bins: BinStatistics, criterion: Criterion) -> BestSplits:
    """Put one value against the rest."""
    return _missing_either_side(bins, criterion, Sweep(bins.groups, running=False))


def two_sets(bins: BinStatistics, criterion: Criterion) -> BestSplits:
    """Order the values by their share of a class, or by their mean, and cut that order.

    For two classes and for regression the best of all sets is among these cuts (Breiman).
    For more, each of the classes in `criterion.leaders` gives an order. Those set one class apart,
    which with many values does not pay for naming them. So many values are also put in the order
    of their heaviest classes, where a cut parts one set of classes from the rest.
    """
    groups = bins.groups

    def best_cut(keys: Ints | Floats) -> BestSplits:
        # Complex numbers sort by group and then by key, several times as fast as `lexsort` does
        # here, as the groups are in order already.
        order = (groups.of + 1j * keys).argsort(kind="stable")
        best = _sweep(bins.reordered(order), criterion, Sweep(groups, running=True))
        branch = np.empty_like(best.branch)
        branch[order] = best.branch
        return replace(best, branch=branch)

    shares = (bins.classes.of_class(groups.broadcast(x)) / bins.weight for x in criterion.leaders.T)
    bests = list(map(best_cut, shares))
    if len(bests) > 1 and (is_many := groups.sizes > _MANY_VALUES).any():
        best = best_cut(bins.classes.heaviest())
        bests.append(replace(best, gain=np.where(is_many, best.gain, -np.inf)))
    return reduce(lambda first, second: _better(groups, first, second), bests)


def each_value(bins: BinStatistics, criterion: Criterion) -> BestSplits:
    """Give each value a branch, and missing values one too."""
    assert isinstance(criterion, ClassCriterion)
    groups = bins.groups
    smallest = np.minimum.reduceat(bins.rows, groups.starts)
    allowed = (groups.sizes > 1) & (smallest >= criterion.min_leaf)
    terms = np.add.reduceat(x_log_x(bins.weight), groups.starts)
    return BestSplits(
        np.where(allowed, criterion.multiway_gains(bins), -np.inf),
        np.log2(criterion.weight) - terms / criterion.weight,
        np.arange(len(groups.of)) - groups.broadcast(groups.starts),
    )


def _missing_either_side(
    bins: BinStatistics, criterion: Criterion, sweep: Sweep, or_median: bool = False
) -> BestSplits:
    """Try the missing values on each side, and on their own."""
    groups = bins.groups
    best = _sweep(bins, criterion, sweep, or_median)
    moved: Flags = (bins.code.take(groups.starts) == 0) & (groups.sizes > 2)
    if not moved.any():
        return best
    other = _sweep(bins, criterion, replace(sweep, moved=moved), or_median)
    return _better(groups, best, other)


def _sweep(
    bins: BinStatistics, criterion: Criterion, sweep: Sweep, or_median: bool = False
) -> BestSplits:
    groups = bins.groups
    left_rows, right_rows = left, right = sweep.sides(bins.rows)
    if bins.weight is not bins.rows:
        left, right = sweep.sides(bins.weight)
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = criterion.gains(bins, sweep, left, right)
    smaller = np.minimum(left_rows, right_rows)
    if sweep.moved is not None:
        # The missing values alone on one side were a candidate before they moved.
        smaller[groups.starts[sweep.moved]] = 0
        if sweep.running:
            smaller[groups.starts + groups.sizes - 1] = 0
    if criterion.direction is not None:
        smaller[_goes_against(criterion.direction, bins, sweep, left, right)] = 0
    gains[smaller < criterion.min_leaf] = -np.inf
    chosen = first_argmax(gains, groups.starts, groups.of)
    if or_median:
        # A threshold that does not gain its naming bits is noise, and noise favours the ends.
        # The median leaves the most for the level below to find.
        rows = np.maximum((left_rows + right_rows).take(chosen), criterion.effective_rows)
        bits = criterion.bits_per_row(gains.take(chosen)) * rows
        is_noise = bits <= naming_bits(groups.sizes, np.array(True))
        chosen = np.where(is_noise, first_argmax(smaller, groups.starts, groups.of), chosen)
    terms = x_log_x(left.take(chosen)) + x_log_x(right.take(chosen))
    goes_right = np.greater if sweep.running else np.not_equal
    branch = goes_right(np.arange(len(gains)), groups.broadcast(chosen))
    if sweep.moved is not None:
        branch[groups.starts[sweep.moved]] = sweep.running
    information = np.log2(criterion.weight) - terms / criterion.weight
    return BestSplits(gains.take(chosen), information, branch.view(np.int8))


def _goes_against(
    direction: Ints, bins: BinStatistics, sweep: Sweep, left: Ints, right: Ints
) -> Flags:
    """Flag the thresholds that step the wrong way. Missing values alone are on neither side."""
    low, high = sweep.sides(bins.classes.of_class(np.zeros(len(left), int)))
    with np.errstate(divide="ignore", invalid="ignore"):
        step = high / right - low / left
    is_wrong: Flags = (step * bins.groups.broadcast(direction) < 0) & (bins.code != 0)
    return is_wrong


def _better(groups: Groups, first: BestSplits, second: BestSplits) -> BestSplits:
    wins = second.gain > first.gain + TIE
    return BestSplits(
        np.where(wins, second.gain, first.gain),
        np.where(wins, second.information, first.information),
        np.where(wins.take(groups.of), second.branch, first.branch),
    )
