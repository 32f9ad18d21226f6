"""Puts the steps together that a table and the options call for."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dtree_export.errors import OptionError, TableError, option
from dtree_export.model.tree import MAX_DEPTH, Node
from dtree_export.support.arrays import Flags
from dtree_export.tables.columns import Categories, Table
from dtree_export.training.algorithms import ALGORITHMS, Algorithm, can_regress
from dtree_export.training.build.nodes import BuiltTree, build_tree
from dtree_export.training.grow.grower import Grower, Level
from dtree_export.training.grow.start_tree import StartTree
from dtree_export.training.grow.tree_arrays import Subtree
from dtree_export.training.options import TaskName, TrainingOptions
from dtree_export.training.prepare.binning import bin_features
from dtree_export.training.prepare.constraints import Directions, constrained, told
from dtree_export.training.prepare.costs import target_column
from dtree_export.training.prepare.infer_task import infer_task
from dtree_export.training.prepare.teaching import TEACHING_ROWS, is_teaching_table
from dtree_export.training.prune.idle_splits import idle_splits
from dtree_export.training.prune.leaf_limit import limit_leaves
from dtree_export.training.prune.monotone import crossing_splits
from dtree_export.training.split.scores import handicapped
from dtree_export.training.split.splitter import Splitter
from dtree_export.training.tasks.classification import Classification
from dtree_export.training.tasks.regression import Regression
from dtree_export.training.tasks.task import Task

_TASKS: dict[TaskName, type[Task]] = {"classification": Classification, "regression": Regression}
# An algorithm's own least leaf gives way on a table with fewer than this many times its rows.
_LEAVES_AT_LEAST = 10
# A tree is grown again if its constraints leave it less than this share of its gain. Constrained
# features then score only these shares.
_ENOUGH_KEPT = 0.95
_HANDICAPS = (0.5, 0.2)


class Learner:
    """Settles the task, the algorithm and the columns once, for the tree and for any folds."""

    def __init__(
        self,
        table: Table,
        options: TrainingOptions,
        watch: Callable[[Level], None] = lambda level: None,
    ) -> None:
        table, task, self.name = _choose_algorithm(table, options)
        algorithm = ALGORITHMS[task][self.name]
        table, directions = constrained(table, options)
        table = algorithm.prepare(table)
        if table.weights is not None and math.isinf(float(table.weights.max()) * table.rows):
            raise TableError("The weights are too large to add up. Scale them down.")
        self.options = options
        target = target_column(table, options)
        self.task = _TASKS[task](told(table, target, directions), target, algorithm.smoothing)
        asked = options.get("goal") if task == "classification" else None
        self.goal = asked or algorithm.default_goal
        self.pruner = algorithm.pruner(options.get("prune") or algorithm.default_pruning, self.goal)
        # Each flags splits to drop, for a reason that only the built tree shows.
        self._checks: list[Callable[[Grower, BuiltTree], Flags]] = []
        if directions:
            self._checks.append(partial(crossing_splits, directions=directions))
        if self.goal == "label" and algorithm.smoothing:
            self._checks.append(idle_splits)
        max_depth = options.get("max_depth")
        self.grower = Grower(
            task=self.task,
            start=StartTree(table, Node(0)),
            rows=np.arange(table.rows),
            splitter=_splitter(self.task, algorithm, directions, options.get("min_leaf")),
            score=(self.goal == "probability" and algorithm.risk_score) or algorithm.score,
            max_depth=MAX_DEPTH if max_depth is None else min(max_depth, MAX_DEPTH),
            patience=self.pruner.patience,
            uses_mdl=self.pruner.uses_mdl or bool(directions),
            watch=watch,
        )

    def learn(self, grower: Grower) -> BuiltTree:
        """Grow, prune and build a tree with this learner's grower, or its copy for a fold."""
        if most := self.options.get("max_leaves"):
            return next(self.learn_sizes(grower, [most]))
        return self._built(grower, self._pruned(grower))

    def learn_sizes(self, grower: Grower, sizes: Iterable[int]) -> Iterator[BuiltTree]:
        """Yield the tree that each `max_leaves` gives, all from one growth."""
        subtree = self._pruned(grower)
        if self.pruner.before_leaf_limit:
            subtree = self.pruner.before_leaf_limit(grower, subtree.tree)
        subtree = Subtree(subtree.tree.judged_by(self.goal), subtree.is_split)
        if grower.splitter.directions is not None:
            # The limit is then not spent on leaves that a constraint would take away.
            subtree = self._built(grower, subtree).subtree
        for most in sizes:
            # The limit never removes a leaf of the start tree.
            limit = subtree.tree.roots + max(most - grower.start.model.leaves, 0)
            yield self._built(grower, limit_leaves(subtree, limit))

    def _built(self, grower: Grower, subtree: Subtree) -> BuiltTree:
        """Build the tree, and prune it further until it passes every check."""
        while True:
            built = build_tree(grower, subtree)
            flagged = (check(grower, built) for check in self._checks)
            dropped = next((flags for flags in flagged if flags.any()), None)
            if dropped is None:
                return built
            subtree = Subtree(subtree.tree, subtree.is_split & ~dropped)

    def _pruned(self, grower: Grower) -> Subtree:
        subtree = self._grown(grower)
        if grower.splitter.directions is None:
            return subtree
        # Leaves cross least where the constrained features come last, so try putting them off.
        best = self._constrained_gain(grower, subtree)
        if best >= _ENOUGH_KEPT * subtree.mdl_gain:
            return subtree
        for share in _HANDICAPS:
            rival = self._grown(
                replace(grower, score=handicapped(grower.score, grower.splitter, share))
            )
            if (gain := self._constrained_gain(grower, rival)) > best:
                subtree, best = rival, gain
        return subtree

    def _constrained_gain(self, grower: Grower, subtree: Subtree) -> float:
        return self._built(grower, subtree).subtree.mdl_gain

    def _grown(self, grower: Grower) -> Subtree:
        tree = grower.grow()
        return (
            self.pruner.prune(grower, tree) if tree.levels else Subtree(tree, tree.child_count > 0)
        )


