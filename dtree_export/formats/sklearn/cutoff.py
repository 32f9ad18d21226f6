"""Labels a tree's nodes by a decision threshold on one class's probability."""

from dataclasses import replace
from typing import Any, NamedTuple

from dtree_export.formats.sklearn.raw_features import as_value
from dtree_export.formats.sklearn.trees import is_ours
from dtree_export.model.tree import Model, Node


class Cutoff(NamedTuple):
    """The class `positive`, or else the second, is the answer from this probability up."""

    probability: float
    positive: Any


def with_cutoff(model: Model, estimator: Any, cutoff: Cutoff) -> Model:
    """Return the estimator's model, with the labels that the cutoff gives."""
    classes = estimator.classes_.tolist()
    place = 1 if cutoff.positive is None else classes.index(cutoff.positive)
    negative, positive = (as_value(classes[at], "target") for at in (1 - place, place))
    probabilities = _node_probabilities(estimator, model, place)

    def relabelled(node: Node) -> Node:
        is_positive = probabilities[model.number(node) - 1] >= cutoff.probability
        children = tuple([relabelled(child) for child in node.children])
        return node._replace(prediction=positive if is_positive else negative, children=children)

    # The cost at which `refit` draws the same line.
    least = float(cutoff.probability)
    costs = {positive: (1 - least) / least} if 0 < least < 1 and least != 0.5 else {}
    target = replace(model.target, positive=positive, costs=costs)
    return replace(model, target=target, root=relabelled(model.root))


def _node_probabilities(estimator: Any, model: Model, place: int) -> list[float]:
    """Return `predict_proba` of one class at each node, to the last bit, in the file's order."""
    if is_ours(estimator):
        label = as_value(estimator.classes_[place], "target")
        return [(model.probabilities(node) or {}).get(label, 0) for node in model.nodes]
    tree, stack, probabilities = estimator.tree_, [0], []
    values, lefts, rights = tree.value, tree.children_left, tree.children_right
    while stack:
        index = stack.pop()
        probabilities.append(values[index, 0, place])
        if lefts[index] >= 0:
            stack += [rights[index], lefts[index]]
    return probabilities
