"""The path from the root to each node, with the box of rows that come that way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dtree_export.model import conditions
from dtree_export.model.columns import Column
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import (
    Box,
    Interval,
    ValueSet,
    intersection,
    is_empty,
    is_ordinary,
    present,
)

_ANY = Interval()


@dataclass(frozen=True, slots=True, eq=False)
class NodePath:
    """The way to a node or, if `is_stop`, to the rows that none of its children takes."""

    node: Node
    box: Box
    parent: "NodePath | None" = None
    # What the step from the parent tests, and the values that take it.
    feature: Column | None = None
    value_set: ValueSet = _ANY
    depth: int = 0
    # Its index among its parent's children. A stop comes after them all.
    position: int = 0
    is_last: bool = True
    is_stop: bool = False
    # The conditions above a branch, in a tree edited by hand, can rule out all that it takes.
    is_reached: bool = True
    # Its children lie below the depth that was asked for.
    is_cut: bool = False

    @property
    def is_end(self) -> bool:
        return self.is_stop or self.is_cut or not self.node.children

    @property
    def rows(self) -> int | None:
        """The training rows that came here, if the tree says."""
        size = self.node.stats.size
        if not self.is_stop or size is None:
            return size
        sizes = [child.stats.size for child in self.node.children]
        return None if None in sizes else max(0, size - sum(filter(None, sizes)))

    @property
    def maker(self) -> "NodePath | None":
        """The split that must go for an end's answer to go."""
        return self.parent.parent if self.is_stop and self.parent else self.parent

    def steps_up(self) -> Iterator[tuple["NodePath", "NodePath"]]:
        """Yield each ancestor, nearest first, with its child on the way here."""
        path = self
        while path.parent:
            yield path.parent, path
            path = path.parent

    @property
    def condition(self) -> str:
        return conditions.condition(self.feature, self.value_set) if self.feature else "all rows"


def outline(
    model: Model, depth: int | None = None, *, every_stop: bool = False
) -> Iterator[NodePath]:
    """Yield each path down to `depth`, parents first."""
    stack = [NodePath(model.root, {})]
    while stack:
        path = stack.pop()
        if path.depth == depth and not path.is_end:
            path = replace(path, is_cut=True)
        yield path
        if not path.is_end:
            stack += reversed(children(model, path, every_stop=every_stop))


def children(model: Model, parent: NodePath, *, every_stop: bool = False) -> list[NodePath]:
    """Return the path to each child of a split, and last one for the rows that stop at it.

    Unless `every_stop`, that one is left out if it takes no kind of value that training met.
    """
    split = parent.node.split
    assert split is not None
    feature = model.by_name[split.feature]
    arriving = parent.box.get(feature.name) or present(feature, missing=True)
    parts = [*split.partition(feature), split.remainder(feature)]
    nodes = list(parent.node.children)
    if every_stop or (
        parent.is_reached and is_ordinary(feature, intersection(arriving, parts[-1]))
    ):
        nodes.append(parent.node)
    paths = []
    for index, (node, own) in enumerate(zip(nodes, parts, strict=False)):
        merged = intersection(arriving, own)
        paths.append(
            NodePath(
                node,
                box={**parent.box, feature.name: merged},
                parent=parent,
                feature=feature,
                value_set=_shown(own, merged),
                depth=parent.depth + 1,
                position=index,
                is_last=index == len(nodes) - 1,
                is_stop=index == len(parent.node.children),
                is_reached=parent.is_reached and not is_empty(merged),
            )
        )
    return paths


def _shown(own: ValueSet, merged: ValueSet) -> ValueSet:
    """A step names its own threshold, but only the categories that can still come to it."""
    if is_empty(merged):
        return own
    if isinstance(own, Interval) and merged.has_values:
        return own._replace(missing=merged.missing)
    is_just_not_missing = own == (frozenset(), True, False)
    return own if is_just_not_missing else merged
