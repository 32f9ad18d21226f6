"""Exact thresholds on a double, for models that round it or compute with it first."""

import math
import struct
from collections.abc import Callable

_FLOAT, _DOUBLE, _BITS = struct.Struct("<f"), struct.Struct("<d"), struct.Struct("<q")
# Of a 32-bit float.
_DIGITS, _LEAST_NORMAL, _LARGEST = 24, 2.0**-126, 2.0**128 - 2.0**104


def single(number: float) -> float:
    """Round to the nearest 32-bit float."""
    try:
        return float(_FLOAT.unpack(_FLOAT.pack(number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def equivalent_double(threshold: float) -> float:
    """Return the largest double whose 32-bit rounding is at most a finite threshold."""
    threshold = max(min(threshold, _LARGEST), -(2.0**128))
    # The gap above a negative power of two is half of that below it.
    size = -math.nextafter(threshold, math.inf) if threshold < 0 else threshold
    gap = 2.0 ** (math.frexp(max(size, _LEAST_NORMAL))[1] - _DIGITS)
    middle = (math.floor(threshold / gap) + 0.5) * gap
    # The double half way between two floats rounds to the even one.
    return middle if single(middle) < middle else math.nextafter(middle, -math.inf)


def last_double(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Return the last double for which a test holds, given that it does at `low`, not at `high`."""
    first, last = _rank(low), _rank(high)
    while last - first > 1:
        middle = (first + last) // 2
        first, last = (middle, last) if holds(_at_rank(middle)) else (first, middle)
    return _at_rank(first)


def _rank(number: float) -> int:
    """Number the doubles in their order, with 0 at zero."""
    bits: int = _BITS.unpack(_DOUBLE.pack(abs(number)))[0]
    return -bits if number < 0 else bits


def _at_rank(rank: int) -> float:
    return math.copysign(_DOUBLE.unpack(_BITS.pack(abs(rank)))[0], rank)
