"""One space of rows for two trees, which may read the same cell in different ways."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

from dtree_export.model.columns import Column, Value, tidy_number
from dtree_export.model.conditions import any_other
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import (
    CategorySet,
    Interval,
    ValueSet,
    contains,
    everything,
    known,
)


@dataclass(frozen=True)
class Axis:
    """A feature that either tree splits on. `column` has the values of both."""

    column: Column
    whole: ValueSet
    # Declared values that both trees know come first here, as they make the best examples.
    usual: tuple[Value, ...] = ()
    # Spellings that are an alias in one tree, and not the same alias in the other.
    disputed: tuple[str, ...] = ()
    # If one tree has numbers as categories and the other does not: the number for each value.
    numbers: Mapping[Value, float] = field(default_factory=dict)
    # No value suits both trees, so only missing cells can be compared.
    is_clash: bool = False

    def translate(self, own: Column, value_set: ValueSet) -> ValueSet:
        """Turn a set of cells, as a tree with the feature `own` reads them, into this axis's."""
        if self.is_clash:
            return CategorySet(frozenset(), False, value_set.missing)
        if self.numbers:
            listed = (
                value for value, number in self.numbers.items() if contains(value_set, number)
            )
            return CategorySet(frozenset(listed), False, value_set.missing)
        if isinstance(value_set, Interval) or not self.disputed:
            return value_set
        flipped = {
            spelling
            for spelling in self.disputed
            if contains(value_set, own.aliases.get(spelling, spelling))
            != contains(value_set, spelling)
        }
        return value_set._replace(listed=value_set.listed ^ flipped)

    def example(self, value_set: ValueSet) -> Value | None:
        """Return a cell from a set: a usual one if it has any, and else a missing or unseen one."""
        if isinstance(value_set, Interval):
            return _number_in(value_set) if value_set.has_values else None
        candidates = (
            self.usual
            if value_set.inverted or len(self.usual) < 50
            else known(self.column, value_set)
        )
        value = next((value for value in candidates if contains(value_set, value)), None)
        if value is not None:
            return _for_json(self.numbers[value]) if self.numbers else value
        if value_set.missing:
            return None
        return next(value for value in self._unseen() if contains(value_set, value))

    def _unseen(self) -> Iterable[Value]:
        if self.column.kind == "boolean":
            return (False, True)
        if self.column.kind == "number":
            return count()
        spellings = ("unseen" + "!" * marks for marks in count())
        return (spelling for spelling in spellings if spelling not in self.column.aliases)


def _number_in(span: Interval) -> int | float:
    if span.at_most < math.inf:
        return tidy_number(span.at_most)
    if span.above == -math.inf:
        return 0
    step = 1 if abs(span.above) < 2**52 else abs(span.above)
    return _for_json(float(math.floor(span.above)) + step)


def _for_json(number: float) -> int | float:
    """JSON has no infinity, but a whole number too large for a float reads as one."""
    return 10**309 if number == math.inf else tidy_number(number)


def axes(old: Model, new: Model) -> dict[str, Axis]:
    """Return an axis for each feature that either tree splits on."""
    first, second = ({feature.name: feature for feature in model.used} for model in (old, new))
    found = {}
    for name, feature in (first | second).items():
        one, other = first.get(name, feature), second.get(name, feature)
        column = replace(
            one,
            blanks=max(one.blanks, other.blanks),
            shows_missing=one.shows_missing or other.shows_missing,
        )
        if one.kind != other.kind:
            column = replace(column, type="category", values=("",))
            found[name] = Axis(column, CategorySet(frozenset(), inverted=False), is_clash=True)
        elif one.type != other.type:
            thresholds = (old if one.type == "number" else new).thresholds.get(name, [])
            found[name] = _mixed(column, one.values or other.values, thresholds)
        else:
            found[name] = _joint(column, one, other)
    return found


def _joint(column: Column, one: Column, other: Column) -> Axis:
    # An alias of a number or a boolean is text, which a tree that lacks the alias refuses.
    shared = [spelling for spelling in one.aliases if spelling in other.aliases]
    spellings = {**one.aliases, **other.aliases} if one.kind == "string" else shared
    disputed = tuple(s for s in spellings if one.aliases.get(s, s) != other.aliases.get(s, s))
    values = tuple(dict.fromkeys([*one.values, *other.values, *disputed]))
    usual = sorted(values, key=lambda v: (v not in one.positions) + (v not in other.positions))
    whole = everything(column)
    if isinstance(whole, CategorySet) and not whole.inverted:
        whole = whole._replace(listed=whole.listed.union(disputed))
    return Axis(replace(column, values=values), whole, tuple(usual), disputed)


def _mixed(column: Column, values: tuple[Value, ...], thresholds: list[float]) -> Axis:
    """Between two thresholds, all numbers but the declared ones go the same way in both trees."""
    numbers = {value: float(value) for value in values}
    declared = set(numbers.values())
    for above, at_most in pairwise([-math.inf, *thresholds, math.inf]):
        number = min(at_most, max(2 * above, 2 * max(declared), 0) + 1)
        while number in declared:
            number = math.nextafter(number, -math.inf)
        if number > above:
            numbers[any_other(Interval(above, at_most))] = number
    column = replace(column, type="category", values=tuple(numbers), aliases={})
    return Axis(
        column, CategorySet(frozenset(numbers), inverted=False), column.values, numbers=numbers
    )
