"""The one set algebra, over the values that a feature can hold, the missing value included."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dtree_export.model.columns import Column, Value


class Interval(NamedTuple):
    """The numbers with `above < x <= at_most`. An infinite end is no bound at all."""

    above: float = -math.inf
    at_most: float = math.inf
    missing: bool = True

    @property
    def has_values(self) -> bool:
        """Whether it holds anything besides the missing value."""
        return self.above < self.at_most

    @property
    def is_unbounded(self) -> bool:
        return self.above == -math.inf and self.at_most == math.inf

    @property
    def least(self) -> float:
        """Its smallest 64-bit float."""
        return self.above if self.above == -math.inf else math.nextafter(self.above, math.inf)


class CategorySet(NamedTuple):
    """The categories `listed` or, if `inverted`, all but those, unseen ones included.

    Inverting keeps one value against 50,000 others as cheap as it looks in the tree.
    """

    listed: frozenset[Value] = frozenset()
    inverted: bool = True
    missing: bool = True

    @property
    def has_values(self) -> bool:
        return self.inverted or bool(self.listed)


ValueSet = Interval | CategorySet
# The rows whose value lies in the given set for each feature named. Other features are free.
Box = Mapping[str, ValueSet]

_NO_NUMBERS = (math.inf, -math.inf)


def present(feature: Column, missing: bool = False) -> ValueSet:
    """Return the set of every value that is not missing, and with `missing` that one too."""
    return (Interval if feature.type == "number" else CategorySet)(missing=missing)


def only_missing(feature: Column, missing: bool = True) -> ValueSet:
    """Return the set of just the missing value or, without `missing`, the empty set."""
    if feature.type == "number":
        return Interval(*_NO_NUMBERS, missing)
    return CategorySet(inverted=False, missing=missing)


def is_empty(values: ValueSet) -> bool:
    return not (values.missing or values.has_values)


def contains(values: ValueSet, value: Value | None) -> bool:
    """Say whether a set has a value. None is the missing one."""
    if value is None:
        return values.missing
    if isinstance(values, CategorySet):
        return (value in values.listed) != values.inverted
    return values.least <= float(value) <= values.at_most


def intersection(one: ValueSet, other: ValueSet) -> ValueSet:
    """Return what two sets of one feature share."""
    missing = one.missing and other.missing
    if isinstance(one, Interval):
        assert isinstance(other, Interval)
        above, at_most = max(one.above, other.above), min(one.at_most, other.at_most)
        return Interval(*((above, at_most) if above < at_most else _NO_NUMBERS), missing)
    assert isinstance(other, CategorySet)
    if one.inverted and other.inverted:
        return CategorySet(one.listed | other.listed, True, missing)
    if one.inverted:
        one, other = other, one
    listed = one.listed - other.listed if other.inverted else one.listed & other.listed
    return CategorySet(listed, False, missing)


def box_intersection(one: Box, other: Box) -> Box:
    shared = {name: intersection(one[name], other[name]) for name in other if name in one}
    return {**one, **other, **shared}


def union(sets: Sequence[ValueSet]) -> ValueSet:
    """Join disjoint sets of one feature. Intervals must leave no gap between them."""
    missing = any(each.missing for each in sets)
    if intervals := [each for each in sets if isinstance(each, Interval)]:
        return Interval(min(x.above for x in intervals), max(x.at_most for x in intervals), missing)
    groups = [each for each in sets if isinstance(each, CategorySet)]
    listed = frozenset().union(*(each.listed for each in groups if not each.inverted))
    # As they are disjoint, one at most has the unseen values.
    rest = next((each for each in groups if each.inverted), None)
    return CategorySet(listed if rest is None else rest.listed - listed, rest is not None, missing)


def count_known(feature: Column, values: CategorySet) -> int:
    """Count the feature's declared values in a set."""
    declared = sum(value in feature.positions for value in values.listed)
    return len(feature.values) - declared if values.inverted else declared


def known(feature: Column, values: CategorySet) -> list[Value]:
    """Return the feature's declared values in a set, in their declared order."""
    if values.inverted:
        return [value for value in feature.values if value not in values.listed]
    places = feature.positions
    return sorted((value for value in values.listed if value in places), key=places.__getitem__)


def is_ordinary(feature: Column, values: ValueSet) -> bool:
    """Say whether a set has a value of a kind that the training table had."""
    if values.missing and feature.shows_missing:
        return True
    return values.has_values if isinstance(values, Interval) else count_known(feature, values) > 0
