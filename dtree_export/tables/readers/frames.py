"""Opens what Python holds: frames, arrays, and lists of rows or dicts. Cells keep their types."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.model.cells import MARKERS, plain
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.support.formatting import counted
from dtree_export.support.threads import pieces, thread_map
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Chunk, Source, enum_levels, new_category_type
from dtree_export.tables.types.spelling import fold_name

_TEXTS_AT_ONCE = 1 << 16


def open_frame(data: Any, options: TableOptions, needed: frozenset[str]) -> Source:
    """Open a table that is in memory. A column is converted only when it is asked for."""
    if hasattr(type(data), "sparkSession"):
        raise TableError(
            "Only train, refit, evaluate, predict, predict_proba and apply take a Spark frame. "
            "Here, pass its .toPandas() or a file."
        )
    if hasattr(data, "toarray"):
        raise TableError("A SciPy sparse matrix is not read as a table. Pass its .toarray().")
    if isinstance(data, pl.DataFrame):
        source = _source(
            "the frame", data.columns, data.shape, lambda at: _from_polars(data[:, at])
        )
        return replace(source, levels=enum_levels(data.schema))
    if hasattr(data, "iloc") and data.ndim == 2:
        names = [str(name) for name in data.columns]
        source = _source("the frame", names, data.shape, lambda at: _from_pandas(data.iloc[:, at]))
        kinds = {at: kind for at, kind in enumerate(data.dtypes) if kind.name == "category"}
        levels = {at: _from_array(np.asarray(x.categories)) for at, x in kinds.items() if x.ordered}
        return replace(source, declared=dict.fromkeys(kinds, "category"), levels=levels)
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):
        data = data.tolist()
    if isinstance(data, np.ndarray) and data.ndim == 1 and (fields := data.dtype.names):
        shape = (len(data), len(fields))
        return _source("the array", fields, shape, lambda at: _from_array(data[fields[at]]))
    if isinstance(data, np.ndarray) and data.ndim == 2:
        header = [str(name) for name in data[0]] if options.get("header") and len(data) else None
        array = np.asarray(data[1:] if header else data)
        return _source("the array", header, array.shape, lambda at: _from_array(array[:, at]))
    if isinstance(data, Mapping | bytes) or hasattr(data, "read") or not isinstance(data, Iterable):
        raise TableError(
            "A table is a path, a pandas or polars frame, a 2-D array, or a list of rows or "
            f"dicts, not {type(data).__name__}. Put a single row in a list."
        )
    rows = list(data)
    if rows and not isinstance(rows[0], dict | list):
        rows = list(map(_with_names, rows))
    if rows and all(isinstance(row, Mapping) for row in rows):
        return _open_dicts(rows, needed)
    return _open_rows(rows, options.get("header"))


def _with_names(row: Any) -> Any:
    """A pandas row and a named tuple have names, as a dict does."""
    row = row._asdict() if hasattr(row, "_asdict") else row
    return dict(row) if hasattr(row, "keys") else row


def _source(
    name: str,
    header: Sequence[str] | None,
    shape: tuple[int, ...],
    column: Callable[[int], pl.Series],
) -> Source:
    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        columns = thread_map(column, places, shape[0])
        cells = pl.DataFrame([x.alias(str(at)) for at, x in zip(places, columns, strict=True)])
        yield Chunk(cells, np.arange(1, shape[0] + 1))

    return Source(name, header, shape[1], chunks, typed=True, exact=True, is_in_memory=True)


def _open_dicts(rows: list[Mapping[Any, Any]], needed: frozenset[str]) -> Source:
    keys = list(dict.fromkeys(key for row in rows for key in row))

    def column(place: int) -> pl.Series:
        key = keys[place]
        if short := next((at for at, row in enumerate(rows, 1) if key not in row), None):
            # As in `classify`, a misspelt key is not a missing value.
            if fold_name(str(key)) in needed:
                raise source.error(short, f"there is no {key!r}. If it is missing, pass None.")
            source.note("Some rows lack a key that others have. Read those cells as missing.")
        return from_objects([row.get(key) for row in rows])

    source = _source("the list", [str(key) for key in keys], (len(rows), len(keys)), column)
    return source


def _open_rows(rows: list[Any], has_header: bool | None) -> Source:
    for at, row in enumerate(rows, 1):
        if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
            raise TableError(
                f"the list, row {at}: the rows must all be lists or all be dicts, and this one is "
                f"{type(row).__name__}. Put a single row in a list of its own."
            )
        if len(row) != len(rows[0]):
            raise TableError(
                f"the list, row {at}: it has {counted(len(row), 'cell')}, and the first row has "
                f"{len(rows[0])}. Pass None for a missing cell."
            )
    header = [str(name) for name in rows[0]] if has_header and rows else None
    body = rows[1:] if header else rows
    if has_header is None and len(rows) > 2 and _heads_numbers(rows[0], rows[1]):
        raise TableError(
            "the list, row 1: it has text above numbers. If it holds the columns' names, pass "
            "header=True, and otherwise header=False."
        )
    shape = (len(body), len(rows[0]) if rows else 0)
    return _source("the list", header, shape, lambda at: from_objects([row[at] for row in body]))


def _heads_numbers(first: Any, second: Any) -> bool:
    is_words = all(isinstance(cell, str) and cell and cell not in MARKERS for cell in first)
    return is_words and any(isinstance(plain(cell), float) for cell in second)


def from_objects(cells: list[Any]) -> pl.Series:
    """Return Python values as a column. If their types differ, each cell keeps its own."""
    if not set(map(type, cells)) <= {str, int, bool, float, type(None)}:
        cells = [int(cell) if isinstance(cell, np.integer) else _plain(cell) for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if float in types and len(types) > 1:
        cells = [None if cell != cell else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if types <= {str} or types == {bool}:
        return _series(cells, pl.Boolean if bool in types else pl.String)
    widest = max(abs(x) for x in cells if type(x) is int) if int in types else 0
    if types == {int} and widest < MAX_WHOLE**2:
        return _series(cells, pl.Int128 if widest > MAX_WHOLE else pl.Int64)
    if types <= {int, float} and widest <= MAX_WHOLE:
        return _series(cells, pl.Float64)
    # polars checks that text is valid only in a column of text.
    _series([cell for cell in cells if isinstance(cell, str)], pl.String)
    return pl.Series(cells, dtype=pl.Object)


def _plain(cell: Any) -> object:
    if type(cell) is int or isinstance(cell, list | dict):
        return cell
    if isinstance(cell, set) or (isinstance(cell, np.ndarray) and cell.ndim):
        return list(cell)
    value = plain(cell)
    if isinstance(value, str):
        # `str()` of an enum's member gives its name, and this gives its value.
        return str.__str__(value)
    return value if value is None or isinstance(value, float | bool) else str(value)


def _series(cells: list[Any], dtype: type[pl.DataType]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=dtype)
    except UnicodeError as error:
        raise TableError(f"A cell is not valid Unicode text: {error}.") from None


def _from_polars(cells: pl.Series) -> pl.Series:
    return from_objects(cells.to_list()) if cells.dtype == pl.Object else cells


def _from_array(cells: Any) -> pl.Series:
    if cells.dtype.kind in "biu":
        return pl.Series(np.ascontiguousarray(cells, cells.dtype.newbyteorder("=")))
    if cells.dtype.kind == "f":
        return pl.Series(np.ascontiguousarray(cells, np.float64))
    if cells.dtype.kind in "Mm":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    return from_objects(cells.tolist())


def _from_pandas(column: Any) -> pl.Series:
    """Convert a column through NumPy, as polars' own way needs pyarrow."""
    dtype = column.dtype
    if dtype.name == "category":
        distinct = _from_array(np.asarray(column.cat.categories))
        return _expand(distinct, column.cat.codes.to_numpy())
    if getattr(dtype, "tz", None) is not None:
        return _from_array(column.dt.tz_localize(None).to_numpy())
    if dtype.name == "object" or getattr(dtype, "storage", None) == "python":
        return _from_object_array(np.asarray(column.array))
    if isinstance(dtype, np.dtype):
        return _from_array(column.to_numpy())
    codes, distinct = column.factorize()
    return _expand(_from_array(np.asarray(distinct)), codes)


