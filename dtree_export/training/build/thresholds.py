"""Chooses the number that stands for a gap between two training values."""

import numpy as np

from dtree_export.support.arrays import Flags, Floats

_LARGEST = np.finfo(float).max
# The decimals that are tried, in order: how many digits finer than the gap, and how many steps
# from the one nearest to its middle.
_FINER, _STEPS = np.array([(n, step) for n in range(4) for step in (0, -1, 1, -2, 2)]).T


def thresholds_between(low: Floats, high: Floats, whole: Flags | bool = False) -> Floats:
    """Return the shortest decimal in the middle half of each gap, with low <= it < high.

    Where it can, it passes over those that 32-bit storage would flip: 0.3 is stored as a little
    more than 0.3. In a gap flagged `whole`, it is rounded down to a whole number.
    """
    with np.errstate(all="ignore"):
        # An endless gap has no middle, so stay near its finite end.
        end = np.where(high < np.inf, high, np.maximum(low, 0) * 2 + 1)[:, None]
        start = np.where(low > -_LARGEST, low, np.minimum(end[:, 0], 0) * 2 - 1)[:, None]
        middle, reach = start / 2 + end / 2, end / 4 - start / 4
        coarsest = np.nan_to_num(np.floor(np.log10(reach)) + 2, posinf=0, neginf=0).astype(int)
        power = coarsest - _FINER  # (gaps, tries)
        # The nudge rounds 2.45 up, although its double is a little below it.
        digits = np.floor(middle / 10.0**power + 0.5 + 1e-9) + _STEPS
        # Dividing by a power of ten gives the decimal's own double, as multiplying would not.
        tried = digits * 10.0 ** np.maximum(power, 0) / 10.0 ** np.maximum(-power, 0)
        fits = np.abs(tried - middle) <= reach * (1 + 1e-9)
        is_safe = (tried.astype(np.float32) <= tried) & (tried < end.astype(np.float32))
    best = np.arange(len(low)), (fits * (1 + is_safe)).argmax(axis=1)
    pairs = zip(np.nan_to_num(digits[best]).tolist(), power[best].tolist(), strict=True)
    chosen = np.array([float(f"{int(number)}e{exponent}") for number, exponent in pairs])
    chosen = np.where(whole, np.floor(chosen), chosen)
    # Between near neighbours there is no room for rounding.
    return np.where((low <= chosen) & (chosen < high), chosen, low)
