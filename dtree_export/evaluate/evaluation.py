"""Scores a tree on a table that has the true answers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError, notice, option
from dtree_export.model.columns import Value, as_text
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import MAX_CLASSES, Model
from dtree_export.predict.batch import open_stream
from dtree_export.predict.router import Router
from dtree_export.support.alignment import aligned, width
from dtree_export.support.formatting import counted, percent, visible
from dtree_export.tables.columns import Categories, Numbers
from dtree_export.tables.options import TableOptions

# Past these, the text shows the largest classes and the most frequent mistakes.
_MOST_LISTED = 30
_WIDEST_MATRIX = 100


@dataclass(frozen=True)
class ClassScore:
    """Precision is None for a label that is never predicted, and recall for one never true."""

    label: Value
    rows: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A tree's scores. Those of the other task are None or empty."""

    target: str
    rows: int
    accuracy: float | None = None
    # The accuracy of always answering the table's most common label.
    baseline: float | None = None
    classes: tuple[ClassScore, ...] = ()
    # Rows by true label, then by predicted label, both in the order of `classes`.
    confusion: tuple[tuple[int, ...], ...] = ()
    # None also if every true answer is the same.
    r2: float | None = None
    mae: float | None = None
    rmse: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as JSON data."""
        head = {"target": self.target, "rows": self.rows}
        if self.accuracy is None:
            return head | {"r2": self.r2, "mae": self.mae, "rmse": self.rmse}
        return head | {
            "accuracy": self.accuracy,
            "baseline": self.baseline,
            "classes": [dict(vars(score)) for score in self.classes],
            "confusion": [list(row) for row in self.confusion],
        }

    def __str__(self) -> str:
        head = f"{visible(self.target)}, {counted(self.rows, 'row')}"
        if self.accuracy is None:
            scores = {"R²": self.r2, "MAE": self.mae, "RMSE": self.rmse}
            cells = [[name, "-" if x is None else f"{x:.6g}"] for name, x in scores.items()]
            return "\n".join([head, *aligned(cells, "<>")])
        common = max(self.classes, key=lambda score: score.rows)
        summary = [
            head,
            f"Accuracy {_share(self.accuracy)}, against {_share(self.baseline)} for always "
            f"answering {_label(common)}",
        ]
        return "\n\n".join(
            map("\n".join, (summary, _class_lines(self), _confusion_lines(self)))
        ).strip()

    def __repr__(self) -> str:
        return str(self)


def _share(share: float | None) -> str:
    return "-" if share is None else percent(share, 1)


def _label(score: ClassScore) -> str:
    return visible(as_text(score.label))


def _class_lines(scores: Evaluation) -> list[str]:
    shown = list(scores.classes)
    if rest := max(0, len(shown) - _MOST_LISTED):
        shown = sorted(shown, key=lambda score: -score.rows)[:_MOST_LISTED]
    cells = [[_label(s), f"{s.rows:,}", _share(s.precision), _share(s.recall)] for s in shown]
    lines = aligned([["class", "rows", "precision", "recall"], *cells], "<>>>")
    return lines + [f"… and {rest:,} more, which --json lists"] * bool(rest)


def _confusion_lines(scores: Evaluation) -> list[str]:
    labels = [_label(score) for score in scores.classes]
    if len(labels) <= _MOST_LISTED:
        pairs = zip(labels, scores.confusion, strict=True)
        cells = [[label, *(f"{rows:,}" for rows in row)] for label, row in pairs]
        lines = aligned([["true \\ predicted", *labels], *cells], "<" + ">" * len(labels))
        if width(lines[0]) <= _WIDEST_MATRIX:
            return lines
    mistakes = np.array(scores.confusion)  # (classes, classes)
    np.fill_diagonal(mistakes, 0)
    worst = np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_LISTED]
    places = zip(*np.unravel_index(worst, mistakes.shape), strict=True)
    cells = [[labels[a], labels[b], f"{mistakes[a, b]:,}"] for a, b in places if mistakes[a, b]]
    lines = aligned([["true", "predicted", "rows"], *cells], "<<>")
    return ["The most frequent mistakes (--json has the whole matrix):", *lines] if cells else []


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
    if model.is_regression:
        return _regression(model.target.name, truth, predicted, name)
    return _classification(model.target.name, list(places), truth, predicted)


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
    rows = len(truth)
    matrix = tuple(map(tuple, confusion.tolist()))
    return Evaluation(target, rows, sum(right) / rows, max(true) / rows, classes, matrix)


def _regression(target: str, truth: NDArray[Any], predicted: NDArray[Any], name: str) -> Evaluation:
    if not np.isfinite(truth).all():
        raise TableError(f"{name}: a true answer in {target!r} is infinite. Mend or remove it.")
    # Scaling by a power of two is exact, and keeps the squares of huge numbers finite.
    scale = 2.0 ** (math.frexp(max(np.abs(truth).max(), np.abs(predicted).max()))[1] - 1)
    errors = truth / scale - predicted / scale
    squared, spread = float(np.mean(errors**2)), float(np.var(truth / scale))
    return Evaluation(
        target,
        len(truth),
        r2=1 - squared / spread if spread and truth.min() < truth.max() else None,
        mae=float(np.abs(errors).mean()) * scale,
        rmse=math.sqrt(squared) * scale,
    )
