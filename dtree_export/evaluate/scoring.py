"""Scores rows that have gone down a tree, from `evaluate`'s table or from training's folds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.evaluate.evaluation import ClassScore, Evaluation
from dtree_export.evaluate.metrics import accuracy, probability_scores, regression_scores
from dtree_export.model.columns import Value
from dtree_export.model.tree import Model, Node
from dtree_export.support.arrays import Floats, Ints


class Groups(NamedTuple):
    """Makes each line of a `Routed` stand for some rows. Its weight is then their total."""

    rows: Ints
    # The sum of the squares of their weights.
    squares: Floats
    is_weighted: bool


class Routed(NamedTuple):
    """Rows that have a true answer, and the node at which each stops."""

    model: Model
    nodes: Sequence[Node]
    stops: Ints  # (rows,), places in `nodes`
    # The model's classes, and then any others that the rows have. Empty for regression.
    labels: Sequence[Value]
    truth: NDArray[Any]  # (rows,), places in `labels`, or numbers
    weights: Floats | None = None
    groups: Groups | None = None

    @property
    def rows(self) -> Ints | None:
        """The rows that each line stands for, if not one."""
        return self.groups.rows if self.groups else None


def unit_of(amounts: Floats) -> float:
    """Return a power of two near the largest amount. Dividing by it rounds nothing."""
    return 2.0 ** (math.frexp(amounts.max())[1] - 1)


def score(parts: Sequence[Routed], *, probabilities: bool = True) -> Evaluation:
    """Score the rows of all the parts as one table. The parts must share their labels."""
    model, labels = parts[0].model, parts[0].labels
    truth = np.concatenate([part.truth for part in parts])
    given = [part.weights for part in parts if part.weights is not None]
    # Scaled down, no weights are too large to add up.
    weights = np.concatenate(given) / max(map(unit_of, given)) if given else None
    offsets = np.cumsum([0, *(len(part.nodes) for part in parts)])
    stops = np.concatenate([part.stops + at for part, at in zip(parts, offsets, strict=False)])
    answers = [node.prediction for part in parts for node in part.nodes]
    head, rows = Evaluation(model.target.name, len(truth), is_weighted=weights is not None), None
    if groups := [part.groups for part in parts if part.groups]:
        rows = np.concatenate([each.rows for each in groups])
        head = replace(head, rows=int(rows.sum()), is_weighted=groups[0].is_weighted)
    if model.is_regression:
        r2, mae, rmse = regression_scores(truth, np.array(answers, float)[stops], weights)
        return replace(head, r2=r2, mae=mae, rmse=rmse)
    codes, truth = {label: code for code, label in enumerate(labels)}, truth.astype(np.intp)
    predicted = np.array([codes[answer] for answer in answers])[stops]
    costs = np.array([model.target.costs.get(label, 1) for label in labels], float)
    scores = replace(
        _class_scores(head, labels, truth, predicted, weights, rows),
        cost=float(np.average(costs[truth] * (truth != predicted), weights=weights)),
        has_costs=bool(model.target.costs),
    )
    if not probabilities:
        return scores
    nodes = [(part.model, node) for part in parts for node in part.nodes]
    reached = np.bincount(stops, minlength=len(nodes)) > 0
    tables = [nodes[at][0].probabilities(nodes[at][1]) or {} for at in np.flatnonzero(reached)]
    if not all(tables):
        return scores
    by_code = [{codes[label]: chance for label, chance in table.items()} for table in tables]
    auc, log_loss, brier = probability_scores(
        truth, (reached.cumsum() - 1)[stops], by_code, weights
    )
    # Of two classes, the usual Brier score looks at one.
    return replace(scores, auc=auc, log_loss=log_loss, brier=brier / (2 if len(labels) == 2 else 1))


def _class_scores(
    head: Evaluation,
    labels: Sequence[Value],
    truth: Ints,
    predicted: Ints,
    weights: Floats | None,
    sizes: Ints | None,
) -> Evaluation:
    size, cells = len(labels), truth * len(labels) + predicted
    counts, amounts = (
        np.bincount(cells, each, size**2).reshape(size, size) for each in (sizes, weights)
    )
    confusion: Ints = counts.astype(int)
    facts = (confusion.sum(1), amounts.diagonal(), amounts.sum(1), amounts.sum(0))
    classes = tuple(
        ClassScore(label, rows, right / said if said else None, right / true if true else None)
        for label, rows, right, true, said in zip(labels, *(x.tolist() for x in facts), strict=True)
    )
    return replace(
        head,
        accuracy=accuracy(truth, predicted, weights),
        baseline=float(amounts.sum(1).max() / amounts.sum()),
        majority=labels[int(amounts.sum(1).argmax())],
        classes=classes,
        confusion=tuple(tuple(row) for row in confusion.tolist()),
    )
