"""A saved tree's answers for a whole table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import check_choice, notice
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Unseen, probabilities, require_probabilities
from dtree_export.model.tree import Model
from dtree_export.predict.match_cells import Matcher
from dtree_export.predict.match_columns import expectation, name_columns, place_of
from dtree_export.predict.router import Router
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.names import Names
from dtree_export.tables.options import TableOptions
from dtree_export.tables.readers.detect import open_source
from dtree_export.tables.source import Chunk, Source, cast, code_type, new_category_type, per_row
from dtree_export.tables.types.parse_context import ParseContext

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Batch:
    """Rows as a tree reads them. A category's `values` are the tree's, then any unseen ones."""

    rows: int
    # The features that the tree splits on, by name.
    columns: Mapping[str, TypedColumn]
    # The true answers, if they were asked for and the table has them.
    labels: TypedColumn | None = None

    def checked(self, rows: NDArray[np.intp]) -> list[dict[str, Value | None]]:
        """Return some of the rows as the interpreter takes them."""
        cells = [_cells(column, rows) for column in self.columns.values()]
        each = zip(*cells, strict=True) if cells else [()] * len(rows)
        return [dict(zip(self.columns, row, strict=True)) for row in each]


def _cells(column: TypedColumn, rows: NDArray[np.intp]) -> list[Value | None]:
    if isinstance(column, Numbers):
        return [None if cell != cell else cell for cell in column.cells[rows].tolist()]
    return [None if code < 0 else column.values[code] for code in column.codes[rows].tolist()]


@dataclass(frozen=True)
class Stream:
    """An open table, with the names of its columns, and each chunk beside its typed form."""

    source: Source
    names: list[str]
    batches: Iterator[tuple[Chunk, Batch]]


@contextmanager
def open_stream(
    model: Model,
    data: Any,
    unseen: Unseen,
    options: TableOptions,
    *,
    labels: bool | None = False,
    whole_rows: bool = False,
) -> Iterator[Stream]:
    """Open a table for a tree, and at the end tell what was left out or unseen.

    `labels` asks for the true answers too. None takes them only if the table has them.
    """
    check_choice("unseen", unseen, get_args(Unseen))
    options, decimal = _as_trained(model, options)
    with open_source(data, options, expectation(model, options)) as source:
        if not source.width and not len(next(source.chunks([])).lines):
            yield Stream(source, [], iter(()))
            return
        context, names = (
            ParseContext(source, options, decimal),
            name_columns(model, source, options),
        )
        features = _matchers(model, names, context, unseen)
        place = None if labels is False else _target_place(model, names, options, bool(labels))
        target = None if place is None else Matcher(model.target, place, context, False)
        matchers = [*features, target] if target else features
        if not whole_rows and (plain := context.plain_type):
            source.parse_as.update({str(m.place): plain for m in features if not m.column.values})
        every = whole_rows or not source.typed
        places = range(len(names.all)) if every else sorted({m.place for m in matchers})
        batches = ((chunk, _typed(chunk, features, target)) for chunk in source.chunks(places))
        yield Stream(source, names.all, batches)
    for line in (*source.notes, *(matcher.report() for matcher in matchers)):
        if line:
            notice(line)


def _matchers(model: Model, names: Names, context: ParseContext, unseen: Unseen) -> list[Matcher]:
    reaches = {name: max(-own[0], own[-1]) for name, own in model.thresholds.items()}
    strict = unseen == "error"
    is_converted = (model.training or {}).get("algorithm") == "scikit-learn"
    return [
        Matcher(f, place_of(f, names, model), context, strict, reaches.get(f.name), is_converted)
        for f in model.used
    ]


def _target_place(model: Model, names: Names, options: TableOptions, required: bool) -> int | None:
    if (given := options.get("target")) is not None:
        return names.resolve(given, "target")
    is_wanted = required or names.find(model.target.name) is not None
    return place_of(model.target, names, model) if is_wanted else None


def _typed(chunk: Chunk, features: list[Matcher], target: Matcher | None) -> Batch:
    # Finding the distinct values of all the columns at once takes every core.
    words = [m.place for m in features if m.column.values and chunk[m.place].dtype == pl.String]
    coded = Chunk(cast(chunk.cells, {str(at): new_category_type() for at in words}), chunk.lines)
    columns = {matcher.column.name: matcher.typed(coded) for matcher in features}
    return Batch(len(chunk.lines), columns, target.typed(coded) if target else None)


def _as_trained(model: Model, options: TableOptions) -> tuple[TableOptions, str | None]:
    """Add the options that the tree was trained with, and return its decimal mark."""
    source = model.source or {}
    trained: TableOptions = {"keep_case": source.get("keep_case") is True}
    if isinstance(missing := source.get("missing"), list):
        trained["missing"] = [str(marker) for marker in missing]
    decimal = source.get("decimal")
    return trained | options, decimal if decimal in (".", ",") else None


def typed_columns(
    model: Model, data: Any, unseen: Unseen, options: TableOptions, labels: bool | None = False
) -> Batch:
    """Return a whole table as one batch. `labels` is as for `open_stream`."""
    with open_stream(model, data, unseen, options, labels=labels) as stream:
        batches = [batch for _, batch in stream.batches]
    if not batches:
        return Batch(0, {})
    columns = {name: _joined([b.columns[name] for b in batches]) for name in batches[0].columns}
    truths = [batch.labels for batch in batches if batch.labels is not None]
    return Batch(sum(b.rows for b in batches), columns, _joined(truths) if truths else None)


def _joined(parts: list[Any]) -> TypedColumn:
    first: TypedColumn = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, Numbers):
        return Numbers(first.name, np.concatenate([part.cells for part in parts]))
    values = dict.fromkeys(value for part in parts for value in part.values)
    places = {value: place for place, value in enumerate(values)}
    narrow = code_type(len(places))
    codes = [per_row(np.array([places[v] for v in p.values], narrow), p.codes, -1) for p in parts]
    return Categories(first.name, np.concatenate(codes), tuple(places))


def checked_rows(
    model: Model, data: Any, unseen: Unseen, options: TableOptions
) -> Iterator[dict[str, Value | None]]:
    """Yield each row's cells for the features that the tree splits on, ready for `classify`."""
    with open_stream(model, data, unseen, options) as stream:
        for _, batch in stream.batches:
            for start in range(0, batch.rows, _ROWS_AT_ONCE):
                yield from batch.checked(np.arange(start, min(start + _ROWS_AT_ONCE, batch.rows)))


