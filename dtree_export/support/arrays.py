"""Operations on runs of neighbouring items in an array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Scores this close differ only by rounding. All scores are of the order of 1 or less.
TIE = 1e-11


def is_run_start(keys: NDArray[Any]) -> Flags:
    """Flag the first item of each run of equal keys."""
    flags = np.empty(len(keys), bool)
    flags[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=flags[1:])
    return flags


def run_lengths(starts: Ints, total: int) -> Ints:
    """Return the length of each run, given where each starts."""
    sizes = np.empty(len(starts), np.int64)
    np.subtract(starts[1:], starts[:-1], out=sizes[:-1])
    sizes[-1:] = total - starts[-1:]
    return sizes


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate `range(start, start + size)` for each pair."""
    offsets: Ints = (starts - sizes.cumsum() + sizes).repeat(sizes)
    joined: Ints = np.arange(len(offsets)) + offsets
    return joined


def first_argmax(scores: Floats, starts: Ints, run: Ints) -> Ints:
    """Return the index of each run's first score that ties with its highest."""
    near = (scores >= (np.maximum.reduceat(scores, starts) - TIE).take(run)).nonzero()[0]
    return near[is_run_start(run.take(near))]


def step_function(starts: Ints, values: Ints, size: int, uses: int) -> Callable[[Ints], Ints]:
    """Return the function on range(size) that is `values[i]` from `starts[i]` to the next start.

    It is a look-up table if that pays over so many `uses`, and else a binary search.
    """
    if size <= 16 * uses:
        return values.repeat(run_lengths(starts, size)).take
    return lambda keys: values.take(starts.searchsorted(keys, side="right") - 1)
