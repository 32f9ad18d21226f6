"""Array operations on runs of neighbouring items, and the threads that share big jobs."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

Item = TypeVar("Item")
Result = TypeVar("Result")

# Scores this close differ only by rounding. All scores are of the order of 1 or less.
TIE = 1e-11
# Below this many cells, handing work to a thread costs more than it saves.
_THREADED_CELLS = 100_000
_MAX_THREADS = 8


def changes(keys: NDArray[Any]) -> Flags:
    """Flag the first item of each run of equal keys."""
    flags = np.empty(len(keys), bool)
    flags[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=flags[1:])
    return flags


def lengths(starts: Ints, total: int) -> Ints:
    """Return the length of each run, given where each starts."""
    sizes = np.empty(len(starts), np.int64)
    np.subtract(starts[1:], starts[:-1], out=sizes[:-1])
    sizes[-1:] = total - starts[-1:]
    return sizes


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate `range(start, start + size)` for each pair."""
    offsets: Ints = (starts - sizes.cumsum() + sizes).repeat(sizes)
    return np.arange(len(offsets)) + offsets


def first_best(scores: Floats, starts: Ints, run: Ints) -> Ints:
    """Return the index of each run's first score that ties with its highest."""
    near = (scores >= (np.maximum.reduceat(scores, starts) - TIE).take(run)).nonzero()[0]
    return near[changes(run.take(near))]


def step_lookup(starts: Ints, values: Ints, keys: Ints, size: int) -> Ints:
    """Give each key, from 0 to `size`, the value of the last start at or below it."""
    if size <= 16 * len(keys):
        return values.repeat(lengths(starts, size)).take(keys)
    return values.take(starts.searchsorted(keys, side="right") - 1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each process gets its own pool."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))


def spread(work: Callable[[Item], Result], items: Iterable[Item], cells: int) -> list[Result]:
    """Map over threads if the job has enough cells. NumPy lets go of the GIL."""
    if cells < _THREADED_CELLS:
        return list(map(work, items))
    return list(_pool(os.getpid()).map(work, items))
