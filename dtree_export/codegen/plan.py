"""Turns a tree into ordered conditions, which every language then only spells."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import Unseen, refuses_unseen
from dtree_export.model.tree import Model, Node, Stats
from dtree_export.model.value_sets import (
    CategorySet,
    Interval,
    ValueSet,
    count_known,
    intersection,
    is_empty,
    known,
    only_missing,
    present,
)

Test = Literal["<=", ">", "in", "not in", "missing", "present"]


class Condition(NamedTuple):
    """A test of one checked value."""

    feature: Column
    test: Test
    threshold: float = 0.0
    values: tuple[Value, ...] = ()
    # Whether a missing value passes. None where no missing value can come.
    missing: bool | None = None

    def side(self, holds: bool) -> ValueSet:
        """Return the values for which the condition holds, or those for which it does not."""
        test = self.test
        missing = (test == "not in" if self.missing is None else self.missing) == holds
        if test in ("missing", "present"):
            return (present if (test == "present") == holds else only_missing)(
                self.feature, missing
            )
        if test in ("in", "not in"):
            return CategorySet(frozenset(self.values), (test == "in") != holds, missing)
        if (test == "<=") == holds:
            return Interval(at_most=self.threshold, missing=missing)
        return Interval(above=self.threshold, missing=missing)


class Arm(NamedTuple):
    condition: Condition
    then: "Chain"


@dataclass(frozen=True, slots=True)
class Chain:
    """An if/elif/else: the first arm that holds takes the row, and otherwise `node` answers."""

    arms: tuple[Arm, ...]
    node: Node
    answers: int = 1
    # The node's number, as `Model.number` gives it.
    number: int = 0
    # How many classes have a probability at the node, in a plan that has every split.
    classes: int = 0


class _Route(NamedTuple):
    """Where some of a split's rows go. With no child, they stop at the node."""

    child: Node | None
    # What the split sends this way, and the part of that which can come to the node.
    taken: ValueSet
    domain: ValueSet

    @property
    def is_rest(self) -> bool:
        """Whether it takes the values that no other route names."""
        return self.taken.is_unbounded if isinstance(self.taken, Interval) else self.taken.inverted


def _passes_unseen(feature: Column, unseen: Unseen) -> bool:
    return not refuses_unseen(feature, unseen)


def narrowed(feature: Column, domain: ValueSet, values: ValueSet, unseen: Unseen) -> ValueSet:
    """Intersect two sets. If only unseen values remain, and the check refuses those, none do."""
    both = intersection(domain, values)
    is_all_unseen = (
        isinstance(both, CategorySet) and both.inverted and len(both.listed) == len(feature.values)
    )
    is_refused = is_all_unseen and not _passes_unseen(feature, unseen)
    return only_missing(feature, both.missing) if is_refused else both


def whole_domains(model: Model) -> dict[str, ValueSet]:
    """Return what each feature may hold at the root."""
    return {feature.name: present(feature, missing=True) for feature in model.used}


def plan(model: Model, unseen: Unseen, every_split: bool = False) -> Chain:
    """Return a tree's conditions, less those that no checked row can meet or fail.

    Splits that change no label are left out too, unless `every_split`, which probabilities and
    nodes' numbers need.
    """
    return _chain(model, model.root, whole_domains(model), unseen, every_split)


def _answer(model: Model, node: Node, every_split: bool = False) -> Chain:
    """Stale counts must not reach the code's comments."""
    shown = node._replace(stats=Stats()) if model.is_stale else node
    classes = len(model.probabilities(node) or ()) if every_split else 0
    return Chain((), shown, number=model.number(node), classes=classes)


def _chain(
    model: Model, node: Node, domains: dict[str, ValueSet], unseen: Unseen, every_split: bool
) -> Chain:
    if node.split is None:
        return _answer(model, node, every_split)
    feature = model.by_name[node.split.feature]
    domain = domains[feature.name]
    sets = [*node.split.partition(feature), node.split.remainder(feature)]
    routed = []
    for child, taken in zip([*node.children, None], sets, strict=True):
        domains[feature.name] = own = narrowed(feature, domain, taken, unseen)
        if not is_empty(own):
            chain = (
                _chain(model, child, domains, unseen, every_split)
                if child
                else _answer(model, node, every_split)
            )
            routed.append((_Route(child, taken, own), chain))
    domains[feature.name] = domain
    chain = _ordered(feature, routed, unseen)
    if chain.arms and not every_split and _has_one_label(chain):
        # A leaf with the node's own rows, whose label need not be the node's.
        return Chain((), Node(chain.node.prediction, _answer(model, node).node.stats))
    return chain


def _has_one_label(chain: Chain) -> bool:
    """The chains below have been cut already, so one that still has arms has several labels."""
    # By their spelling, as code returns 1 and 1.0 as they are written.
    label = repr(chain.node.prediction)
    return all(not then.arms and repr(then.node.prediction) == label for _, then in chain.arms)


def _ordered(feature: Column, routed: list[tuple[_Route, Chain]], unseen: Unseen) -> Chain:
    """The largest subtree goes in the `else`, which keeps nesting within log2 of the leaves."""

    def claim_to_else(index: int) -> tuple[int, bool, bool, bool, int]:
        # Among equals, the `else` is for the route whose condition would be clumsiest.
        route, chain = routed[index]
        return chain.answers, route.child is None, route.is_rest, route.domain.missing, index

    last, otherwise = routed.pop(max(range(len(routed)), key=claim_to_else))
    # The route for "all the rest" goes last, so its test need only rule out the `else`.
    routed.sort(key=lambda way: way[0].is_rest and way[0].domain.has_values)
    missing_left = last.domain.missing or any(route.domain.missing for route, _ in routed)
    arms = []
    for index, (route, chain) in enumerate(routed):
        rival = last.domain if index == len(routed) - 1 else None
        missing = route.domain.missing if missing_left else None
        arms.append(Arm(_condition(feature, route, rival, missing, unseen), chain))
        missing_left &= not missing
    answers = otherwise.answers + sum(arm.then.answers for arm in arms)
    return Chain(
        (*arms, *otherwise.arms), otherwise.node, answers, otherwise.number, otherwise.classes
    )


def _condition(
    feature: Column, route: _Route, rival: ValueSet | None, missing: bool | None, unseen: Unseen
) -> Condition:
    """`rival` is the domain of the `else`, if that is all that remains."""
    domain, taken = route.domain, route.taken
    if not domain.has_values:
        return Condition(feature, "missing", missing=True)
    if isinstance(domain, CategorySet):
        if route.is_rest and isinstance(rival, CategorySet):
            is_endless = domain.inverted and _passes_unseen(feature, unseen)
            if is_endless or count_known(feature, domain) > count_known(feature, rival):
                test: Test = "not in" if rival.has_values else "present"
                return Condition(feature, test, values=(*known(feature, rival),), missing=missing)
        return Condition(feature, "in", values=(*known(feature, domain),), missing=missing)
    assert isinstance(taken, Interval)
    if taken.is_unbounded:
        return Condition(feature, "present", missing=False)
    if taken.at_most < math.inf:
        return Condition(feature, "<=", taken.at_most, missing=missing)
    return Condition(feature, ">", taken.above, missing=missing)
