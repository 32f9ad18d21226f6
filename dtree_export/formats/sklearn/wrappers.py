"""Takes a fitted model apart into its transformers, its tree and its decision threshold."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from dtree_export.formats.sklearn.cutoff import Cutoff
from dtree_export.formats.sklearn.refusal import is_stock, refuse, refuse_unfitted
from dtree_export.formats.sklearn.steps import is_passthrough


class Parts(NamedTuple):
    steps: list[Any]
    estimator: Any
    cutoff: Cutoff | None


def _flattened(named_steps: list[tuple[str, Any]]) -> Iterator[Any]:
    for _, step in named_steps:
        if type(step) is Pipeline:
            yield from _flattened(step.steps)
        elif not is_passthrough(step):
            yield step


def unwrapped(fitted: Any) -> Parts:
    steps: list[Any] = []
    cutoffs = []
    while True:
        kind = type(fitted)
        if kind is Pipeline:
            steps += _flattened(fitted.steps[:-1])
            fitted = fitted.steps[-1][1]
        elif kind is FrozenEstimator:
            fitted = fitted.estimator
        elif kind is FixedThresholdClassifier:
            is_auto = fitted.threshold == "auto"
            cutoffs.append(Cutoff(0.5 if is_auto else fitted.threshold, fitted.pos_label))
            fitted = getattr(fitted, "estimator_", fitted.estimator)
        elif kind is TunedThresholdClassifierCV:
            if not hasattr(fitted, "estimator_"):
                refuse_unfitted(fitted)
            cutoffs.append(Cutoff(fitted.best_threshold_, fitted._curve_scorer._get_pos_label()))
            fitted = fitted.estimator_
        elif is_stock(fitted, BaseSearchCV):
            if not fitted.refit:
                refuse(f"a {kind.__name__} with refit=False", "Fit its best parameters first.")
            if not hasattr(fitted, "best_estimator_"):
                refuse_unfitted(fitted)
            fitted = fitted.best_estimator_
        else:
            # The outermost threshold sees only the probabilities of those within it.
            return Parts(steps, fitted, cutoffs[0] if cutoffs else None)
