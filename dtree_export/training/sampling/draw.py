"""Draws a stratified sample from an open table, in memory that does not grow with the table.

A row's lot is a hash of its turn among the rows of its class, and each class keeps its lowest lots
(bottom-k sampling). So neither a sorted file, its format nor the size of its blocks matters, and
a table that has gained rows keeps most of its sample.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import OptionError, option
from dtree_export.support.arrays import Flags
from dtree_export.support.formatting import counted
from dtree_export.support.threads import ahead
from dtree_export.tables.read import Reading, refuse_empty_target
from dtree_export.tables.source import Chunk, Codes, Lines, count_codes
from dtree_export.training.renew.recount import Counts, count_rows
from dtree_export.training.sampling.plan import chosen_size, quotas
from dtree_export.training.sampling.sampled import Drawn
from dtree_export.training.sampling.strata import Strata
from dtree_export.training.sampling.witnesses import Witnesses

Lots = NDArray[np.uint64]

_LOTS_AT_ONCE = 1 << 18
_MOST_WITNESSES = 10_000


def draw(reading: Reading, options: Mapping[str, Any]) -> Drawn:
    """Read a table twice: for its classes, and for its sample. Counting reads it once more."""
    source, share = reading.source, options.get("holdout")
    strata = Strata(reading, options)
    missing, roles = 1 - strata.totals.sum() / strata.rows, reading.roles
    refuse_empty_target(source, reading.options, roles.names[roles.target], missing)
    size = options.get("sample") or chosen_size(source.name, strata.rows, len(reading.places))
    picker = _Picker(reading, strata, size, share)
    table, lines = reading.sample(picker.chunks, strata.rows)
    places = picker.lines.searchsorted(lines)
    is_drawn = picker.is_drawn.take(places)
    places = places[is_drawn]
    held_out = picker.is_held.take(places) if share else None
    check_drawn(len(places), held_out, size, share)

    def counted_chunks(places: Sequence[int]) -> Iterator[Chunk]:
        if not share:
            return ahead(source.read(places))
        dealt = ahead(_dealt(reading, strata, places))
        return (chunk.where(~_is_held(lots, share) | (own < 0)) for chunk, own, lots in dealt)

    def count(counts: Counts) -> None:
        # The summary has the table's notes already.
        count_rows(counts, replace(source, chunks=counted_chunks, notes=[]), reading.options)

    table = replace(table.where(is_drawn), notes=(*table.notes, *strata.settled.notes))
    return Drawn(
        **vars(table),
        size=size,
        stands_for=picker.rates.take(picker.strata.take(places)),
        count=count,
        held_out=held_out,
        task=strata.settled.task,
    )


def check_drawn(rows: int, held_out: Flags | None, size: int, share: float | None) -> None:
    """Refuse a sample that leaves no row to train on, or none to score."""
    if not rows:
        raise OptionError(f"{option('sample', size)} draws no row that can be used. Raise it.")
    if held_out is not None and (held_out.all() or not held_out.any()):
        raise OptionError(
            f"{option('holdout', share)} of a sample of {counted(rows, 'row')} leaves none "
            f"to {'train on' if held_out.any() else 'score'}."
        )


class _Picker:
    """Picks the sample and the witnesses. Its arrays go by the rows that it has picked."""

    def __init__(self, reading: Reading, strata: Strata, size: int, share: float | None) -> None:
        self._reading, self._strata, self._size, self._share = reading, strata, size, share or 0
        kept = quotas(strata.totals, size)
        self.rates = strata.totals / np.maximum(kept, 1)  # (strata,)
        pairs = zip(strata.totals.tolist(), kept.tolist(), strict=True)
        self._highest = np.array([_highest_lot(*pair) for pair in pairs], np.uint64)
        self.lines: Lines = np.zeros(0, np.int64)

    def chunks(self, places: Sequence[int]) -> Iterator[Chunk]:
        reading = self._reading
        # A column may be asked for again.
        if len(self.lines):
            for chunk in reading.source.read(places):
                yield chunk.where(np.isin(chunk.lines, self.lines))
            return
        witnesses = Witnesses(reading, min(self._size, _MOST_WITNESSES))
        parts = []
        for chunk, own, lots in _dealt(reading, self._strata, places):
            is_drawn = (own >= 0) & (lots <= self._highest.take(own))
            picked = is_drawn | witnesses.among(chunk, own >= 0)
            is_held = _is_held(lots[picked], self._share)
            parts.append((chunk.lines[picked], own[picked], is_drawn[picked], is_held))
            yield chunk.where(picked)
        facts = map(np.concatenate, zip(*parts, strict=True))
        self.lines, self.strata, self.is_drawn, self.is_held = facts


def _dealt(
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
        yield chunk, own, _hashed(turns.view(np.uint64))


def _hashed(numbers: Lots) -> Lots:
    """Return the outputs of SplitMix64 at these steps from the seed 0. No two are equal."""
    bits: Lots = (numbers + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _highest_lot(rows: int, kept: int) -> int:
    """Return the highest of the `kept` lowest lots of a class."""
    highest, lowest = 2**64 - 1, np.zeros(0, np.uint64)
    step = max(kept, _LOTS_AT_ONCE)
    for start in range(0, rows if kept < rows else 0, step):
        lots = _hashed(np.arange(start, min(start + step, rows), dtype=np.uint64))
        lowest = np.partition(np.append(lowest, lots[lots <= highest]), kept - 1)[:kept]
        highest = int(lowest[-1])
    return highest


def _is_held(lots: Lots, share: float) -> Flags:
    """Hashing again makes being held out independent of being drawn."""
    return _hashed(lots) < share * 2.0**64