def _stops(model: Model, data: Any, unseen: Unseen, options: TableOptions) -> NDArray[np.intp]:
    """Return the index in `model.nodes` at which each row stops."""
    router = Router(model)
    with open_stream(model, data, unseen, options) as stream:
        stops = [router.route(batch.columns, batch.rows) for _, batch in stream.batches]
    return np.concatenate(stops) if stops else np.zeros(0, np.intp)


def predict(model: Model, data: Any, unseen: Unseen, options: TableOptions) -> list[Value]:
    """Return each row's answer."""
    by_node = np.array([node.prediction for node in model.nodes], object)
    answers: list[Value] = by_node[_stops(model, data, unseen, options)].tolist()
    return answers


def shares(model: Model, stops: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return each row's probabilities, of shape (rows, classes)."""
    reached = np.bincount(stops, minlength=len(model.nodes)) > 0  # (nodes,)
    table = np.empty((reached.sum(), len(model.target.values)))  # (nodes reached, classes)
    for row, index in enumerate(np.flatnonzero(reached)):
        table[row] = probabilities(model, model.nodes[index])
    rows: NDArray[np.intp] = (reached.cumsum() - 1)[stops]
    return table[rows]


def predict_proba(
    model: Model, data: Any, unseen: Unseen, options: TableOptions
) -> NDArray[np.float64]:
    """Return an array of shape (rows, classes)."""
    require_probabilities(model)
    return shares(model, _stops(model, data, unseen, options))
