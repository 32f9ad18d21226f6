"""The pseudo-random number by which a row is drawn, or held out.

A row's lot is a hash of its turn among the rows of its class, and each class keeps its lowest lots
(bottom-k sampling). So neither a sorted file, its format nor the size of its blocks matters, and
a table that has gained rows keeps most of its sample.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dtree_export.support.arrays import Flags
from dtree_export.tables.read import Reading
from dtree_export.tables.source import Chunk, Codes, count_codes
from dtree_export.training.sampling.strata import Strata

Lots = NDArray[np.uint64]

_LOTS_AT_ONCE = 1 << 18


def with_lots(
    reading: Reading, strata: Strata, places: Sequence[int]
) -> Iterator[tuple[Chunk, Codes, Lots]]:
    """Yield each chunk with its rows' strata and lots."""
    done = np.zeros(len(strata.totals) + 1, np.int64)
    for chunk in reading.source.read(places):
        own = strata.of(chunk)
        rows = np.append(np.count_nonzero(own < 0), count_codes(own, len(strata.totals)))
        turns = np.empty(len(own), np.int64)
        starts = done - (rows.cumsum() - rows)
        turns[own.argsort(kind="stable")] = np.arange(len(own)) + starts.repeat(rows)
        done += rows
        yield chunk, own, _splitmix64(turns.view(np.uint64))


def _splitmix64(numbers: Lots) -> Lots:
    """Return the outputs of SplitMix64 at these steps from the seed 0. No two are equal."""
    bits: Lots = (numbers + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def highest_lot(rows: int, kept: int) -> int:
    """Return the highest of the `kept` lowest lots of a class."""
    highest, lowest = 2**64 - 1, np.zeros(0, np.uint64)
    step = max(kept, _LOTS_AT_ONCE)
    for start in range(0, rows if kept < rows else 0, step):
        lots = _splitmix64(np.arange(start, min(start + step, rows), dtype=np.uint64))
        lowest = np.partition(np.append(lowest, lots[lots <= highest]), kept - 1)[:kept]
        highest = int(lowest[-1])
    return highest


def is_held_out(lots: Lots, share: float) -> Flags:
    """Hashing again makes being held out independent of being drawn."""
    return _splitmix64(lots) < share * 2.0**64
