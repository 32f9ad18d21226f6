"""What a split tells about the target, and what it takes to name that split, both in bits.

A search through many splits finds some that gain by chance. Those seldom gain more than the
bits that tell them apart from all the others.
"""

import math

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats, Ints
from dtree_export.training.split.criterion import Criterion, Summary

# Features often repeat one another, so choosing among them is charged at this share.
FEATURE_SHARE = 0.5
# Each class beyond the first is one more proportion that a new leaf can fit to chance.
CLASS_BITS = 1.2


def bits_a_row(gain: Floats, criterion: Criterion) -> Floats:
    """Return a gain in entropy as it is, and a share of squared error as the bits it is worth."""
    return gain if criterion == "entropy" else -0.5 * np.log2(np.maximum(1 - gain, TIE))


def naming_bits(values: Ints, is_number: Flags) -> Floats:
    """Return the bits that pick one threshold, or one pair of sets, from so many values."""
    cuts = np.maximum(values - 1, 1)
    return np.where(is_number, np.log2(cuts), cuts + np.log2(1 - 0.5**cuts))


def surplus_bits(
    gain: Floats, naming: Floats, summary: Summary, criterion: Criterion, features: int
) -> Floats:
    """Return what each node's split gains over all its rows, less all that it is charged."""
    # Two means fit any two numbers.
    rows = summary.effective if criterion == "entropy" else np.maximum(summary.effective - 2, TIE)
    charge = naming + FEATURE_SHARE * math.log2(features) + CLASS_BITS * (summary.classes - 1)
    return bits_a_row(gain, criterion) * rows - charge
