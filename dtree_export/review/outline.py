"""A tree as the list of places where rows can be, each with the rows that come to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dtree_export.errors import OptionError
from dtree_export.model.tree import Column, Model, Node, walk
from dtree_export.review import words
from dtree_export.review.cells import (
    Box,
    Cells,
    Span,
    both,
    everything,
    is_empty,
    is_ordinary,
    partition,
)

_ANY = Span()


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A node or, if `is_stop`, the rows that no branch of a node takes."""

    node: Node
    box: Box
    parent: "Place | None" = None
    # What the step from the parent tests, and the cells that take it.
    feature: Column | None = None
    cells: Cells = _ANY
    depth: int = 0
    # Its place among its parent's branches. A stop comes after them all.
    position: int = 0
    is_last: bool = True
    is_stop: bool = False
    # The conditions above a branch, in a tree edited by hand, can rule out all that it takes.
    is_reached: bool = True
    # Its branches lie below the depth that was asked for.
    is_cut: bool = False

    @property
    def is_end(self) -> bool:
        return self.is_stop or self.is_cut or not self.node.branches

    @property
    def rows(self) -> int | None:
        """The training rows that came here, if the tree says."""
        size = self.node.size
        if not self.is_stop or size is None:
            return size
        sizes = [branch.node.size for branch in self.node.branches]
        return None if None in sizes else max(0, size - sum(filter(None, sizes)))

    @property
    def condition(self) -> str:
        return words.condition(self.feature, self.cells) if self.feature else "all rows"


def check_depth(depth: object) -> None:
    if depth is not None and (isinstance(depth, bool) or not isinstance(depth, int) or depth < 0):
        raise OptionError(f"depth must be a whole number, 0 or more, not {depth!r}.")


def outline(model: Model, depth: int | None = None, *, every_stop: bool = False) -> Iterator[Place]:
    """Yield each place down to `depth`, parents first."""
    check_depth(depth)
    stack = [Place(model.root, {})]
    while stack:
        place = stack.pop()
        if place.depth == depth and not place.is_end:
            place = replace(place, is_cut=True)
        yield place
        if not place.is_end:
            stack += reversed(children(model, place, every_stop=every_stop))


def children(model: Model, parent: Place, *, every_stop: bool = False) -> list[Place]:
    """Return a place for each branch of a split, and last one for the rows that stop at it.

    Unless `every_stop`, that one is left out if it takes no kind of cell that training met.
    """
    feature = model.by_name[parent.node.split or ""]
    arriving = parent.box.get(feature.name) or everything(feature)
    parts = partition(parent.node, feature)
    nodes = [branch.node for branch in parent.node.branches]
    if every_stop or (parent.is_reached and is_ordinary(feature, both(arriving, parts[-1]))):
        nodes.append(parent.node)
    places = []
    for index, (node, own) in enumerate(zip(nodes, parts, strict=False)):
        merged = both(arriving, own)
        places.append(
            Place(
                node,
                {**parent.box, feature.name: merged},
                parent,
                feature,
                _shown(own, merged),
                parent.depth + 1,
                index,
                is_last=index == len(nodes) - 1,
                is_stop=index == len(parent.node.branches),
                is_reached=parent.is_reached and not is_empty(merged),
            )
        )
    return places


def _shown(own: Cells, merged: Cells) -> Cells:
    """A step names its own threshold, but only the categories that can still come to it."""
    if is_empty(merged):
        return own
    if isinstance(own, Span) and merged.has_values:
        return own._replace(missing=merged.missing)
    is_just_not_missing = own == (frozenset(), True, False)
    return own if is_just_not_missing else merged


def leaves_under(node: Node) -> int:
    return sum(not below.branches for below, _ in walk(node))


class RuleWriter:
    """Words boxes as rules. A condition that many of them share is worded once."""

    def __init__(self, features: Mapping[str, Column]) -> None:
        self._features = features
        self._worded: dict[tuple[str, Cells], str | None] = {}

    def conditions(self, box: Box) -> list[str]:
        """Return a condition for each feature that the box narrows."""
        if any(map(is_empty, box.values())):
            return ["never: the conditions above it contradict each other"]
        for key in box.items():
            if key not in self._worded:
                feature, cells = self._features[key[0]], key[1]
                is_free = cells.missing and words.is_any_value(feature, cells)
                self._worded[key] = None if is_free else words.condition(feature, cells)
        return [text for key in box.items() if (text := self._worded[key])]

    def rule(self, box: Box) -> str:
        return words.conjunction(self.conditions(box))
