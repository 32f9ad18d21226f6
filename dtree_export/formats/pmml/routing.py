"""Says where the children of a PMML Node send each cell.

The first child whose predicate is true takes a row, and children may ask different fields. So
they are taken in runs that ask one field. A row that no child of a run takes goes on to the next.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml.expressions import PREDICATES, Scope
from dtree_export.formats.pmml.markup import Refusal
from dtree_export.formats.pmml.terms import Source, StandIn, Term, Undefined
from dtree_export.support.formatting import quoted

# The `start` of a row for which the node itself answers.
STOP = -1
# A number is tried on each child of a run in turn, so a run's time is the square of its length.
_LONGEST_NUMBER_RUN = 200
_STRATEGIES = ("none", "lastPrediction", "nullPrediction", "defaultChild")


class Place(NamedTuple):
    """A row is at a node, and has yet to try its children from `start`."""

    node: Element
    start: int = 0


# None where PMML gives no answer.
Outcome = Place | None


class Router:
    """`default` is where a row goes if the nodes give it no answer."""

    def __init__(self, tree: Element, scope: Scope, default: Outcome) -> None:
        self.scope, self.default = scope, default
        self.on_missing = tree.get("missingValueStrategy") or "none"
        self.keeps_last = tree.get("noTrueChildStrategy") == "returnLastPrediction"
        self._children: dict[Element, list[tuple[Element, Term]]] = {}

    def children(self, node: Element) -> list[tuple[Element, Term]]:
        if node not in self._children:
            self._children[node] = [(x, self._predicate(x)) for x in node.findall("Node")]
        return self._children[node]

    def forget(self, node: Element) -> None:
        """Let go of a finished node's terms. Keeping all would slow the garbage collector."""
        self._children.pop(node, None)

    def _predicate(self, node: Element) -> Term:
        for part in node:
            if part.tag in PREDICATES:
                return self.scope.predicate(part)
        raise Refusal("one of its Node elements has no predicate")

    def run(self, place: Place) -> "Run":
        children, source, end = self.children(place.node), None, place.start
        while end < len(children):
            asked = children[end][1].source
            is_long = end - place.start >= _LONGEST_NUMBER_RUN
            if asked and source and (asked is not source or (is_long and not source.column.values)):
                break
            source, end = source or asked, end + 1
        return Run(self, place, children[place.start : end], source, self._after(place, end))

    def _after(self, place: Place, end: int) -> Outcome:
        if end < len(self.children(place.node)):
            return Place(place.node, end)
        has_answer = self.keeps_last and "score" in place.node.attrib
        return Place(place.node, STOP) if has_answer else self.default

    def unknown(self, node: Element) -> Outcome:
        """Follow the missingValueStrategy, other than `none`."""
        if self.on_missing not in _STRATEGIES:
            raise Refusal(
                f"its missingValueStrategy {quoted(self.on_missing)} blends several leaves",
                "Change it to lastPrediction, to have such a row stop at the split.",
            )
        if self.on_missing == "lastPrediction":
            return Place(node, STOP) if "score" in node.attrib else None
        if self.on_missing == "nullPrediction":
            return self.default
        wanted = node.get("defaultChild")
        found = (x for x, _ in self.children(node) if wanted is not None and x.get("id") == wanted)
        return next(map(Place, found), None)


class Run(NamedTuple):
    """Children that ask one field, or none. A row that they all turn down goes on to `after`."""

    router: Router
    place: Place
    children: list[tuple[Element, Term]]
    source: Source | None
    after: Outcome

    def outcome(self, cell: Any, positions: Iterable[int] | None = None) -> Outcome:
        """`positions` may leave out children that are known to turn the cell down."""
        tried = self.children if positions is None else map(self.children.__getitem__, positions)
        with suppress(Undefined):
            for child, predicate in tried:
                truth = predicate.at(cell)
                if truth:
                    return Place(child)
                if truth is None and self.router.on_missing != "none":
                    return self.router.unknown(self.place.node)
            return self.after
        return None

    def pieces(self, above: float, at_most: float) -> list[tuple[float, Outcome]]:
        """Cut an interval of numbers by outcome. Return each piece's upper end with its outcome."""
        marks = {x for _, test in self.children for x in test.marks if above < x < at_most}
        pieces: list[tuple[float, Outcome]] = []
        for end in [*sorted(marks), at_most]:
            outcome = self.outcome(end if end < math.inf else math.nextafter(above, math.inf))
            if pieces and pieces[-1][1] == outcome:
                pieces.pop()
            pieces.append((end, outcome))
            above = end
        return pieces

    def marked(self) -> dict[Any, Outcome]:
        """Return the outcome of each category that is some child's mark."""
        naming = defaultdict(list)
        for position, (_, test) in enumerate(self.children):
            for value in test.marks:
                naming[value].append(position)
        # Any other child treats the value as it does all those that it does not name.
        taking = [
            position
            for position in range(len(self.children))
            if not self._turns_down(position, StandIn.DECLARED)
        ]
        return {x: self.outcome(x, heapq.merge(own, taking)) for x, own in naming.items()}

    def _turns_down(self, position: int, cell: Any) -> bool:
        with suppress(Undefined):
            return bool(self.children[position][1].at(cell) is False)
        return False
