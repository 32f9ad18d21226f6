"""What an inner node asks of a row. Children are known by their index, from 0.

`partition` is the one statement of what a split means. The router, the planner, the views and
`diff` all work from it. Only the interpreter reads a split for itself, so that it can check them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from dtree_export.model.columns import Column, Value
from dtree_export.model.value_sets import CategorySet, Interval, ValueSet, only_missing, present


@dataclass(frozen=True)
class Threshold:
    """Numbers up to the threshold go to the child `low`, and the rest to `high`.

    `missing` is either of those, a third child, or None if missing values stop at the node.
    """

    feature: str
    threshold: float
    missing: int | None = None
    low: int = 0
    high: int = 1

    def partition(self, feature: Column) -> list[ValueSet]:
        """Return the values that each child takes."""
        sets = {} if self.missing is None else {self.missing: only_missing(feature)}
        sets[self.low] = Interval(-math.inf, self.threshold, self.missing == self.low)
        sets[self.high] = Interval(self.threshold, math.inf, self.missing == self.high)
        return [sets[child] for child in range(len(sets))]

    def remainder(self, feature: Column) -> ValueSet:
        """Return the values that no child takes, for which the node itself answers."""
        return only_missing(feature, self.missing is None)


@dataclass(frozen=True)
class Subset:
    """Each child takes its group of categories, and the child `other` also those in no group."""

    feature: str
    groups: tuple[tuple[Value, ...], ...]
    missing: int | None = None
    other: int | None = None

    @cached_property
    def child_of(self) -> Mapping[Value, int]:
        return {value: child for child, group in enumerate(self.groups) for value in group}

    def partition(self, feature: Column) -> list[ValueSet]:
        return [
            CategorySet(frozenset(self.child_of).difference(group), True, child == self.missing)
            if child == self.other
            else CategorySet(frozenset(group), False, child == self.missing)
            for child, group in enumerate(self.groups)
        ]

    def remainder(self, feature: Column) -> ValueSet:
        if self.other is not None:
            return only_missing(feature, self.missing is None)
        return CategorySet(frozenset(self.child_of), True, self.missing is None)


@dataclass(frozen=True)
class IsMissing:
    """Of two children, `missing` takes the missing values, and the other all the rest."""

    feature: str
    missing: int = 0

    def partition(self, feature: Column) -> list[ValueSet]:
        sets = [only_missing(feature), present(feature)]
        return sets if self.missing == 0 else sets[::-1]

    def remainder(self, feature: Column) -> ValueSet:
        return only_missing(feature, False)


Split = Threshold | Subset | IsMissing
