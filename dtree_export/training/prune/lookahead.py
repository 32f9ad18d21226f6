"""Look-ahead by rollouts, for a simple rule that greedy growth hid.

The best-scoring split can make both its halves repeat one test, or miss two features that only
tell something together. So a small tree is grown again, and each large node tries several
features by growing and pruning the tree below each.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.training.grow.grower import Grower, Level, best_scoring
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.prune.cost_complexity import Pruning
from dtree_export.training.prune.mdl_pruning import mdl_pruner, prune_for_size

# In cells (rows times features, for each level), not seconds, so that results repeat.
_BUDGET = 8_000_000
_MOST_LEAVES = 32
_CANDIDATES = 6
# Where no split has an MDL gain, the scores say little about which to try.
_BLIND_CANDIDATES = 32
# Smaller nodes are many, and have little to gain.
_LEAST_SHARE = 1 / 8
_ROUNDING = 1 + 1e-9


def prune_with_look_ahead(grower: Grower, tree: TreeArrays) -> Pruning:
    """Prune the greedy tree, or one that looked ahead if that is plainly better."""
    greedy = prune_for_size(grower, tree)
    leaves = greedy.leaves
    if leaves > _MOST_LEAVES or (leaves < 4 and tree.levels[0].mdl_gain.min() > 0):
        return greedy
    is_used = np.isin(np.arange(len(grower.roots.merit)), tree.feature[greedy.is_inner])
    trials = _Trials(grower, greedy, is_used)
    if trials.affordable(1) < 2:
        return greedy
    rival = prune_for_size(grower, grower.grow(trials.pick))
    # A search wins a little on the training rows by chance, and then loses on new ones.
    is_smaller = rival.leaves <= 0.8 * leaves and rival.error <= greedy.error
    is_truer = rival.loss < greedy.loss / 4 and rival.leaves <= leaves + 8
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
        return int(self.budget / 2 / (self.greedy.tree.cells_searched * share + 1))

    def pick(self, level: Level) -> Ints:
        first = best_scoring(level)
        features, is_tried = self._candidates(level, first)
        if not is_tried.any():
            return first
        costs = self._costs(level, features, is_tried)
        costs[1:] += self.greedy.alpha
        best = (costs <= costs.min(axis=0) * _ROUNDING).argmax(axis=0)
        return np.where(first < 0, -1, features[best, np.arange(len(best))])

    def _candidates(self, level: Level, first: Ints) -> tuple[Ints, Flags]:
        """Return features, best first, and which of them to try, both as (ranks, nodes)."""
        nodes, tree, own = np.arange(len(first)), self.greedy.tree, level.candidates.statistics
        shares = own.weight / own.unit / tree.weight[: tree.roots].sum()
        is_large = (shares >= _LEAST_SHARE) & (first >= 0)
        is_blind = level.candidates.mdl_gain(nodes, first) < 0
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
        made, frontier = self.grower.try_splits(level, features, is_tried)
        trees = self.grower.grow(trials=replace(frontier, first=0))
        self.budget -= trees.cells_searched + len(features) * len(level.sample.rows)
        below = mdl_pruner(self.grower, trees)(self.greedy.alpha).cost
        costs = np.full(features.shape, np.inf)
        costs[is_tried] = np.add.reduceat(below, made.splits.first_child)
        return costs
