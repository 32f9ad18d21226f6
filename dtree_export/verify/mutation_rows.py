"""Mutation testing in reverse: rows on which a slip in any one condition of the code would show.

A row at a threshold proves nothing if both sides happen to give it one answer. So for each
condition, and each kind of value near it, this searches for a row that the two sides answer
differently.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter

from dtree_export.codegen.header import Settings
from dtree_export.codegen.plan import Chain, Condition, narrowed, plan, whole_domains
from dtree_export.codegen.targets.sql import is_flat
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import (
    Box,
    CategorySet,
    Interval,
    ValueSet,
    contains,
    is_empty,
    only_missing,
    present,
)

# Yields the parts of a box in which the two sides of some condition differ.
Search = Callable[[Box], Iterator[Box]]

# Subtrees that nearly always agree, or a split of thousands of ways, would take quadratic time.
_STEPS = 1_000_000
_STEPS_PER_ANSWER = 100
_CATEGORIES = 32
_CANDIDATES = 100


def mutation_boxes(model: Model, options: Settings) -> Iterator[Box]:
    """Yield a box of rows for each answer in the code, and for each way to miswrite a condition."""
    whole = whole_domains(model)
    # Each function is code of its own. Two nodes never have one number.
    answers: list[Callable[[Node], object]] = [attrgetter("prediction")]
    answers += [model.probabilities] * options.proba + [id] * options.leaf
    for answer in answers:
        root = plan(model, options.unseen, every_split=answer is not answers[0])
        yield from _Finder(root, whole, options, answer).visit(root, whole, ())


class _Finder:
    def __init__(
        self, root: Chain, whole: Box, options: Settings, answer: Callable[[Node], object]
    ) -> None:
        self.root, self.whole, self.options, self.answer = root, whole, options, answer
        self.steps = _STEPS + _STEPS_PER_ANSWER * root.answers
        # The answers that `visit` has passed, which in a flat CASE come earlier.
        self.passed: set[int] = set()

    def visit(
        self, chain: Chain, box: Box | None, path: tuple[Condition, ...], depth: int = 0
    ) -> Iterator[Box]:
        """`path` has the conditions above a chain within a flat CASE of SQL."""
        is_in_flat = bool(path or (self.options.dialect and is_flat(chain, depth)))
        if is_in_flat and not path and box is not None:
            self.root, self.whole = chain, box
        for place, (condition, then) in enumerate(chain.arms):
            if box is None or self.steps <= 0:
                return
            inner = (*path, condition) if is_in_flat else ()
            yield from self.visit(then, self._narrowed(box, condition, True), inner, depth + 1)
            self.passed.add(id(then))
            if is_in_flat:
                yield from self._around_case(then, chain, place + 1, box, inner)
            else:
                search = self._differing(then, chain, place + 1)
                yield from _around(condition, box, search, self.options.unseen)
            box = self._failing(box, condition)
        if box is not None:
            yield box

    def _narrowed(self, box: Box | None, condition: Condition, holds: bool) -> Box | None:
        if box is None:
            return None
        feature = condition.feature
        domain = narrowed(feature, box[feature.name], condition.side(holds), self.options.unseen)
        return None if is_empty(domain) else {**box, feature.name: domain}

    def _failing(self, box: Box, condition: Condition) -> Box | None:
        domain = box[condition.feature.name]
        self.steps -= 1 + (len(domain.listed) // 100 if isinstance(domain, CategorySet) else 0)
        return self._narrowed(box, condition, False)

    def _ends(self, chain: Chain, start: int, box: Box) -> Iterator[tuple[Chain, Box]]:
        """Yield each chain whose own node answers for part of a box, with that part."""
        for place in range(start, len(chain.arms)):
            condition, then = chain.arms[place]
            if (inside := self._narrowed(box, condition, True)) is not None:
                yield from self._ends(then, 0, inside)
            rest = self._failing(box, condition)
            if rest is None or self.steps <= 0:
                return
            box = rest
        yield chain, box

    def _differ(self, first: Node, second: Node) -> bool:
        return self.answer(first) != self.answer(second)

    def _differing(self, then: Chain, chain: Chain, start: int) -> Search:
        """Search for rows that `then` answers otherwise than a chain's arms from `start` do."""
        return lambda box: (
            both
            for first, part in self._ends(then, 0, box)
            for second, both in self._ends(chain, start, part)
            if self._differ(first.node, second.node)
        )

    def _around_case(
        self, then: Chain, chain: Chain, start: int, box: Box, path: tuple[Condition, ...]
    ) -> Iterator[Box]:
        """A WHEN has its own copy of each condition above it, and any copy may be miswritten."""

        def wrongly_taken(part: Box) -> Iterator[Box]:
            for end, rows in self._ends(self.root, 0, part):
                if id(end) not in self.passed and self._differ(end.node, then.node):
                    yield rows

        own = self._narrowed(box, path[-1], True)
        for condition, _ in then.arms:
            own = self._narrowed(own, condition, False)
        wrongly_passed = self._differing(Chain((), then.node), chain, start)
        for place, condition in enumerate(path):
            beyond: Box | None = self.whole
            for other, step in enumerate(path):
                beyond = self._narrowed(beyond, step, other != place)
            for part, search in ((own, wrongly_passed), (beyond, wrongly_taken)):
                if part is not None:
                    yield from _around(condition, part, search, self.options.unseen)


