"""Grows a tree, or many at once, a whole level at a time (breadth first)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats, Ints
from dtree_export.support.threads import in_pieces
from dtree_export.training.grow.partition import partition
from dtree_export.training.grow.start_tree import StartTree
from dtree_export.training.grow.tree_arrays import LevelSplits, TreeArrays
from dtree_export.training.prepare.sample import NodeStatistics, Sample, Target
from dtree_export.training.split.criterion import Entropy
from dtree_export.training.split.kept_histograms import HistogramSubtraction
from dtree_export.training.split.scores import Score
from dtree_export.training.split.splitter import SplitCandidates, Splitter
from dtree_export.training.tasks.task import Task


@dataclass(frozen=True)
class Frontier:
    """The nodes of one level, with what they have from the levels above."""

    sample: Sample
    statistics: NodeStatistics
    depth: Ints  # (nodes,)
    patience: Ints  # (nodes,), the splits in a row with no MDL gain that may still follow
    merit: Floats  # (features,), for the score
    first: int = 0  # the index of its first node in the tree arrays


@dataclass(frozen=True)
class Level:
    """The nodes of a frontier that might be split, and each feature's score in them."""

    frontier: Frontier
    nodes: Ints  # their places in the frontier
    sample: Sample
    candidates: SplitCandidates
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
    """Grows trees on some of a table's rows. `watch` sees each level that `grow` searches."""

    task: Task
    start: StartTree
    rows: Ints
    splitter: Splitter
    score: Score
    max_depth: int
    patience: int
    uses_mdl: bool
    watch: Callable[[Level], None]

    @cached_property
    def origins(self) -> Ints:
        """The nodes of the start tree at which rows stop. Each is a root of the tree arrays."""
        is_origin = np.zeros(len(self.start.depth), bool)
        is_origin[self.start.stops.take(self.rows)] = True
        return is_origin.nonzero()[0]

    @cached_property
    def roots(self) -> Frontier:
        start, origins = self.start, self.origins
        sample = Sample(self.task.target, self.rows, start.stops.take(self.rows), len(start.depth))
        sample = sample.of_nodes(origins)
        patience = self.patience * start.may_grow[origins]
        merit = np.zeros(len(self.task.table.features))
        return Frontier(sample, self.statistics(sample), start.depth[origins], patience, merit)

    def statistics(self, sample: Sample) -> NodeStatistics:
        return self.task.node_statistics(sample, self.splitter.criterion)

    def grow(self, pick: Pick = best_scoring, trials: Frontier | None = None) -> TreeArrays:
        """Grow a tree from each root, or else from each of `trials`, recording no row's leaf."""
        frontier = roots = trials or self.roots
        leaf = np.zeros(0 if trials else self.task.table.rows, np.int32)
        facts, levels, cells = [], [], 0
        above = None
        while True:
            own = frontier.statistics
            facts.append((own.effective_rows, own.weight, own.impurity, own.loss, frontier.depth))
            level = self.search(frontier, above)
            if level and not trials:
                self.watch(level)
            features = np.empty(0, int) if level is None else pick(level)
            split = (features >= 0).nonzero()[0]
            if not trials:
                _record_leaves(leaf, frontier, split if level is None else level.nodes[split])
            if level is None or not len(split):
                break
            cells += len(level.sample.rows) * len(frontier.merit)
            made, frontier = self.split(level, split, features[split], level.sample.of_nodes(split))
            levels.append(made)
            above = (level.candidates, split) if frontier.sample.nodes == 2 * len(split) else None
        effective_rows, weight, impurity, loss, depth = map(np.hstack, zip(*facts, strict=True))
        return TreeArrays(
            effective_rows=effective_rows,
            weight=weight / self.task.target.unit,
            impurity=impurity,
            loss=loss,
            depth=depth,
            levels=levels,
            roots=roots.sample.nodes,
            leaf=leaf,
            cells_searched=cells,
        )

    def search(
        self, frontier: Frontier, above: tuple[SplitCandidates, Ints] | None = None
    ) -> Level | None:
        """Score the features in the nodes that may grow. `above` has their parents, if in pairs."""
        statistics = frontier.statistics
        can_split = (statistics.impurity > 0) & (statistics.rows >= 2 * self.splitter.min_leaf)
        may_grow = (frontier.patience > 0) & (frontier.depth < self.max_depth)
        nodes = (can_split & may_grow).nonzero()[0]
        if not len(nodes) or not len(frontier.merit):
            return None
        subtraction = above and HistogramSubtraction(
            histograms=above[0].histograms,
            parents=above[1],
            children=frontier.sample,
            sizes=statistics.rows,
            searched=nodes,
        )
        sample = frontier.sample.of_nodes(nodes)
        candidates = self.splitter.search(sample, statistics.take(nodes), subtraction)
        scores = self.score.of(candidates, frontier.merit)
        scores = np.where(self.score.is_eligible(candidates), scores, -np.inf)
        return Level(frontier, nodes, sample, candidates, scores)

    def split(
        self, level: Level, nodes: Ints, features: Ints, sample: Sample
    ) -> tuple[LevelSplits, Frontier]:
        """Split these nodes of a level, whose rows are `sample`, on these features."""
        candidates, above, places = level.candidates, level.frontier, level.nodes.take(nodes)
        splits = candidates.splits(nodes, features)
        children, gaps = partition(self.splitter, sample, candidates.statistics.take(nodes), splits)
        mdl_gain = np.zeros(len(nodes))
        if self.uses_mdl and self.task.plain_target:
            saved = self._plain_bits(self.task.plain_target, sample, children, splits.first_child)
            mdl_gain = saved - candidates.split_bits(nodes, features)
        elif self.uses_mdl:
            mdl_gain = candidates.mdl_gain(nodes, features)
        patience = np.where(mdl_gain < 0, above.patience.take(places) - 1, self.patience)
        below = Frontier(
            children,
            self.statistics(children),
            depth=above.depth.take(places).repeat(splits.child_count) + 1,
            patience=patience.repeat(splits.child_count),
            merit=above.merit + self.score.merit(candidates),
            first=above.first + above.sample.nodes,
        )
        span = slice(below.first, below.first + children.nodes)
        return LevelSplits(above.first + places, span, splits, gaps, mdl_gain), below

    def _plain_bits(self, plain: Target, sample: Sample, children: Sample, first: Ints) -> Floats:
        """Return the bits that splits save without the costs, which are no evidence for them."""
        before, after = (
            self.task.node_statistics(Sample(plain, own.rows, own.node, own.nodes), Entropy)
            for own in (sample, children)
        )
        left = np.add.reduceat(after.weight * after.impurity, first) / before.weight
        return (before.impurity - left) * before.effective_rows

    def try_splits(
        self, level: Level, features: Ints, is_tried: Flags
    ) -> tuple[LevelSplits, Frontier]:
        """Split copies of a level's nodes, each on one feature. The arrays are (copies, nodes)."""
        sample, tried = level.sample, is_tried.ravel().nonzero()[0]
        node = (np.arange(len(features))[:, None] * sample.nodes + sample.node).ravel()
        copies = Sample(sample.target, np.tile(sample.rows, len(features)), node, features.size)
        return self.split(level, tried % sample.nodes, features.take(tried), copies.of_nodes(tried))


def _record_leaves(leaf: Ints, frontier: Frontier, split: Ints) -> None:
    sample = frontier.sample
    if len(split) < sample.nodes:
        is_leaf = np.ones(sample.nodes, bool)
        is_leaf[split] = False

        def record(part: slice) -> None:
            ended = is_leaf.take(node := sample.node[part]).nonzero()[0]
            leaf[sample.rows[part].take(ended)] = node.take(ended) + frontier.first

        in_pieces(len(sample.rows), record)
