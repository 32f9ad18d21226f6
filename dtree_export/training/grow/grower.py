"""Grows a tree, or many at once, a whole level at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import TIE, Floats, Ints
from dtree_export.training.algorithms import Recipe, merit_in
from dtree_export.training.grow.partition import divide
from dtree_export.training.grow.tree_arrays import Cut, Forest
from dtree_export.training.prepare.target import Sample
from dtree_export.training.split.criterion import Summary, summarise
from dtree_export.training.split.mdl import surplus_bits
from dtree_export.training.split.splitter import Found, Halves, Searcher


@dataclass(frozen=True)
class Frontier:
    """The nodes at one depth, with what they have from the levels above."""

    sample: Sample
    depth: int
    first: int  # the number of its first node in the forest
    unpaid: Ints  # (nodes,), the splits in a row just above that had no surplus
    merit: Floats  # (features,)


@dataclass(frozen=True)
class Level:
    """The nodes of a frontier that might be split, and each feature's score in them."""

    frontier: Frontier
    nodes: Ints  # their places in the frontier
    sample: Sample
    found: Found
    scores: Floats  # (nodes, features), -inf where a feature is ruled out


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
    # A branch stops after this many splits in a row with no surplus.
    patience: int

    def start(self, sample: Sample) -> Frontier:
        merit = np.zeros(len(self.searcher.coded.columns))
        return Frontier(sample, 0, 0, np.zeros(sample.nodes, int), merit)

    def grow(self, frontier: Frontier, pick: Pick = best_scoring) -> Forest:
        """Grow a tree from each node of a frontier, whose `first` is 0."""
        goal, roots = frontier.sample.goal, frontier.sample.nodes
        stop = np.zeros(len(goal.labels), np.int32) if roots == 1 else None
        summaries: list[Summary] = []
        cuts: list[Cut] = []
        cells, last = 0, None
        while True:
            summaries.append(summarise(frontier.sample, self.recipe.criterion))
            level = self.search(frontier, summaries[-1], last)
            features = np.empty(0, int) if level is None else pick(level)
            split = (features >= 0).nonzero()[0]
            if stop is not None:
                _record_leaves(stop, frontier, split if level is None else level.nodes[split])
            if level is None or not len(split):
                break
            cells += len(level.sample.rows) * len(frontier.merit)
            cut, frontier = self.cut(level, split, features[split], level.sample.of_nodes(split))
            cuts.append(cut)
            last = (level.found, split) if frontier.sample.nodes == 2 * len(split) else None
        effective, weight, impurity, loss = (
            np.concatenate([getattr(summary, name) for summary in summaries])
            for name in ("effective", "weight", "impurity", "loss")
        )
        is_regression = goal.numbers is not None
        return Forest(
            effective, weight / goal.unit, impurity, loss, is_regression, cuts, roots, stop, cells
        )

    def search(
        self, frontier: Frontier, summary: Summary, last: tuple[Found, Ints] | None = None
    ) -> Level | None:
        """Score the features in the nodes that may grow. `last` has the parents of pairs."""
        may_grow = (summary.impurity > 0) & (summary.rows >= 2 * self.searcher.min_leaf)
        nodes = (may_grow & (frontier.unpaid < self.patience)).nonzero()[0]
        if not len(nodes) or not len(frontier.merit) or frontier.depth >= self.max_depth:
            return None
        sample = frontier.sample.of_nodes(nodes)
        halves = last and Halves(last[0], last[1], frontier.sample, summary.rows, nodes)
        found = self.searcher.search(sample, summary.take(nodes), halves)
        return Level(frontier, nodes, sample, found, self.recipe.score(found, frontier.merit))

    def surplus(self, found: Found, nodes: Ints, features: Ints) -> Floats:
        """Return the surplus of bits from splitting these nodes on these features."""
        gain, naming = found.gain[nodes, features], found.naming[nodes, features]
        summary = found.summary.take(nodes)
        return surplus_bits(gain, naming, summary, self.recipe.criterion, found.gain.shape[1])

    def cut(
        self, level: Level, nodes: Ints, features: Ints, sample: Sample
    ) -> tuple[Cut, Frontier]:
        """Split these nodes of a level, whose rows are `sample`, on these features."""
        found, above, criterion = level.found, level.frontier, self.recipe.criterion
        splits, summary = found.splits(nodes, features), found.summary.take(nodes)
        division = divide(self.searcher, sample, summary, splits)
        surplus, merit = np.zeros(len(nodes)), above.merit
        if self.recipe.is_thrifty or criterion == "squared error":
            surplus = self.surplus(found, nodes, features)
        if self.recipe.is_thrifty and criterion == "squared error":
            merit = merit + merit_in(found)
        places = level.nodes.take(nodes)
        first = above.first + above.sample.nodes
        cut = Cut(
            above.first + places,
            slice(first, first + division.children.nodes),
            splits,
            division.missing,
            division.low,
            division.high,
            surplus,
        )
        unpaid = np.where(surplus < 0, above.unpaid.take(places) + 1, 0).repeat(splits.ways)
        return cut, Frontier(division.children, above.depth + 1, first, unpaid, merit)


def _record_leaves(stop: Ints, frontier: Frontier, split: Ints) -> None:
    sample = frontier.sample
    if len(split) < sample.nodes:
        is_leaf = np.ones(sample.nodes, bool)
        is_leaf[split] = False
        ended = is_leaf.take(sample.node).nonzero()[0]
        stop[sample.rows.take(ended)] = sample.node.take(ended) + frontier.first
