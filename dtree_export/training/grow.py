"""Grows a tree, or many at once, a whole level at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.training.arrays import TIE, Flags, Floats, Ints
from dtree_export.training.divide import Division, divide
from dtree_export.training.goal import Sample
from dtree_export.training.impurity import Summary, summarise
from dtree_export.training.recipes import Recipe, naming_bits
from dtree_export.training.search import Found, Halves, Searcher
from dtree_export.training.splits import Splits


@dataclass(frozen=True)
class Level:
    """The nodes at one depth that might be split, with each feature's best split and its score."""

    depth: int
    sample: Sample
    summary: Summary
    found: Found
    scores: Floats  # (nodes, features), -inf where a feature is ruled out


@dataclass(frozen=True)
class Cut:
    """The splits that were made at one depth."""

    nodes: Ints  # (splits,), numbered across the whole forest
    splits: Splits
    missing: Ints
    low: Floats
    high: Floats
    bits: Floats  # (splits,), what it takes to name the split
    saved: Floats


@dataclass(frozen=True)
class Forest:
    """Grown trees. Nodes are numbered level by level, and a node's children are neighbours."""

    rows: Ints  # (nodes,)
    weight: Floats  # (nodes,), with a mean row weighing 1
    loss: Floats  # (nodes,), as a leaf
    cuts: list[Cut]
    roots: int
    stop: Ints | None  # (the table's rows,), the leaf of each, if there is one root
    cells: int  # the work that growing took

    @cached_property
    def ways(self) -> Ints:
        """Each node's number of children."""
        ways = np.zeros(len(self.rows), int)
        for cut in self.cuts:
            ways[cut.nodes] = cut.splits.ways
        return ways

    @cached_property
    def first_child(self) -> Ints:
        return self.ways.cumsum() - self.ways + self.roots

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. A root is its own."""
        return np.append(np.arange(self.roots), np.arange(len(self.rows)).repeat(self.ways))

    def answering(self, is_split: Flags) -> Ints:
        """Return each node itself or, if only these splits are kept, the leaf that replaces it."""
        answering = np.arange(len(self.rows))
        for cut in self.cuts:
            first, last = cut.nodes[[0, -1]]
            children = slice(self.first_child[first], self.first_child[last] + self.ways[last])
            parent = self.parent[children]
            is_gone = (answering[parent] != parent) | ~is_split[parent]
            answering[children] = np.where(is_gone, answering[parent], answering[children])
        return answering

    def sum_children(self, cut: Cut, amounts: Floats) -> Floats:
        """Return, for each split of a cut, the sum of its children's amounts."""
        starts = self.first_child.take(cut.nodes)
        return np.add.reduceat(amounts[: starts[-1] + self.ways[cut.nodes[-1]]], starts)


# Returns the feature to split each node on, or -1 to leave it a leaf.
Pick = Callable[[Level], Ints]


def best_scoring(level: Level) -> Ints:
    """Pick the earliest feature that ties with the best."""
    best = level.scores.max(axis=1)
    earliest = (level.scores >= (best - TIE)[:, None]).argmax(axis=1)
    return np.where(best > -np.inf, earliest, -1)


@dataclass(frozen=True)
class Grower:
    """A recipe at work on one table."""

    searcher: Searcher
    recipe: Recipe
    max_depth: int
    # A node that loses no more than this is left a leaf.
    enough: float = 0.0

    def level(
        self, depth: int, sample: Sample, summary: Summary, last: tuple[Found, Halves] | None = None
    ) -> Level:
        found = self.searcher.search(sample, summary, last)
        scores = self.recipe.score(found, summary, self.searcher)
        return Level(depth, sample, summary, found, scores)

    def grow(self, sample: Sample, depth: int = 0, pick: Pick = best_scoring) -> Forest:
        """Grow a tree from each node of a sample."""
        roots, first, cells = sample.nodes, 0, 0
        stop = np.zeros(len(sample.goal.labels), np.int32) if roots == 1 else None
        summaries: list[Summary] = []
        cuts: list[Cut] = []
        level = None
        while True:
            summary = summarise(sample, self.searcher.criterion)
            summaries.append(summary)
            searched = self._worth_searching(summary, depth)
            last = None
            if level and sample.nodes == 2 * len(split):
                last = level.found, Halves(sample, summary.rows, split, searched)
            split = searched
            if len(searched):
                level = self.level(depth, sample.of_nodes(searched), summary.take(searched), last)
                cells += len(level.sample.rows) * level.scores.shape[1]
                features = pick(level)
                split = (features >= 0).nonzero()[0]
            if stop is not None and len(split) < sample.nodes:
                _record_leaves(stop, sample, searched[split], first)
            if level is None or not len(split):
                break
            splits = level.found.splits(split, features[split])
            part = level.summary.take(split)
            division = divide(self.searcher, level.sample.of_nodes(split), part, splits)
            bits = naming_bits(
                level.found.values[split, splits.feature],
                self.searcher.coded.is_number[splits.feature],
            )
            saved = level.found.gain[split, splits.feature]
            cuts.append(
                Cut(
                    first + searched[split],
                    splits,
                    division.missing,
                    division.low,
                    division.high,
                    bits,
                    saved,
                )
            )
            first += sample.nodes
            sample, depth = division.children, depth + 1
        rows, weight, loss = (
            np.concatenate([getattr(summary, name) for summary in summaries])
            for name in ("rows", "weight", "loss")
        )
        return Forest(rows, weight / sample.goal.unit, loss, cuts, roots, stop, cells)

    def _worth_searching(self, summary: Summary, depth: int) -> Ints:
        can_grow = depth < self.max_depth and len(self.searcher.coded.columns) > 0
        is_mixed = summary.loss > self.enough
        return (is_mixed & (summary.rows >= 2 * self.searcher.min_leaf) & can_grow).nonzero()[0]


def _record_leaves(stop: Ints, sample: Sample, split: Ints, first: int) -> None:
    is_leaf = np.ones(sample.nodes, bool)
    is_leaf[split] = False
    ended = is_leaf.take(sample.node).nonzero()[0]
    stop[sample.rows.take(ended)] = sample.node.take(ended) + first
