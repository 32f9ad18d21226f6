"""Writes a tree as the nested dicts of courses and books."""

import json
import math
from typing import Any, NoReturn

from dtree_export.errors import ExportError, notice, option
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.splits import Split, Subset
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import CategorySet, Interval, known


def to_textbook(model: Model) -> Any:
    """Return `{"feature": {value: subtree or label}}`, or the label of a lone leaf."""
    met: dict[str, None] = {}
    nested = _subtree(model, model.root, met)
    # With fewer features, a row of the old length is an error rather than another row.
    if len(met) == len(model.features) and list(met) != list(model.by_name):
        notice(
            "Nested dicts do not keep the features' order. For rows that are lists, load them "
            f"with {option('names', list(model.by_name))}."
        )
    return nested


def to_textbook_json(model: Model) -> str:
    """Return the nested dicts as JSON text."""
    return json.dumps(to_textbook(model), ensure_ascii=False, indent=2) + "\n"


def _refuse(feature: Column, reason: str) -> NoReturn:
    raise ExportError(
        f"Nested dicts cannot hold this tree: its split on {feature.name!r} {reason}. "
        f"Save it with {option('to', 'json')}, or train with {option('algorithm', 'id3')} "
        "on rows with no missing values."
    )


def _subtree(model: Model, node: Node, met: dict[str, None]) -> Any:
    """`met` gathers the features in the order in which a reader will meet them."""
    if node.split is None:
        return node.prediction
    feature = model.by_name[node.split.feature]
    met[feature.name] = None
    key, routes = _routes(feature, node.split)
    subtrees = {}
    for value, child in routes.items():
        subtrees[value] = (
            node.prediction if child is None else _subtree(model, node.children[child], met)
        )
    return {key: subtrees}


def _routes(feature: Column, split: Split) -> tuple[str, dict[Value, int | None]]:
    """Return a split's key, and the child behind each key below it."""
    sets = split.partition(feature)
    if any(each.missing and (feature.shows_missing or not each.has_values) for each in sets):
        _refuse(feature, "has a route for missing values")
    if intervals := [each for each in sets if isinstance(each, Interval)]:
        return feature.name, {_threshold_key(each): child for child, each in enumerate(intervals)}
    groups = [known(feature, each) for each in sets if isinstance(each, CategorySet)]
    # A child that takes only "the rest" stays so, even if just one value is left for it.
    is_named = [bool(group) for group in split.groups] if isinstance(split, Subset) else []
    if all(is_named) and all(len(group) == 1 for group in groups):
        child_of = {group[0]: child for child, group in enumerate(groups)}
        return feature.name, {value: child_of.get(value) for value in feature.values}
    if len(groups) == 2 and sum(map(len, groups)) == len(feature.values):
        for child in (0, 1):
            if is_named[child] and len(groups[child]) == 1:
                key = f"{feature.name} = {as_text(groups[child][0])}"
                return key, {"yes": child, "no": 1 - child}
    _refuse(feature, "has a branch for a set of values")


def _threshold_key(side: Interval) -> str:
    return f"> {as_text(side.above)}" if side.at_most == math.inf else f"<= {as_text(side.at_most)}"
