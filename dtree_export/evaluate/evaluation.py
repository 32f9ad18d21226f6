"""A tree's scores on a table, as data and as text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_export.errors import OptionError, option
from dtree_export.evaluate.leaf_table import LeafScore, leaf_csv, leaf_lines
from dtree_export.model.columns import Value, as_text
from dtree_export.support.alignment import aligned, width
from dtree_export.support.formatting import counted, percent, visible

# Past these, the text shows the largest classes and the most frequent mistakes.
_MOST_LISTED = 30
_WIDEST_MATRIX = 100
_BEYOND_LABELS = {"auc": "AUC", "log_loss": "log loss", "brier": "Brier", "cost": "cost"}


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
    # The accuracy of always answering the table's most common label, `majority`.
    baseline: float | None = None
    classes: tuple[ClassScore, ...] = ()
    # Rows by true label, then by predicted label, both in the order of `classes`.
    confusion: tuple[tuple[int, ...], ...] = ()
    # These three need counts in the tree. `auc` is None also if every true answer is the same.
    auc: float | None = None
    log_loss: float | None = None
    brier: float | None = None
    # The mean cost of a row. Missing a class costs 1, unless the tree has costs.
    cost: float | None = None
    # None also if every true answer is the same.
    r2: float | None = None
    mae: float | None = None
    rmse: float | None = None
    # The share of rows that would have to change leaves to lie as in training, and how much of
    # that a fair sample of this size would show.
    leaf_shift: float | None = None
    leaf_shift_by_chance: float | None = None
    # A sentence for each of `require`'s conditions that is not met.
    unmet: tuple[str, ...] = ()
    # Filled in only under `by_leaf`.
    leaves: tuple[LeafScore, ...] = ()
    majority: Value = ""
    has_costs: bool = False
    is_weighted: bool = False

    @property
    def ok(self) -> bool:
        """Whether every condition of `require` is met."""
        return not self.unmet

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as JSON data."""
        is_regression = self.accuracy is None
        names = (
            ("r2", "mae", "rmse") if is_regression else ("accuracy", "baseline", *_BEYOND_LABELS)
        )
        found = {
            name: getattr(self, name)
            for name in ("target", "rows", *names, "leaf_shift", "leaf_shift_by_chance")
        }
        found |= {"unmet": list(self.unmet)} if self.unmet else {}
        if not is_regression:
            found["classes"] = [dict(vars(score)) for score in self.classes]
            found["confusion"] = [list(row) for row in self.confusion]
        return found | ({"leaves": [dict(vars(x)) for x in self.leaves]} if self.leaves else {})

    def to_csv(self) -> str:
        """Return the by-leaf table as CSV."""
        if not self.leaves:
            raise OptionError(f"The CSV is the table of leaves. Add {option('by_leaf', True)}.")
        return leaf_csv(self.leaves)

    def further_scores(self) -> dict[str, float]:
        """Return what is worth showing beside the accuracy or the R², by its title."""
        titles = _BEYOND_LABELS | {"mae": "MAE", "rmse": "RMSE"}
        shown = (name for name in titles if name != "cost" or self.has_costs)
        return {titles[name]: x for name in shown if (x := getattr(self, name)) is not None}

    def __str__(self) -> str:
        head = (
            f"{visible(self.target)}, {counted(self.rows, 'row')}{', weighted' * self.is_weighted}"
        )
        if self.accuracy is None:
            scores = {"R²": self.r2, **self.further_scores()}
            table = [[name, "-" if x is None else f"{x:.6g}"] for name, x in scores.items()]
            parts = [[head, *aligned(table, "<>")]]
        else:
            summary = [
                head,
                f"Accuracy {_share(self.accuracy)}, against {_share(self.baseline)} for always "
                f"answering {visible(as_text(self.majority))}",
                ", ".join(f"{title} {x:.3f}" for title, x in self.further_scores().items()),
            ]
            parts = [list(filter(None, summary)), _class_lines(self), _confusion_lines(self)]
        if self.leaf_shift is not None:
            parts[0].append(
                f"The leaves' shares of the rows have moved by {_share(self.leaf_shift)} since "
                f"training; chance alone gives about {_share(self.leaf_shift_by_chance)}"
            )
        parts += [leaf_lines(self.leaves)] if self.leaves else []
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def __repr__(self) -> str:
        return str(self)


def _share(share: float | None) -> str:
    return "-" if share is None else percent(share, 1)


def _label(score: ClassScore) -> str:
    return visible(as_text(score.label))


def class_cells(scores: Evaluation) -> list[list[str]]:
    """Return the table of classes, or of the largest, as texts with its titles first."""
    shown = list(scores.classes)
    if len(shown) > _MOST_LISTED:
        shown = sorted(shown, key=lambda score: -score.rows)[:_MOST_LISTED]
    table = [[_label(s), f"{s.rows:,}", _share(s.precision), _share(s.recall)] for s in shown]
    return [["class", "rows", "precision", "recall"], *table]


def _class_lines(scores: Evaluation) -> list[str]:
    lines, rest = aligned(class_cells(scores), "<>>>"), max(0, len(scores.classes) - _MOST_LISTED)
    return lines + [f"… and {rest:,} more, which --json lists"] * bool(rest)


def _confusion_lines(scores: Evaluation) -> list[str]:
    labels = [_label(score) for score in scores.classes]
    if len(labels) <= _MOST_LISTED:
        pairs = zip(labels, scores.confusion, strict=True)
        table = [[label, *(f"{rows:,}" for rows in row)] for label, row in pairs]
        lines = aligned([["true \\ predicted", *labels], *table], "<" + ">" * len(labels))
        if width(lines[0]) <= _WIDEST_MATRIX:
            return lines
    table = mistake_cells(scores)
    title = "The most frequent mistakes (--json has the whole matrix):"
    return [title, *aligned(table, "<<>")] if len(table) > 1 else []


def mistake_cells(scores: Evaluation) -> list[list[str]]:
    """Return the most frequent mistakes, as texts with their titles first."""
    labels = [_label(score) for score in scores.classes]
    mistakes = np.array(scores.confusion)  # (classes, classes)
    np.fill_diagonal(mistakes, 0)
    worst = np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_LISTED]
    places = zip(*np.unravel_index(worst, mistakes.shape), strict=True)
    table = [[labels[a], labels[b], f"{mistakes[a, b]:,}"] for a, b in places if mistakes[a, b]]
    return [["true", "predicted", "rows"], *table]
