"""Reads a new table to grow a saved tree on: with its options, and in its terms."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from dtree_export.errors import DtreeError, OptionError, TableError, WrongTypeError, option
from dtree_export.formats.dtree.migration import as_in_source
from dtree_export.model.cells import ANY_UNIT, CellRule
from dtree_export.model.columns import Column, Value, as_text, kind_of, tidy_number
from dtree_export.model.tree import Model
from dtree_export.predict.match_columns import expectation, name_columns
from dtree_export.support.files import STANDARD_INPUT
from dtree_export.support.formatting import quoted
from dtree_export.support.options import only
from dtree_export.tables.columns import Categories, Notation, Numbers, Table, TypedColumn
from dtree_export.tables.names import IfPresent, Names
from dtree_export.tables.options import COLUMN_LISTS, TableLike, TableOptions
from dtree_export.tables.readers.detect import open_source
from dtree_export.tables.source import code_type, per_row
from dtree_export.tables.types.spelling import by_folded, fold, fold_name
from dtree_export.training.prepare.columns import as_categories
from dtree_export.training.renew.tallies import no_known_class
from dtree_export.training.sampling.train import Read

# These say how one file was saved. The table itself shows whether it needs the first four.
_EVIDENT = ("names", "header", "separator", "encoding")
_HOW_SAVED = (*_EVIDENT, "decimal", "sheet")


def reread(
    model: Model,
    data: TableLike,
    options: Mapping[str, Any],
    anew: Mapping[str, Any],
    read: Read,
    stack: ExitStack,
) -> Table:
    """Read a table with all the `options`, of which the user has just given those in `anew`."""
    readings, errors = [], []
    for attempt in _attempts(model, data, options, anew):
        try:
            table = _aligned(model, read(data, attempt, options, stack), options, anew)
        except (TableError, OptionError) as error:
            errors.append(error)
            continue
        readings.append((_strangeness(model, table), table))
        if not readings[-1][0]:
            break
    if not readings:
        raise errors[0]
    return min(readings, key=lambda reading: reading[0])[1]


def _attempts(
    model: Model, data: TableLike, options: Mapping[str, Any], anew: Mapping[str, Any]
) -> Iterator[TableOptions]:
    """Yield the ways in which the file may have been saved: as it looks, or as the last was."""
    common: dict[str, Any] = {"target": model.target.name} | dict(only(TableOptions, options))
    for key in COLUMN_LISTS:
        if key in common:
            is_known = model.by_name.__contains__ if key in anew else bool
            common[key] = [IfPresent(x) if is_known(x) else x for x in common[key]]
    # What was a feature stays one, even if it now looks like an identifier.
    ignored = set(map(fold_name, [*common.get("ignore", ()), str(common["target"])]))
    if not any(name.isdecimal() for name in ignored):
        kept = (IfPresent(x.name) for x in model.used if fold_name(x.name) not in ignored)
        common["keep"] = [*common.get("keep", ()), *kept]
    if _is_read_once(data):
        yield cast(TableOptions, common)
        return
    tried = []
    for dropped in (_EVIDENT, (), _HOW_SAVED):
        attempt = {key: x for key, x in common.items() if key in anew or key not in dropped}
        if attempt not in tried:
            tried.append(attempt)
            yield _with_names(model, data, cast(TableOptions, attempt))


def _is_read_once(data: TableLike) -> bool:
    if isinstance(data, str | os.PathLike):
        return data == STANDARD_INPUT or not Path(data).is_file()
    return isinstance(data, Iterator)


def _with_names(model: Model, data: TableLike, options: TableOptions) -> TableOptions:
    """Name the columns of a table that has no header, as `predict` does."""
    # A LazyFrame has its names, and opening it would run it.
    if "names" not in options and not isinstance(data, pl.LazyFrame):
        with (
            suppress(DtreeError),
            open_source(data, options, expectation(model, options)) as source,
        ):
            if source.width and source.header is None:
                return options | {
                    "names": name_columns(model, source, options).all,
                    "header": False,
                }
    return options


def _strangeness(model: Model, table: Table) -> int:
    """Count the columns and values in which a table differs from the tree's."""
    own = {column.name: column for column in table.features}
    pairs = [
        (model.target, table.target),
        *((x, own[x.name]) for x in model.features if x.name in own),
    ]
    return len(own.keys() ^ model.by_name.keys()) + sum(_new_values(*pair) for pair in pairs)


def _new_values(old: Column, column: TypedColumn) -> int:
    return 0 if isinstance(column, Numbers) else len(set(column.values).difference(old.values))