def _splitter(
    task: Task, algorithm: Algorithm, directions: Directions, min_leaf: int | None
) -> Splitter:
    table, target = task.table, task.column
    # A branch for each level scrambles none, so only a direction makes that a threshold.
    ordered = {x.name for x in table.features if isinstance(x, Categories) and x.ordered}
    ranked = set(directions) if algorithm.category_shape.is_multiway else ordered
    signs = np.array([directions.get(column.name, 0) for column in table.features])
    is_first = target.positive is None or target.positive == target.values[0]
    return Splitter(
        bin_features(table.features, table.rows, ranked),
        algorithm.criterion,
        scan_numbers=algorithm.scan_numbers,
        category_shape=algorithm.category_shape,
        min_leaf=min_leaf or min(algorithm.min_leaf, max(table.rows // _LEAVES_AT_LEAST, 1)),
        whole_thresholds=algorithm.whole_thresholds,
        directions=(signs if is_first else -signs) if directions else None,
    )


def _choose_algorithm(table: Table, options: TrainingOptions) -> tuple[Table, TaskName, str]:
    name = options.get("algorithm") or "auto"
    if options.get("task") == "regression" and not can_regress(name):
        raise OptionError(f"{name} only classifies. Use {option('algorithm', 'cart')} or compact.")
    table, task = infer_task(table, options.get("task"), can_regress(name))
    if name != "auto":
        return table, task, name
    if table.rows >= TEACHING_ROWS or task == "regression":
        return table, task, "compact"
    if is_teaching_table(Learner(table, {"algorithm": "id3", "task": task}).grower):
        return table, task, "id3"
    note = (
        "A full tree would learn this small table by heart, so it is pruned. "
        f"To fit every row, use {option('algorithm', 'id3')}."
    )
    return replace(table, notes=(*table.notes, note)), task, "compact"
