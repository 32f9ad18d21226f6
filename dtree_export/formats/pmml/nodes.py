"""Builds a tree's nodes from a TreeModel's."""

from xml.etree.ElementTree import Element

from dtree_export.formats.pmml.answers import Answers
from dtree_export.formats.pmml.expressions import Scope
from dtree_export.formats.pmml.forks import Fork, fork
from dtree_export.formats.pmml.markup import TOO_DEEP, Refusal
from dtree_export.formats.pmml.routing import STOP, Outcome, Place, Router
from dtree_export.model.tree import MAX_DEPTH, Node, Stats
from dtree_export.model.value_sets import Box, intersection, present

# A child that takes two separate intervals is copied, and copies within copies multiply.
MAX_COPIES = 20_000

# Where the rows go for which the Target answers.
_DEFAULT = Place(Element("Target"), STOP)


class Builder:
    """Walks down the PMML nodes with the box of rows that reach each."""

    def __init__(self, tree: Element, root: Element, scope: Scope, answers: Answers) -> None:
        self.answers = answers
        self.router = Router(tree, scope, _DEFAULT if answers.default else None)
        # The features at whose splits some rows get no answer from PMML.
        self.unanswered: set[str] = set()
        self._nodes_left = 3 * sum(1 for _ in root.iter("Node")) + MAX_COPIES
        # The PMML nodes whose score has become a leaf.
        self._leaves: set[Element] = set()

    def node(self, place: Outcome, box: Box, depth: int = 0, above: Outcome = None) -> Node | None:
        """Build the subtree for the rows in `box`, or return None if PMML answers none of them."""
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise Refusal(
                f"its splits would unfold to over {MAX_COPIES:,} more nodes",
                "Export it without treating outliers or invalid numbers as missing.",
            )
        while place and place.start != STOP and place.node.find("Node") is not None:
            run = self.router.run(place)
            if run.source is None:
                place = run.outcome(None)
                continue
            column = run.source.column
            arriving = box.get(column.name) or present(column, missing=True)
            made = fork(run, column, arriving)
            if made.split is None:
                (place,) = made.outcomes
                continue
            if depth == MAX_DEPTH:
                raise Refusal(TOO_DEEP)
            built = []
            for outcome, values in zip(made.outcomes, made.split.partition(column), strict=True):
                within = {**box, column.name: intersection(arriving, values)}
                built.append(self.node(outcome, within, depth + 1, place))
            is_first = place.start == 0 and place != above
            if is_first:
                self.router.forget(place.node)
            return self._inner(place, made, built, is_first=is_first)
        return place and self._leaf(place)

    def _leaf(self, place: Place) -> Node:
        if place is _DEFAULT and self.answers.default:
            # No node may stand in two places.
            return self.answers.default._replace()
        self._leaves.add(place.node)
        return self.answers.node(place.node)

    def _inner(
        self, place: Place, made: Fork, built: list[Node | None], *, is_first: bool
    ) -> Node | None:
        """One PMML node may become several splits. The first has its figures."""
        assert made.split
        answers_rows = Place(place.node, STOP) in made.stops
        if not any(built) and not answers_rows:
            return None
        # Compact files give a node the score of its last leaf, which says little of all its rows.
        is_typical = place.node not in self._leaves
        is_own = answers_rows or (is_first and is_typical)
        answered = list(filter(None, built))
        node = self.answers.node(place.node if is_own else None, answered)
        if None in made.stops or not all(built):
            self.unanswered.add(made.split.feature)
            if is_typical and not is_own:
                node = node._replace(prediction=self.answers.node(place.node, answered).prediction)
        # With no rows, a leaf has its parent's probabilities.
        stats = node.stats
        empty = Stats({} if stats.shares else None, rows=None if stats.rows is None else 0)
        children = tuple(child or Node(node.prediction, empty) for child in built)
        return node._replace(split=made.split, children=children)
