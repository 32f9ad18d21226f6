"""Tells each row's class, by which the sample is stratified, before the table has been typed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dtree_export.errors import option
from dtree_export.model.tree import MAX_CLASSES
from dtree_export.support.arrays import Ints
from dtree_export.support.threads import ahead
from dtree_export.tables.columns import Categories, Table
from dtree_export.tables.read import Reading
from dtree_export.tables.readers.frames import from_objects
from dtree_export.tables.source import Chunk, Codes, cell_text, count_codes, factorize, per_row
from dtree_export.tables.types.leave_out import missing_rows
from dtree_export.tables.types.mixed import refuse_nested
from dtree_export.training.algorithms import can_regress
from dtree_export.training.options import TaskName
from dtree_export.training.prepare.infer_task import infer_task

# A target with more distinct cells than this is not one of classes, however they are spelt.
MOST_CELLS = 2 * MAX_CLASSES
# The rows of the scaled-down column from which the target is typed.
_MOST_REPEATS = 50_000


class Settled(NamedTuple):
    """What the target's distinct cells tell."""

    strata: Ints  # (cells,), each one's class, 0 in a regression, and -1 if it means missing
    task: TaskName | None
    notes: tuple[str, ...] = ()

    def totals(self, rows: Sequence[int]) -> Ints:
        """Return the rows of each stratum, given those of each cell."""
        return np.bincount(self.strata + 1, rows, 2)[1:].astype(int)


# A target with no cells, or with too many distinct ones to look at.
UNSETTLED = Settled(np.zeros(0, int), None)


def settle(
    reading: Reading,
    cells: Sequence[Any],
    rows: Sequence[int],
    options: Mapping[str, Any],
    lines: Sequence[int] | None = None,
) -> Settled:
    """Type the target from its distinct cells, given the rows and the first line of each.

    They are repeated in proportion, so that the rules for a whole column decide.
    """
    if not cells:
        return UNSETTLED
    repeats = np.ceil(np.array(rows) * min(_MOST_REPEATS / sum(rows), 1)).astype(int)
    each, first = np.arange(len(cells)).repeat(repeats), repeats.cumsum() - repeats
    column = from_objects([cells[at] for at in each.tolist()])
    target = reading.target_of(column, np.array(lines or range(1, len(cells) + 1)).take(each))
    is_known = ~missing_rows(target)
    if not is_known.any():
        return Settled(np.full(len(cells), -1), None)
    known = Table((), target).where(is_known)
    table, task = infer_task(known, options.get("task"), can_regress(options.get("algorithm")))
    strata = np.full(len(each), -1)
    strata[is_known] = table.target.codes if isinstance(table.target, Categories) else 0
    return Settled(strata.take(first), task, table.notes)


class Strata:
    """Reads the target once, and counts the rows of each class. A regression has one stratum."""

    def __init__(self, reading: Reading, options: Mapping[str, Any]) -> None:
        self._reading, self.rows = reading, 0
        rows, filled = Counter[str](), 0
        firsts: dict[str, tuple[Any, int]] = {}
        for chunk in ahead(reading.source.read([reading.roles.target])):
            cells = self._cells(chunk)
            self.rows, filled = self.rows + len(cells), filled + len(cells) - cells.null_count()
            if len(firsts) > MOST_CELLS:
                continue
            codes, texts = self._distinct(chunk, MOST_CELLS + 1)
            rows.update(dict(zip(texts, count_codes(codes, len(texts)).tolist(), strict=False)))
            for code, text in enumerate(texts):
                if text not in firsts:
                    row = int((codes == code).argmax())
                    firsts[text] = cells[row], int(chunk.lines[row])
        self._stratum_of: dict[str, int] | None = None
        self.totals: Ints = np.array([filled])
        self.settled = UNSETTLED
        if len(firsts) <= MOST_CELLS:
            distinct, lines = ([pair[at] for pair in firsts.values()] for at in (0, 1))
            counts = [rows[text] for text in firsts]
            self.settled = settle(reading, distinct, counts, options, lines)
            self._stratum_of = dict(zip(firsts, self.settled.strata.tolist(), strict=True))
            self.totals = self.settled.totals(counts)

    def of(self, chunk: Chunk) -> Codes:
        """Return each row's stratum, or -1 for a row with no target."""
        if self._stratum_of is None:
            return -self._cells(chunk).is_null().to_numpy().astype(np.int16)
        codes, texts = self._distinct(chunk)
        strata = np.array([self._stratum_of.get(text, -1) for text in texts], np.int16)
        found: Codes = per_row(strata, codes, -1)
        return found

    def _cells(self, chunk: Chunk) -> pl.Series:
        cells = chunk[self._reading.roles.target]
        return cells.fill_nan(None) if cells.dtype.is_float() else cells

    def _distinct(self, chunk: Chunk, most: int | None = None) -> tuple[Codes, list[str]]:
        reading, cells = self._reading, self._cells(chunk)
        remedy = f"name another with {option('target')}"
        refuse_nested(reading.roles.names[reading.roles.target], cells, reading.source, remedy)
        if cells.dtype == pl.Object:
            cells = pl.Series(list(map(cell_text, cells.to_list())), dtype=pl.String)
        elif cells.dtype.is_temporal() or cells.dtype == pl.Null:
            cells = cells.cast(pl.String)
        codes, distinct = factorize(cells)
        return codes, [str(cell) for cell in distinct[:most].to_list()]
