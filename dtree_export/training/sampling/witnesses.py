"""Finds the rows that show something new in a column: a value, a marker or a mistake.

The columns are typed with these rows beside the sample, so luck does not decide which values a
tree knows, or whether a bad cell is refused. The tree does not grow on them.
"""

import numpy as np
import polars as pl

from dtree_export.support.arrays import Flags
from dtree_export.tables.read import Reading
from dtree_export.tables.source import Chunk, is_text


class Witnesses:
    """Watches each column until it has shown `most` distinct cells that are not plain numbers."""

    def __init__(self, reading: Reading, most: int) -> None:
        # Every class is in the sample already.
        places = (place for place in reading.places if place != reading.roles.target)
        self._seen = {str(place): pl.Series(dtype=pl.String) for place in places}
        self._categories, self._most = set(map(str, reading.categories)), most
        self._is_typed = reading.source.typed
        self._empty = set(self._seen)

    def among(self, chunk: Chunk, is_used: Flags) -> Flags:
        """Flag each of the used rows that is the first to show its cell."""
        found = np.zeros(len(is_used), bool)
        # A column's first cell shows that it is not empty, even if that is a plain number.
        for name in [x for x in self._empty if chunk.cells[x].dtype != pl.Object]:
            is_filled = chunk.cells[name].is_not_null().to_numpy() & is_used
            if is_filled.any():
                found[is_filled.argmax()] = True
                self._empty.remove(name)
        watched = [name for name in self._seen if self._is_watched(chunk.cells[name])]
        tests = (~pl.col(x).cast(pl.String).is_in(self._seen[x].implode()) for x in watched)
        for is_new in chunk.cells.select(test.fill_null(False) for test in tests):
            if is_new.any():
                rows = (is_new.to_numpy() & is_used).nonzero()[0]
                found[rows[self._first_shown(chunk.cells[is_new.name].gather(rows))]] = True
        return found

    def _is_watched(self, cells: pl.Series) -> bool:
        is_coded = cells.name in self._categories and cells.dtype.is_numeric()
        return is_coded or is_text(cells) or cells.dtype == pl.Boolean

    def _first_shown(self, cells: pl.Series) -> list[int]:
        """Return the places of the cells to remember, among some that are new."""
        name, texts = cells.name, cells.cast(pl.String)
        places = pl.Series(np.arange(len(texts)))
        if name not in self._categories and not self._is_typed:
            is_odd = texts.cast(pl.Float64, strict=False).is_nan().fill_null(True)
            # A code such as 007 makes its column one of categories.
            is_odd |= texts.str.contains(r"^0\d")
            places, texts = places.filter(is_odd), texts.filter(is_odd)
        first = texts.arg_unique().sort()[: self._most - len(self._seen[name])]
        # A list lets go of the chunk's text, which a series of its cells would keep alive.
        self._seen[name] = pl.Series([*self._seen[name], *texts.gather(first)], dtype=pl.String)
        if len(self._seen[name]) == self._most:
            del self._seen[name]
        return places.gather(first).to_list()
