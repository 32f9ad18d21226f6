"""Reads a table to train on: gives each column its role and type, and says what it decided."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import OptionError, TableError, notice, option
from dtree_export.support.formatting import counted, named, quoted
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.layout import header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.names import IfPresent, Names, column_names
from dtree_export.tables.notes import header_notes, note_missing
from dtree_export.tables.options import COLUMN_LISTS, TableLike, TableOptions
from dtree_export.tables.readers.detect import open_source
from dtree_export.tables.source import Chunk, Chunks, DeclaredType, Lines, Rows, Source, per_row
from dtree_export.tables.types.categories import in_order, merge_spellings
from dtree_export.tables.types.gather import gather
from dtree_export.tables.types.infer import Inferred, TextColumn, infer_type
from dtree_export.tables.types.leave_out import INDEX_NAME, missing_rows, reason_to_leave_out
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.parse_context import ParseContext
from dtree_export.tables.types.spelling import fold_name

_MOSTLY_EMPTY = 0.8
_TELLING_PAIRS = 20
_SUBTOTAL = r"(?i)^sub-? ?total|^total \S|\S total$|^zwischensumme|^小计"


@dataclass(frozen=True)
class _Roles:
    """What each column is for, by place."""

    names: list[str]
    target: int
    # The weights that an option names, and those that the format holds.
    weights: list[int]
    features: list[int]
    # The features that a user named, which are never left out.
    kept: set[int]
    declared: Mapping[int, DeclaredType]


def read_table(data: TableLike, options: TableOptions, weight: str | int | None = None) -> Table:
    """Read a file, a frame, an array, or a list of rows or dicts."""
    with open_table(data, options, weight) as reading:
        return reading.whole(reading.source.chunks)


@contextmanager
def open_table(
    data: TableLike | Source, options: TableOptions, weight: str | int | None
) -> Iterator["Reading"]:
    expected = Expectation(partial(_is_header, options, weight), to_train=True)
    with open_source(data, options, expected) as source:
        if not source.width:
            raise TableError(f"{source.name} is empty: it has no rows.")
        yield Reading(source, options, _roles(source, options, weight))


@dataclass(frozen=True)
class Reading:
    """An open table whose columns have their roles. It can be read many times."""

    source: Source
    options: TableOptions
    roles: _Roles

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
        # The target's own text tells which rows to let through.
        return self._typed(self._gather(context, as_text=self.roles.target), context, rows)

    def target_of(self, cells: pl.Series, lines: Lines) -> TypedColumn:
        """Type some cells as the target, and note nothing."""
        context = ParseContext(replace(self.source, notes=[]), self.options)
        some = Chunk(cells.alias(str(self.roles.target)).to_frame(), lines)
        return merge_spellings(_infer_type(some, self.roles.target, self.roles, context), context)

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
        whole, target, weights = _usable_rows(whole, roles, context)
        features = _features(whole, rows, roles, context, sampled_from)
        target = merge_spellings(target, context)
        notes = [*header_notes(self.source, self.options), *self.source.notes]
        if sampled_from:
            notes += [f"In the sample, {x[0].lower()}{x[1:]}" for x in context.source.notes]
        notes += map(context.finding, context.findings)
        described = _described(roles.names, target, context)
        return Table(features, target, weights, described, tuple(notes)), whole.lines


def _is_header(options: TableOptions, weight: str | int | None, rows: Rows) -> bool | None:
    """A row that holds a name from the options is a header. Otherwise the columns vote."""
    lists: Mapping[str, Any] = options
    given = [options.get("target"), weight]
    given += [name for key in ("names", *COLUMN_LISTS) for name in lists.get(key, ())]
    known = {fold_name(name) for name in given if isinstance(name, str) and not marks_of(name)}
    for place, cell in enumerate(rows[0] if known else ()):
        if cell and fold_name(cell) in known and all(row[place] != cell for row in rows[1:]):
            return True
    # A table of one column is refused later, so do not ask about its header.
    verdict = header.vote(rows) if len(rows[0]) > 1 else True
    return False if verdict is None and "names" in options else verdict


def _roles(source: Source, options: TableOptions, weight: str | int | None) -> _Roles:
    names = column_names(source, options, options.get("target"))
    ignored, kept, categorical, numeric = (_places(names, options, key) for key in COLUMN_LISTS)
    weighing = None if weight is None else names.resolve(weight, "weight")
    given = options.get("target")
    asked = {weighing, None if given is None else names.resolve(given, "target")}
    stored = source.index | {at for at, x in enumerate(names.all) if INDEX_NAME.fullmatch(x)}
    if index := sorted(stored - asked - ignored - kept - categorical - numeric):
        shown = named([names.all[place] for place in index])
        source.note(f"Left out a pandas index: {shown}. {option('keep')} keeps a column.")
        ignored.update(index)
    rest = [place for place in range(len(names.all)) if place not in ignored and place != weighing]
    if len(rest) < 2:
        advice = f" If its cells were not told apart, name the {option('separator')}."
        advice *= source.unit == "line" and not ignored
        raise TableError(
            f"{source.name} has {counted(len(rest), 'column')} to use, and a tree needs a target "
            f"and at least one feature.{advice}"
        )
    target = rest[-1] if given is None else names.resolve(given, "target")
    clashes = {
        f"the target and in {option('ignore')}": {target} & ignored,
        "the target and the weight": {target} & {weighing},
        f"in {option('categorical')} and in {option('numeric')}": categorical & numeric,
        f"in {option('keep')} and in {option('ignore')}": kept & ignored,
    }
    for clash, places in clashes.items():
        if places:
            raise OptionError(f"{quoted(names.all[min(places)])} cannot be both {clash}.")
    declared: dict[int, DeclaredType] = dict(source.declared)
    declared.update(dict.fromkeys(categorical, "category"))
    declared.update(dict.fromkeys(numeric, "number"))
    weights = ([] if weighing is None else [weighing]) + [source.width] * source.has_weights
    declared.update(dict.fromkeys(weights, "number"))
    rest.remove(target)
    return _Roles(names.all, target, weights, rest, kept | categorical | numeric, declared)


def _places(names: Names, options: Mapping[str, Any], key: str) -> set[int]:
    given = options.get(key, ())
    wanted = (x for x in given if not isinstance(x, IfPresent) or names.find(x) is not None)
    return {names.resolve(column, key) for column in wanted}


def _infer_type(whole: Chunk, place: int, roles: _Roles, context: ParseContext) -> Inferred:
    declared = roles.declared.get(place)
    name = roles.names[place] if place < len(roles.names) else "{weight}"
    return infer_type(name, whole[place], whole.lines, declared, context)


def _usable_rows(
    whole: Chunk, roles: _Roles, context: ParseContext
) -> tuple[Chunk, Inferred, NDArray[np.float64] | None]:
    """Return the rows that have a target and some weight, their target, and their weights."""
    source, rows = context.source, len(whole.lines)
    target = _infer_type(whole, roles.target, roles, context)
    missing = missing_rows(target)
    refuse_empty_target(source, context.options, target.name, float(missing.mean()))
    if missing.any():
        source.note(f"Left out {counted(int(missing.sum()), 'row')} with no target.")
        whole = whole.where(~missing)
    weights = None
    if roles.weights:
        each = [
            _weights(_infer_type(whole, at, roles, context), whole, source) for at in roles.weights
        ]
        weights = np.prod(each, axis=0)
        if source.has_weights:
            source.note("Weighed the rows as the file says in braces.")
        whole, weights = whole.where(weights > 0), weights[weights > 0]
    if len(whole.lines) < rows:
        target = _infer_type(whole, roles.target, roles, context)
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


def _features(
    whole: Chunk, rows: int, roles: _Roles, context: ParseContext, sampled_from: int | None
) -> tuple[TypedColumn, ...]:
    source = context.source
    columns = {}
    for place in roles.features:
        column = _infer_type(whole, place, roles, context)
        if missing_rows(column).all():
            context.find("Left out, as every cell is missing: {}.", quoted(column.name))
        else:
            columns[place] = column
    if not columns:
        raise TableError(f"{source.name} has no feature to learn from: every cell is missing.")
    _refuse_subtotals(whole, {at: x for at, x in columns.items() if at not in roles.kept}, source)
    unnamed = {at for at, name in enumerate(source.header or ()) if not name}
    is_named = source.header is not None or "names" in context.options or source.is_in_memory
    reasons = set()
    for place, column in list(columns.items()):
        if place in roles.kept or len(columns) == 1:
            continue
        judged = _closed_up(column, sampled_from) if sampled_from and place == 0 else column
        if reason := reason_to_leave_out(
            judged, is_first=place == 0, is_unnamed=place in unnamed, rows=rows, has_header=is_named
        ):
            context.find(reason, quoted(column.name))
            reasons.add(reason)
            del columns[place]
    # Those who pass a frame seldom read the summary, so warn them too.
    for reason in sorted(reasons) if source.is_in_memory else ():
        notice(context.finding(reason))
    note_missing([(whole[place], column) for place, column in columns.items()], source)
    merged = {place: merge_spellings(column, context) for place, column in columns.items()}
    return tuple(in_order(column, source.levels.get(place)) for place, column in merged.items())


def _closed_up(column: Inferred, rows: int) -> Inferred:
    """Close the gaps that sampling leaves in a column which numbers the table's `rows`."""
    if not isinstance(column, Numbers):
        return column
    cells = column.cells
    if not (cells.min() >= 0 and rows / 2 < cells.max() <= rows) or (cells % 1).any():
        return column
    distinct, ranks = np.unique(cells, return_inverse=True)
    # Other numbers of this range would repeat in a large sample, and in no sample only rise.
    is_telling = len(cells) ** 2 >= _TELLING_PAIRS * rows or (np.diff(cells) > 0).all()
    is_numbering = len(distinct) == len(cells) and is_telling
    return replace(column, cells=ranks.astype(float)) if is_numbering else column


def _refuse_subtotals(whole: Chunk, columns: Mapping[int, Inferred], source: Source) -> None:
    """A spreadsheet puts such rows between the groups, and leaves their other cells empty."""
    for column in () if source.typed else columns.values():
        if not isinstance(column, TextColumn):
            continue
        is_named = column.texts.str.contains(_SUBTOTAL).to_numpy()
        if not is_named.any():
            continue
        rows = per_row(is_named, column.codes, False)
        if any(missing_rows(other)[rows].all() for other in columns.values()):
            label = quoted(column.texts[int(is_named.argmax())])
            raise source.error(
                whole.lines[rows.argmax()],
                f"{label} looks like a subtotal. Remove such rows, or if they are data, pass "
                f"{option('keep', column.name)}.",
            )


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
