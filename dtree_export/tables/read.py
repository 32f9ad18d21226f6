"""Reads a table to train on: keeps its usable rows, types them, and says what it decided."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.features import typed_features
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.notes import header_notes
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.readers.detect import open_source
from dtree_export.tables.roles import Roles, assign_roles, infer_column, is_header
from dtree_export.tables.source import Chunk, Chunks, Lines, Source
from dtree_export.tables.types.categories import merge_spellings
from dtree_export.tables.types.gather import gather
from dtree_export.tables.types.infer import Inferred
from dtree_export.tables.types.leave_out import missing_rows
from dtree_export.tables.types.parse_context import ParseContext

_MOSTLY_EMPTY = 0.8


def read_table(data: TableLike, options: TableOptions, weight: str | int | None = None) -> Table:
    """Read a file, a frame, an array, or a list of rows or dicts."""
    with open_table(data, options, weight) as reading:
        return reading.whole(reading.source.chunks)


@contextmanager
def open_table(
    data: TableLike | Source, options: TableOptions, weight: str | int | None
) -> Iterator["Reading"]:
    expected = Expectation(partial(is_header, options, weight), to_train=True)
    with open_source(data, options, expected) as source:
        if not source.width:
            raise TableError(f"{source.name} is empty: it has no rows.")
        yield Reading(source, options, assign_roles(source, options, weight))


@dataclass(frozen=True)
class Reading:
    """An open table whose columns have their roles. It can be read many times."""

    source: Source
    options: TableOptions
    roles: Roles

    @property
    def places(self) -> list[int]:
        """The columns that are read."""
        return sorted([self.roles.target, *self.roles.weights, *self.roles.features])

    @property
    def categories(self) -> list[int]:
        """Those of them that are declared to be categories."""
        return [place for place in self.places if self.roles.declared.get(place) == "category"]

    def whole(self, chunks: Chunks) -> Table:
        """Type all the rows, which come through `chunks`."""
        context = ParseContext(replace(self.source, chunks=chunks), self.options)
        return self._typed(self._gather(context), context)[0]

    def sample(self, chunks: Chunks, rows: int) -> tuple[Table, Lines]:
        """Type those of the table's `rows` that `chunks` lets through. Also return their lines."""
        context = ParseContext(replace(self.source, chunks=chunks, notes=[]), self.options)
        # The sampler tells a row's class by the target's text, so that must not be cast.
        return self._typed(self._gather(context, as_text=self.roles.target), context, rows)

    def target_of(self, cells: pl.Series, lines: Lines) -> TypedColumn:
        """Type some cells as the target, and note nothing."""
        context = ParseContext(replace(self.source, notes=[]), self.options)
        some = Chunk(cells.alias(str(self.roles.target)).to_frame(), lines)
        return merge_spellings(infer_column(some, self.roles.target, self.roles, context), context)

    def _gather(self, context: ParseContext, as_text: int | None = None) -> Chunk:
        source, number = context.source, context.plain_type
        is_cast = number and not source.typed
        loose = set(self.places) - {*self.categories, as_text} if is_cast else ()
        try:
            whole = gather(source, self.places, loose, number or pl.Int64)
        finally:
            source.parse_as.clear()
        if not len(whole.lines):
            raise TableError(f"{source.name} has no rows.")
        return whole

    def _typed(
        self, whole: Chunk, context: ParseContext, sampled_from: int | None = None
    ) -> tuple[Table, Lines]:
        roles, rows = self.roles, len(whole.lines)
        whole, target, weights = usable_rows(whole, roles, context)
        features = typed_features(whole, rows, roles, context, sampled_from)
        target = merge_spellings(target, context)
        notes = [*header_notes(self.source, self.options), *self.source.notes]
        if sampled_from:
            notes += [f"In the sample, {x[0].lower()}{x[1:]}" for x in context.source.notes]
        notes += map(context.finding, context.findings)
        described = _described(roles.names, target, context)
        return Table(features, target, weights, described, tuple(notes)), whole.lines


def usable_rows(
    whole: Chunk, roles: Roles, context: ParseContext
) -> tuple[Chunk, Inferred, NDArray[np.float64] | None]:
    """Return the rows that have a target and some weight, their target, and their weights."""
    source, rows = context.source, len(whole.lines)
    target = infer_column(whole, roles.target, roles, context)
    missing = missing_rows(target)
    refuse_empty_target(source, context.options, target.name, float(missing.mean()))
    if missing.any():
        source.note(f"Left out {counted(int(missing.sum()), 'row')} with no target.")
        whole = whole.where(~missing)
    weights = None
    if roles.weights:
        each = [
            _weights(infer_column(whole, at, roles, context), whole, source) for at in roles.weights
        ]
        weights = np.prod(each, axis=0)
        if source.has_weights:
            source.note("Weighed the rows as the file says in braces.")
        whole, weights = whole.where(weights > 0), weights[weights > 0]
    if len(whole.lines) < rows:
        target = infer_column(whole, roles.target, roles, context)
    return whole, target, weights


def refuse_empty_target(source: Source, options: TableOptions, name: str, missing: float) -> None:
    """Refuse a target of which too great a share is `missing`."""
    remedy = f"Name the column to predict with {option('target')}."
    if missing == 1:
        raise TableError(f"{source.name}: the target {quoted(name)} has no values. {remedy}")
    if "target" not in options and missing > _MOSTLY_EMPTY:
        raise TableError(
            f"{source.name}: the last column, {quoted(name)}, is nearly empty. {remedy}"
        )


def _weights(column: Inferred, whole: Chunk, source: Source) -> NDArray[np.float64]:
    assert isinstance(column, Numbers)
    weights = column.cells
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        weight = weights[bad.argmax()]
        raise source.error(
            whole.lines[bad.argmax()],
            f"the weight in column {quoted(column.name)} is "
            f"{'missing' if np.isnan(weight) else f'{weight:g}'}. Make it a number, 0 or more.",
        )
    if not weights.any():
        raise TableError(f"{source.name}: every weight in column {quoted(column.name)} is 0.")
    if zeros := int((weights == 0).sum()):
        source.note(f"Left out {counted(zeros, 'row')} of weight 0.")
    return weights


def _described(names: list[str], target: TypedColumn, context: ParseContext) -> dict[str, Any]:
    """Return what it takes to name the columns of a file like this one, and to read its target."""
    options = context.options
    described: dict[str, Any] = {"columns": names}
    only_mark = min(context.marks) if len(context.marks) == 1 else None
    if decimal := target.notation.decimal or options.get("decimal") or only_mark:
        described["decimal"] = decimal
    # Plain numbers with points are cast unseen, so any of them may have needed the option.
    assumed = context.assumed | ({"."} if options.get("decimal") == "." else set())
    if any(map(context.source.casts_doubt_on, assumed)):
        described["separator"] = context.source.separator
    if (missing := options.get("missing")) is not None:
        described["missing"] = sorted(set(missing))
    if options.get("keep_case"):
        described["keep_case"] = True
    return described
