"""Picks and spells a number so that a compiler or a database reads just the one that is meant."""

import math
import struct
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from itertools import count

from dtree_export.support.floats import single

_SIGN = 1 << 31


def floor(number: float) -> float:
    """Return the largest 32-bit float that is at most `number`.

    A float is at most a threshold just when it is at most the threshold's floor.
    """
    near = single(number)
    if near <= number:
        return near
    (bits,) = struct.unpack(">I", struct.pack(">f", near))
    # The bits count up from zero on each side of it.
    return float(struct.unpack(">f", struct.pack(">I", bits + (1 if bits & _SIGN else -1)))[0])


def ceiling(number: float) -> float:
    return -floor(-number)


def digits(number: float) -> str:
    """Spell a finite 32-bit float shortly, and never below its value.

    A compiler may keep a constant at a higher precision, as for the x87. The float itself must
    then still be at most the constant.
    """
    tries = (Context(n, ROUND_CEILING).create_decimal_from_float(number) for n in count(1))
    return repr(next(float(x) for x in tries if _reads_as(float(x), number)) + 0.0)


def _reads_as(double: float, number: float) -> bool:
    # A compiler rounds the digits once, so a double that is halfway to the next float is no guide.
    return single(double) == number == single(math.nextafter(double, math.inf))


def spelling_error(number: float) -> Fraction:
    """How far a double's shortest digits are from it, as a share of the gap to the next double.

    Near a half, a parser that rounds twice may read them as that other double.
    """
    # Below a power of two, the doubles are twice as close.
    gap = math.ulp(math.nextafter(number, 0))
    return abs(Fraction(repr(number)) - Fraction(number)) / Fraction(gap)
