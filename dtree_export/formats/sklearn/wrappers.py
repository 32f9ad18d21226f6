"""Takes a fitted model apart into its transformers, its tree and its decision threshold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from dtree_export.formats.sklearn.refusal import is_stock, refuse, refuse_unfitted
from dtree_export.formats.sklearn.steps import is_passthrough
from dtree_export.model.columns import Value
from dtree_export.model.tree import Model, Node


class Cutoff(NamedTuple):
    """The class `positive`, or else the second, is the answer from this probability up."""

    probability: float
    positive: Any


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


def with_cutoff(model: Model, cutoff: Cutoff, classes: list[Value], chances: list[float]) -> Model:
    """Label the nodes anew, given the positive class last, and each node's probability of it."""
    negative, positive = classes

    def relabelled(node: Node) -> Node:
        is_positive = chances[model.number(node) - 1] >= cutoff.probability
        children = tuple([relabelled(child) for child in node.children])
        return node._replace(prediction=positive if is_positive else negative, children=children)

    # The cost at which `refit` draws the same line.
    least = float(cutoff.probability)
    costs = {positive: (1 - least) / least} if 0 < least < 1 and least != 0.5 else {}
    target = replace(model.target, positive=positive, costs=costs)
    return replace(model, target=target, root=relabelled(model.root))
