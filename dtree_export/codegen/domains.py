"""What a feature may still hold at some place in a tree."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Column, Value


@dataclass(frozen=True, slots=True)
class Span:
    """The doubles from `low` to `high`, both included."""

    low: float = -math.inf
    high: float = math.inf
    missing: bool = True

    @property
    def has_values(self) -> bool:
        return self.low <= self.high

    def at_most(self, threshold: float, missing: bool) -> "Span":
        return Span(self.low, min(self.high, threshold), missing)

    def above(self, threshold: float, missing: bool) -> "Span":
        return Span(max(self.low, math.nextafter(threshold, math.inf)), self.high, missing)


@dataclass(frozen=True, slots=True)
class Choice:
    """Some categories: those `listed` or, if `inverted`, all the rest.

    Inverting keeps one value against 50,000 others as cheap as it looks in the tree.
    """

    feature: Column
    # Whether the rest includes values that the tree has not seen.
    is_open: bool
    listed: frozenset[Value] = frozenset()
    inverted: bool = True
    missing: bool = True

    @property
    def size(self) -> float:
        if not self.inverted:
            return len(self.listed)
        return math.inf if self.is_open else len(self.feature.values) - len(self.listed)

    @property
    def has_values(self) -> bool:
        return self.size > 0

    def has(self, value: Value) -> bool:
        return (value in self.listed) != self.inverted

    def known(self) -> Iterator[Value]:
        """Yield the members that the tree has seen, in the feature's order."""
        if self.inverted:
            return (value for value in self.feature.values if value not in self.listed)
        return iter(sorted(self.listed, key=self.feature.positions.__getitem__))

    def only(self, values: Iterable[Value], missing: bool) -> "Choice":
        return Choice(self.feature, False, frozenset(filter(self.has, values)), False, missing)

    def without(self, values: Iterable[Value], missing: bool) -> "Choice":
        listed = self.listed.union(values) if self.inverted else self.listed.difference(values)
        return Choice(self.feature, self.is_open, listed, self.inverted, missing)


Domain = Span | Choice


def whole_domain(feature: Column, unseen: Unseen) -> Domain:
    """Return all that can pass a feature's check."""
    if feature.type == "number":
        return Span()
    return Choice(feature, is_open=unseen == "fallback" and not feature.is_complete)


def no_values(domain: Domain, missing: bool) -> Domain:
    """Return a domain that holds at most the missing value."""
    if isinstance(domain, Span):
        return Span(math.inf, -math.inf, missing)
    return domain.only((), missing)


def all_values(domain: Domain, missing: bool) -> Domain:
    """Return the same values, with or without the missing one."""
    return replace(domain, missing=missing)
