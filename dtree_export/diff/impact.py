"""Runs one table through two trees, and counts the rows whose answer changes."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.diff.overlaps import Answer
from dtree_export.errors import TableError, option
from dtree_export.evaluate.metrics import accuracy, regression_scores
from dtree_export.model.columns import kind_of
from dtree_export.model.tree import Model
from dtree_export.predict.batch import typed_columns
from dtree_export.predict.router import Router
from dtree_export.support import files
from dtree_export.tables.columns import Numbers
from dtree_export.tables.options import TableOptions


class Tally(NamedTuple):
    """Rows that change, and those of them that become right or wrong."""

    rows: int
    fixed: int
    broken: int


@dataclass(frozen=True)
class ChangedRows:
    rows: int
    # By the numbers of the two nodes at which rows stop, where those answer differently.
    tallies: Mapping[tuple[int, int], Tally]
    # For each tree, its accuracy or its mean absolute error, if the table has true answers.
    scores: tuple[float | None, float | None]


class _Run(NamedTuple):
    stops: NDArray[np.intp]  # (rows,), the number of each row's node
    answers: NDArray[np.intp]  # (rows,), the same code in both trees for the same answer
    is_right: NDArray[np.bool_]  # (rows,)
    score: float | None


def changed_rows(old: Model, new: Model, data: Any, options: TableOptions) -> ChangedRows:
    """Each tree reads the table as it would in `predict`."""
    codes: dict[Answer, int] = {}
    with _twice_readable(data) as source:
        before, after = (_run(model, source, options, codes) for model in (old, new))
    if len(before.stops) != len(after.stops):
        raise TableError(
            f"The old tree finds {len(before.stops):,} rows in the table, and the new one "
            f"{len(after.stops):,}. Pass {option('header', True)} or {option('header', False)}."
        )
    changed = np.flatnonzero(before.answers != after.answers)
    base = int(after.stops.max(initial=0)) + 1
    pairs, which = np.unique(
        before.stops[changed] * base + after.stops[changed], return_inverse=True
    )
    was, now = before.is_right[changed], after.is_right[changed]
    counts = (
        np.bincount(chosen, minlength=len(pairs)).tolist()
        for chosen in (which, which[now & ~was], which[was & ~now])
    )
    tallies = {
        divmod(pair, base): Tally(*tally)
        for pair, *tally in zip(pairs.tolist(), *counts, strict=True)
    }
    return ChangedRows(len(before.stops), tallies, (before.score, after.score))


def _run(model: Model, data: Any, options: TableOptions, codes: dict[Answer, int]) -> _Run:
    def coded(values: Any) -> NDArray[np.intp]:
        return np.array([codes.setdefault((kind_of(x), x), len(codes)) for x in values], np.intp)

    batch = typed_columns(model, data, "fallback", options, labels=None)
    router = Router(model)
    stops = router.route(batch.columns, batch.rows) if batch.rows else np.zeros(0, np.intp)
    predictions = [node.prediction for node in model.nodes]
    answers = coded(predictions)[stops]
    is_right, score = np.zeros(batch.rows, bool), None
    if isinstance(labels := batch.labels, Numbers):
        if (known := np.isfinite(labels.cells)).any():
            predicted = np.array(predictions, float)[stops]
            score = regression_scores(labels.cells[known], predicted[known]).mae
    elif labels is not None and (known := labels.codes >= 0).any():
        truth = coded(labels.values)[labels.codes]
        is_right, score = (truth == answers) & known, accuracy(truth[known], answers[known])
    return _Run(stops + 1, answers, is_right, score)


@contextmanager
def _twice_readable(data: Any) -> Iterator[Any]:
    """Copy what can be read only once, and give each notice once."""
    with warnings.catch_warnings(record=True, action="always") as heard:
        is_path = isinstance(data, str | os.PathLike)
        if is_path and (data == files.STANDARD_INPUT or Path(data).is_fifo()):
            with _copy_of(data) as copy:
                yield copy
        else:
            yield list(data) if isinstance(data, Iterator) else data
    for text, category in dict.fromkeys((str(each.message), each.category) for each in heard):
        warnings.warn(text, category, stacklevel=2)


@contextmanager
def _copy_of(stream: files.PathLike) -> Iterator[str]:
    name = files.display_name(stream)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with files.reporting("make a temporary copy of", name):
            copy.write_bytes(files.read_bytes(stream))
        try:
            yield str(copy)
        except TableError as error:
            raise TableError(str(error).replace(str(copy), name)) from None