def _from_object_array(cells: Any) -> pl.Series:
    """polars takes an array of text and None far quicker than a list whose types are checked."""
    import pandas as pd

    def texts(part: Any, blanked: bool) -> pl.Series:
        own = np.where(pd.isna(part), np.array(None), part).tolist() if blanked else part
        return pl.Series(own, dtype=pl.String)

    for blanked in (False, True):
        with suppress(TypeError, UnicodeError, pl.exceptions.PolarsError):
            if len(cells) <= _TEXTS_AT_ONCE:
                return texts(cells, blanked)
            # While one thread codes a piece, another can convert its own, which takes the GIL.
            kind, parts = new_category_type(), pieces(len(cells), _TEXTS_AT_ONCE)
            return pl.concat([texts(cells[x], blanked).cast(kind) for x in parts], rechunk=True)
    return from_objects(cells.tolist())


def _expand(distinct: pl.Series, codes: Any) -> pl.Series:
    """Give each row the value of its code, or null for -1."""
    if distinct.dtype == pl.Object:
        return pl.Series(np.array([*distinct, None], object)[codes].tolist(), dtype=pl.Object)
    if distinct.dtype == pl.String:
        distinct = distinct.cast(new_category_type())
    places = codes.astype(np.uint32)
    places[codes < 0] = len(distinct)
    return distinct.extend_constant(None, 1).rechunk().gather(places)
