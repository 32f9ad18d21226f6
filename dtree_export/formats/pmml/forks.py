"""Turns the outcomes of a run of children into one of our splits."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dtree_export.formats.pmml.fields import as_value
from dtree_export.formats.pmml.markup import Refusal
from dtree_export.formats.pmml.routing import STOP, Outcome, Place, Run
from dtree_export.formats.pmml.terms import StandIn
from dtree_export.model.columns import Column, Value
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.value_sets import CategorySet, Interval, ValueSet, contains, known
from dtree_export.support.formatting import quoted


class Fork(NamedTuple):
    """A split, with the outcome of each child. Without a split, there is one outcome for all."""

    split: Split | None
    outcomes: list[Outcome]
    # The outcomes of the rows that no child takes.
    stops: frozenset[Outcome] = frozenset()


def fork(run: Run, column: Column, arriving: ValueSet) -> Fork:
    if isinstance(arriving, Interval):
        return _number_fork(run, column, arriving)
    return _category_fork(run, column, arriving)


def _in_file_order(run: Run) -> Callable[[Outcome], int]:
    places = {child: position for position, (child, _) in enumerate(run.children)}
    return lambda outcome: places.get(outcome.node, len(places)) if outcome else len(places)


def _is_missing(run: Run, column: Column, missing: Outcome, others: Outcome) -> Fork:
    outcomes = sorted([others, missing], key=_in_file_order(run))
    return Fork(IsMissing(column.name, outcomes.index(missing)), outcomes)


def _number_fork(run: Run, column: Column, arriving: Interval) -> Fork:
    missing = run.outcome(None)
    if not arriving.has_values:
        return Fork(None, [missing])
    pieces = run.pieces(arriving.above, arriving.at_most)
    if len(pieces) == 1:
        if not arriving.missing or missing == pieces[0][1]:
            return Fork(None, [pieces[0][1]])
        return _is_missing(run, column, missing, pieces[0][1])
    # A side that still has several pieces comes back to this run, with fewer numbers.
    half = len(pieces) // 2
    sides = [[outcome for _, outcome in side] for side in (pieces[:half], pieces[half:])]
    is_stop = missing in (None, Place(run.place.node, STOP))
    taker = None if is_stop else next((n for n in (0, 1) if missing in sides[n]), None)
    if taker is None and not is_stop and arriving.missing:
        sides, taker = [*sides, [missing]], 2
    rank = _in_file_order(run)
    order = sorted(range(len(sides)), key=lambda side: min(map(rank, sides[side])))
    child = None if taker is None else order.index(taker)
    return Fork(
        Threshold(column.name, pieces[half - 1][0] + 0.0, child, order.index(0), order.index(1)),
        [sides[side][0] if len(sides[side]) == 1 else run.place for side in order],
        frozenset([missing] if is_stop and arriving.missing else []),
    )


def _category_fork(run: Run, column: Column, arriving: CategorySet) -> Fork:
    marked, rest, missing = run.marked(), run.outcome(StandIn.DECLARED), run.outcome(None)
    if arriving.missing and ("" in marked or "" in column.positions):
        missing = _with_blank(column, missing, marked.get("", rest))
    cells = {x: outcome for x, outcome in marked.items() if contains(arriving, x)}
    other = run.outcome(StandIn.UNSEEN) if arriving.inverted else rest
    if other != rest:
        cells |= {x: rest for x in known(column, arriving) if x not in marked}
    cells.pop("", None)
    has_other = arriving.inverted or not arriving.listed <= marked.keys()
    present = dict.fromkeys([*cells.values(), *[other] * has_other])
    met = present | dict.fromkeys([missing] * arriving.missing)
    if len(met) == 1:
        return Fork(None, list(met))
    if len(present) == 1:
        return _is_missing(run, column, missing, *present)

    # Rows can stop at a node only if no branch is for all the others. One value against the rest
    # reads better with that branch.
    stops = {None, Place(run.place.node, STOP)}
    is_left = not has_other or other is None or (other in stops and len(met.keys() - stops) > 1)
    taken = [x for x in met if x not in stops or (x in present and not is_left)]
    if not taken:
        return Fork(None, [Place(run.place.node, STOP)])
    child_of = {x: n for n, x in enumerate(sorted(taken, key=_in_file_order(run)))}
    groups: list[list[Value]] = [[] for _ in child_of]
    for value in _in_declared_order(column, cells):
        if cells[value] in child_of:
            groups[child_of[cells[value]]].append(value)
    # Where no other value arrives, a branch for them would only catch those that must stop.
    has_stops = not child_of.keys() >= set(cells.values())
    routes = child_of.get(missing), None if has_stops else child_of.get(other)
    split = Subset(column.name, tuple(map(tuple, groups)), *routes)
    # A closed feature refuses an unseen value anyway, so such rows are not counted as stopping.
    asked = {*cells.values(), *[missing] * arriving.missing}
    if has_other and (other or column.open or not marked.keys() >= column.positions.keys()):
        asked.add(other)
    return Fork(split, list(child_of), frozenset(asked - child_of.keys()))


def _with_blank(column: Column, missing: Outcome, blank: Outcome) -> Outcome:
    """To PMML an empty text is a value. To a tree it is missing."""
    if missing and blank and missing != blank:
        raise Refusal(
            f"it tells an empty {quoted(column.name)} from a missing one",
            'Train it with empty cells read as missing: in R, `na.strings = c("", "NA")`.',
        )
    return missing or blank


def _in_declared_order(column: Column, values: dict[Any, Outcome]) -> list[Value]:
    declared = known(column, CategorySet(frozenset(values), inverted=False))
    return declared + sorted(as_value(x) for x in values if x not in column.positions)
