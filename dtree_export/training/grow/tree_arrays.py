"""Grown trees, as arrays. Nodes are numbered level by level, and siblings are neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.training.split.level_splits import Splits


@dataclass(frozen=True)
class Cut:
    """The splits that were made at one depth. Each array is (splits,)."""

    nodes: Ints
    children: slice
    splits: Splits
    missing: Ints  # the branch of the missing values, or -1 where there were none
    low: Floats  # the largest number on the left; NaN for "is missing"
    high: Floats  # the smallest number on the right
    surplus: Floats  # in bits

    def sum_children(self, amounts: Floats) -> Floats:
        """Return the sum over each split's children, given an amount for each of all the nodes."""
        return np.add.reduceat(amounts[self.children], self.splits.first_child)


@dataclass(frozen=True)
class Forest:
    """One tree or many. Each array is (nodes,) but for `stop`."""

    effective: Floats  # rows, or with unequal weights the rows that they are worth
    weight: Floats  # with a mean row weighing 1
    impurity: Floats
    loss: Floats  # as a leaf
    is_regression: bool
    cuts: list[Cut]
    roots: int
    stop: Ints | None  # (the table's rows,), the leaf of each, if there is one root
    cells: int  # the work that growing took

    @cached_property
    def ways(self) -> Ints:
        """Each node's number of children."""
        ways = np.zeros(len(self.loss), int)
        for cut in self.cuts:
            ways[cut.nodes] = cut.splits.ways
        return ways

    @cached_property
    def first_child(self) -> Ints:
        return np.append(self.roots, self.ways[:-1]).cumsum()

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. A root is its own."""
        return np.append(np.arange(self.roots), np.arange(len(self.loss)).repeat(self.ways))

    def answering(self, is_split: Flags) -> Ints:
        """Return each node itself or, if only these splits are kept, the leaf that replaces it."""
        answering = np.arange(len(self.loss))
        for cut in self.cuts:
            parent = self.parent[cut.children]
            above = answering.take(parent)
            is_gone = (above != parent) | ~is_split.take(parent)
            answering[cut.children] = np.where(is_gone, above, answering[cut.children])
        return answering

    def remaining(self, is_split: Flags) -> Flags:
        """Flag the nodes that remain if only these splits are kept."""
        remains: Flags = self.answering(is_split) == np.arange(len(self.loss))
        return remains
