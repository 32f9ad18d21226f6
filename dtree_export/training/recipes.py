"""The algorithms. Each is a score, a shape for category splits, and a pruner."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtree_export.training.arrays import TIE, Flags, Floats, Ints
from dtree_export.training.impurity import Criterion, Summary
from dtree_export.training.options import Pruner
from dtree_export.training.search import Found, Searcher, Shape


@dataclass(frozen=True)
class Recipe:
    criterion: Criterion
    score_name: str
    score: Callable[[Found, Summary, Searcher], Floats]
    shape: Shape
    prune: Pruner = "none"
    min_leaf: int = 1


def _gain(found: Found, summary: Summary, searcher: Searcher) -> Floats:
    return found.gain


def gain_ratio(found: Found) -> Floats:
    return found.gain / np.maximum(found.information, TIE)


def _ratio_if_gain_is_fair(found: Found, summary: Summary, searcher: Searcher) -> Floats:
    can_split = found.gain > -np.inf
    mean = found.gain.sum(axis=1, where=can_split) / np.maximum(can_split.sum(axis=1), 1)
    return np.where(found.gain >= mean[:, None] - TIE, gain_ratio(found), -np.inf)


def naming_bits(values: Ints, is_number: Flags) -> Floats:
    """The bits that tell one split of so many distinct values from all the others."""
    cuts = np.maximum(values - 1, 1)
    return np.where(is_number, np.log2(cuts), cuts + np.log2(1 - 0.5**cuts))


def _net_gain(found: Found, summary: Summary, searcher: Searcher) -> Floats:
    bits = naming_bits(found.values, searcher.coded.is_number)
    net = found.gain - bits / summary.rows[:, None]
    return net / np.sqrt(np.maximum(found.information, TIE))


RECIPES = {
    "id3": Recipe("entropy", "gain", _gain, "each value"),
    "c45": Recipe("entropy", "gain ratio", _ratio_if_gain_is_fair, "each value"),
    "cart": Recipe("gini", "Gini gain", _gain, "one value"),
    "compact": Recipe("entropy", "net gain", _net_gain, "two sets", "pessimistic", 2),
}