def _around(condition: Condition, box: Box, search: Search, unseen: Unseen) -> Iterator[Box]:
    """Yield a box for each kind of value on which a miswritten condition might differ."""
    feature, threshold = condition.feature, condition.threshold
    domain = box[feature.name]

    def within(values: ValueSet, most: int = 1) -> list[Box]:
        part = narrowed(feature, domain, values, unseen)
        return [] if is_empty(part) else list(islice(search({**box, feature.name: part}), most))

    def just(value: Value) -> list[Box]:
        return within(CategorySet(frozenset([value]), inverted=False, missing=False))

    yield from within(only_missing(feature))
    if isinstance(domain, CategorySet):
        named = list(map(just, condition.values))
        yield from (found[0] for found in named if found)
        rest = CategorySet(frozenset(condition.values), inverted=True, missing=False)
        yield from within(rest)
        # Where losing a value would not show, another that is put in its place must.
        others = (x for x in feature.values if contains(rest, x) and contains(domain, x))
        for value in () if all(named) else islice(others, _CATEGORIES):
            yield from just(value)
    elif condition.test in ("missing", "present"):
        yield from within(present(feature))
    else:
        yield from within(at_threshold := _point(threshold))
        below = Interval(domain.above, min(domain.at_most, at_threshold.above), missing=False)
        above = Interval(max(domain.above, threshold), domain.at_most, missing=False)
        yield from _nearest(feature.name, below, False, within)
        yield from _nearest(feature.name, above, True, within)


def _point(number: float) -> Interval:
    return Interval(math.nextafter(number, -math.inf), number, missing=False)


def _nearest(
    name: str, side: Interval, upwards: bool, within: Callable[[ValueSet, int], list[Box]]
) -> list[Box]:
    """Find the row nearest to a threshold, which any move of it that matters must pass."""

    def near_end(numbers: ValueSet) -> float:
        assert isinstance(numbers, Interval)
        return numbers.least if upwards else numbers.at_most

    edge = near_end(side)
    best = within(_point(edge), 1) if side.has_values else []
    if best:
        return best
    while found := within(side, _CANDIDATES):
        nearest = (min if upwards else max)(found, key=lambda box: near_end(box[name]))
        reached = _point(near_end(nearest[name]))
        best = [{**nearest, name: reached}]
        if len(found) < _CANDIDATES or reached.at_most == edge:
            break
        side = (
            side._replace(at_most=reached.above)
            if upwards
            else side._replace(above=reached.at_most)
        )
    return best
