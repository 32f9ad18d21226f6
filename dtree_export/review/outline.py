"""A tree as the list of places where rows can be, each with the rows that come to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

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


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A node or, if `is_stop`, the rows that no branch of a node takes."""

    node: Node
    box: Box
    parent: "Place | None" = None
    # What the step from the parent tests, and the cells that take it.
    feature: Column | None = None
    cells: Cells = Span()  # noqa: RUF009
    depth: int = 0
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


def outline(model: Model, depth: int | None = None) -> Iterator[Place]:
    """Yield each place down to `depth`, parents first.

    A stop is listed where a declared value, or a missing one of a feature with blanks, ends there.
    """
    if depth is not None and (isinstance(depth, bool) or not isinstance(depth, int) or depth < 0):
        raise OptionError(f"depth must be a whole number, 0 or more, not {depth!r}.")
    stack = [Place(model.root, {}, is_cut=depth == 0 and bool(model.root.branches))]
    while stack:
        place = stack.pop()
        yield place
        if not place.is_end:
            stack += reversed(_children(model, place, place.depth + 1 == depth))


def _children(model: Model, parent: Place, at_limit: bool) -> list[Place]:
    feature = model.by_name[parent.node.split or ""]
    arriving = parent.box.get(feature.name) or everything(feature)
    parts = partition(parent.node, feature)
    nodes = [branch.node for branch in parent.node.branches]
    if parent.is_reached and is_ordinary(feature, both(arriving, parts[-1])):
        nodes.append(parent.node)
    children = []
    for index, (node, own) in enumerate(zip(nodes, parts, strict=False)):
        merged = both(arriving, own)
        is_stop = index == len(parent.node.branches)
        children.append(
            Place(
                node,
                {**parent.box, feature.name: merged},
                parent,
                feature,
                _shown(own, merged),
                parent.depth + 1,
                is_last=index == len(nodes) - 1,
                is_stop=is_stop,
                is_reached=parent.is_reached and not is_empty(merged),
                is_cut=at_limit and not is_stop and bool(node.branches),
            )
        )
    return children


def _shown(own: Cells, merged: Cells) -> Cells:
    """A step names its own threshold, but only the categories that can still come to it."""
    if is_empty(merged):
        return own
    if isinstance(own, Span) and merged.has_values:
        return own._replace(missing=merged.missing)
    return own if own[:2] == (frozenset(), True) and not own.missing else merged


def leaves_under(node: Node) -> int:
    return sum(not below.branches for below, _ in walk(node))


class RuleWriter:
    """Words boxes as rules. A condition that many of them share is worded once."""

    def __init__(self, features: Mapping[str, Column]) -> None:
        self._features = features
        self._worded: dict[tuple[str, Cells], str | None] = {}

    def conditions(self, box: Box) -> list[str]:
        """Return a condition for each feature that the box narrows."""
        for key in box.items():
            if key not in self._worded:
                feature, cells = self._features[key[0]], key[1]
                is_free = cells.missing and words.is_any_value(feature, cells)
                self._worded[key] = None if is_free else words.condition(feature, cells)
        return [text for key in box.items() if (text := self._worded[key])]

    def rule(self, box: Box) -> str:
        if any(map(is_empty, box.values())):
            return "never: the conditions above it contradict each other"
        return words.conjunction(self.conditions(box))
