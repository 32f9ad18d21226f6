"""Draws a stratified sample from an open table, in memory that does not grow with the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_export.errors import OptionError, option
from dtree_export.support.arrays import Flags
from dtree_export.support.formatting import counted
from dtree_export.support.threads import ahead
from dtree_export.tables.read import Reading, refuse_empty_target
from dtree_export.tables.source import Chunk, Lines
from dtree_export.training.renew.recount import Counts, count_rows
from dtree_export.training.sampling.lots import highest_lot, is_held_out, with_lots
from dtree_export.training.sampling.plan import chosen_size, quotas
from dtree_export.training.sampling.sampled import Drawn
from dtree_export.training.sampling.strata import Strata
from dtree_export.training.sampling.witnesses import Witnesses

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
        # Rows with no target stay, so that the count reports them.
        return (
            chunk.where(~is_held_out(lots, share) | (own < 0))
            for chunk, own, lots in ahead(with_lots(reading, strata, places))
        )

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
    """Picks the sample and the witnesses. Its arrays have an item for each picked row."""

    def __init__(self, reading: Reading, strata: Strata, size: int, share: float | None) -> None:
        self._reading, self._strata, self._size, self._share = reading, strata, size, share or 0
        kept = quotas(strata.totals, size)
        self.rates = strata.totals / np.maximum(kept, 1)  # (strata,)
        pairs = zip(strata.totals.tolist(), kept.tolist(), strict=True)
        self._highest = np.array([highest_lot(*pair) for pair in pairs], np.uint64)
        self.lines: Lines = np.zeros(0, np.int64)

    def chunks(self, places: Sequence[int]) -> Iterator[Chunk]:
        reading = self._reading
        # Typing reads a column again, as text, if it proves not to be of plain numbers.
        if len(self.lines):
            for chunk in reading.source.read(places):
                yield chunk.where(np.isin(chunk.lines, self.lines))
            return
        # More witnesses than drawn rows would make an ordinary category look like an identifier.
        witnesses = Witnesses(reading, min(self._size, _MOST_WITNESSES))
        parts = []
        for chunk, own, lots in with_lots(reading, self._strata, places):
            is_drawn = (own >= 0) & (lots <= self._highest.take(own))
            picked = is_drawn | witnesses.among(chunk, own >= 0)
            is_held = is_held_out(lots[picked], self._share)
            parts.append((chunk.lines[picked], own[picked], is_drawn[picked], is_held))
            yield chunk.where(picked)
        facts = map(np.concatenate, zip(*parts, strict=True))
        self.lines, self.strata, self.is_drawn, self.is_held = facts
