"""Prunes a tree until its answer never moves the wrong way with a constrained feature.

Growth turns each split on such a feature the right way, but leaves below its two sides can still
cross. A leaf's answer must stay that of its rows, so it cannot be clipped, as boosters do. Instead
each leaf is compared with those that a change in that one feature can lead to.
"""

import heapq
import math
from collections.abc import Iterator, Mapping

import numpy as np

from dtree_export.errors import OptionError
from dtree_export.model.paths import NodePath, outline
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Interval, intersection, is_empty, known
from dtree_export.support.arrays import Flags
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.grow.grower import Grower
from dtree_export.training.prepare.constraints import Directions


def crossing_splits(grower: Grower, built: BuiltTree, directions: Directions) -> Flags:
    """Flag the splits to drop. Of two leaves that cross, the one that costs less to lose goes."""
    subtree, arrays = built.subtree, built.subtree.tree
    loss = arrays.weight * arrays.impurity
    gain = np.zeros(len(loss))
    for level in arrays.levels:
        gain[level.nodes] = loss[level.nodes] - level.sum_children(loss)
    places = zip(built.nodes, subtree.remains.nonzero()[0].tolist(), strict=True)
    grown = {id(node): (at, float(gain[at])) for node, at in places if subtree.is_inner[at]}
    tree = _Tree(built.model, directions, grown)
    dropped = tree.drop_crossings()
    tree.restore(dropped)
    flags = np.zeros(len(subtree.is_split), bool)
    flags[[place for path, place in tree.grown.items() if path not in tree.is_split]] = True
    return flags


def crossings(model: Model, directions: Directions) -> Iterator[tuple[NodePath, NodePath]]:
    """Yield each end of a finished tree that crosses another, with that other."""
    tree = _Tree(model, directions, {})
    ends = (path for path in tree.paths if path not in tree.is_split)
    return ((end, rival) for end in ends if (rival := tree._rival(end)))


class _Tree:
    """A tree that is being pruned. An end is a leaf, or the rows that stop at a split."""

    def __init__(
        self, model: Model, directions: Directions, grown: Mapping[int, tuple[int, float]]
    ) -> None:
        """`grown` has the place and the gain of each split that may go, by its node's `id`."""
        self.directions, self.features = directions, model.by_name
        self.paths = [path for path in outline(model, every_stop=True) if path.is_reached]
        self.children: dict[NodePath, list[NodePath]] = {path: [] for path in self.paths}
        self.answer: dict[NodePath, float] = {}
        for path in self.paths:
            if path.parent:
                self.children[path.parent].append(path)
            if model.positive is None:
                self.answer[path] = float(path.node.prediction)
            elif chances := model.probabilities(path.node):
                self.answer[path] = chances.get(model.positive, 0)
            elif path.parent:
                self.answer[path] = self.answer[path.parent]
        self.is_split = {path for path in self.paths if self.children[path]}
        # The splits that may go, which the start tree's may not, by their place in the arrays.
        own = {
            x: grown[id(x.node)] for x in self.paths if x in self.is_split and id(x.node) in grown
        }
        self.grown = {path: place for path, (place, _) in own.items()}
        self.gain = {path: gain for path, (_, gain) in own.items()}
        # What each split and those still below it gain, and the range of the answers below it.
        self.worth = {path: self.gain.get(path, 0) for path in self.paths}
        self.least, self.most = dict(self.answer), dict(self.answer)
        for path in reversed(self.paths):
            if parent := path.parent:
                self.worth[parent] += self.worth[path]
                self.least[parent] = min(self.least[parent], self.least[path])
                self.most[parent] = max(self.most[parent], self.most[path])

    def drop_crossings(self) -> list[NodePath]:
        """Make leaves of splits until no two ends cross, and return those."""
        ends = [path for path in self.paths if path not in self.is_split]
        ends.sort(key=self._price, reverse=True)
        dropped = []
        while ends:
            end = ends[-1]
            rival = self._rival(end) if self._remains(end) else None
            if rival is None:
                ends.pop()
                continue
            split = min(end, rival, key=self._price).maker
            if split not in self.grown:
                raise OptionError("The splits that must be kept go against a constraint.")
            assert split is not None
            self._make_leaf(split)
            dropped.append(split)
            ends.append(split)
        return dropped

    def restore(self, dropped: list[NodePath]) -> None:
        """Put back the splits that now cross nothing, best first."""
        heap = [(-self.gain[x], self.grown[x], x) for x in dropped if self._remains(x)]
        heapq.heapify(heap)
        while heap:
            split = heapq.heappop(heap)[2]
            self.is_split.add(split)
            if any(map(self._rival, self.children[split])):
                self.is_split.remove(split)
                continue
            for child in filter(self.grown.__contains__, self.children[split]):
                heapq.heappush(heap, (-self.gain[child], self.grown[child], child))

    def _price(self, end: NodePath) -> float:
        split = end.maker
        return self.worth[split] if split and split in self.grown else math.inf

    def _remains(self, path: NodePath) -> bool:
        return path not in self.is_split and (path.parent is None or path.parent in self.is_split)

    def _make_leaf(self, split: NodePath) -> None:
        for above, _ in split.steps_up():
            self.worth[above] -= self.worth[split]
        stack = [split]
        while stack:
            if (path := stack.pop()) in self.is_split:
                self.is_split.remove(path)
                stack += self.children[path]

    def _rival(self, end: NodePath) -> NodePath | None:
        """Find an end to which a change in one feature leads, and that answers the wrong way."""
        for above, taken in end.steps_up():
            name = taken.feature.name if taken.feature else ""
            if name not in self.directions or not (span := self._span(end, name)):
                continue
            stack = [path for path in self.children[above] if path is not taken]
            while stack:
                path = stack.pop()
                if self._may_cross(end, span, path, name):
                    if path not in self.is_split:
                        return path
                    stack += (x for x in self.children[path] if _overlaps(x, end, but_for=name))
        return None

    def _may_cross(
        self, end: NodePath, span: tuple[float, float], path: NodePath, name: str
    ) -> bool:
        """Tell whether any answer at or below a path is on the wrong side of the end's."""
        is_split, own = path in self.is_split, self.answer[end]
        has_less = (self.least if is_split else self.answer)[path] < own
        has_more = (self.most if is_split else self.answer)[path] > own
        if self.directions[name] < 0:
            has_less, has_more = has_more, has_less
        other = self._span(path, name)
        return bool(
            other and ((has_less and other[1] > span[0]) or (has_more and other[0] < span[1]))
        )

    def _span(self, path: NodePath, name: str) -> tuple[float, float] | None:
        """Return the bounds of the numbers, or of the levels' ranks, that come down a path."""
        values, feature = path.box[name], self.features[name]
        if isinstance(values, Interval):
            return values[:2] if values.has_values else None
        levels = known(feature, values)
        return (feature.positions[levels[0]], feature.positions[levels[-1]]) if levels else None


def _overlaps(path: NodePath, end: NodePath, but_for: str) -> bool:
    """Tell whether a path's last step leaves it some values in common with an end."""
    name = path.feature.name if path.feature else but_for
    if name == but_for or name not in end.box:
        return True
    return not is_empty(intersection(path.box[name], end.box[name]))
