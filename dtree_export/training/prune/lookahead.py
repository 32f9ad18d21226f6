"""Looks for a simple rule that greedy growth hid.

The best-scoring split can make both its halves repeat one test, or miss two features that only
tell something together. So a small tree is grown again, and each large node tries several
features by growing and pruning the tree below each.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.training.grow.grower import Grower, Level, Pick, best_scoring
from dtree_export.training.grow.tree_arrays import Forest
from dtree_export.training.prepare.target import Sample
from dtree_export.training.prune.cost_complexity import Pruning, thrifty

# In cells (rows times features, for each level), not seconds, so that results repeat.
_BUDGET = 8_000_000
_MOST_LEAVES = 32
_CANDIDATES = 6
# Where no split has a surplus, the scores say little about which to try.
_BLIND_CANDIDATES = 32
# Smaller nodes are many, and have little to gain.
_LEAST_SHARE = 1 / 8
_ROUNDING = 1 + 1e-9


def simplest(grower: Grower, greedy: Pruning, grow: Callable[[Pick], Forest]) -> Pruning:
    """Return the greedy tree, or one that looked ahead if that is plainly better."""
    forest, leaves = greedy.forest, greedy.leaves[0]
    if not forest.cuts or leaves > _MOST_LEAVES or (leaves < 4 and forest.cuts[0].surplus[0] > 0):
        return greedy
    is_used = np.zeros(len(grower.searcher.coded.columns), bool)
    is_split = greedy.is_split & forest.remaining(greedy.is_split)
    for cut in forest.cuts:
        is_used[cut.splits.feature[is_split[cut.nodes]]] = True
    trials = _Trials(grower, greedy, is_used)
    if trials.affordable(1) < 2:
        return greedy
    rival = thrifty(grow(trials.pick))
    # A search wins a little on the training rows by chance, and then loses on new ones.
    is_smaller = rival.leaves[0] <= 0.8 * leaves and rival.error <= greedy.error
    is_truer = rival.loss[0] < greedy.loss[0] / 4 and rival.leaves[0] <= leaves + 8
    return rival if is_smaller or is_truer else greedy


@dataclass
class _Trials:
    """Picks splits for one growth of a tree. Each level may spend half the budget that is left."""

    grower: Grower
    greedy: Pruning
    is_used: Flags  # (features,), by the greedy tree
    budget: int = _BUDGET

    def affordable(self, share: float) -> int:
        """How many splits can be tried in nodes that hold this share of the rows."""
        return int(self.budget / 2 / (self.greedy.forest.cells * share + 1))

    def pick(self, level: Level) -> Ints:
        first = best_scoring(level)
        features, is_tried = self._candidates(level, first)
        if not is_tried.any():
            return first
        costs = self._costs(level, features, is_tried)
        costs[1:] += self.greedy.charge
        best = (costs <= costs.min(axis=0) * _ROUNDING).argmax(axis=0)
        return np.where(first < 0, -1, features[best, np.arange(len(best))])

    def _candidates(self, level: Level, first: Ints) -> tuple[Ints, Flags]:
        """Return features, best first, and which of them to try, both as (ranks, nodes)."""
        nodes = np.arange(len(first))
        shares = level.found.summary.weight / level.sample.goal.unit / self.greedy.forest.weight[0]
        is_large = (shares >= _LEAST_SHARE) & (first >= 0)
        is_blind = self.grower.surplus(level.found, nodes, first) < 0
        wanted = np.where(is_blind, _BLIND_CANDIDATES, _CANDIDATES) * is_large
        wanted = np.minimum(wanted, self.affordable(shares[is_large].sum()))
        scores = np.where(self.is_used | is_blind[:, None], level.scores, -np.inf)
        scores[nodes, first] = np.inf
        features = (-scores).argsort(axis=1, kind="stable")[:, : max(wanted.max(), 1)].T
        ranks = np.arange(len(features))[:, None]
        is_tried = (scores[nodes, features] > -np.inf) & (ranks < wanted)
        return features, is_tried & (is_tried.sum(axis=0) > 1)

    def _costs(self, level: Level, features: Ints, is_tried: Flags) -> Floats:
        """Return the cost of the pruned tree that each trial ends with, as (ranks, nodes)."""
        sample, tried = level.sample, is_tried.ravel().nonzero()[0]
        copies = (np.arange(len(features))[:, None] * sample.nodes + sample.node).ravel()
        trials = Sample(sample.goal, np.tile(sample.rows, len(features)), copies, features.size)
        cut, frontier = self.grower.cut(
            level, tried % sample.nodes, features.take(tried), trials.of_nodes(tried)
        )
        forest = self.grower.grow(replace(frontier, first=0))
        self.budget -= forest.cells + len(copies)
        below = thrifty(forest, self.greedy.charge).cost[: forest.roots]
        costs = np.full(features.shape, np.inf)
        costs[is_tried] = np.add.reduceat(below, cut.splits.first_child)
        return costs
