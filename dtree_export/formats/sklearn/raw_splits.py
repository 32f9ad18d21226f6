"""Rewrites each split on a transformed column as one on the raw column."""

import math
import sys
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from dtree_export.formats.sklearn.bisection import Bound, last_low
from dtree_export.formats.sklearn.flows import Flow, Raw
from dtree_export.formats.sklearn.raw_features import REFUSED, CellsByKind
from dtree_export.formats.sklearn.refusal import NOT_NEEDED, refuse
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import choose
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import Model, Node, Stats

# Each logarithm on a path can double the nodes below it.
_MOST_COPIES = 100_000
# Numbers outside a logarithm's domain get a copy of the subtree.
# A copy's weights give its probabilities, and are too small to count in any sum.
_WEIGHTLESS = 2.0**-60
_UNDEFINED = "The pipeline's logarithm or root makes NaN of these numbers."


class _Piece(NamedTuple):
    """The raw numbers above the piece before, and at most `end`, go to one child."""

    end: float
    child: int


def raw_root(
    model: Model,
    inputs: Mapping[str, Flow],
    features: Mapping[Raw, Column],
    given: Mapping[str, CellsByKind],
) -> Node:
    """Return the tree that answers for raw cells as the model does for what it is given."""
    return _Rewriter(model, inputs, features, given).node(model.root, {})


class _Rewriter:
    def __init__(
        self,
        model: Model,
        inputs: Mapping[str, Flow],
        features: Mapping[Raw, Column],
        given: Mapping[str, CellsByKind],
    ) -> None:
        self._inputs, self._features, self._given = inputs, features, given
        self._copies = 0
        bounds: list[Bound] = []
        for name in given:
            flow = inputs[name]
            if flow.stage and flow.kind in ("cell", "rising"):
                bounds += [(flow, threshold) for threshold in model.thresholds.get(name, ())]
            if flow.is_partial and not features[flow.raw].values:
                bounds.append((flow, None))
        self._last_low = last_low(bounds)

    def node(self, node: Node, undefined: Mapping[Bound, bool]) -> Node:
        """`undefined` has each domain that the path has tested, and whether it lies outside."""
        is_copy = any(undefined.values())
        self._copies += is_copy
        if self._copies > _MOST_COPIES:
            refuse(
                "so deep a tree on logarithms, which make NaN of negative numbers",
                NOT_NEEDED,
            )
        own = node._replace(stats=_weightless(node.stats)) if is_copy else node
        if node.split is None:
            return own
        flow = self._inputs[node.split.feature]
        feature, missing = self._features[flow.raw], self._missing_child(node.split)
        if feature.values:
            split, order = self._subset(node.split, feature, missing)
        else:
            pieces, domain = self._pieces(node.split, flow), (flow, None)
            if undefined.get(domain):
                return self.node(node.children[pieces[0].child], undefined)
            if len(pieces) == 3 and domain not in undefined:
                # The least numbers go with the greatest, so they need a split of their own.
                outside = self.node(node, {**undefined, domain: True})._replace(note=_UNDEFINED)
                inside = self.node(node, {**undefined, domain: False})
                edge = Threshold(feature.name, pieces[0].end, missing=1)
                return own._replace(split=edge, children=(outside, inside))
            split, order = _threshold(feature, pieces[-2:], missing, len(node.children))
        children = tuple([self.node(node.children[child], undefined) for child in order])
        return own._replace(split=split, children=children)

    def _missing_child(self, split: Split) -> int | None:
        """None where the pipeline takes no missing cell, so that the node itself answers."""
        values = self._given[split.feature].missing
        children = {choose(split, value) for value in values if value is not REFUSED}
        if len(children) > 1:
            name = self._inputs[split.feature].raw.name
            refuse(
                f"a split that tells apart None, NaN, empty text or a marker in {name!r}",
                "Here they are all missing. Make them all NaN, and fit it again.",
            )
        return children.pop() if children else None

    def _pieces(self, split: Split, flow: Flow) -> list[_Piece]:
        least, greatest = self._given[split.feature].values
        pieces = []
        if flow.is_partial and least is not REFUSED:
            pieces.append((self._last_low[flow, None], choose(split, least)))
        if isinstance(split, Threshold) and flow.kind != "indicator":
            end = self._last_low[flow, split.threshold] if flow.stage else split.threshold
            if end > self._last_low.get((flow, None), -math.inf):
                pieces.append((end, split.low))
        if not pieces or pieces[-1][0] < sys.float_info.max:
            pieces.append((math.inf, choose(split, greatest)))
        kept = [
            _Piece(end, child) for end, child in pieces if end > -math.inf and child is not None
        ]
        return [[*run][-1] for _, run in groupby(kept, lambda piece: piece.child)]

    def _subset(
        self, split: Split, feature: Column, missing: int | None
    ) -> tuple[Split, list[int]]:
        """Return the raw split, and the old index of each of its children."""
        given = self._given[split.feature]
        count = len(split.groups) if isinstance(split, Subset) else 2 + (split.missing == 2)
        groups: list[list[Value]] = [[] for _ in range(count)]
        stops = False
        for value, seen in zip(feature.values, given.values, strict=True):
            child = None if seen is REFUSED else choose(split, seen)
            stops |= child is None and seen is not REFUSED
            if child is not None:
                groups[child].append(value)
        largest = max(reversed(range(count)), key=lambda child: len(groups[child]))
        if given.unknown is not REFUSED:
            other = choose(split, given.unknown)
        else:
            other = None if stops else largest
        if stops and other is not None:
            refuse(f"a split that has no branch for some known values of {feature.name!r}")
        order = sorted(range(count), key=lambda child: child == other)
        if other is not None and len(groups[other]) >= max(len(groups[largest]), 2):
            groups[other] = []
        place = {child: at for at, child in enumerate(order)}
        if count == 2 and not any(groups) and missing == order[0]:
            return IsMissing(feature.name), order
        listed = tuple(tuple(groups[child]) for child in order)
        at_missing, at_other = (None if x is None else place[x] for x in (missing, other))
        return Subset(feature.name, listed, at_missing, at_other), order


def _threshold(
    feature: Column, pieces: list[_Piece], missing: int | None, count: int
) -> tuple[Split, list[int]]:
    """Return the raw split, and the old index of each of its children."""
    order = [piece.child for piece in pieces]
    if missing is not None and missing not in order:
        order = [*order, missing] if len(pieces) == 2 else [missing, *order]
    if len(order) != count:
        refuse(f"a split on {feature.name!r} with a branch that no raw cell takes")
    if len(pieces) == 1:
        return IsMissing(feature.name), order
    at_missing = None if missing is None else order.index(missing)
    return Threshold(feature.name, pieces[0].end, at_missing), order


def _weightless(stats: Stats) -> Stats:
    """The training rows are counted once, in the node that this one is a copy of."""
    if stats.rows is not None:
        return Stats(rows=0)
    amounts = stats.weights or stats.counts or {}
    weights = {label: amount * _WEIGHTLESS for label, amount in amounts.items()}
    return Stats(None if stats.counts is None else {}, weights)
