"""Bin statistics: the counts and sums of the rows that share a node, a feature and a code.

The non-empty bins of one node and feature are a group. A split sends each of them to a branch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints, is_run_start, run_lengths

Term = Callable[[Ints | Floats], Floats]


@dataclass(frozen=True)
class Groups:
    """Which bins belong together."""

    of: Ints  # (bins,), rising
    starts: Ints  # (groups,)

    @cached_property
    def sizes(self) -> Ints:
        return run_lengths(self.starts, len(self.of))

    def total(self, amounts: Ints) -> Ints:
        """Sum the last axis within each group."""
        return np.add.reduceat(amounts, self.starts, axis=-1)

    def broadcast(self, amounts: Ints) -> Ints:
        """Give each bin its group's amount."""
        return amounts.take(self.of, axis=-1)


@dataclass(frozen=True)
class Sweep:
    """One candidate split for each bin: on its left is that bin, and if `running` all before it.

    In the groups flagged `moved`, the first bin, which has the missing values, changes sides.
    """

    groups: Groups
    running: bool
    moved: Flags | None = None  # (groups,)

    def shift(self, amounts: Ints) -> Ints:
        """Return what moving the missing values adds to the left, for each group."""
        assert self.moved is not None
        first = amounts.take(self.groups.starts, axis=-1) * self.moved
        return -first if self.running else first

    def sides(self, amounts: Ints) -> tuple[Ints, Ints]:
        """Return the amounts on the left and on the right of each candidate."""
        groups = self.groups
        totals = groups.total(amounts)
        left = amounts
        if self.running:
            # Subtracting each group's total at the start of the next resets the cumsum there.
            left = amounts.copy()
            left[..., groups.starts[1:]] -= totals[..., :-1]
            left.cumsum(axis=-1, out=left)
        if self.moved is not None:
            left = left + groups.broadcast(self.shift(amounts))
        return left, groups.broadcast(totals) - left


@dataclass(frozen=True)
class Dense:
    """Each class's amount in each bin."""

    amounts: Ints  # (classes, bins)

    def reordered(self, order: Ints) -> "Dense":
        return Dense(self.amounts.take(order, axis=1))

    def of_class(self, labels: Ints) -> Ints:
        """Return each bin's amount of the class given for it."""
        return self.amounts[labels, np.arange(len(labels))]

    def heaviest(self) -> Ints:
        """Return each bin's heaviest class."""
        return np.asarray(self.amounts.argmax(axis=0))

    def terms(self, term: Term) -> Floats:
        """Sum a term over the classes in each bin."""
        summed: Floats = term(self.amounts).sum(axis=0)
        return summed

    def side_terms(self, term: Term, sweep: Sweep) -> tuple[Floats, Floats]:
        """Sum a term over the classes on each side of each candidate."""
        left, right = sweep.sides(self.amounts)
        return term(left).sum(axis=0), term(right).sum(axis=0)


@dataclass(frozen=True)
class Sparse:
    """The non-zero amounts, in coordinate form, so that work does not grow with the classes."""

    bin_index: Ints  # (entries,)
    label: Ints  # (entries,)
    amount: Ints  # (entries,)
    bins: int

    def reordered(self, order: Ints) -> "Sparse":
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return Sparse(place.take(self.bin_index), self.label, self.amount, self.bins)

    def of_class(self, labels: Ints) -> Ints:
        wanted = self.label == labels.take(self.bin_index)
        # The amounts are whole, and so are their sums.
        return np.bincount(self.bin_index, self.amount * wanted, self.bins).astype(np.int64)

    def heaviest(self) -> Ints:
        order = np.lexsort((self.label, -self.amount, self.bin_index))
        return self.label.take(order[is_run_start(self.bin_index.take(order))])

    def terms(self, term: Term) -> Floats:
        return _sum_at(self.bin_index, term(self.amount), self.bins)

    def side_terms(self, term: Term, sweep: Sweep) -> tuple[Floats, Floats]:
        """Add up how each entry changes its own class's term, as it goes from right to left."""
        groups = sweep.groups
        order = (self.label.astype(np.int64) * self.bins + self.bin_index).argsort()
        index, amount = self.bin_index.take(order), self.amount.take(order)
        group = groups.of.take(index)
        is_new = is_run_start(group) | is_run_start(self.label.take(order))
        classes = Groups(is_new.cumsum() - 1, is_new.nonzero()[0])
        group = group.take(classes.starts)
        by_class = Sweep(classes, sweep.running)
        start: Ints = np.zeros(len(group), np.int64)
        if sweep.moved is not None:
            has_missing = index.take(classes.starts) == groups.starts.take(group)
            by_class = Sweep(classes, sweep.running, sweep.moved.take(group) & has_missing)
            start = by_class.shift(amount)
        left, right = by_class.sides(amount)
        sums = []
        for after, before, first in (
            (left, left - amount, start),
            (right, right + amount, classes.total(amount) - start),
        ):
            steps = _sum_at(index, term(after) - term(before), self.bins)
            begun = _sum_at(group, term(first), 0).take(groups.of)
            sums.append(begun + (_running_sum(steps, groups) if sweep.running else steps))
        return sums[0], sums[1]


def _sum_at(places: Ints, amounts: Floats, size: int) -> Floats:
    return np.bincount(places, amounts, size).astype(float, copy=False)


def _running_sum(steps: Floats, groups: Groups) -> Floats:
    """Return the cumulative sum within each group, but for its last bin, which is no candidate."""
    # That bin resets the sum, so that a large group's rounding does not swamp the next group.
    steps[groups.starts + groups.sizes - 1] -= np.add.reduceat(steps, groups.starts)
    sums = steps.cumsum()
    sums -= np.append(0, sums[groups.starts[1:] - 1]).take(groups.of)
    return sums


@dataclass(frozen=True)
class BinStatistics:
    """Bins in order of group, and within it of code unless reordered."""

    groups: Groups
    code: Ints  # (bins,)
    rows: Ints  # (bins,)
    weight: Ints  # (bins,), `rows` itself if the rows are not weighted
    classes: Dense | Sparse  # each class's weight, or a regression's moment

    def reordered(self, order: Ints) -> "BinStatistics":
        """Put the bins of each group in another order."""
        rows = self.rows.take(order)
        weight = rows if self.weight is self.rows else self.weight.take(order)
        return BinStatistics(
            self.groups, self.code.take(order), rows, weight, self.classes.reordered(order)
        )
