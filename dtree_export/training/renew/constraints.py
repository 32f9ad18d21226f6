"""Holds a saved tree to its monotone constraints, which new counts can break."""

from collections.abc import Iterator, Mapping
from typing import Any

from dtree_export.errors import ModelError, option
from dtree_export.model.paths import NodePath
from dtree_export.model.tree import Model
from dtree_export.training.prune.monotone import crossings
from dtree_export.training.record import recorded_options
from dtree_export.training.renew.edits import counterparts, holds_pin

_SIGNS = {"increasing": 1, "decreasing": -1}


def _crossings(model: Model, options: Mapping[str, Any]) -> Iterator[tuple[NodePath, NodePath]]:
    names = recorded_options(options, model.source_columns)
    directions = {name: sign for key, sign in _SIGNS.items() for name in names.get(key, ())}
    if directions and not model.is_regression and model.positive is None:
        raise ModelError(f"{_named(options)} is about two classes, and the table has more.")
    return crossings(model, directions) if directions else iter(())


def _named(options: Mapping[str, Any]) -> str:
    return " ".join(option(key, options[key]) for key in _SIGNS if options.get(key))


def _cut(model: Model, pair: tuple[NodePath, NodePath], held: set[int]) -> int | None:
    """Return the smaller of the splits that make two ends, of those that no pin holds."""
    makers = (end.maker for end in pair)
    free = [x.node for x in makers if x and model.number(x.node) not in held]
    return model.number(min(free, key=lambda node: node.stats.size or 0)) if free else None


def splits_to_cut(model: Model, options: Mapping[str, Any]) -> set[int]:
    """Return splits whose leaves cross. Once they are cut, others may cross in turn."""
    held, cuts = holds_pin(model), set[int]()
    for pair in _crossings(model, options):
        above = {model.number(path.node) for end in pair for path, _ in end.steps_up()}
        if not above & cuts:
            cuts.add(_cut(model, pair, held) or 0)
    if 0 in cuts:
        check_constraints(model, options)
    return cuts


def check_constraints(model: Model, options: Mapping[str, Any], old: Model | None = None) -> None:
    """Refuse a tree that breaks a constraint. The message numbers nodes as `old` does, if given."""
    pair = next(_crossings(model, options), None)
    if pair is None:
        return
    alike = counterparts((old or model).root, model.root)
    numbers = {id(after): (old or model).number(before) for before, after, _ in alike}
    nodes = " and ".join(f"node {numbers[id(end.node)]}" for end in pair)
    remedy = "Unpin one, or remove"
    if number := _cut(model, pair, holds_pin(model)):
        cut = option("cut", numbers[id(model.nodes[number - 1])])
        remedy = f"Use {cut}, or train from the tree, which mends it; or remove"
    raise ModelError(
        f"On these rows, {nodes} go against {_named(options)}. "
        f"{remedy} the constraint from the tree's `training`."
    )
