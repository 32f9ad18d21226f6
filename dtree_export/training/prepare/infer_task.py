"""Decides between classification and regression, once, on the whole table."""

from dataclasses import replace

import numpy as np

from dtree_export.errors import TableError, option
from dtree_export.model.tree import MAX_CLASSES
from dtree_export.support.formatting import quoted
from dtree_export.tables.columns import Categories, Numbers, Table
from dtree_export.tables.types.leave_out import reason_to_leave_out
from dtree_export.tables.types.numbers import marks_of
from dtree_export.training.options import TaskName
from dtree_export.training.prepare.columns import as_categories

_MOST_NUMBER_CLASSES = 20
_ENOUGH_TO_JUDGE = 10


def infer_task(table: Table, asked: TaskName | None, can_regress: bool) -> tuple[Table, TaskName]:
    """Return the task, and the table with a target of the type that this needs."""
    target = table.target
    if isinstance(target, Numbers):
        if np.isinf(target.cells).any():
            raise TableError(f"The target {target.name!r} holds infinity. Leave those rows out.")
        if asked == "regression":
            return table, asked
        if asked is None:
            _check_not_numbering(table, target)
        if asked is None and can_regress and (sign := _sign_of_regression(target)):
            advice = f"To classify, use {option('task', 'classification')}"
            note = f"Regression, as {target.name!r} {sign}. {advice}."
            return replace(table, notes=(*table.notes, note)), "regression"
        target = as_categories(target)
    elif asked == "regression":
        raise TableError(
            f"Regression needs a target of numbers, and {target.name!r} holds categories"
            f"{_text_among_numbers(target)}. Name another with {option('target')}, "
            f"or use {option('numeric')}."
        )
    _check_classes(target, asked=asked is not None)
    return replace(table, target=target), "classification"


def _check_not_numbering(table: Table, target: Numbers) -> None:
    is_first = table.source.get("columns", [None])[0] == target.name
    if reason_to_leave_out(target, is_first=is_first, is_unnamed=False, rows=table.rows):
        raise TableError(
            f"The target {target.name!r} looks like an identifier: it numbers the rows. Name the "
            f"column to predict with {option('target')}, or use {option('task', 'regression')} "
            "if this is the one."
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
    return f" (numbers but for text such as {quoted(words[0])}; {option('missing')} can name that)"


def _check_classes(target: Categories, asked: bool) -> None:
    classes, rows = len(target.values), len(target.codes)
    is_identifier = classes >= _ENOUGH_TO_JUDGE and 3 * classes > 2 * rows and not asked
    if not is_identifier and classes <= MAX_CLASSES:
        return
    facts = f"it has {classes:,} different values in {rows:,} rows{_text_among_numbers(target)}"
    advice = f"Name the column to predict with {option('target')}"
    if is_identifier:
        if classes <= MAX_CLASSES:
            advice += f", or use {option('task', 'classification')} if each of these is a class"
        raise TableError(f"The target {target.name!r} looks like an identifier: {facts}. {advice}.")
    raise TableError(
        f"The target {target.name!r} is past the limit of {MAX_CLASSES:,} classes: {facts}. "
        f"{advice}, or group its values."
    )
