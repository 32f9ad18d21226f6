"""Turns a tree into ordered conditions, which every language then only spells."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dtree_export.codegen.domains import (
    Choice,
    Domain,
    Span,
    all_values,
    no_values,
    whole_domain,
)
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Branch, Column, Model, Node, Value

Test = Literal["<=", ">", "in", "not in", "missing", "present"]


class Condition(NamedTuple):
    """A test of one checked value."""

    feature: Column
    test: Test
    threshold: float = 0.0
    values: tuple[Value, ...] = ()
    # Whether a missing value passes. None where no missing value can come.
    missing: bool | None = None


class Arm(NamedTuple):
    condition: Condition
    then: "Chain"


@dataclass(frozen=True, slots=True)
class Chain:
    """An if/elif/else: the first arm that holds takes the row, and otherwise `node` answers."""

    arms: tuple[Arm, ...]
    node: Node
    answers: int = 1


class _Route(NamedTuple):
    """Where some of a split's rows go. With no branch, they stop at the node."""

    branch: Branch | None
    domain: Domain
    # It takes the values that no other route names.
    is_rest: bool = False


def plan(model: Model, unseen: Unseen) -> Chain:
    """Return a tree's conditions, less those that no checked row can meet or fail."""
    domains = {feature.name: whole_domain(feature, unseen) for feature in model.used}
    return _chain(model, model.root, domains)


def _chain(model: Model, node: Node, domains: dict[str, Domain]) -> Chain:
    if node.split is None:
        return Chain((), node)
    domain = domains[node.split]
    ways = []
    for route in _routes(node, domain):
        domains[node.split] = route.domain
        chain = _chain(model, route.branch.node, domains) if route.branch else Chain((), node)
        ways.append((route, chain))
    domains[node.split] = domain
    return _ordered(model.by_name[node.split], ways)


def _routes(node: Node, domain: Domain) -> list[_Route]:
    """Share a domain among a split's branches and the node itself."""
    routes = []
    for branch in node.branches:
        missing = branch.missing and domain.missing
        if branch.other:
            routes.append(_Route(branch, _rest(node, domain, missing), is_rest=True))
        else:
            routes.append(_Route(branch, _named(branch, domain, missing)))
    missing = domain.missing and not any(branch.missing for branch in node.branches)
    if isinstance(domain, Span) or any(branch.other for branch in node.branches):
        routes.append(_Route(None, no_values(domain, missing)))
    else:
        routes.append(_Route(None, _rest(node, domain, missing), is_rest=True))
    return [route for route in routes if route.domain.has_values or route.domain.missing]


def _named(branch: Branch, domain: Domain, missing: bool) -> Domain:
    if isinstance(domain, Choice):
        return domain.only(branch.values, missing)
    if branch.at_most is not None:
        return domain.at_most(branch.at_most, missing)
    if branch.above is not None:
        return domain.above(branch.above, missing)
    return no_values(domain, missing)


def _rest(node: Node, domain: Domain, missing: bool) -> Domain:
    if isinstance(domain, Span):
        return all_values(domain, missing)
    named = (value for branch in node.branches if not branch.other for value in branch.values)
    return domain.without(named, missing)


def _ordered(feature: Column, ways: list[tuple[_Route, Chain]]) -> Chain:
    """The largest subtree goes in the `else`, which keeps nesting within log2 of the leaves."""

    def claim(index: int) -> tuple[int, bool, bool, bool, int]:
        # Among equals, the `else` is for the route whose condition would be clumsiest.
        route, chain = ways[index]
        return chain.answers, route.branch is None, route.is_rest, route.domain.missing, index

    last, otherwise = ways.pop(max(range(len(ways)), key=claim))
    # Coming after its siblings, the rest need only be told from the `else`.
    ways.sort(key=lambda way: way[0].is_rest and way[0].domain.has_values)
    missing_left = last.domain.missing or any(route.domain.missing for route, _ in ways)
    arms = []
    for index, (route, chain) in enumerate(ways):
        rival = last.domain if index == len(ways) - 1 else None
        missing = route.domain.missing if missing_left else None
        arms.append(Arm(_condition(feature, route, rival, missing), chain))
        missing_left &= not missing
    answers = otherwise.answers + sum(arm.then.answers for arm in arms)
    return Chain((*arms, *otherwise.arms), otherwise.node, answers)


def _condition(
    feature: Column, route: _Route, rival: Domain | None, missing: bool | None
) -> Condition:
    """`rival` is the domain of the `else`, if that is all that remains."""
    domain, branch = route.domain, route.branch
    if not domain.has_values:
        return Condition(feature, "missing", missing=True)
    if isinstance(domain, Choice):
        if route.is_rest and isinstance(rival, Choice) and domain.size > rival.size:
            test: Test = "not in" if rival.has_values else "present"
            return Condition(feature, test, values=tuple(rival.known()), missing=missing)
        return Condition(feature, "in", values=tuple(domain.known()), missing=missing)
    if branch and branch.at_most is not None:
        return Condition(feature, "<=", branch.at_most, missing=missing)
    if branch and branch.above is not None:
        return Condition(feature, ">", branch.above, missing=missing)
    return Condition(feature, "present", missing=False)
