"""Reads a split as somebody types it: a condition, worded as `show` words one."""

import math
import re
from dataclasses import replace

import numpy as np

from dtree_export.errors import OptionError, option_name, suggestion
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.conditions import spell
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import Model, Node
from dtree_export.support.arrays import Ints
from dtree_export.support.formatting import named, quoted, visible
from dtree_export.tables.columns import Numbers
from dtree_export.tables.names import Names
from dtree_export.training.grow.start_tree import route
from dtree_export.training.renew.losses import row_losses
from dtree_export.training.tasks.task import Task

_OPERATOR = re.compile(r"<=|>=|==|!=|[<>=≤≥≠]|\s(?:not in|in)\b|\sis (?:not )?missing$")
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
_ITEM = re.compile(r'\s*("(?:\\"|[^"])*"|[^,]+?)\s*(?:,|$)')
_EXAMPLES = "such as 'age <= 45', 'job in {a, b}' or 'income is missing'"


def pinned_node(text: str, model: Model, task: Task, rows: Ints) -> Node:
    """Return a pinned split, with two leaves, for these rows of the task's table.

    Unless the text says, missing values take the side that they fit best, or else the larger.
    """
    feature, operator, operand = _parts(text, model)
    if operator.endswith("missing"):
        splits: list[Split] = [IsMissing(feature.name)]
    else:
        bare = operand.removesuffix(" or missing").strip()
        if feature.type == "number":
            split, side = _threshold(feature, operator, bare, task)
            both: Threshold | Subset = split
        else:
            both, side = _subset(feature, operator, bare)
        splits = [replace(both, missing=x) for x in ((0, 1) if bare == operand else (side,))]
    nodes = [Node(0, split=x, children=(Node(0), Node(0)), pinned=True) for x in splits]
    stops = [route(replace(model, root=node), task.table, rows) for node in nodes]
    if len(nodes) > 1 and (stops[0] != stops[1]).any():
        return nodes[int(np.argmin([row_losses(task, rows, each).sum() for each in stops]))]
    # As for a grown split, costs do not make a side the larger.
    sides = np.bincount(stops[0], task.relative_weights(rows), 3)
    return nodes[-1 if sides[2] > sides[1] else 0]


def _refused(problem: str) -> OptionError:
    return OptionError(f"{option_name('split')}: {problem}")


def _parts(text: str, model: Model) -> tuple[Column, str, str]:
    """Part a condition at the operator that follows a feature's name, which may itself hold one."""
    text = text.strip().removesuffix(" *").rstrip()
    names = Names([visible(name) for name in model.by_name], "")
    found = list(_OPERATOR.finditer(text))
    places = [(match, names.find(text[: match.start()].strip())) for match in found]
    for match, place in reversed(places):
        if place is not None:
            operator = match[0].strip()
            operand = text[match.end() :].strip()
            return model.features[place], _SPELLINGS.get(operator, operator), operand
    if len(found) != 1:
        raise _refused(f"{quoted(text)} is not one condition on one feature, {_EXAMPLES}.")
    name = text[: found[0].start()].strip()
    raise _refused(
        f"there is no feature {quoted(name)}.{suggestion(name, names.all)} "
        f"The features are {named(names.all)}."
    )


def _number(feature: Column, operand: str) -> float:
    # `show` writes a point, whatever the table's mark.
    number = CellRule(replace(feature, decimal=None)).parse(operand)
    is_doubtful = feature.decimal == "," and "," in operand
    if number is None or is_doubtful or not math.isfinite(number):
        raise _refused(f"{quoted(feature.name)} needs a number such as 2.5, not {quoted(operand)}.")
    return number


def _threshold(feature: Column, operator: str, operand: str, task: Task) -> tuple[Threshold, int]:
    """Return the split, and the child that the condition describes."""
    if operator[0] not in "<>":
        raise _refused(f"{quoted(feature.name)} is a number, so compare it with <= or >.")
    number = _number(feature, operand)
    if operator in ("<", ">="):
        column = next(x for x in task.table.features if x.name == feature.name)
        assert isinstance(column, Numbers)
        is_whole = not (column.cells > np.floor(column.cells)).any()
        number = float(math.ceil(number) - 1) if is_whole else math.nextafter(number, -math.inf)
    return Threshold(feature.name, number), int(operator[0] == ">")


def _subset(feature: Column, operator: str, operand: str) -> tuple[Subset, int]:
    """Return the split, and the child that the condition describes."""
    if operator[0] in "<>":
        chosen = _up_to(feature, operand, inclusive=operator in ("<=", ">"))
    elif operator.endswith("in"):
        if not re.fullmatch(r"\{.*\}", operand, re.DOTALL):
            raise _refused(f"put braces around the values, as in '{feature.name} in {{a, b}}'.")
        chosen = {_value(feature, item) for item in _ITEM.findall(operand[1:-1])}
    else:
        chosen = {_value(feature, operand)}
    groups = [tuple(x for x in feature.values if (x in chosen) == way) for way in (True, False)]
    if not all(groups):
        raise _refused(f"name some values of {quoted(feature.name)}, but not all of them.")
    return Subset(feature.name, tuple(groups), other=1), int(operator[0] in ">!n")


def _up_to(feature: Column, operand: str, inclusive: bool) -> set[Value]:
    if feature.ordered:
        return set(feature.values[: feature.positions[_value(feature, operand)] + inclusive])
    if feature.kind != "number":
        raise _refused(f"{quoted(feature.name)} is a category, so use = or in {{a, b}}.")
    limit = _number(feature, operand)
    return {x for x in feature.values if float(x) < limit or (inclusive and x == limit)}


def _value(feature: Column, text: str) -> Value:
    shown = {spell(value): value for value in feature.values}
    if text in shown:
        return shown[text]
    if len(text) > 1 and text[0] == text[-1] in "\"'":
        text = text[1:-1].replace('\\"', '"')
    value = CellRule(feature).find(text)
    if value is None:
        known = [as_text(x) for x in feature.values]
        raise _refused(
            f"{quoted(feature.name)} has no value {quoted(text)}.{suggestion(text, known)} "
            f"Its values are {named(known)}."
        )
    return value
