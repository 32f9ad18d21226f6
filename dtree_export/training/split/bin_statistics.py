"""Counted rows. A cell is the rows of one node that have one code of one feature.

The cells of one node and feature are a group, and a split sends each to one side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints, changes, lengths

Term = Callable[[Ints], Floats]


@dataclass(frozen=True)
class Groups:
    """Which cells belong together."""

    of: Ints  # (cells,), rising
    starts: Ints  # (groups,)

    @cached_property
    def sizes(self) -> Ints:
        return lengths(self.starts, len(self.of))

    def total(self, amounts: Ints) -> Ints:
        """Sum the last axis within each group."""
        return np.add.reduceat(amounts, self.starts, axis=-1)

    def spread(self, amounts: Ints) -> Ints:
        """Give each cell its group's amount."""
        return amounts.take(self.of, axis=-1)


@dataclass(frozen=True)
class Sweep:
    """A series of candidate splits, one for each cell, told by what is on their left.

    That is the cell alone, or with those before it if `running`. In the groups flagged `moved`,
    the first cell, which has the missing values, changes sides.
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
            # Taking off each group's total as the next starts lets one cumsum serve them all.
            left = amounts.copy()
            left[..., groups.starts[1:]] -= totals[..., :-1]
            left.cumsum(axis=-1, out=left)
        if self.moved is not None:
            left = left + groups.spread(self.shift(amounts))
        return left, groups.spread(totals) - left


@dataclass(frozen=True)
class Grid:
    """Each class's amount in each cell."""

    amounts: Ints  # (classes, cells)

    def reordered(self, order: Ints) -> "Grid":
        return Grid(self.amounts.take(order, axis=1))

    def of_class(self, labels: Ints) -> Ints:
        """Return each cell's amount of the class given for it."""
        return self.amounts[labels, np.arange(len(labels))]

    def terms(self, term: Term) -> Floats:
        """Sum a term over the classes in each cell."""
        summed: Floats = term(self.amounts).sum(axis=0)
        return summed

    def side_terms(self, term: Term, sweep: Sweep) -> tuple[Floats, Floats]:
        """Sum a term over the classes on each side of each candidate."""
        left, right = sweep.sides(self.amounts)
        return term(left).sum(axis=0), term(right).sum(axis=0)


@dataclass(frozen=True)
class Entries:
    """As `Grid`, without the zeros, so that the work does not grow with the number of classes."""

    cell: Ints  # (entries,)
    label: Ints  # (entries,)
    amount: Ints  # (entries,)
    cells: int

    def reordered(self, order: Ints) -> "Entries":
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return Entries(place.take(self.cell), self.label, self.amount, self.cells)

    def of_class(self, labels: Ints) -> Ints:
        wanted = self.label == labels.take(self.cell)
        return np.bincount(self.cell, self.amount * wanted, self.cells)

    def terms(self, term: Term) -> Floats:
        return _sum_at(self.cell, term(self.amount), self.cells)

    def side_terms(self, term: Term, sweep: Sweep) -> tuple[Floats, Floats]:
        """Add up how each entry changes its own class's term, as it goes from right to left."""
        groups = sweep.groups
        order = (self.label.astype(np.int64) * self.cells + self.cell).argsort()
        cell, amount = self.cell.take(order), self.amount.take(order)
        group = groups.of.take(cell)
        is_new = changes(group) | changes(self.label.take(order))
        classes = Groups(is_new.cumsum() - 1, is_new.nonzero()[0])
        group = group.take(classes.starts)
        by_class = Sweep(classes, sweep.running)
        start: Ints = np.zeros(len(group), np.int64)
        if sweep.moved is not None:
            has_missing = cell.take(classes.starts) == groups.starts.take(group)
            by_class = Sweep(classes, sweep.running, sweep.moved.take(group) & has_missing)
            start = by_class.shift(amount)
        left, right = by_class.sides(amount)
        sums = []
        for after, before, first in (
            (left, left - amount, start),
            (right, right + amount, classes.total(amount) - start),
        ):
            steps = _sum_at(cell, term(after) - term(before), self.cells)
            begun = _sum_at(group, term(first), 0).take(groups.of)
            sums.append(begun + (_running_sum(steps, groups) if sweep.running else steps))
        return sums[0], sums[1]


def _sum_at(places: Ints, amounts: Floats, size: int) -> Floats:
    return np.bincount(places, amounts, size).astype(float, copy=False)


def _running_sum(steps: Floats, groups: Groups) -> Floats:
    """Sum within groups. A group's last cell is no candidate, so it is spent on getting back to
    zero, and a large group's rounding does not swamp a small one after it."""
    steps[groups.starts + groups.sizes - 1] -= np.add.reduceat(steps, groups.starts)
    sums = steps.cumsum()
    sums -= np.append(0, sums[groups.starts[1:] - 1]).take(groups.of)
    return sums


@dataclass(frozen=True)
class Cells:
    """Cells in order of group, and within it of code unless reordered."""

    groups: Groups
    code: Ints  # (cells,)
    rows: Ints  # (cells,)
    weight: Ints  # (cells,), `rows` itself if the rows are not weighted
    classes: Grid | Entries  # each class's weight, or a regression's moment

    def reordered(self, order: Ints) -> "Cells":
        """Put the cells of each group in another order."""
        rows = self.rows.take(order)
        weight = rows if self.weight is self.rows else self.weight.take(order)
        return Cells(
            self.groups, self.code.take(order), rows, weight, self.classes.reordered(order)
        )
