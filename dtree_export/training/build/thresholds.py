"""Chooses the number that stands for a gap between two training values."""

import numpy as np

from dtree_export.support.arrays import Floats

_LARGEST = np.finfo(float).max


def thresholds_between(low: Floats, high: Floats) -> Floats:
    """Return the shortest decimal in the middle half of each gap, with low <= it < high."""
    with np.errstate(all="ignore"):
        # An endless gap has no middle, so stay near its finite end.
        end = np.where(high < np.inf, high, np.maximum(low, 0) * 2 + 1)
        start = np.where(low > -_LARGEST, low, np.minimum(end, 0) * 2 - 1)
        middle, reach = start / 2 + end / 2, end / 4 - start / 4
        coarsest = np.nan_to_num(np.floor(np.log10(reach)) + 2, posinf=0, neginf=0).astype(int)
        power, digits = coarsest, np.zeros(len(low))
        for finer in (2, 1, 0):
            unit = 10.0 ** (coarsest - finer)
            # The nudge rounds 2.45 up, although its double is a little below it.
            nearest = np.floor(middle / unit + 0.5 + 1e-9)
            fits = (np.abs(nearest * unit - middle) <= reach * (1 + 1e-9)) | (finer == 2)
            power, digits = np.where(fits, coarsest - finer, power), np.where(fits, nearest, digits)
    pairs = zip(np.nan_to_num(digits).tolist(), power.tolist(), strict=True)
    chosen = np.array([float(f"{int(whole)}e{exponent}") for whole, exponent in pairs])
    # Between near neighbours there is no room for rounding.
    return np.where((low <= chosen) & (chosen < high), chosen, low)
