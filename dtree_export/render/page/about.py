"""The words that tell a reader what a tree does, and how to read its figures."""

from dtree_export.model import figures
from dtree_export.model.columns import as_text
from dtree_export.model.importance import ignored, importance
from dtree_export.model.tree import Model
from dtree_export.render.picture.palette import turning_rate
from dtree_export.support.formatting import listed, percent, visible


def about(model: Model) -> str:
    target, labels = visible(model.target.name), [visible(as_text(x)) for x in model.target.values]
    if model.is_regression:
        kind = "a number"
    else:
        kind = " or ".join(labels) if len(labels) <= 3 else f"one of {len(labels):,} classes"
    used = [visible(name) for name in importance(model)[1]]
    basis = f"from {listed(used)}" if used else "with one answer for every row"
    unused = [visible(name) for name in ignored(model)]
    sentences = [
        f"This tree predicts {target} ({kind}) {basis}.",
        f"It ignores {listed(unused)}." if unused else "",
        _figures(model),
        figures.WEIGHTED if model.root.stats.weights else "",
        _costs(model) if model.target.costs else "",
    ]
    return " ".join(filter(None, sentences))


def _figures(model: Model) -> str:
    if model.is_regression:
        text = "A box's colour shows its answer."
        if any(node.stats.spread is not None for node in model.nodes):
            text += " ± is the standard deviation of its training rows."
        return text
    if not model.root.stats.shares:
        return "It has no counts of training rows."
    if model.positive is None:
        return "A percentage is the share of a leaf's training rows that have its answer."
    fact = f"{visible(model.target.name)} = {visible(as_text(model.positive))}"
    return f"A percentage, and a box's shade, give the share of its training rows with {fact}."


def _costs(model: Model) -> str:
    if model.positive is None:
        return figures.costs(model)
    label, rate = visible(as_text(model.positive)), percent(turning_rate(model))
    return f"{figures.costs(model)} So {label} is the cheaper answer above a rate of {rate}."
