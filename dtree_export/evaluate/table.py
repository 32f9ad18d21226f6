"""Scores a tree on a table that has the true answers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import OptionError, TableError, notice, option
from dtree_export.evaluate.by_leaf import leaf_scores
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.options import EvaluationOptions
from dtree_export.evaluate.requirements import parse_requirement
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Value
from dtree_export.model.figures import STALE
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import MAX_CLASSES, Model
from dtree_export.predict.batch import open_stream
from dtree_export.predict.router import Router
from dtree_export.support.formatting import counted, named
from dtree_export.tables.columns import Categories, Numbers
from dtree_export.tables.options import TableLike, TableOptions


def evaluate(
    model: Model, data: TableLike, unseen: Unseen, wanted: EvaluationOptions, options: TableOptions
) -> Evaluation:
    """Score a tree on the rows that have a true answer, and some weight."""
    given = wanted.get("positive")
    positive = model.positive if given is None else _named_class(model, given)
    routed = _route(model, data, unseen, wanted.get("weight"), options)
    if model.is_stale:
        notice(STALE)
    scores = _with_leaf_shift(score([routed]), routed)
    unmet = [_shortfall(text, scores, positive) for text in wanted.get("require") or ()]
    leaves = leaf_scores(routed, positive) if wanted["by_leaf"] else ()
    return replace(scores, leaves=leaves, unmet=tuple(filter(None, unmet)))


def _with_leaf_shift(scores: Evaluation, routed: Routed) -> Evaluation:
    """Add the total variation distance between where rows stop here, and where they did."""
    model = routed.model
    if model.is_stale or not model.root.stats.size:
        return scores
    sizes = [[each.stats.size or 0 for each in (node, *node.children)] for node in model.nodes]
    before = np.array([max(own - sum(below), 0) for own, *below in sizes], float)
    trained, before = before.sum(), before / before.sum()
    now = np.bincount(routed.stops, minlength=len(before)) / scores.rows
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
    label = CellRule(model.target).read(given)
    if label is None or label not in model.target.positions:
        raise OptionError(
            f"{option('positive')} must be one of {named(model.target.values)}, not {given!r}."
        )
    return label


def _route(
    model: Model, data: TableLike, unseen: Unseen, weight: str | int | None, options: TableOptions
) -> Routed:
    router, places = Router(model), dict(model.target.positions)
    parts, rows, answered = [], 0, 0
    with open_stream(model, data, unseen, options, labels=True, weight=weight) as stream:
        name = stream.source.name
        for _, batch in stream.batches:
            assert batch.labels is not None
            truth, kept = true_answers(batch.labels, places, name)
            rows, answered = rows + batch.rows, answered + int(kept.sum())
            weights = np.ones(batch.rows) if batch.weights is None else batch.weights
            if not (np.isfinite(weights) & (weights >= 0))[kept].all():
                raise TableError(f"{name}: each weight in {weight!r} must be a number, 0 or more.")
            kept &= weights > 0
            parts.append(
                (router.route(batch.columns, batch.rows)[kept], truth[kept], weights[kept])
            )
    if not sum(len(stops) for stops, _, _ in parts):
        wanted = "a weight above 0" if answered else f"a true answer in {model.target.name!r}"
        raise TableError(f"{name} has no row with {wanted}.")
    stops, truth, weights = map(np.concatenate, zip(*parts, strict=True))
    for number, why in (
        (rows - answered, "with no target"),
        (answered - len(truth), "of weight 0"),
    ):
        if number:
            notice(f"Left out {counted(number, 'row')} {why}.")
    if not np.isfinite(truth).all():
        raise TableError(
            f"{name}: a true answer in {model.target.name!r} is infinite. Mend or remove it."
        )
    return Routed(
        model, model.nodes, stops, list(places), truth, None if weight is None else weights
    )


def true_answers(
    labels: Numbers | Categories, places: dict[Value, int], name: str
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Return each row's true answer, and whether it has one. New labels join `places`."""
    if isinstance(labels, Numbers):
        return labels.cells, ~np.isnan(labels.cells)
    codes = np.array([places.setdefault(label, len(places)) for label in labels.values])
    if len(places) > 2 * MAX_CLASSES or math.inf in places or -math.inf in places:
        raise TableError(
            f"{name}: the true answers are not classes that this tree could give. "
            f"Name the right column with {option('target')}."
        )
    return codes[labels.codes], labels.codes >= 0
