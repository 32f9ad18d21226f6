"""Cuts big array jobs into pieces that fit the processor's cache, and shares them over threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Flags, Ints
from dtree_export.support.cores import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

PIECE = 1 << 18
# Below this many array elements, handing work to a thread costs more than it saves.
_THREADED_SIZE = 100_000
_NAME = "dtree-export"


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each process gets its own pool."""
    return ThreadPoolExecutor(threads, _NAME)


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """Map over threads if the job has enough array elements (`size`). NumPy releases the GIL."""
    # A worker that waited for other workers could wait for ever.
    is_worker = threading.current_thread().name.startswith(_NAME)
    if size < _THREADED_SIZE or len(items) < 2 or is_worker or thread_count() == 1:
        return list(map(work, items))
    return list(_pool(os.getpid(), thread_count()).map(work, items))


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield items, none of which is None, while another thread makes the next."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, items, None)
            yield item


def pieces(size: int, step: int = PIECE) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size or 1, step)]


def in_pieces(size: int, work: Callable[[slice], Result], step: int = PIECE) -> list[Result]:
    return thread_map(work, pieces(size, step), size)


def fill_in_pieces(out: NDArray[Any], work: Callable[[slice], NDArray[Any]]) -> NDArray[Any]:
    """Fill an array with the result for each piece of it."""
    in_pieces(len(out), lambda part: np.copyto(out[part], work(part)))
    return out


def where_in_pieces(size: int, test: Callable[[slice], Flags]) -> Ints:
    """Return the indexes that pass a test."""
    return np.concatenate(in_pieces(size, lambda part: test(part).nonzero()[0] + part.start))
