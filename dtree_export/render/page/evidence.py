"""Words the evidence for the page, whose script only lays it out."""

import math
from typing import Any

from dtree_export.evaluate.curves import Point
from dtree_export.evaluate.distributions import MOST_SPLITS, Distribution
from dtree_export.evaluate.evaluation import Evaluation, class_cells, mistake_cells
from dtree_export.evaluate.evidence import Evidence
from dtree_export.evaluate.leaf_table import leaf_cells, leaf_title
from dtree_export.model.columns import Value, as_text
from dtree_export.model.figures import rounded
from dtree_export.model.tree import Model
from dtree_export.render.picture.palette import ClassPalette, Palette, Swatch
from dtree_export.support.formatting import counted, percent, visible

_WIDEST_MATRIX = 30
_MEANINGS = {
    "accuracy": "The share of rows that get their true answer.",
    "AUC": "How often a row of a class is ranked above one that is not. 1 is best.",
    "log loss": "How surprising the true answers are to the probabilities. 0 is best.",
    "Brier": "The mean squared error of the probabilities. 0 is best.",
    "cost": "The mean cost of a row's mistake, by the tree's costs. 0 is best.",
    "R²": "The share of the variance that the tree explains. 1 is best.",
    "MAE": "The mean size of an error. 0 is best.",
    "RMSE": "The root of the mean squared error. 0 is best.",
}


def evidence_data(model: Model, evidence: Evidence, palette: Palette) -> dict[str, Any]:
    scores = evidence.scores
    labels = [each.label for each in scores.classes]

    def swatch(label: Value | None) -> Swatch:
        if isinstance(palette, ClassPalette):
            return palette.swatch(label) if label is not None else Swatch("#4f5a68")
        return Swatch("#3f90da")

    is_small = len(labels) <= _WIDEST_MATRIX
    return {
        "origin": _origin(evidence),
        "isFlattering": evidence.origin == "training",
        "baseline": _baseline(model, scores),
        "scores": _score_cells(scores, evidence.baseline),
        "classRows": [each.rows for each in scores.classes],
        "labels": [(swatch(x), _name(x)) for x in labels] or [(swatch(None), "rows")],
        "confusion": scores.confusion if labels and is_small else None,
        "mistakes": None if is_small else mistake_cells(scores),
        "classes": class_cells(scores) if labels else None,
        "gains": [(swatch(label), _name(label), points) for label, points in evidence.gains],
        "calibration": [_point(model, point) for point in evidence.calibration],
        "rate": _rate(model),
        "leafTitle": leaf_title(scores.leaves),
        "leaves": leaf_cells(scores.leaves),
        "distributions": {at: _distribution(x) for at, x in evidence.distributions.items()},
        "mostSplits": MOST_SPLITS,
    }


def _name(label: Value | None) -> str:
    return "" if label is None else visible(as_text(label))


def _rate(model: Model) -> str:
    if model.is_regression:
        return f"mean {visible(model.target.name)}"
    return "share right" if model.positive is None else f"rate of {_name(model.positive)}"


def _origin(evidence: Evidence) -> str:
    rows = counted(evidence.scores.rows, "row") + " (weighted)" * evidence.scores.is_weighted
    if evidence.origin == "holdout":
        return f"Scored on {rows} held out of training."
    if evidence.origin == "renewal":
        return (
            f"Scored on {rows} held out of this retraining. "
            "The splits that it kept may have seen them, which would flatter the tree."
        )
    table = f"Scored on {rows} of {visible(evidence.name or 'a table')}."
    if evidence.origin == "training":
        return f"{table} These appear to be the training rows, so the scores flatter the tree."
    return f"{table} The scores hold for new rows only if the tree was not trained on these."


def _baseline(model: Model, scores: Evaluation) -> str:
    if model.is_regression:
        return "The baseline always answers these rows' mean."
    return (
        f"The baseline always answers {_name(scores.majority)}"
        f"{' (for cost, the cheapest class)' * scores.has_costs}, "
        "and takes these rows' shares as its probabilities."
    ) + " This tree aims at a low cost, and may give up accuracy for it." * scores.has_costs


def _score_cells(scores: Evaluation, baseline: Evaluation) -> list[list[str]]:
    if scores.accuracy is None:
        first = ["R²", "-", "-"] if scores.r2 is None else ["R²", f"{scores.r2:.3f}", "0.000"]
    else:
        first = ["accuracy", percent(scores.accuracy, 1), percent(scores.baseline or 0, 1)]
    others = baseline.further_scores()
    table = [first] + [
        [title, *(rounded(x, 4) if scores.accuracy is None else f"{x:.3f}" for x in pair)]
        for title, own in scores.further_scores().items()
        for pair in [(own, others[title])]
    ]
    return [["score", "tree", "baseline", "meaning"], *([*x, _MEANINGS[x[0]]] for x in table)]


def _point(model: Model, point: Point) -> dict[str, Any]:
    predicted, actual = (
        rounded(x) if model.is_regression else percent(x, 1)
        for x in (point.predicted, point.actual)
    )
    name = f"#{point.nodes[0]}" if len(point.nodes) == 1 else f"{len(point.nodes):,} leaves"
    text = f"{name}, {counted(point.rows, 'row')}: predicted {predicted}, actual {actual}"
    # An interval of huge numbers can overflow, and JSON has no infinity.
    ends = [x for x in (point.low, point.high) if x is not None and math.isfinite(x)]
    return {
        "name": name if len(point.nodes) == 1 else "",
        "text": text,
        "rows": point.rows,
        "x": point.predicted,
        "y": point.actual,
        "interval": ends if len(ends) == 2 else [],
    }


def _distribution(found: Distribution) -> dict[str, Any]:
    return {
        "bins": [
            (visible(name), list(rows.items()), mean and float(rounded(mean, 4)), child)
            for name, rows, mean, child in found.bins
        ],
        "ends": found.ends,
        "below": found.below,
        "hasMissing": found.has_missing,
    }
