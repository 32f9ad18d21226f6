"""Minimum description length (MDL): the bits that it takes to describe a split.

A search through many splits finds some that gain by chance. Those seldom save more bits on the
target than it takes to describe them. What a split saves beyond that is its MDL gain.
"""

import math

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints

# Features often repeat one another, so choosing among them is charged at this share.
FEATURE_SHARE = 0.5
# Each class beyond the first is one more proportion that a new leaf can fit to chance.
CLASS_BITS = 1.2


def naming_bits(values: Ints, is_ranked: Flags) -> Floats:
    """Return the bits that pick one threshold, or one pair of sets, from so many values."""
    cuts = np.maximum(values - 1, 1)
    return np.where(is_ranked, np.log2(cuts), cuts + np.log2(1 - 0.5**cuts))


def split_bits(naming: Floats, classes: Ints, features: int) -> Floats:
    """Add the bits that name the feature, and those of the new leaf."""
    return naming + FEATURE_SHARE * math.log2(features) + CLASS_BITS * (classes - 1)
