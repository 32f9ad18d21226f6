"""Scores a tree on a table that has the true answers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError, notice, option
from dtree_export.evaluate.evaluation import ClassScore, Evaluation
from dtree_export.evaluate.metrics import accuracy, regression_scores
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import MAX_CLASSES, Model
from dtree_export.predict.batch import open_stream
from dtree_export.predict.router import Router
from dtree_export.support.formatting import counted
from dtree_export.tables.columns import Categories, Numbers
from dtree_export.tables.options import TableOptions


def evaluate(model: Model, data: Any, unseen: Unseen, options: TableOptions) -> Evaluation:
    """Score a tree on the rows that have a true answer."""
    router = Router(model)
    answers = [node.prediction for node in model.nodes]
    places = dict(model.target.positions)
    by_node = (
        np.array(answers, float) if model.is_regression else np.array([places[a] for a in answers])
    )
    truths, predictions, rows = [np.zeros(0, by_node.dtype)], [np.zeros(0, by_node.dtype)], 0
    with open_stream(model, data, unseen, options, labels=True) as stream:
        name = stream.source.name
        for _, batch in stream.batches:
            assert batch.labels is not None
            truth, known = _truth(batch.labels, places, name)
            truths.append(truth[known])
            predictions.append(by_node[router.route(batch.columns, batch.rows)[known]])
            rows += batch.rows
    truth, predicted = np.concatenate(truths), np.concatenate(predictions)
    if not len(truth):
        raise TableError(f"{name} has no row with a true answer in {model.target.name!r}.")
    if rows > len(truth):
        notice(f"Left out {counted(rows - len(truth), 'row')} with no target.")
    target = model.target.name
    if not model.is_regression:
        return _classification(target, list(places), truth, predicted)
    if not np.isfinite(truth).all():
        raise TableError(f"{name}: a true answer in {target!r} is infinite. Mend or remove it.")
    r2, mae, rmse = regression_scores(truth, predicted)
    return Evaluation(target, len(truth), r2=r2, mae=mae, rmse=rmse)


def _truth(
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


def _classification(
    target: str, labels: list[Value], truth: NDArray[Any], predicted: NDArray[Any]
) -> Evaluation:
    size = len(labels)
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right, true, said = (
        x.tolist() for x in (confusion.diagonal(), confusion.sum(1), confusion.sum(0))
    )
    classes = tuple(
        ClassScore(label, rows, hits / times if times else None, hits / rows if rows else None)
        for label, hits, rows, times in zip(labels, right, true, said, strict=True)
    )
    rows, score = len(truth), accuracy(truth, predicted)
    matrix = tuple(map(tuple, confusion.tolist()))
    return Evaluation(
        target, rows, score, baseline=max(true) / rows, classes=classes, confusion=matrix
    )