def _aligned(
    model: Model, table: Table, options: Mapping[str, Any], anew: Mapping[str, Any]
) -> Table:
    """Give the table's columns the tree's names, types and values."""
    columns = Names(table.source["columns"], "the table")

    def chosen(given: Mapping[str, Any], *keys: str) -> set[str]:
        lists = ([x] if isinstance(x := given.get(key, ()), str | int) else x for key in keys)
        texts = (str(x) for each in lists for x in each)
        return {
            columns.all[columns.resolve(x, "")]
            for x in texts
            if x.isdecimal() or columns.find(x) is not None
        }

    retyped = chosen(anew, "categorical", "numeric")
    given_up = chosen(options, "ignore", "weight") | {table.target.name}
    features, used = {x.name: x for x in table.features}, {x.name for x in model.used}
    for old in model.features:
        place = columns.find(old.name)
        name = old.name if place is None else columns.all[place]
        if name != old.name and name in model.by_name:
            name = old.name
        if name not in features:
            if (
                old.name in used
                and name not in given_up
                and old.name not in options.get("ignore", ())
            ):
                problem = "has no such column" if place is None else "has nothing in that column"
                raise TableError(
                    f"The tree splits on {quoted(old.name)}, and the table {problem}. Mend the "
                    f"table, or train without it: {option('ignore', old.name)}."
                )
        elif name not in retyped:
            old = replace(old, keep_case=anew.get("keep_case", old.keep_case))
            try:
                features[name] = _as_in_tree(old, features[name])
            except DtreeError:
                if old.name in used:
                    raise
    target = _as_in_tree(as_in_source(model, model.target), table.target)
    if isinstance(target, Categories) and not set(_present(target)) & set(model.target.values):
        raise no_known_class(table.target.name, model.target)
    if "target" in anew:
        target = replace(target, name=table.target.name)
    return replace(table, features=tuple(features.values()), target=target)


def _present(column: Categories) -> list[Value]:
    return [column.values[code] for code in np.unique(column.codes).tolist() if code >= 0]


def _as_in_tree(old: Column, column: TypedColumn) -> TypedColumn:
    """Read a typed column again by the tree's cell rule."""
    rule, own = CellRule(old), column.notation
    notation = Notation(tuple(dict.fromkeys((*old.missing, *own.missing))), old.keep_case)
    if old.kind == "number":
        # A file of bare numbers does not show that the unit has gone out of use.
        unit = own.unit or (None if old.unit == ANY_UNIT else old.unit)
        notation = replace(notation, decimal=own.decimal, unit=unit)
    if old.type == "number":
        cells = column.cells if isinstance(column, Numbers) else _numbers(rule, column)
        if rule.missing_numbers:
            cells = np.where(np.isin(cells, list(rule.missing_numbers)), np.nan, cells)
        return Numbers(old.name, cells, declared=True, notation=notation)
    column = as_categories(column) if isinstance(column, Numbers) else column
    read = _categories(rule, column)
    new = [x for x in dict.fromkeys(read.values()) if x is not None and x not in old.positions]
    if strange := [x for x in new if kind_of(x) != old.kind]:
        raise _misfit(old, strange[0], f"a {old.kind}")
    values = (*old.values, *new)
    if column.ordered and (new or not old.ordered):
        values = tuple(x for x in dict.fromkeys((*read.values(), *values)) if x is not None)
    places: dict[Value | None, int] = {None: -1} | {x: at for at, x in enumerate(values)}
    codes = np.array([places[read[x]] for x in column.values], code_type(len(values)))
    aliases = {text: None if x is None else read[x] for text, x in column.aliases.items()}
    aliases |= {
        x: to for x, to in read.items() if isinstance(x, str) and to not in (x, rule.read(x))
    }
    aliases = dict(old.aliases) | {x: to for x, to in aliases.items() if x not in rule.exact}
    is_ordered = column.ordered or (old.ordered and not new)
    return Categories(
        old.name, per_row(codes, column.codes, -1), values, aliases, notation, is_ordered
    )


def _numbers(rule: CellRule, column: Categories) -> Any:
    numbers = []
    for value in column.values:
        try:
            numbers.append(rule.read(value))
        except WrongTypeError:
            raise _misfit(rule.feature, value, rule.wanted) from None
    return per_row(np.array(numbers, float), column.codes, np.nan)


def _categories(rule: CellRule, column: Categories) -> dict[Value, Value | None]:
    """Return what each of a column's values is to the tree."""
    old = rule.feature
    alike = by_folded(rule)
    markers = {*old.aliases, *map(as_text, old.missing)}

    def read(value: Value) -> Value | None:
        found = rule.read(value)
        if found is None:
            # The reader has had its say on the usual markers.
            return None if as_text(value) in markers else value
        if isinstance(found, str) and rule.is_unseen(found):
            return alike.get(fold(found, old.keep_case), found)
        return tidy_number(found) if isinstance(found, float) else found

    return {value: read(value) for value in column.values}


def _misfit(old: Column, value: Value, wanted: str) -> TableError:
    return TableError(
        f"{quoted(value)} in column {quoted(old.name)} is not {wanted}, as the tree needs. Mend "
        f"it, or name it with {option('missing')} if it means missing."
    )
