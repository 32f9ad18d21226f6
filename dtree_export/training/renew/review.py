"""Decides, node by node, whether a tree keeps its split or takes a subtree grown afresh.

Greedy trees are unstable: a few more rows give another tree that is no better. So the choice has
hysteresis. A rival must lower the loss, after paying for its added leaves, by a margin of standard
errors that grows as less of the node's data is new. Small repairs are tried before large ones.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from dtree_export.model.columns import Value
from dtree_export.model.tree import Model, Node, Stats
from dtree_export.support.arrays import TIE, Flags, Floats, Ints
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.start_tree import route
from dtree_export.training.learner import Learner
from dtree_export.training.renew.edits import (
    as_leaf,
    counterparts,
    grafted,
    holds_pin,
)
from dtree_export.training.renew.losses import row_losses
from dtree_export.training.renew.regrow import counted_in, grown_below

# If a share f of the rows is new, z standard errors on all the rows are z·√f on the new ones. Those
# must show this many, times the share that is old, as the old rows chose the split that stands.
_EVIDENCE = 0.75
# Rows can be replaced with no change in the counts, so at least this share counts as new. That
# caps the margin at about five standard errors.
_LEAST_NEW = 0.02
# Repairs that were each picked for their fit flatter a subtree, and leave less of it to protect. So
# the margin falls by this many times f times the share of its rows that are in repaired parts.
_PATCHWORK = 4
# A leaf is worth having if it saves this share of what the whole tree does, beyond the loss of so
# many rows, which is about what the best of many splits saves by chance.
_WORTHY_SHARE, _CHANCE_ROWS = 0.02, 10


class _Fitted:
    """A tree, with the rows that reach each node, and each row's loss."""

    def __init__(self, model: Model, grower: Grower) -> None:
        self.model = model
        self.stops = stops = route(model, grower.task.table, grower.rows)
        self.losses = row_losses(grower.task, grower.rows, stops)
        self._order = stops.argsort(kind="stable")
        self._starts = np.append(0, np.bincount(stops, minlength=len(model.nodes)).cumsum())
        self._leaves: dict[int, int] = {}
        for node in reversed(model.nodes):
            self._leaves[id(node)] = sum(map(self.leaves, node.children)) or 1

    def leaves(self, node: Node) -> int:
        return self._leaves[id(node)]

    def places(self, node: Node) -> Ints:
        """Return the places, among the grower's rows, of those that reach a node."""
        first, last = self.model.number(node) - 1, self.model.last_number(node)
        return self._order[self._starts[first] : self._starts[last]]


class _Rival(NamedTuple):
    node: Node
    leaves: int
    losses: Floats  # of the rows that reach it, in the order of the kept tree's `places`


def review(
    learner: Learner,
    grower: Grower,
    old: Model,
    age: float,
    doomed: Collection[int],
    rates: Mapping[Value | None, float],
) -> Node:
    """Return the root of the tree to keep. Its statistics are still to be renewed.

    `old` has the old counts, which `age` scales to the rows that its splits were chosen on. The
    leaves in `doomed` take their rivals whatever the loss. If the rows are a sample, `rates` has
    the rows that one of each class stands for.
    """
    kept = _Fitted(counted_in(grower, old.root)[1].model, grower)
    rivals, price = _rivals(learner, grower, kept)
    new_shares = _new_shares(old, kept.model, age, rates)
    losses, is_repaired = kept.losses.copy(), np.zeros(len(grower.rows), bool)
    spare = max((learner.options.get("max_leaves") or math.inf) - old.leaves, 0)
    grafts: dict[int, Node] = {}
    sizes: dict[int, int] = {}
    for number, node in reversed(list(enumerate(kept.model.nodes, 1))):
        sizes[id(node)] = sum(sizes[id(child)] for child in node.children) or 1
        rival, places = rivals.get(number), kept.places(node)
        if rival is None or (added := rival.leaves - sizes[id(node)]) > spare:
            continue
        gains = losses.take(places) - rival.losses
        own = new_shares.take(kept.stops.take(places))
        margin = _margin(own, is_repaired.take(places)) * math.sqrt((gains**2).sum())
        if number in doomed or gains.sum() - price * added > margin + TIE * rival.losses.sum():
            grafts[number], sizes[id(node)], spare = rival.node, rival.leaves, spare - added
            losses[places], is_repaired[places] = rival.losses, True
    return grafted(old, grafts)


