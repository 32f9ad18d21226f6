"""The number that a view shows for a threshold whose last digits are an accident of arithmetic.

An imported tree has 2.5000001192092896 where its author would say 2.5. The file and the code keep
that number. Views round it by a millionth at most, so what they say is true of every whole number
and every number of up to six digits.
"""

import math
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from functools import lru_cache

from dtree_export.support.floats import single

_TOLERANCE = 1e-6
# No one types so many digits, and the trainer's thresholds are as short as their gap allows.
_NOISY_DIGITS = 14
# A number half way between two 32-bit floats, such as 1250000.0625, shows its origin with fewer.
_NOISY_HALFWAY_DIGITS = 10
# The last doubles that 32 bits round to zero are this small.
_TINY = 2.0**-149


@lru_cache(maxsize=1 << 16)
def shown(threshold: float) -> float:
    """Return the shortest decimal near a noisy threshold, and any other threshold as it is.

    If the result is above the threshold, it is itself on the high side: write `<`, not `<=`.
    """
    if not math.isfinite(threshold) or threshold % 1 == 0:
        return threshold
    if abs(threshold) <= _TINY:
        return 0.0
    exact = Decimal(repr(threshold))
    digits = len(exact.as_tuple().digits)
    if digits < (_NOISY_HALFWAY_DIGITS if _is_halfway(threshold) else _NOISY_DIGITS):
        return threshold
    # Rounding starts at whole numbers, so that none comes between the two.
    first = max(-exact.adjusted() - 1, 0)
    for places in range(first, first + 8):
        step = Decimal(1).scaleb(-places)
        # A tie goes down, which keeps the sign `<=`.
        number = float(exact.quantize(step, ROUND_HALF_DOWN if threshold > 0 else ROUND_HALF_UP))
        if abs(number - threshold) <= _TOLERANCE * abs(threshold):
            return number
    return threshold


def _is_halfway(number: float) -> bool:
    nearest = single(number)
    mirrored = 2 * number - nearest
    return nearest != number and single(mirrored) == mirrored


def are_crowded(one: float, other: float) -> bool:
    """Tell whether two thresholds are so near that rounding could merge or swap them."""
    if one == other or not math.isclose(one, other, rel_tol=2 * _TOLERANCE, abs_tol=2 * _TINY):
        return False
    low, high = sorted((one, other))
    return shown(low) >= shown(high)


def misled(threshold: float) -> tuple[float, float]:
    """Return the span, `above < x <= at_most`, that the shown number puts on the wrong side."""
    number = shown(threshold)
    if number <= threshold:
        return number, threshold
    return threshold, math.nextafter(number, -math.inf)


def misleads(threshold: float, value: float) -> bool:
    above, at_most = misled(threshold)
    return above < value <= at_most
