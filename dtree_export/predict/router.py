"""Walks a whole table down a tree, a level at a time. It must agree with the interpreter."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.columns import Column
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Interval, ValueSet
from dtree_export.support.arrays import Ints, step_function
from dtree_export.support.threads import in_pieces
from dtree_export.tables.columns import Numbers, TypedColumn

# The cells of this many rows and columns are laid side by side at a time.
_CELLS_AT_ONCE = 1 << 20
_DENSE_SLOTS = 1 << 22


class Router:
    """Finds the node at which each row stops, as an index into `model.nodes`.

    Each split has a row of slots: the first for missing, then one for each side of a threshold,
    or one for each category and one for unseen. A slot holds the index of the next split, or the
    bitwise complement of the index at which to stop.
    """

    def __init__(self, model: Model) -> None:
        self._used = model.used
        columns = {feature.name: (at, feature) for at, feature in enumerate(model.used)}
        facts = np.zeros((len(model.nodes), 3))  # column, first slot and threshold
        steps, slots = [], 0
        for index, node in enumerate(model.nodes):
            if node.split is None:
                continue
            column, feature = columns[node.split.feature]
            sets = node.split.partition(feature)
            facts[index] = column, slots, _threshold(sets)
            for slot, child in _runs(feature, sets):
                goal = node if child is None else node.children[child]
                at = model.number(goal) - 1
                steps.append((slots + slot, at if goal is not node and goal.children else ~at))
            slots += max(len(feature.values), 2) + 2
        self._column, self._first_slot = facts[:, :2].T.astype(np.intp, order="C")
        self._threshold = facts[:, 2].copy()
        starts, targets = np.array(steps, np.intp).reshape(-1, 2).T
        self._next = step_function(starts, targets, slots, _DENSE_SLOTS // 16)

    def route(self, columns: Mapping[str, TypedColumn], rows: int) -> NDArray[np.intp]:
        """A category's codes are places in the feature's `values`, and past them if unseen."""
        stops = np.zeros(rows, np.intp)  # (rows,)
        if self._used:
            step = max(_CELLS_AT_ONCE // max(len(self._used), 16), 1)
            in_pieces(rows, lambda part: self._walk(columns, part, stops[part]), step)
        return stops

    def _walk(self, columns: Mapping[str, TypedColumn], part: slice, stops: Ints) -> None:
        cells = np.empty((len(self._used), len(stops)))  # numbers, and categories' slots
        for row, feature in zip(cells, self._used, strict=True):
            column = columns[feature.name]
            if isinstance(column, Numbers):
                row[:] = column.cells[part]
            else:
                row[:] = np.minimum(column.codes[part], len(feature.values), dtype=np.intp) + 1
        starts = self._column * len(stops)
        rows = np.arange(len(stops))
        node: Ints = np.zeros(len(stops), np.intp)
        while len(rows):
            cell, threshold = cells.take(starts.take(node) + rows), self._threshold.take(node)
            side = (cell == cell).view(np.int8) + (cell > threshold).view(np.int8)
            slot = np.where(threshold == threshold, side, cell).astype(np.intp)
            node = self._next(self._first_slot.take(node) + slot)
            if len(ended := (node < 0).nonzero()[0]):
                stops[rows.take(ended)] = ~node.take(ended)
                going = (node >= 0).nonzero()[0]
                rows, node = rows.take(going), node.take(going)


def _threshold(sets: list[ValueSet]) -> float:
    """NaN marks a category. "Is missing" gets infinity, which no number is above."""
    ends = [each.at_most for each in sets if isinstance(each, Interval) and each.has_values]
    return min(ends, default=math.nan)


def _runs(feature: Column, sets: list[ValueSet]) -> Iterator[tuple[int, int | None]]:
    """Yield the first slot of each run that goes to one child, in order. None is no child."""
    children: dict[int, int | None] = {0: None}
    rest = None
    for child, each in enumerate(sets):
        if each.missing:
            children[0] = child
        if isinstance(each, Interval):
            if each.has_values:
                children[1 if each.above == -math.inf else 2] = child
        elif each.inverted:
            rest = child
        else:
            children.update((feature.positions[value] + 1, child) for value in each.listed)
    for slot in sorted(children):
        yield slot, children[slot]
        if slot + 1 not in children:
            yield slot + 1, rest
