"""What training did, in a few lines."""

from collections.abc import Callable
from functools import partial

from dtree_export.errors import notice
from dtree_export.model.columns import as_text
from dtree_export.model.tree import MAX_DEPTH, Model, Node
from dtree_export.support.arrays import Flags
from dtree_export.support.formatting import counted, listed, percent
from dtree_export.training.grow.tree_arrays import Forest
from dtree_export.training.learner import Learner


def describe(
    learner: Learner,
    model: Model,
    nodes: list[Node],
    forest: Forest,
    is_split: Flags,
    held_out_loss: float | None,
) -> str:
    """Return the summary. `held_out_loss` is the mean of `folds.losses`, if there were folds."""
    table, target = learner.table, model.target
    is_leaf = forest.remaining(is_split) & ~is_split
    leaves = int(is_leaf.sum())
    depth = sum(bool(is_leaf[cut.children.start :].any()) for cut in forest.cuts)
    kind = "a number" if model.is_regression else counted(len(target.values), "class", "classes")
    lines = [
        f"Target: {target.name} ({kind}), from {counted(table.rows, 'row')} "
        f"and {counted(len(table.features), 'feature')}.",
        *table.notes,
        f"Tree: {learner.algorithm}, {counted(leaves, 'leaf', 'leaves')}, depth {depth}.",
        *_scores(learner, model, forest, float(forest.loss[is_leaf].sum()), held_out_loss),
    ]
    if len(forest.cuts) == MAX_DEPTH == depth and learner.options.get("max_depth") != MAX_DEPTH:
        notice(f"The tree stopped growing at the limit of {MAX_DEPTH} splits on a path.")
    options = learner.options
    is_one_leaf_asked = options.get("max_leaves") == 1 or options.get("max_depth") == 0
    if learner.pruner != "none" and not is_one_leaf_asked:
        _tell_of_lost_classes(learner, model, nodes)
    return "\n".join(lines)


def _scores(
    learner: Learner, model: Model, forest: Forest, loss: float, held_out_loss: float | None
) -> list[str]:
    weighted = "" if learner.table.weights is None else " (weighted)"
    form: Callable[[float], str]
    if model.is_regression:
        measure, form = f"R²{weighted}", "{:.3f}".format
        score, baseline = 1 - loss / (forest.loss[0] or 1), "always the mean: 0"
    else:
        measure, form = f"accuracy{weighted}", partial(percent, digits=1)
        score, majority = (1 - amount / forest.weight[0] for amount in (loss, forest.loss[0]))
        baseline = f"majority baseline, always {as_text(model.root.prediction)}: {form(majority)}"
    training = f"Training {measure}: {form(score)} ({baseline})."
    if held_out_loss is None:
        return [f"{training} For new rows, use --cv 5."]
    return [
        training,
        f"Cross-validated {measure}, {learner.options.get('cv')} folds: {form(1 - held_out_loss)}.",
    ]


def _tell_of_lost_classes(learner: Learner, model: Model, nodes: list[Node]) -> None:
    answers = {node.prediction for node in nodes if not node.children}
    counts = model.root.stats.counts or {}
    lost = [f"{as_text(x)} ({counted(counts[x], 'row')})" for x in counts if x not in answers]
    if lost:
        remedy = (
            "For a fuller tree, use --prune none."
            if learner.options.get("class_weight")
            else "To make each class count alike, use --class-weight balanced."
        )
        notice(f"The tree never predicts {listed(lost)}. {remedy}")
