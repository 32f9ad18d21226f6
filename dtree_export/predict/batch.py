"""A saved tree's answers for a whole table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import check_choice, notice
from dtree_export.formats.dtree.migration import as_in_source
from dtree_export.model.cells import CellRule, as_marker
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import (
    Unseen,
    probabilities,
    refuses_unseen,
    require_probabilities,
)
from dtree_export.model.tree import Model
from dtree_export.predict.drift import DriftWatch
from dtree_export.predict.match_cells import Matcher
from dtree_export.predict.match_columns import expectation, name_columns, place_of
from dtree_export.predict.match_numbers import NumberTexts
from dtree_export.predict.router import Router
from dtree_export.support.arrays import Flags, Floats
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.names import Names
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.readers.detect import open_source
from dtree_export.tables.source import Chunk, Source, cast, code_type, new_category_type, per_row

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Batch:
    """Rows as a tree reads them. A category's `values` are the tree's, then any unseen ones."""

    rows: int
    # The features that the tree splits on, by name.
    columns: Mapping[str, TypedColumn]
    # The true answers, if they were asked for and the table has them.
    labels: TypedColumn | None = None
    weights: Floats | None = None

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
    data: TableLike,
    unseen: Unseen,
    options: TableOptions,
    *,
    labels: bool | None = False,
    weight: str | int | None = None,
    whole_rows: bool = False,
) -> Iterator[Stream]:
    """Open a table for a tree, and at the end tell what was left out or unseen.

    `labels` asks for the true answers too. None takes them only if the table has them.
    """
    check_choice("unseen", unseen, get_args(Unseen))
    rules = [table_rule(feature, options) for feature in model.used]
    expected = expectation(model, options)
    # Only a table that is opened as for training is searched for weights of its own.
    is_explained = {"weight", "class_weight"} & {*(model.training or ())}
    if labels and model.root.stats.weights and not is_explained:
        expected = replace(expected, to_train=True)
    with open_source(data, options, expected) as source:
        if not source.width and not len(next(source.chunks([])).lines):
            yield Stream(source, [], iter(()))
            return
        names = name_columns(model, source, options)

        def matcher(rule: CellRule, place: int, refuses: bool = False) -> Matcher:
            is_doubted = "decimal" not in options and _suggests_other_mark(model, rule, source)
            return Matcher(rule, place, source, NumberTexts(rule, source.name, is_doubted), refuses)

        features = [
            matcher(rule, place_of(feature, names, model), refuses_unseen(feature, unseen))
            for feature, rule in zip(model.used, rules, strict=True)
        ]
        place = None if labels is False else target_place(model, names, options, bool(labels))
        target_rule = table_rule(as_in_source(model, model.target), options)
        reader = _ChunkReader(features, None if place is None else matcher(target_rule, place))
        if weight is not None:
            column = as_in_source(model, Column(str(weight), "number"))
            reader.weights.append(
                matcher(table_rule(column, options), names.resolve(weight, "weight"))
            )
        if labels and source.has_weights:
            reader.weights.append(matcher(CellRule(Column("{weight}", "number")), source.width))
        if not whole_rows:
            numbers = (each for each in features if each.rule.feature.type == "number")
            source.parse_as.update({str(each.place): each.plain_type for each in numbers})
        every = whole_rows or not source.typed
        places = sorted({*range(len(names.all) * every), *(m.place for m in reader.matchers)})
        drift = DriftWatch(model)

        def batches() -> Iterator[tuple[Chunk, Batch]]:
            # A total has no true answer, so scoring leaves out what training would.
            for chunk in source.read(places, None if labels else reader.can_answer):
                batch = reader.read(chunk)
                drift.add(batch.columns, batch.rows)
                yield chunk, batch

        yield Stream(source, names.all, batches())
    for line in (*source.notes, *reader.reports(), *drift.reports()):
        notice(line)


def table_rule(column: Column, options: TableOptions) -> CellRule:
    """The tree says how cells are read, except where the user says that this table differs."""
    return CellRule(
        replace(
            column,
            missing=(*column.missing, *map(as_marker, options.get("missing") or ())),
            keep_case=column.keep_case or bool(options.get("keep_case")),
            decimal=options.get("decimal") or column.decimal,
        )
    )


def _suggests_other_mark(model: Model, rule: CellRule, source: Source) -> bool:
    """The separator and the other columns can cast doubt on a cell, but never settle it."""
    is_as_trained = source.separator == (model.source or {}).get("separator")
    return not is_as_trained and source.casts_doubt_on(rule.feature.decimal)


def target_place(model: Model, names: Names, options: TableOptions, required: bool) -> int | None:
    """Return the place of the true answers."""
    if (given := options.get("target")) is not None:
        return names.resolve(given, "target")
    is_wanted = required or names.find(model.target.name) is not None
    return place_of(model.target, names, model) if is_wanted else None


@dataclass
class _ChunkReader:
    """Reads each chunk's cells, and counts the rows that generated code would read otherwise."""

    features: list[Matcher]
    target: Matcher | None
    weights: list[Matcher] = field(default_factory=list)
    tidied: int = 0
    refused: int = 0

    @property
    def matchers(self) -> list[Matcher]:
        return [*self.features, *filter(None, [self.target]), *self.weights]

    def read(self, chunk: Chunk) -> Batch:
        # Finding the distinct values of all the columns at once takes every core.
        places = [each.place for each in self.features if each.rule.feature.values]
        types = {str(at): new_category_type() for at in places if chunk[at].dtype == pl.String}
        coded = Chunk(cast(chunk.cells, types), chunk.lines)
        found = [matcher.match(coded) for matcher in self.features]
        self.tidied += _count_any([each.tidied for each in found])
        self.refused += _count_any([each.refused for each in found])
        columns = (matcher.match(coded).column for matcher in self.weights)
        weights = [column.cells for column in columns if isinstance(column, Numbers)]
        return Batch(
            len(chunk.lines),
            {each.column.name: each.column for each in found},
            labels=self.target.match(coded).column if self.target else None,
            weights=np.prod(weights, axis=0) if weights else None,
        )

    def can_answer(self, chunk: Chunk) -> bool:
        return all(matcher.can_match(chunk) for matcher in self.matchers)

    def reports(self) -> Iterator[str]:
        yield from filter(None, (matcher.report() for matcher in self.matchers))
        if example := next((each for each in self.features if each.untidy), None):
            yield (
                f"Tidied {counted(self.tidied, 'row')} further than classify and generated code "
                f"do, such as {quoted(example.untidy)} in {quoted(example.rule.feature.name)}."
            )
        if self.refused:
            yield f"By default, generated code would refuse {counted(self.refused, 'row')}."


