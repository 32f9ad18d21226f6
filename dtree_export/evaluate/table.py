"""Scores a tree on a table that has the true answers."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dtree_export.errors import OptionError, notice, option
from dtree_export.evaluate.by_leaf import leaf_scores
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.evidence import Evidence, cells_of, gather
from dtree_export.evaluate.options import EvaluationOptions
from dtree_export.evaluate.requirements import parse_requirement
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Value
from dtree_export.model.figures import STALE
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model
from dtree_export.predict.labelled import LabelledRows
from dtree_export.support.arrays import Ints
from dtree_export.support.files import STANDARD_INPUT
from dtree_export.support.formatting import named
from dtree_export.tables.columns import Numbers, Table
from dtree_export.tables.options import TableLike, TableOptions

# Sends some data down a tree, given `unseen`, the table's options and the column of weights.
Route = Callable[[Model, Any, Unseen, TableOptions, str | int | None], Routed]


def routed_rows(
    model: Model, data: TableLike, unseen: Unseen, options: TableOptions, weight: str | int | None
) -> Routed:
    rows = LabelledRows(model, data, unseen, options, weight)
    return _joined(model, rows, rows.labels)


def evaluate(
    model: Model,
    data: TableLike,
    unseen: Unseen,
    wanted: EvaluationOptions,
    options: TableOptions,
    route: Route = routed_rows,
) -> Evaluation:
    """Score a tree on the rows that have a true answer, and some weight."""
    given = wanted.get("positive")
    positive = model.positive if given is None else _named_class(model, given)
    routed = route(model, data, unseen, options, wanted.get("weight"))
    if model.is_stale:
        notice(STALE)
    scores = _with_leaf_shift(score([routed]), routed)
    unmet = [_shortfall(text, scores, positive) for text in wanted.get("require") or ()]
    leaves = leaf_scores(routed, positive) if wanted["by_leaf"] else ()
    return replace(scores, leaves=leaves, unmet=tuple(filter(None, unmet)))


def table_evidence(
    model: Model, data: TableLike, weight: str | int | None, options: TableOptions
) -> Evidence:
    """Sum up a tree on a table, for its page."""
    rows = LabelledRows(model, data, "fallback", options, weight)
    batches = list(rows)
    parts = [cells_of(table.features, slice(None)) for _, table in batches]
    cells = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    is_file = isinstance(data, str | os.PathLike) and data != STANDARD_INPUT
    name = Path(str(data)).name if is_file else None
    return gather(_joined(model, batches, rows.labels), cells, "table", name)


def _with_leaf_shift(scores: Evaluation, routed: Routed) -> Evaluation:
    """Add the total variation distance between where rows stop here, and where they did."""
    model = routed.model
    if model.is_stale or not model.root.stats.size:
        return scores
    sizes = [[each.stats.size or 0 for each in (node, *node.children)] for node in model.nodes]
    before = np.array([max(own - sum(below), 0) for own, *below in sizes], float)
    trained, before = before.sum(), before / before.sum()
    now = np.bincount(routed.stops, routed.rows, len(before)) / scores.rows
    # The mean distance of a normal variable from its own mean is its deviation times √(2/π).
    deviations = np.sqrt(before * (1 - before) * (1 / scores.rows + 1 / trained))
    return replace(
        scores,
        leaf_shift=float(np.abs(now - before).sum() / 2),
        leaf_shift_by_chance=min(float(deviations.sum() / math.sqrt(2 * math.pi)), 1),
    )


def _shortfall(text: str, scores: Evaluation, positive: Value | None) -> str | None:
    requirement = parse_requirement(text)
    owner: object = scores
    if requirement.score in ("precision", "recall"):
        if positive is None:
            raise OptionError(f"{text} needs a class. Name it with {option('positive')}.")
        owner = next(each for each in scores.classes if each.label == positive)
    found = getattr(owner, requirement.score)
    if requirement.holds(found):
        return None
    fact = "cannot be worked out here" if found is None else f"is {found:.6g}"
    return f"{text} is not met: {requirement.score} {fact}."


def _named_class(model: Model, given: Value) -> Value:
    if model.is_regression:
        raise OptionError(f"A regression tree has no classes. Leave out {option('positive')}.")
    label = CellRule(model.target).find(given)
    if label is None:
        raise OptionError(
            f"{option('positive')} must be one of {named(model.target.values)}, not {given!r}."
        )
    return label


def _joined(model: Model, batches: Iterable[tuple[Ints, Table]], labels: Iterable[Value]) -> Routed:
    """`labels` is read last, as reading the batches adds to it."""
    parts = [
        (stops, x.target.cells if isinstance(x.target, Numbers) else x.target.codes, x.weights)
        for stops, x in batches
    ]
    stops, truth, weights = zip(*parts, strict=True)
    weighing = None if weights[0] is None else np.concatenate(weights)
    joined = np.concatenate(stops), list(labels), np.concatenate(truth)
    return Routed(model, model.nodes, *joined, weighing)
