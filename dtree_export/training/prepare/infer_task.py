"""Settles the task, the algorithm and the columns' types, once, on the whole table."""

import math
from dataclasses import replace

import numpy as np

from dtree_export.errors import OptionError, TableError
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.model.tree import MAX_CLASSES
from dtree_export.support.arrays import Floats
from dtree_export.support.formatting import quoted
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.source import per_row
from dtree_export.tables.types.infer import number_categories
from dtree_export.tables.types.leave_out import reason_to_leave_out
from dtree_export.tables.types.numbers import marks_of
from dtree_export.training.options import TrainingOptions

TEACHING_ROWS = 50
_MOST_NUMBER_CLASSES = 20
_MOST_CODES = 5
_ENOUGH_TO_JUDGE = 10


def settle(table: Table, options: TrainingOptions) -> tuple[Table, str]:
    """Return the table as the algorithm will see it, with notes on why, and the algorithm."""
    table = _with_task(table, options)
    is_regression = isinstance(table.target, Numbers)
    algorithm: str = options["algorithm"]
    if algorithm == "auto":
        algorithm = "id3" if table.rows < TEACHING_ROWS and not is_regression else "compact"
    if algorithm in ("id3", "c45"):
        table = _with_codes_as_categories(table)
    if algorithm == "compact":
        features = tuple(map(_sorted, table.features))
        table = replace(table, features=features, target=_sorted(table.target))
    if table.weights is not None and math.isinf(float(table.weights.max()) * table.rows):
        raise TableError("The weights are too large to add up. Scale them down.")
    if options.get("class_weight"):
        table = replace(table, weights=_balanced(table))
    return table, algorithm


def _noting(table: Table, note: str) -> Table:
    return replace(table, notes=(*table.notes, note))


def _with_task(table: Table, options: TrainingOptions) -> Table:
    target = table.target
    can_regress = options["algorithm"] not in ("id3", "c45")
    if options.get("task") == "regression" and not can_regress:
        raise OptionError(
            f"{options['algorithm']} only classifies. Use --algorithm cart or compact."
        )
    if isinstance(target, Numbers):
        if np.isinf(target.cells).any():
            raise TableError(f"The target {target.name!r} holds infinity. Leave those rows out.")
        if options.get("task") == "regression":
            return table
        if options.get("task") is None:
            _check_not_numbering(table, target)
        if options.get("task") is None and can_regress and (sign := _sign_of_regression(target)):
            note = f"Regression, as {target.name!r} {sign}. To classify, use --task classification."
            return _noting(table, note)
        target = _as_categories(target)
    elif options.get("task") == "regression":
        raise TableError(
            f"Regression needs a target of numbers, and {target.name!r} holds categories"
            f"{_text_among_numbers(target)}. Name another with --target, or use --numeric."
        )
    _check_classes(target, asked=options.get("task") is not None)
    return replace(table, target=target)


def _check_not_numbering(table: Table, target: Numbers) -> None:
    is_first = table.source.get("columns", [None])[0] == target.name
    if reason_to_leave_out(target, is_first=is_first, is_unnamed=False, rows=table.rows):
        raise TableError(
            f"The target {target.name!r} looks like an identifier: it numbers the rows. Name the "
            "column to predict with --target, or use --task regression if this is the one."
        )


def _sign_of_regression(target: Numbers) -> str | None:
    distinct = np.unique(target.cells)
    if target.declared:
        return "is declared a number"
    if (distinct % 1).any():
        return "has fractions"
    if len(distinct) > _MOST_NUMBER_CLASSES:
        return f"has {len(distinct):,} different numbers"
    if len(target.cells) >= _ENOUGH_TO_JUDGE and 2 * len(distinct) > len(target.cells):
        return "has mostly different numbers"
    return None


def _text_among_numbers(target: Categories) -> str:
    words = [x for x in target.values[:1000] if isinstance(x, str) and not marks_of(x)]
    if not words or 2 * len(words) >= min(len(target.values), 1000):
        return ""
    return f" (numbers but for text such as {quoted(words[0])}; --missing can name that)"


def _check_classes(target: Categories, asked: bool) -> None:
    classes, rows = len(target.values), len(target.codes)
    is_identifier = classes >= _ENOUGH_TO_JUDGE and 3 * classes > 2 * rows and not asked
    if not is_identifier and classes <= MAX_CLASSES:
        return
    facts = f"it has {classes:,} different values in {rows:,} rows{_text_among_numbers(target)}"
    advice = "Name the column to predict with --target"
    if is_identifier:
        if classes <= MAX_CLASSES:
            advice += ", or use --task classification if each of these is a class"
        raise TableError(f"The target {target.name!r} looks like an identifier: {facts}. {advice}.")
    raise TableError(
        f"The target {target.name!r} is past the limit of {MAX_CLASSES:,} classes: {facts}. "
        f"{advice}, or group its values."
    )


def _as_categories(column: Numbers) -> Categories:
    if np.nanmax(np.abs(column.cells)) > MAX_WHOLE:
        raise TableError(f"{column.name!r} has numbers past 2^53. Read it with --categorical.")
    return number_categories(column)


def _holds_codes(column: Numbers) -> bool:
    present = column.cells[~np.isnan(column.cells)]
    if column.declared or not len(present) or np.abs(present).max() > MAX_WHOLE:
        return False
    span = np.ptp(present) + 1
    if span > _MOST_CODES or (present % 1).any():
        return False
    return bool(len(np.unique(present)) == span and len(present) >= 2 * span)


def _with_codes_as_categories(table: Table) -> Table:
    features = list(table.features)
    names = []
    for index, column in enumerate(features):
        if isinstance(column, Numbers) and _holds_codes(column):
            features[index] = _as_categories(column)
            names.append(column.name)
    if not names:
        return table
    note = f"A few whole numbers, so categories (--numeric keeps numbers): {', '.join(names)}."
    return _noting(replace(table, features=tuple(features)), note)


def _sorted(column: TypedColumn) -> TypedColumn:
    if isinstance(column, Numbers):
        return column
    values = tuple(sorted(column.values))
    if values == column.values:
        return column
    place = {value: index for index, value in enumerate(values)}
    places = np.array([place[value] for value in column.values], column.codes.dtype)
    return replace(column, codes=per_row(places, column.codes, -1), values=values)


def _balanced(table: Table) -> Floats:
    """Return weights under which each class weighs the same, and the whole as much as before."""
    if isinstance(table.target, Numbers):
        raise OptionError("--class-weight needs classes. Use --weight, or --task classification.")
    weights = np.ones(table.rows) if table.weights is None else table.weights
    order = weights.argsort()
    totals = np.bincount(table.target.codes[order], weights[order])
    balanced: Floats = weights / totals.take(table.target.codes) * totals.mean()
    return balanced
