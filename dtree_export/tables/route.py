"""Walks a whole table down a tree at once. It must agree with the interpreter."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.tree import Column, Model, Node, walk
from dtree_export.tables.columns import Numbers, TypedColumn
from dtree_export.tables.source import code_type


class _Split(NamedTuple):
    """Where a node sends its rows. Each way is a branch's place, or one past the last to stay."""

    children: list[int]
    missing: int
    other: int
    # A number split's threshold, and the ways at most and above it.
    threshold: tuple[float, int, int] | None
    # The codes that a category split lists, and the way of each.
    codes: NDArray[np.intp]
    ways: NDArray[np.intp]


class Router:
    """Finds the node at which each row stops, as a place in `nodes`."""

    def __init__(self, model: Model) -> None:
        self.nodes = [node for node, _ in walk(model.root)]
        self._features = model.by_name
        self._places = {id(node): place for place, node in enumerate(self.nodes)}
        self._splits: dict[int, _Split] = {}

    def route(self, columns: Mapping[str, TypedColumn], rows: int) -> NDArray[np.intp]:
        """A category's codes are places in the feature's `values`, and past them if unseen."""
        stops = np.zeros(rows, np.intp)  # (rows,)
        stack = [(0, np.arange(rows))]
        while stack:
            place, here = stack.pop()
            name = self.nodes[place].split
            if name is None:
                stops[here] = place
                continue
            if place not in self._splits:
                self._splits[place] = self._compile(self.nodes[place], self._features[name])
            split = self._splits[place]
            ways = _ways(split, columns[name], here)
            ends = np.bincount(ways, minlength=len(split.children) + 1).cumsum().tolist()
            here = here.take(ways.argsort(kind="stable"))
            for child, start, end in zip(split.children, [0, *ends], ends, strict=False):
                if start < end:
                    stack.append((child, here[start:end]))
            stops[here[ends[-2] :]] = place
        return stops

    def _compile(self, node: Node, feature: Column) -> _Split:
        branches = list(enumerate(node.branches))
        stay = len(branches)
        low = next(((b.at_most, way) for way, b in branches if b.at_most is not None), None)
        high = next((way for way, branch in branches if branch.above is not None), stay)
        listed = [(feature.positions[value], way) for way, b in branches for value in b.values]
        codes, ways = np.array(listed, np.intp).reshape(-1, 2).T  # each (values,)
        return _Split(
            [self._places[id(branch.node)] for branch in node.branches],
            next((way for way, branch in branches if branch.missing), stay),
            next((way for way, branch in branches if branch.other), stay),
            None if low is None else (float(low[0]), low[1], high),
            codes,
            ways,
        )


def _ways(split: _Split, column: TypedColumn, rows: NDArray[np.intp]) -> NDArray[np.integer]:
    # NumPy sorts narrow integers in linear time.
    narrow = code_type(len(split.children))
    if isinstance(column, Numbers):
        threshold, low, high = split.threshold or (0.0, split.other, split.other)
        cells = column.cells.take(rows)
        sides = (cells > threshold).view(np.int8) - np.isnan(cells).view(np.int8)
        return np.array([low, high, split.missing], narrow).take(sides)
    ways = np.full(len(column.values) + 1, split.other, narrow)  # (values + 1,), missing last
    ways[split.codes] = split.ways
    ways[-1] = split.missing
    return ways.take(column.codes.take(rows))
