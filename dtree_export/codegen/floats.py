"""32-bit floats, for code that takes them in place of the tree's 64-bit ones."""

import math
import struct
from decimal import ROUND_CEILING, Context
from itertools import count

_SIGN = 1 << 31


def nearest(number: float) -> float:
    """Round as a cast to `float` does."""
    try:
        return float(struct.unpack(">f", struct.pack(">f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def floor(number: float) -> float:
    """Return the largest float that is at most `number`.

    A float is at most a threshold just when it is at most the threshold's floor.
    """
    near = nearest(number)
    if near <= number:
        return near
    (bits,) = struct.unpack(">I", struct.pack(">f", near))
    # The bits count up from zero on each side of it.
    return float(struct.unpack(">f", struct.pack(">I", bits + (1 if bits & _SIGN else -1)))[0])


def ceiling(number: float) -> float:
    return -floor(-number)


def digits(number: float) -> str:
    """Spell a finite float shortly, and never below its value.

    A compiler may keep a constant at a higher precision, as for the x87. The float itself must
    then still be at most the constant.
    """
    tries = (Context(n, ROUND_CEILING).create_decimal_from_float(number) for n in count(1))
    return repr(next(float(x) for x in tries if _reads_as(float(x), number)) + 0.0)


def _reads_as(double: float, number: float) -> bool:
    # A compiler rounds the digits once, so a double that is halfway to the next float is no guide.
    return nearest(double) == number == nearest(math.nextafter(double, math.inf))
