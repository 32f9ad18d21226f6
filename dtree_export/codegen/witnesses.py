"""Finds rows on which a slip in any one condition of generated code would show.

A row at a threshold proves nothing if both sides happen to give it one answer. So for each
condition, and each kind of value near it, this searches for a row that the two sides answer
differently.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from dtree_export.codegen.domains import Choice, Domain, Span, all_values, no_values, whole_domain
from dtree_export.codegen.languages.sql_dialects import DIALECTS
from dtree_export.codegen.options import Options
from dtree_export.codegen.plan import Chain, Condition, plan
from dtree_export.model.tree import Model, Node

# The rows whose every feature lies in its domain.
Region = Mapping[str, Domain]
# Yields the parts of a region in which the two sides of some condition differ.
Search = Callable[[Region], Iterator[Region]]

# Subtrees that nearly always agree, or a split of thousands of ways, would take quadratic time.
_STEPS = 1_000_000
_STEPS_PER_ANSWER = 100
_CATEGORIES = 32
_CANDIDATES = 100


def witnesses(model: Model, options: Options) -> Iterator[Region]:
    """Yield a region for each answer in the code, and for each way to miswrite a condition."""
    root = plan(model, options.unseen)
    whole = {feature.name: whole_domain(feature, options.unseen) for feature in model.used}
    return _Finder(root, whole, options).visit(root, whole, ())


def _side(domain: Domain, condition: Condition, holds: bool) -> Domain:
    """Return the part of a domain for which a condition holds, or does not."""
    test = condition.test
    takes_missing = test == "not in" if condition.missing is None else condition.missing
    missing = domain.missing and takes_missing == holds
    if test in ("missing", "present"):
        return (all_values if (test == "present") == holds else no_values)(domain, missing)
    if isinstance(domain, Span):
        side = domain.at_most if (test == "<=") == holds else domain.above
        return side(condition.threshold, missing)
    return (domain.only if (test == "in") == holds else domain.without)(condition.values, missing)


def _narrowed(region: Region | None, condition: Condition, holds: bool) -> Region | None:
    if region is None:
        return None
    domain = _side(region[condition.feature.name], condition, holds)
    return {**region, condition.feature.name: domain} if _is_live(domain) else None


def _is_live(domain: Domain) -> bool:
    return domain.missing or domain.has_values


class _Finder:
    def __init__(self, root: Chain, whole: Region, options: Options) -> None:
        self.root, self.whole, self.options = root, whole, options
        self.steps = _STEPS + _STEPS_PER_ANSWER * root.answers
        dialect = DIALECTS.get(options.dialect or "")
        self.is_flat = dialect is not None and root.answers <= dialect.max_flat
        # The answers that `visit` has passed, which in a flat CASE come earlier.
        self.passed: set[int] = set()

    def visit(
        self, chain: Chain, region: Region | None, path: tuple[Condition, ...]
    ) -> Iterator[Region]:
        for place, (condition, then) in enumerate(chain.arms):
            if region is None or self.steps <= 0:
                return
            inner = (*path, condition)
            yield from self.visit(then, _narrowed(region, condition, True), inner)
            self.passed.add(id(then))
            if self.is_flat:
                yield from self._around_case(then, chain, place + 1, region, inner)
            else:
                yield from _around(condition, region, self._differing(then, chain, place + 1))
            region = self._failing(region, condition)
        if region is not None:
            yield region

    def _failing(self, region: Region, condition: Condition) -> Region | None:
        domain = region[condition.feature.name]
        self.steps -= 1 + (len(domain.listed) // 100 if isinstance(domain, Choice) else 0)
        return _narrowed(region, condition, False)

    def _ends(self, chain: Chain, start: int, region: Region) -> Iterator[tuple[Chain, Region]]:
        """Yield each chain whose own node answers for part of a region, with that part."""
        for place in range(start, len(chain.arms)):
            condition, then = chain.arms[place]
            if (inside := _narrowed(region, condition, True)) is not None:
                yield from self._ends(then, 0, inside)
            rest = self._failing(region, condition)
            if rest is None or self.steps <= 0:
                return
            region = rest
        yield chain, region

    def _differ(self, first: Node, second: Node) -> bool:
        if first.predict != second.predict:
            return True
        return self.options.proba and first.shares != second.shares

    def _differing(self, then: Chain, chain: Chain, start: int) -> Search:
        """Search for rows that `then` answers otherwise than a chain's arms from `start` do."""
        return lambda region: (
            both
            for first, part in self._ends(then, 0, region)
            for second, both in self._ends(chain, start, part)
            if self._differ(first.node, second.node)
        )

    def _around_case(
        self, then: Chain, chain: Chain, start: int, region: Region, path: tuple[Condition, ...]
    ) -> Iterator[Region]:
        """A WHEN has its own copy of each condition above it, and any copy may be miswritten."""

        def stolen(part: Region) -> Iterator[Region]:
            for end, rows in self._ends(self.root, 0, part):
                if id(end) not in self.passed and self._differ(end.node, then.node):
                    yield rows

        own = _narrowed(region, path[-1], True)
        for condition, _ in then.arms:
            own = _narrowed(own, condition, False)
        lost = self._differing(Chain((), then.node), chain, start)
        for place, condition in enumerate(path):
            beyond: Region | None = self.whole
            for other, step in enumerate(path):
                beyond = _narrowed(beyond, step, other != place)
            for part, search in ((own, lost), (beyond, stolen)):
                if part is not None:
                    yield from _around(condition, part, search)


def _around(condition: Condition, region: Region, search: Search) -> Iterator[Region]:
    """Yield a witness for each kind of value on which a miswritten condition might differ."""
    name, threshold = condition.feature.name, condition.threshold
    domain = region[name]

    def within(part: Domain, most: int = 1) -> list[Region]:
        return list(islice(search({**region, name: part}), most)) if _is_live(part) else []

    yield from within(no_values(domain, domain.missing))
    if isinstance(domain, Choice):
        named = [within(domain.only((value,), False)) for value in condition.values]
        yield from (found[0] for found in named if found)
        rest = domain.without(condition.values, False)
        yield from within(rest)
        # Where losing a value would not show, another that is put in its place must.
        for value in () if all(named) else islice(rest.known(), _CATEGORIES):
            yield from within(domain.only((value,), False))
    elif condition.test in ("missing", "present"):
        yield from within(all_values(domain, False))
    else:
        before = math.nextafter(threshold, -math.inf)
        yield from within(domain.at_most(threshold, False).above(before, False))
        yield from _nearest(name, domain.at_most(before, False), False, within)
        yield from _nearest(name, domain.above(threshold, False), True, within)


def _nearest(
    name: str, span: Span, upwards: bool, within: Callable[[Domain, int], list[Region]]
) -> list[Region]:
    """Find the witness nearest to a threshold, which any move of it that matters must pass."""

    def near_end(domain: Domain) -> float:
        assert isinstance(domain, Span)
        return domain.low if upwards else domain.high

    edge = near_end(span)
    best = within(Span(edge, edge, False), 1) if span.has_values else []
    if best:
        return best
    while found := within(span, _CANDIDATES):
        nearest = (min if upwards else max)(found, key=lambda region: near_end(region[name]))
        reached = near_end(nearest[name])
        best = [{**nearest, name: Span(reached, reached, False)}]
        if len(found) < _CANDIDATES or reached == edge:
            break
        before = math.nextafter(reached, -math.inf)
        span = span.at_most(before, False) if upwards else span.above(reached, False)
    return best