def _margin(new_shares: Floats, is_repaired: Flags) -> float:
    """Return the standard errors by which a rival must win, given these facts of a node's rows."""
    if not len(new_shares):
        return 0
    # News in one region is no reason to change the parts that still stand.
    standing = new_shares if is_repaired.all() else new_shares[~is_repaired]
    new = max(float(standing.mean()), _LEAST_NEW)
    return _EVIDENCE * (1 - new) / math.sqrt(new) - _PATCHWORK * new * float(is_repaired.mean())


def _rivals(learner: Learner, grower: Grower, kept: _Fitted) -> tuple[dict[int, _Rival], float]:
    """Return what the trainer would grow in place of each node, and the price of a leaf.

    One growth serves many nodes, and also their children wherever it agrees with the tree.
    """
    model, held = kept.model, holds_pin(kept.model)
    waiting = [x for n in held for x in model.nodes[n - 1].children] if held else [model.root]
    rivals: dict[int, _Rival] = {}
    price = None
    while numbers := {model.number(node) for node in waiting} - held:
        leaves = {n: as_leaf(model.nodes[n - 1]) for n in numbers}
        start = grafted(model, leaves)
        grown = _Fitted(grown_below(learner, grower, start, leaves.values()), grower)
        if price is None:
            price = _price(grown, grower) or _price(kept, grower)
        waiting = []
        for node, rival, is_alike in _pairs(model, grown.model, numbers):
            if not is_alike:
                losses = grown.losses.take(kept.places(node))
                rivals[model.number(node)] = _Rival(rival, grown.leaves(rival), losses)
                waiting += node.children
    return rivals, price or 0


def _pairs(model: Model, grown: Model, numbers: Collection[int]) -> list[tuple[Node, Node, bool]]:
    """Return the counterparts at and below the nodes of these numbers."""
    pairs: list[tuple[Node, Node, bool]] = []
    stack = [(model.root, grown.root)]
    while stack:
        node, rival = stack.pop()
        if model.number(node) in numbers:
            pairs += counterparts(node, rival)
        else:
            stack += zip(node.children, rival.children, strict=True)
    return pairs


def _price(fitted: _Fitted, grower: Grower) -> float:
    """Return the least that a subtree saves for each leaf that it adds: the weakest link.

    That is the alpha of cost-complexity pruning at which the trainer, whatever its own rule, has
    in effect bought this tree's leaves. Where every split is strong it would overstate the price,
    and a new rule would cost all that it gains, so it has a ceiling.
    """
    links, held = [], holds_pin(fitted.model)
    for number, node in enumerate(fitted.model.nodes, 1):
        if len(node.children) > 1 and number not in held and len(places := fitted.places(node)):
            alone = row_losses(grower.task, grower.rows.take(places), 0 * places).sum()
            links.append((alone - fitted.losses.take(places).sum()) / (fitted.leaves(node) - 1))
    whole = row_losses(grower.task, grower.rows, 0 * grower.rows).sum() - fitted.losses.sum()
    ceiling = _WORTHY_SHARE * whole + _CHANCE_ROWS * fitted.losses.mean()
    return max(float(min(min(links, default=0), ceiling)), 0)


def _new_shares(old: Model, kept: Model, age: float, rates: Mapping[Value | None, float]) -> Floats:
    """Return the share of each node's rows that its old counts cannot account for."""
    shares = np.zeros(len(kept.nodes))
    # A tree without counts, such as a textbook's, says nothing of what is new.
    for at, node in enumerate(kept.nodes if old.root.stats.size else ()):
        before = _counts(old.nodes[at].stats)
        now = {x: rows * rates.get(x, 1) for x, rows in _counts(node.stats).items()}
        surplus = sum(max(rows - age * before.get(x, 0), 0) for x, rows in now.items())
        shares[at] = surplus / (sum(now.values()) or 1)
    return shares


def _counts(stats: Stats) -> Mapping[Any, int]:
    return {None: stats.rows or 0} if stats.counts is None else dict(stats.counts.items())
