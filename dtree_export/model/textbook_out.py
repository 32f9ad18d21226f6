"""Writes a tree as the nested dicts of courses and books."""

import json
from typing import Any, NoReturn

from dtree_export.errors import ExportError
from dtree_export.model.interpreter import choose
from dtree_export.model.tree import Branch, Column, Model, Node, Value, as_text


def to_textbook(model: Model) -> Any:
    """Return `{"feature": {value: subtree or label}}`, or the label of a lone leaf."""
    return _subtree(model, model.root)


def to_textbook_json(model: Model) -> str:
    """Return the nested dicts as JSON text."""
    return json.dumps(to_textbook(model), ensure_ascii=False, indent=2) + "\n"


def _refuse(feature: Column, reason: str) -> NoReturn:
    raise ExportError(
        f"Nested dicts cannot hold this tree: its split on {feature.name!r} {reason}. "
        "Save it with --to json, or train with --algorithm id3 on rows with no missing values."
    )


def _subtree(model: Model, node: Node) -> Any:
    if node.split is None:
        return node.predict
    feature = model.by_name[node.split]
    key, routes = _routes(feature, node)
    subtrees = {}
    for value, branch in routes.items():
        subtrees[value] = _subtree(model, branch.node) if branch else node.predict
    return {key: subtrees}


def _routes(feature: Column, node: Node) -> tuple[str, dict[Value, Branch | None]]:
    """Return a split's key, and the branch behind each key below it."""
    missing = choose(node, None)
    if missing and (feature.meets_missing or not _takes_values(missing)):
        _refuse(feature, "has a route for missing values")
    if feature.type == "number":
        return feature.name, {_threshold_key(feature, branch): branch for branch in node.branches}
    listed = {value: branch for branch in node.branches for value in branch.values}
    other = next((branch for branch in node.branches if branch.other), None)
    routes = {value: listed.get(value, other) for value in feature.values}
    taken = [branch for branch in routes.values() if branch]
    if len(set(map(id, taken))) == len(taken) and (other is None or other.values):
        return feature.name, routes
    if len(node.branches) == 2 and len(taken) == len(routes):
        for one, rest in (node.branches, node.branches[::-1]):
            if len(one.values) == 1 and sum(branch is one for branch in taken) == 1:
                return f"{feature.name} = {as_text(one.values[0])}", {"yes": one, "no": rest}
    _refuse(feature, "has a branch for a set of values")


def _takes_values(branch: Branch) -> bool:
    return bool(branch.values) or branch.other or (branch.at_most, branch.above) != (None, None)


def _threshold_key(feature: Column, branch: Branch) -> str:
    if branch.at_most is not None:
        return f"<= {as_text(branch.at_most)}"
    if branch.above is not None:
        return f"> {as_text(branch.above)}"
    _refuse(feature, "has a route for missing values")
