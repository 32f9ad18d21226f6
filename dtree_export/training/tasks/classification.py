"""Classification: a leaf answers its heaviest class, and loses the weight of the others.

Costs multiply the weights by which a tree is grown and pruned, but not those that it records.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import Any

import numpy as np

from dtree_export.model.columns import Column, tidy_number
from dtree_export.model.tree import Node, Stats
from dtree_export.support.arrays import Floats, Ints, is_run_start, run_lengths
from dtree_export.support.formatting import counted
from dtree_export.tables.columns import Categories, Table
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.options import Goal
from dtree_export.training.prepare.sample import NodeStatistics, Sample, Target, whole_weights
from dtree_export.training.split.criterion import ClassCriterion, Criterion
from dtree_export.training.tasks.labels import choose_labels
from dtree_export.training.tasks.task import Task

# A split into two sets of values tries an order of the values for this many classes.
_LEADING_CLASSES = 3
# C4.5's confidence level, and the normal deviate that goes with it.
_CONFIDENCE = 0.25
_DEVIATE = 0.6745


class Classification(Task):
    empty_stats = Stats(counts={})

    def __init__(self, table: Table, column: Column, smoothing: float) -> None:
        super().__init__(table, column, smoothing)
        assert isinstance(table.target, Categories)
        self.classes = table.target.values
        self.description = counted(len(self.classes), "class", "classes")
        self.truth = table.target.codes.astype(np.min_scalar_type(len(self.classes)))
        costs = np.array([column.costs.get(label, 1) for label in self.classes], float)
        self.costs, weights = costs / costs.max(), table.weights
        if self.costs.min() < 1:
            self.plain_target = Target(len(self.classes), self.truth, whole_weights(weights))
            weights = self.costs.take(self.truth) * self.relative_weights(np.arange(table.rows))
        self.target = Target(len(self.classes), self.truth, whole_weights(weights))

    def node_statistics(self, sample: Sample, criterion: type[Criterion]) -> NodeStatistics:
        assert issubclass(criterion, ClassCriterion)
        labels, unit = None, sample.target.unit
        if len(self.classes) * sample.nodes > 16 * len(sample.rows):
            sample, labels = _with_own_classes(sample)
        rows, amounts = sample.totals[0].sum(axis=0).astype(int), sample.totals[-1]
        weight, present = amounts.sum(axis=0), np.count_nonzero(amounts, axis=0)
        # With two classes, one order is the other reversed.
        orders = 1 if len(self.classes) == 2 else _LEADING_CLASSES
        leaders: Ints = (-amounts).argsort(axis=0, kind="stable")[:orders]
        return NodeStatistics(
            rows=rows,
            effective_rows=sample.effective_rows(rows, weight),
            classes=present,
            weight=weight,
            impurity=criterion.impurity_of(amounts) * (present > 1),
            loss=(weight - amounts.max(axis=0)) / unit,
            leaders=(leaders if labels is None else np.take_along_axis(labels, leaders, 0)).T,
            unit=unit,
        )

    def pessimistic_loss(self, tree: TreeArrays) -> Floats:
        """Use C4.5's upper confidence limit of the error rate."""
        rows = tree.effective_rows
        errors = tree.loss / tree.weight * rows
        # The limit has a closed form for no error. From one error up, it is Wilson's.
        none = 1 - _CONFIDENCE ** (1 / rows)
        rate = np.minimum((np.maximum(errors, 1) + 0.5) / rows, 1)
        lift = _DEVIATE**2 / rows
        some = (rate + lift / 2 + np.sqrt(lift * rate * (1 - rate) + lift**2 / 4)) / (1 + lift)
        upper: Floats = none + np.minimum(errors, 1) * (some - none)
        return tree.weight * upper

    def full_loss(self, whole: NodeStatistics) -> float:
        return float(whole.weight[0] / whole.unit)

    def leaves(self, rows: Ints, stops: Ints, *, parent: Ints, depth: Ints) -> dict[int, Node]:
        classes, weights = len(self.classes), self.table.weights
        keys: Ints = stops.astype(np.int64) * classes + self.truth.take(rows)
        if weights is None:
            keys, counts = np.unique(keys, return_counts=True)
            sums = counts[:, None].astype(float)
        else:
            # Adding in a fixed order gives the same last digit for a shuffled table.
            order = weights.take(rows).argsort()
            amounts = np.column_stack([np.ones(len(rows)), weights.take(rows[order])])
            keys, sums = _merged(keys[order], amounts)
        return class_leaves(self.column, self.smoothing, keys, sums, parent=parent, depth=depth)

    def predictions(self, nodes: Iterable[Node]) -> Ints:
        codes = {label: code for code, label in enumerate(self.classes)}
        return np.array([codes[node.prediction] for node in nodes], self.truth.dtype)

    def row_losses(self, nodes: Sequence[Node], rows: Ints, goal: Goal) -> Callable[[Ints], Floats]:
        """Charge a wrong label its cost, or for probabilities take the shares' Brier score."""
        truth, weights = self.truth.take(rows), self.relative_weights(rows)
        if goal == "label":
            answers, costs = self.predictions(nodes), weights * self.costs.take(truth)
            return lambda stops: (answers.take(stops) != truth) * costs
        classes, codes = len(self.classes), self.column.positions
        entries = sorted(
            (place * classes + codes[label], share)
            for place, node in enumerate(nodes)
            for label, share in (node.stats.shares or {}).items()
        )
        keys, shares = map(np.array, zip(*entries, strict=True))
        squares = np.bincount(keys // classes, shares**2, len(nodes))

        def brier(stops: Ints) -> Floats:
            wanted = stops.astype(np.int64) * classes + truth
            found = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            right = shares.take(found) * (keys.take(found) == wanted)
            losses: Floats = (1 - 2 * right + squares.take(stops)) * weights
            return losses

        return brier


def class_leaves(
    column: Column, smoothing: float, keys: Ints, sums: Floats, *, parent: Ints, depth: Ints
) -> dict[int, Node]:
    """Return nodes as leaves, given the rows, and any weight, of each `stop * classes + label`."""
    costs = np.array([column.costs.get(label, 1) for label in column.values], float)
    node, label, sums = _summed_upwards(keys, sums, len(costs), parent=parent, depth=depth)
    chosen = choose_labels(
        node,
        label,
        sums,
        parent=parent,
        depth=depth,
        costs=costs / costs.max(),
        smoothing=smoothing,
    )
    starts, names = is_run_start(node).nonzero()[0], np.array(column.values, object)

    def by_label(amounts: Iterable[Any]) -> list[dict[Any, Any]]:
        pairs = zip(names.take(label).tolist(), amounts, strict=True)
        return [dict(islice(pairs, size)) for size in run_lengths(starts, len(node)).tolist()]

    # Twelve digits drop the noise of float arithmetic: 0.3, not 0.30000000000000004.
    totals = (tidy_number(float(f"{total:.12g}")) for total in sums[:, -1])
    weighed = repeat(None) if sums.shape[1] == 1 else by_label(totals)
    stats = map(Stats, by_label(sums[:, 0].astype(int).tolist()), weighed)
    leaves = map(Node, names.take(chosen[node[starts]]).tolist(), stats)
    return dict(zip(node[starts].tolist(), leaves, strict=True))


def _with_own_classes(sample: Sample) -> tuple[Sample, Ints]:
    """Number each node's own classes from 0, as small nodes have few of many classes.

    Return the new sample, and the real labels as (own classes, nodes).
    """
    classes = sample.target.classes
    pairs, pair = np.unique(sample.node * classes + sample.labels, return_inverse=True)
    node, label = np.divmod(pairs, classes)
    own = np.arange(len(pairs)) - is_run_start(node).nonzero()[0].take(node)
    labels = np.zeros((own.max() + 1, sample.nodes), int)
    labels[own, node] = label
    target = Target(len(labels), own.take(pair), next(iter(sample.measures), None))
    return Sample(target, np.arange(len(pair)), sample.node, sample.nodes), labels


def _summed_upwards(
    keys: Ints, sums: Floats, classes: int, *, parent: Ints, depth: Ints
) -> tuple[Ints, Ints, Floats]:
    """Add sums, keyed by `node * classes + label`, into each ancestor. Return them by node."""
    own_depth = depth.take(keys // classes)
    raised, totals, levels = keys[:0], sums[:0], []
    for level in range(own_depth.max(), -1, -1):
        own = (own_depth == level).nonzero()[0]
        merged, totals = _merged(np.append(keys[own], raised), np.vstack([sums[own], totals]))
        node, label = np.divmod(merged, classes)
        levels.append((node, label, totals))
        raised = parent[node] * classes + label
    node, label, totals = map(np.concatenate, zip(*levels, strict=True))
    return node, label, totals


def _merged(keys: Ints, sums: Floats) -> tuple[Ints, Floats]:
    """Sort entries by key, and add up those that share one."""
    order = keys.argsort(kind="stable")
    keys = keys.take(order)
    starts = is_run_start(keys).nonzero()[0]
    return keys.take(starts), np.add.reduceat(sums.take(order, axis=0), starts)
