"""Grown trees, as arrays. Nodes are indexed level by level, and siblings are neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.training.options import Goal
from dtree_export.training.split.bin_splits import BinSplits


class Gaps(NamedTuple):
    """What each split's training rows showed of its two sides."""

    missing: Ints  # the branch of the missing values, or -1 where there were none
    low: Floats  # the largest number on the left; NaN for "is missing"
    high: Floats  # the smallest number on the right


class LevelSplits(NamedTuple):
    """The splits that were made in one level. Each array is (splits,)."""

    nodes: Ints
    children: slice
    splits: BinSplits
    gaps: Gaps
    mdl_gain: Floats

    def sum_children(self, amounts: Floats) -> Floats:
        """Return the sum over each split's children, given an amount for each of all the nodes."""
        return np.add.reduceat(amounts[self.children], self.splits.first_child)


@dataclass(frozen=True)
class TreeArrays:
    """One tree or many, whose roots come first. Each array is (nodes,) but for `leaf`."""

    effective_rows: Floats
    weight: Floats  # with a mean row weighing 1
    impurity: Floats
    loss: Floats  # as a leaf
    depth: Ints
    levels: list[LevelSplits]
    roots: int
    leaf: Ints  # (the table's rows,)
    cells_searched: int  # rows times features, summed over the levels

    def judged_by(self, goal: Goal) -> "TreeArrays":
        """Return the tree with the goal's loss.

        Probabilities add the impurity, a log loss or a Brier score, to the errors. On its own it
        would give up good labels for a trifle.
        """
        if goal == "label":
            return self
        return replace(self, loss=self.loss + self.weight * self.impurity)

    @cached_property
    def child_count(self) -> Ints:
        counts = np.zeros(len(self.loss), int)
        for level in self.levels:
            counts[level.nodes] = level.splits.child_count
        return counts

    @cached_property
    def feature(self) -> Ints:
        """The feature that each node splits on, or -1."""
        features = np.full(len(self.loss), -1)
        for level in self.levels:
            features[level.nodes] = level.splits.feature
        return features

    @cached_property
    def first_child(self) -> Ints:
        return np.append(self.roots, self.child_count[:-1]).cumsum()

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. A root is its own."""
        return np.append(np.arange(self.roots), np.arange(len(self.loss)).repeat(self.child_count))


@dataclass(frozen=True)
class Subtree:
    """A pruned tree: what can be reached from the roots through the nodes flagged `is_split`."""

    tree: TreeArrays
    is_split: Flags

    @cached_property
    def answering(self) -> Ints:
        """Each node itself or, if it was pruned away, the leaf that replaces it."""
        answering = np.arange(len(self.is_split))
        for level in self.tree.levels:
            parent = self.tree.parent[level.children]
            above = answering.take(parent)
            is_gone = (above != parent) | ~self.is_split.take(parent)
            answering[level.children] = np.where(is_gone, above, answering[level.children])
        return answering

    @cached_property
    def remains(self) -> Flags:
        return np.equal(self.answering, np.arange(len(self.is_split)))

    @cached_property
    def is_inner(self) -> Flags:
        return self.is_split & self.remains

    @property
    def mdl_gain(self) -> float:
        return float(sum(x.mdl_gain[self.is_inner[x.nodes]].sum() for x in self.tree.levels))