def _count_any(flags: list[Flags | None]) -> int:
    given = [each for each in flags if each is not None]
    return int(np.count_nonzero(np.logical_or.reduce(given))) if given else 0


def typed_columns(
    model: Model,
    data: TableLike,
    unseen: Unseen,
    options: TableOptions,
    labels: bool | None = False,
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
    model: Model, data: TableLike, unseen: Unseen, options: TableOptions
) -> Iterator[dict[str, Value | None]]:
    """Yield each row's cells for the features that the tree splits on, ready for `classify`."""
    with open_stream(model, data, unseen, options) as stream:
        for _, batch in stream.batches:
            for start in range(0, batch.rows, _ROWS_AT_ONCE):
                yield from batch.checked(np.arange(start, min(start + _ROWS_AT_ONCE, batch.rows)))


def stops_of(
    model: Model, data: TableLike, unseen: Unseen, options: TableOptions
) -> NDArray[np.intp]:
    """Return the index in `model.nodes` at which each row stops."""
    router = Router(model)
    with open_stream(model, data, unseen, options) as stream:
        stops = [router.route(batch.columns, batch.rows) for _, batch in stream.batches]
    return np.concatenate(stops) if stops else np.zeros(0, np.intp)


def predict(model: Model, data: TableLike, unseen: Unseen, options: TableOptions) -> list[Value]:
    """Return each row's answer."""
    by_node = np.array([node.prediction for node in model.nodes], object)
    answers: list[Value] = by_node[stops_of(model, data, unseen, options)].tolist()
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
    model: Model, data: TableLike, unseen: Unseen, options: TableOptions
) -> NDArray[np.float64]:
    """Return an array of shape (rows, classes)."""
    require_probabilities(model)
    return shares(model, stops_of(model, data, unseen, options))
