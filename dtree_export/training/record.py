"""What a tree's file says of its training: the options, and a digest of the data."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import DtreeError
from dtree_export.model.columns import as_text
from dtree_export.support.options import recorded
from dtree_export.support.threads import in_pieces
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.names import Names
from dtree_export.tables.options import COLUMN_LISTS, TableOptions
from dtree_export.training.options import TrainingOptions

_MIXER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_ROWS_IN_CACHE = 1 << 15


def recorded_options(options: Mapping[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """Return the options to keep. Columns go by name, as the next table may have moved them."""
    record = recorded(TrainingOptions, options) | recorded(TableOptions, options)
    names = Names(columns, "")

    def name(column: str | int) -> str | int:
        with suppress(DtreeError):
            return names.all[names.resolve(column, "")]
        return column

    if "weight" in record:
        record["weight"] = name(record["weight"])
    if "ordered" in record:
        record["ordered"] = {name(column): x for column, x in record["ordered"].items()}
    lists = (*COLUMN_LISTS, "increasing", "decreasing")
    return record | {key: list(map(name, record[key])) for key in lists if key in record}


class DataDigest:
    """A digest of typed rows, whatever their order, their batches and the form of their file.

    It is the sum of the rows' hashes, so it tells tables apart but does not resist forgery.
    """

    def __init__(self, seed: str = "") -> None:
        self._sum, self._seed = 0, _hash(seed)

    def add(self, table: Table) -> "DataDigest":
        columns = [table.target, *sorted(table.features, key=lambda column: column.name)]
        columns += [] if table.weights is None else [Numbers("", table.weights)]
        seed = self._seed ^ _hash(repr([column.name for column in columns]))
        by_code = [
            None
            if isinstance(x, Numbers)
            else np.array([*map(_hash, map(as_text, x.values)), 0], "u8")
            for x in columns
        ]

        def piece(part: slice) -> int:
            hashes = np.full(len(range(table.rows)[part]), seed, np.uint64)
            for column, known in zip(columns, by_code, strict=True):
                hashes ^= _bits(column, known, part)
                hashes ^= hashes >> _HALF
                hashes *= _MIXER
            return int(((hashes ^ hashes >> _HALF) * _MIXER).sum())

        return self.add_sum(sum(in_pieces(table.rows, piece, _ROWS_IN_CACHE)))

    def add_sum(self, hashes: int) -> "DataDigest":
        """Add rows by the sum of their hashes."""
        self._sum += hashes
        return self

    def __str__(self) -> str:
        return f"{self._sum % 2**64:016x}"


def _bits(column: TypedColumn, by_code: Any, part: slice) -> NDArray[np.uint64]:
    if isinstance(column, Numbers):
        # NaN and zero each have several patterns of bits.
        return (np.fmax(column.cells[part], -np.inf) + 0).view(np.uint64)
    bits: NDArray[np.uint64] = by_code.take(column.codes[part])
    return bits


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8])
