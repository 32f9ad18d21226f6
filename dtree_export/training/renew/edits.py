"""Changes a tree's shape, and carries over what people wrote in it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dtree_export.model.conditions import RuleWriter
from dtree_export.model.paths import outline
from dtree_export.model.splits import Split, Subset
from dtree_export.model.tree import CURRENT, Model, Node, walk

_TIE = 1e-9


def grafted(model: Model, grafts: Mapping[int, Node]) -> Node:
    """Return the root of a tree in which the nodes of these numbers are replaced."""
    built: dict[int, Node] = {}
    for number, node in reversed(list(enumerate(model.nodes, 1))):
        children = tuple(built[model.number(child)] for child in node.children)
        built[number] = grafts.get(number) or node._replace(children=children)
    return built[1]


def as_leaf(node: Node) -> Node:
    return Node(node.prediction, node.stats, pinned=not node.children and node.pinned)


def with_cuts(model: Model, numbers: Iterable[int]) -> Model:
    """Make leaves of the nodes of these numbers."""
    return replace(model, root=grafted(model, {n: as_leaf(model.nodes[n - 1]) for n in numbers}))


def holds_pin(model: Model) -> set[int]:
    """Return the numbers of the pinned nodes, and of the splits that lead to one."""
    held: set[int] = set()
    for number, node in reversed(list(enumerate(model.nodes, 1))):
        if node.pinned or any(model.number(child) in held for child in node.children):
            held.add(number)
    return held


def pinned_part(model: Model) -> Node:
    """Return the tree with no splits but those that must stay."""
    held = holds_pin(model)
    return grafted(model, {n: as_leaf(x) for n, x in enumerate(model.nodes, 1) if n not in held})


def counterparts(old: Node, new: Node) -> Iterator[tuple[Node, Node, bool]]:
    """Yield the nodes that take the same rows in two trees, and whether they split them alike."""
    stack = [(old, new)]
    while stack:
        before, after = stack.pop()
        is_alike = splits_alike(before.split, after.split)
        yield before, after, is_alike
        if is_alike:
            stack += reversed(list(zip(before.children, after.children, strict=True)))


def splits_alike(one: Split | None, other: Split | None) -> bool:
    if isinstance(one, Subset) and isinstance(other, Subset):
        # The order of the values within a group means nothing.
        sides = [(x.feature, x.child_of, x.missing, x.other, len(x.groups)) for x in (one, other)]
        return sides[0] == sides[1]
    return one == other


def is_set_by_hand(model: Model, node: Node) -> bool:
    """Tell whether a node's label is not the one that its counts give."""
    chances = model.probabilities(node)
    if not chances:
        return not model.is_regression and node.stats.size is None
    worth = {label: chance * model.target.costs.get(label, 1) for label, chance in chances.items()}
    return worth.get(node.prediction, 0) < max(worth.values()) * (1 - _TIE)


def with_own_work(old: Model, new: Model) -> Model:
    """Give a renewed tree the old one's notes, pinned labels, `meta` and `$schema`.

    A note whose node is gone moves up to the nearest node that is left.
    """
    counted, rules = replace(old, counted=CURRENT), _noted_rules(old)
    marks: dict[int, Node] = {}
    for before, after, is_alike in counterparts(old.root, new.root):
        below = [] if is_alike else [node for node, depth in walk(before) if depth and node.note]
        notes = [before.note] * (before.note is not None)
        notes += [f"Formerly where {rules[id(node)]}: {node.note}" for node in below]
        pin = is_alike and before.pinned
        stays = pin and (is_set_by_hand(counted, before) if before.children else pin != "leaf")
        marks[id(after)] = after._replace(
            prediction=before.prediction if stays else after.prediction,
            note=" | ".join(map(str, notes)) if notes else None,
            pinned=pin or after.pinned,
        )

    def marked(node: Node) -> Node:
        if id(node) not in marks:
            return node
        return marks[id(node)]._replace(children=tuple(map(marked, node.children)))

    return replace(new, root=marked(new.root), meta=old.meta, schema=old.schema)


def _noted_rules(model: Model) -> dict[int, str]:
    if not any(node.note for node in model.nodes):
        return {}
    writer, paths = RuleWriter(model.by_name), outline(model)
    return {id(x.node): writer.rule(x.box) for x in paths if x.node.note and not x.is_stop}
