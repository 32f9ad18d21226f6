"""Runs one table through two trees, and counts the rows whose answer changes."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtree_export.diff.outcomes import Comparison
from dtree_export.errors import TableError, option
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.model.tree import Model
from dtree_export.predict.batch import typed_columns
from dtree_export.predict.labelled import true_answers
from dtree_export.predict.router import Router
from dtree_export.support import files
from dtree_export.support.arrays import Flags, Ints
from dtree_export.tables.options import TableLike, TableOptions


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
    # Of those rows, the ones that keep their answer and have a probability move.
    shifted: int
    # Each tree's scores, if the table has true answers.
    scores: tuple[Evaluation | None, Evaluation | None]


class _Run(NamedTuple):
    stops: Ints  # (rows,), places in the model's nodes
    is_right: Flags  # (rows,)
    scores: Evaluation | None


def changed_rows(
    old: Model, new: Model, comparison: Comparison, data: TableLike, options: TableOptions
) -> ChangedRows:
    """Each tree reads the table as it would in `predict`. Both are held to the new one's costs."""
    costed = replace(old, target=replace(old.target, costs=new.target.costs))
    with _twice_readable(data) as source:
        before, after = (_run(model, source, options) for model in (costed, new))
    if len(before.stops) != len(after.stops):
        raise TableError(
            f"The old tree finds {len(before.stops):,} rows in the table, and the new one "
            f"{len(after.stops):,}. Pass {option('header', True)} or {option('header', False)}."
        )
    pairs, which = np.unique(before.stops * len(new.nodes) + after.stops, return_inverse=True)
    was, now = before.is_right, after.is_right
    counts = (
        np.bincount(chosen, minlength=len(pairs)).tolist()
        for chosen in (which, which[now & ~was], which[was & ~now])
    )
    gave, gives = ([comparison.outcome(model, x) for x in model.nodes] for model in (old, new))
    tallies, shifted = {}, 0
    for pair, *tally in zip(pairs.tolist(), *counts, strict=True):
        one, other = divmod(pair, len(new.nodes))
        if comparison.differ(gave[one], gives[other]):
            tallies[one + 1, other + 1] = Tally(*tally)
            shifted += tally[0] * (gave[one].answer == gives[other].answer)
    return ChangedRows(len(before.stops), tallies, shifted, (before.scores, after.scores))


def _run(model: Model, data: TableLike, options: TableOptions) -> _Run:
    batch = typed_columns(model, data, "fallback", options, labels=None)
    stops = Router(model).route(batch.columns, batch.rows) if batch.rows else np.zeros(0, np.intp)
    is_right, places = np.zeros(batch.rows, bool), dict(model.target.positions)
    if batch.labels is None:
        return _Run(stops, is_right, None)
    truth, known = true_answers(batch.labels, places, "The table")
    known &= np.isfinite(truth)
    if not model.is_regression:
        is_right = known & (truth == np.array([places[x.prediction] for x in model.nodes])[stops])
    routed = Routed(model, model.nodes, stops[known], list(places), truth[known])
    return _Run(stops, is_right, score([routed]) if known.any() else None)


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
