"""Walks a whole table down a tree, a level at a time. It must agree with the interpreter."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.tree import Column, Model, Node, walk
from dtree_export.tables.arrays import Ints, step_function
from dtree_export.tables.columns import Numbers, TypedColumn
from dtree_export.tables.threads import in_pieces

# The cells of this many rows and columns are laid side by side at a time.
_CELLS_AT_ONCE = 1 << 20
_DENSE_SLOTS = 1 << 22


class Router:
    """Finds the node at which each row stops, as a place in `nodes`.

    Each split has a row of slots: the first for missing, then one for each side of a threshold,
    or one for each category and one for unseen. A slot holds the place of the next split, or the
    complement of the place at which to stop.
    """

    def __init__(self, model: Model) -> None:
        self.nodes = [node for node, _ in walk(model.root)]
        self._used = model.used
        codes = {id(node): at if node.branches else ~at for at, node in enumerate(self.nodes)}
        columns = {feature.name: (at, feature) for at, feature in enumerate(model.used)}
        facts = np.zeros((len(self.nodes), 3))  # column, first slot and threshold
        steps, slots = [], 0
        for place, node in enumerate(self.nodes):
            if node.split is not None:
                column, feature = columns[node.split]
                facts[place] = column, slots, _threshold(node, feature)
                for slot, target in _steps(node, feature):
                    steps.append((slots + slot, ~place if target is None else codes[id(target)]))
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


def _threshold(node: Node, feature: Column) -> float:
    """NaN marks a category. No number is above the threshold of "is missing"."""
    if feature.type == "category":
        return math.nan
    return next((b.at_most for b in node.branches if b.at_most is not None), math.inf)


def _steps(node: Node, feature: Column) -> Iterator[tuple[int, Node | None]]:
    """Yield each slot at which the next node changes, in order. None means that rows stay."""
    targets: dict[int, Node | None] = {}
    other = None
    for branch in node.branches:
        other = branch.node if branch.other else other
        if branch.missing:
            targets[0] = branch.node
        if branch.at_most is not None or branch.above is not None:
            targets[1 + (branch.above is not None)] = branch.node
        for value in branch.values:
            targets[feature.positions[value] + 1] = branch.node
    targets.setdefault(0, None)
    for slot in sorted(targets):
        yield slot, targets[slot]
        if slot + 1 not in targets:
            yield slot + 1, other
