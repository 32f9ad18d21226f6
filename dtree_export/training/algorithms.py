"""The algorithms. Each is a score, a shape for category splits, and a pruner."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dtree_export.support.arrays import TIE, Floats
from dtree_export.training.options import Pruner
from dtree_export.training.split.criterion import Criterion
from dtree_export.training.split.mdl import bits_a_row
from dtree_export.training.split.splitter import Found, Shape

# A feature that has shown nothing so far still counts for this share of the mean feature.
_BENEFIT_OF_DOUBT = 0.05


@dataclass(frozen=True)
class Recipe:
    """`score` ranks the features in each node. It may use their merit in the levels above."""

    criterion: Criterion
    score_name: str
    score: Callable[[Found, Floats], Floats]
    shape: Shape
    prune: Pruner = "none"
    min_leaf: int = 1
    # Whether the recipe asks each split for evidence, and looks ahead for smaller trees.
    is_thrifty: bool = False


def _gain(found: Found, merit: Floats) -> Floats:
    return found.gain


def gain_ratio(found: Found) -> Floats:
    return found.gain / np.maximum(found.information, TIE)


def _ratio_if_gain_is_fair(found: Found, merit: Floats) -> Floats:
    can_split = found.gain > -np.inf
    mean = found.gain.sum(axis=1, where=can_split) / np.maximum(can_split.sum(axis=1), 1)
    return np.where(found.gain >= mean[:, None] - TIE, gain_ratio(found), -np.inf)


def _net_gain(found: Found, merit: Floats) -> Floats:
    """Half way from gain to gain ratio, which favours a split that sets a small pure part aside."""
    net = found.gain - found.naming / found.summary.effective[:, None]
    return net / np.sqrt(np.maximum(found.information, TIE))


def _net_bits(found: Found, merit: Floats) -> Floats:
    """Small nodes lean to the features that did well above, and only large sets are charged."""
    rows = found.summary.effective[:, None]
    standing = merit + 1 + _BENEFIT_OF_DOUBT * merit.mean()
    charge = np.log2(standing.max() / standing) + np.maximum(found.naming - np.log2(rows), 0) / 2
    net: Floats = bits_a_row(found.gain, "squared error") - charge / rows
    return net


def merit_in(found: Found) -> Floats:
    """Return the bits that each feature could have gained in a regression's level, net."""
    gained = bits_a_row(found.gain, "squared error") * found.summary.effective[:, None]
    merit: Floats = np.maximum(gained - found.naming, 0).sum(axis=0)
    return merit


_CART = Recipe("gini", "Gini gain", _gain, "one value")
_COMPACT = Recipe("entropy", "net gain", _net_gain, "two sets", "pessimistic", 3, is_thrifty=True)

CLASSIFIERS = {
    "id3": Recipe("entropy", "gain", _gain, "each value"),
    "c45": Recipe("entropy", "gain ratio", _ratio_if_gain_is_fair, "each value"),
    "cart": _CART,
    "compact": _COMPACT,
}
REGRESSORS = {
    "cart": replace(_CART, criterion="squared error", score_name="share of error"),
    "compact": replace(
        _COMPACT, criterion="squared error", score_name="net bits", score=_net_bits, min_leaf=5
    ),
}
