"""The scores that rank the features in a node, given each one's best split."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats
from dtree_export.training.split.splitter import SplitCandidates, Splitter

# A feature that has shown nothing so far still counts for this share of the mean feature.
_BENEFIT_OF_DOUBT = 0.05


class Score(NamedTuple):
    """`of` is also given each feature's merit: the sum of `merit` over the levels above."""

    name: str
    of: Callable[[SplitCandidates, Floats], Floats] = lambda candidates, merit: candidates.gain
    is_eligible: Callable[[SplitCandidates], Flags | bool] = lambda candidates: True
    merit: Callable[[SplitCandidates], Floats | int] = lambda candidates: 0
    # Whether it divides the gain by the split information, so that the trace should show both.
    is_ratio: bool = False


def _gain_ratio(candidates: SplitCandidates, merit: Floats) -> Floats:
    return candidates.gain / np.maximum(candidates.split_information, TIE)


def _has_mean_gain(candidates: SplitCandidates) -> Flags:
    can_split = candidates.gain > -np.inf
    mean = candidates.gain.sum(axis=1, where=can_split) / np.maximum(can_split.sum(axis=1), 1)
    return np.asarray(candidates.gain >= mean[:, None] - TIE)


def _feature_bits(merit: Floats) -> Floats:
    """Return the bits that name each feature, beyond the likeliest's. Its prior is its merit."""
    prior = merit + 1 + _BENEFIT_OF_DOUBT * merit.mean()
    bits: Floats = np.log2(prior.max() / prior)
    return bits


def _net_gain(candidates: SplitCandidates, merit: Floats) -> Floats:
    """Half way from gain to gain ratio, which favours a split that sets a small pure part aside."""
    charge = candidates.naming_bits + _feature_bits(merit)
    net = candidates.gain - charge / candidates.statistics.effective_rows[:, None]
    return net / np.sqrt(np.maximum(candidates.split_information, TIE))


def _net_bits(candidates: SplitCandidates, merit: Floats) -> Floats:
    """Charge for the feature, and for naming large sets."""
    rows = candidates.statistics.effective_rows[:, None]
    naming = np.maximum(candidates.naming_bits - np.log2(rows), 0)
    charge: Floats = _feature_bits(merit) + naming / 2
    return candidates.criterion.bits_per_row(candidates.gain) - charge / rows


def _bits_on_offer(candidates: SplitCandidates) -> Floats:
    """Return the bits that each feature could have saved in a level, less its naming bits."""
    rows = candidates.statistics.effective_rows[:, None]
    saved = candidates.criterion.bits_per_row(candidates.gain) * rows
    total: Floats = np.maximum(saved - candidates.naming_bits, 0).sum(axis=0)
    return total


def handicapped(score: Score, splitter: Splitter, share: float) -> Score:
    """Return the score by which a feature that has a direction gets only a share of its due."""

    def of(candidates: SplitCandidates, merit: Floats) -> Floats:
        scores = score.of(candidates, merit)
        return np.where((splitter.directions != 0) & (scores > 0), scores * share, scores)

    return score._replace(of=of)


GAIN_RATIO = Score("gain ratio", _gain_ratio, is_eligible=_has_mean_gain, is_ratio=True)
NET_GAIN = Score("net gain", _net_gain, is_ratio=True)
NET_GAIN_BY_MERIT = NET_GAIN._replace(merit=_bits_on_offer)
NET_BITS = Score("net bits", _net_bits, merit=_bits_on_offer)
