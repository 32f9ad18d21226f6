"""Grows and prunes trees on some or all of a table's rows, as the options ask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from dtree_export.model.tree import MAX_DEPTH, Node
from dtree_export.support.arrays import Flags, Ints
from dtree_export.tables.columns import Numbers, Table
from dtree_export.training.algorithms import CLASSIFIERS, REGRESSORS, Recipe
from dtree_export.training.build.nodes import build_nodes
from dtree_export.training.folds import held_out_stops, losses, split_rows
from dtree_export.training.grow.grower import Grower, Level, Pick, best_scoring
from dtree_export.training.grow.tree_arrays import Forest
from dtree_export.training.options import Pruner, TrainingOptions
from dtree_export.training.prepare.binning import encode
from dtree_export.training.prepare.target import Goal, Sample, goal_of
from dtree_export.training.prune import cost_complexity as prune
from dtree_export.training.prune.leaf_limit import best_of_size
from dtree_export.training.prune.lookahead import simplest
from dtree_export.training.split.splitter import Searcher

# Enough for the two splits that tell nothing before the third solves a parity of three.
_PATIENCE = 3
# A recipe's own least leaf gives way on a table with fewer than this many times its rows.
_LEAVES_AT_LEAST = 10
PRUNING_FOLDS = 5
_CHARGES_TRIED = 40


@dataclass(frozen=True)
class Learner:
    """A settled table and its options. `watch` sees each level that is searched for a tree."""

    table: Table
    algorithm: str
    options: TrainingOptions
    watch: Callable[[Level], None] = lambda level: None

    @property
    def is_regression(self) -> bool:
        return isinstance(self.table.target, Numbers)

    @property
    def recipe(self) -> Recipe:
        return (REGRESSORS if self.is_regression else CLASSIFIERS)[self.algorithm]

    @property
    def pruner(self) -> Pruner:
        return self.options.get("prune") or self.recipe.prune

    @cached_property
    def goal(self) -> Goal:
        return goal_of(self.table.target, self.table.weights)

    @cached_property
    def grower(self) -> Grower:
        recipe, options, table = self.recipe, self.options, self.table
        min_leaf = options.get("min_leaf") or min(
            recipe.min_leaf, max(table.rows // _LEAVES_AT_LEAST, 1)
        )
        coded = encode(table.features, table.rows)
        searcher = Searcher(coded, recipe.criterion, recipe.shape, min_leaf, recipe.is_thrifty)
        max_depth = (
            MAX_DEPTH if (asked := options.get("max_depth")) is None else min(asked, MAX_DEPTH)
        )
        patience = _PATIENCE if recipe.is_thrifty and self.pruner == "pessimistic" else MAX_DEPTH
        return Grower(searcher, recipe, max_depth, patience)

    def sample(self, rows: Ints) -> Sample:
        return Sample(self.goal, rows, np.zeros(len(rows), np.intp), 1)

    def grow(self, rows: Ints, pick: Pick = best_scoring) -> Forest:
        def watched(level: Level) -> Ints:
            self.watch(level)
            return pick(level)

        return self.grower.grow(self.grower.start(self.sample(rows)), watched)

    def learn(self, rows: Ints) -> tuple[Forest, Flags]:
        """Return a grown tree, and which of its splits to keep."""
        forest = self.grow(rows)
        is_split = forest.ways > 0
        if self.pruner != "none" or self.recipe.is_thrifty:
            pruning = self._prune(rows, forest)
            forest, is_split = pruning.forest, pruning.is_split
        if most := self.options.get("max_leaves"):
            is_split = best_of_size(forest, is_split, most)
        return forest, is_split

    def nodes(self, rows: Ints, forest: Forest, is_split: Flags) -> list[Node]:
        """Build the nodes that remain, in the forest's order, so with the root first."""
        return build_nodes(self.table, rows, forest, is_split, self.recipe.shape)

    def _prune(self, rows: Ints, forest: Forest) -> prune.Pruning:
        if self.pruner == "none" or not forest.cuts:
            return prune.cheapest(forest, forest.loss)
        if self.pruner == "cv":
            return prune.cheapest(forest, forest.loss, self._charge_by_cv(rows, forest))
        if not (self.recipe.is_thrifty or self.is_regression):
            return prune.cheapest(forest, prune.pessimistic_loss(forest))
        pruning = prune.thrifty(forest)
        if self.recipe.is_thrifty:
            pruning = simplest(self.grower, pruning, partial(self.grow, rows))
        # A user who names a size has said what leaves are worth.
        return prune.thrifty(pruning.forest, 0) if self.options.get("max_leaves") else pruning

    def _charge_by_cv(self, rows: Ints, whole: Forest) -> float:
        """Return the highest charge for a leaf that scores within a standard error of the best."""
        shares = np.geomspace(1, 0.1 / len(rows), _CHARGES_TRIED)
        sums = np.zeros((2, _CHARGES_TRIED))  # of each charge's losses, and of their squares
        for training, held_out in split_rows(self.table, rows, min(PRUNING_FOLDS, len(rows))):
            forest = self.grow(training)
            nodes = self.nodes(training, forest, forest.ways > 0)
            stops = held_out_stops(self.table, nodes, held_out)
            lose = losses(self.table, nodes, held_out)
            for index, share in enumerate(shares):
                is_split = prune.cheapest(forest, forest.loss, share * forest.loss[0]).is_split
                lost = lose(forest.answering(is_split).take(stops))
                sums[:, index] += lost.sum(), (lost**2).sum()
        total, squares = sums[:, sums[0].argmin()]
        error = np.sqrt(max(squares - total**2 / len(rows), 0))
        return float(shares[(sums[0] <= (total + error) * (1 + 1e-9)).argmax()] * whole.loss[0])
