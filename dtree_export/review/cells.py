"""Sets of the cells that one feature can hold. Rules, pictures and `diff` all reason with them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from dtree_export.model.tree import Branch, Column, Node, Value


class Span(NamedTuple):
    """The numbers with `above < x <= at_most`. An infinite end is no bound at all."""

    above: float = -math.inf
    at_most: float = math.inf
    missing: bool = True

    @property
    def has_values(self) -> bool:
        return self.above < self.at_most


class Choice(NamedTuple):
    """The categories `listed` or, if `inverted`, all but those, unseen ones included."""

    listed: frozenset[Value] = frozenset()
    inverted: bool = True
    missing: bool = True

    @property
    def has_values(self) -> bool:
        return self.inverted or bool(self.listed)


Cells = Span | Choice
# The rows whose cell lies in the given set for each feature named. Other features are free.
Box = Mapping[str, Cells]

_NO_NUMBERS = (math.inf, -math.inf)


def everything(feature: Column) -> Cells:
    """Return the set of all that a feature can hold."""
    if feature.type == "number":
        return Span()
    # Booleans have no third value that could turn up unseen.
    if feature.kind == "boolean":
        return Choice(frozenset((False, True)), inverted=False)
    return Choice()


def is_empty(cells: Cells) -> bool:
    return not (cells.missing or cells.has_values)


def both(one: Cells, other: Cells) -> Cells:
    """Return the intersection of two sets of one feature."""
    missing = one.missing and other.missing
    if isinstance(one, Span):
        assert isinstance(other, Span)
        above, at_most = max(one.above, other.above), min(one.at_most, other.at_most)
        return Span(above, at_most, missing) if above < at_most else Span(*_NO_NUMBERS, missing)
    assert isinstance(other, Choice)
    if one.inverted and other.inverted:
        return Choice(one.listed | other.listed, True, missing)
    if one.inverted:
        one, other = other, one
    listed = one.listed - other.listed if other.inverted else one.listed & other.listed
    return Choice(listed, False, missing)


def holds(cells: Cells, value: Value | None) -> bool:
    """Say whether a checked cell is in a set."""
    if value is None:
        return cells.missing
    if isinstance(cells, Choice):
        return (value in cells.listed) != cells.inverted
    number = float(value)
    return number <= cells.at_most and (cells.above < number or cells.above == -math.inf)


def partition(node: Node, feature: Column) -> list[Cells]:
    """Return the cells that each branch takes, and last those that stop at the node."""
    stop_missing = not any(branch.missing for branch in node.branches)
    if feature.type == "number":
        return [*map(_span, node.branches), Span(*_NO_NUMBERS, stop_missing)]
    listed = frozenset(value for branch in node.branches for value in branch.values)
    parts: list[Cells] = [
        Choice(listed.difference(branch.values), True, branch.missing)
        if branch.other
        else Choice(frozenset(branch.values), False, branch.missing)
        for branch in node.branches
    ]
    if any(branch.other for branch in node.branches):
        return [*parts, Choice(frozenset(), False, stop_missing)]
    return [*parts, Choice(listed, True, stop_missing)]


def _span(branch: Branch) -> Span:
    if branch.at_most is not None:
        return Span(-math.inf, branch.at_most, branch.missing)
    if branch.above is not None:
        return Span(branch.above, math.inf, branch.missing)
    return Span(missing=branch.missing) if branch.other else Span(*_NO_NUMBERS, branch.missing)


def count_known(feature: Column, cells: Choice) -> int:
    """Count the feature's declared values in a set."""
    declared = sum(value in feature.positions for value in cells.listed)
    return len(feature.values) - declared if cells.inverted else declared


def known(feature: Column, cells: Choice) -> list[Value]:
    """Return the feature's declared values in a set, in their declared order."""
    if cells.inverted:
        return [value for value in feature.values if value not in cells.listed]
    places = feature.positions
    return sorted((value for value in cells.listed if value in places), key=places.__getitem__)


def is_ordinary(feature: Column, cells: Cells) -> bool:
    """Say whether a set has a cell of a kind that the training table had."""
    if cells.missing and feature.meets_missing:
        return True
    return cells.has_values if isinstance(cells, Span) else count_known(feature, cells) > 0
