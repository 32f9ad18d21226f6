"""A saved tree's answers for a whole table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.model import interpreter
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model, Value
from dtree_export.tables.options import TableOptions
from dtree_export.tables.read import frame_of


def checked_rows(
    model: Model, data: Any, unseen: Unseen, options: TableOptions
) -> Iterator[dict[str, Value | None]]:
    """Yield each row's cells for the features that the tree splits on."""
    frame = frame_of(data, options)
    if frame.columns[0] == "col1":
        frame = frame.rename(dict(zip(frame.columns, model.by_name, strict=False)))
    for row in frame.iter_rows(named=True):
        for feature in model.used:
            if feature.kind == "number" and isinstance(cell := row[feature.name], str):
                row[feature.name] = None if cell in ("", "?") else float(cell)
        yield interpreter.check_row(model, row, unseen)


def predict(model: Model, data: Any, unseen: Unseen, options: TableOptions) -> list[Value]:
    """Return each row's answer."""
    rows = checked_rows(model, data, unseen, options)
    return [interpreter.classify(model, row, unseen) for row in rows]


def predict_proba(
    model: Model, data: Any, unseen: Unseen, options: TableOptions
) -> NDArray[np.float64]:
    """Return an array of shape (rows, classes)."""
    interpreter.require_probabilities(model)
    rows = checked_rows(model, data, unseen, options)
    nodes = (interpreter.answering_node(model, row, unseen) for row in rows)
    return np.array([interpreter.probabilities(model, node) for node in nodes])
