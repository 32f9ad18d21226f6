"""A tree's scores on a table, as data and as text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_export.model.columns import Value, as_text
from dtree_export.support.alignment import aligned, width
from dtree_export.support.formatting import counted, percent, visible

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
            table = [[name, "-" if x is None else f"{x:.6g}"] for name, x in scores.items()]
            return "\n".join([head, *aligned(table, "<>")])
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
    table = [[_label(s), f"{s.rows:,}", _share(s.precision), _share(s.recall)] for s in shown]
    lines = aligned([["class", "rows", "precision", "recall"], *table], "<>>>")
    return lines + [f"… and {rest:,} more, which --json lists"] * bool(rest)


def _confusion_lines(scores: Evaluation) -> list[str]:
    labels = [_label(score) for score in scores.classes]
    if len(labels) <= _MOST_LISTED:
        pairs = zip(labels, scores.confusion, strict=True)
        table = [[label, *(f"{rows:,}" for rows in row)] for label, row in pairs]
        lines = aligned([["true \\ predicted", *labels], *table], "<" + ">" * len(labels))
        if width(lines[0]) <= _WIDEST_MATRIX:
            return lines
    mistakes = np.array(scores.confusion)  # (classes, classes)
    np.fill_diagonal(mistakes, 0)
    worst = np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_LISTED]
    places = zip(*np.unravel_index(worst, mistakes.shape), strict=True)
    table = [[labels[a], labels[b], f"{mistakes[a, b]:,}"] for a, b in places if mistakes[a, b]]
    lines = aligned([["true", "predicted", "rows"], *table], "<<>")
    return ["The most frequent mistakes (--json has the whole matrix):", *lines] if table else []
