"""What training did, in a few lines."""

from typing import Any

from numpy.typing import NDArray

from dtree_export.errors import notice, option
from dtree_export.model.columns import as_text
from dtree_export.model.figures import leaves
from dtree_export.model.tree import MAX_DEPTH, Model
from dtree_export.support.formatting import counted, listed
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.learner import Learner


def describe(learner: Learner, built: BuiltTree, out_of_fold: NDArray[Any] | None) -> str:
    """Return the summary. `out_of_fold` has each row's prediction, if there were folds."""
    task, table, options, model = learner.task, learner.task.table, learner.options, built.model
    measure = task.score_name + ("" if table.weights is None else " (weighted)")
    score = task.score(task.predictions(built.nodes).take(built.stops))
    # Walking the model for its size would slow down an unpruned fit.
    start, subtree, tree = learner.grower.start.model, built.subtree, built.subtree.tree
    size = start.leaves + int((tree.child_count[subtree.is_inner] - 1).sum())
    depth = max(start.depth, int(tree.depth[subtree.remains].max()))
    lines = [
        f"Target: {model.target.name} ({task.description}), from {counted(table.rows, 'row')} "
        f"and {counted(len(table.features), 'feature')}.",
        *table.notes,
        f"Tree: {learner.name}, {leaves(size)}, depth {depth}.",
        f"Training {measure}: {score} ({task.baseline(model.root)}).",
    ]
    if out_of_fold is None:
        lines[-1] += f" For new rows, use {option('cv', 5)}."
    else:
        score = task.score(out_of_fold)
        lines.append(f"Cross-validated {measure}, {options.get('cv')} folds: {score}.")
    if depth == MAX_DEPTH != options.get("max_depth"):
        notice(f"The tree stopped growing at the limit of {MAX_DEPTH} splits on a path.")
    is_one_leaf_asked = options.get("max_leaves") == 1 or options.get("max_depth") == 0
    if learner.pruning != "none" and not is_one_leaf_asked:
        _tell_of_lost_classes(model, is_balanced=bool(options.get("class_weight")))
    return "\n".join(lines)


def _tell_of_lost_classes(model: Model, is_balanced: bool) -> None:
    answers = {node.prediction for node in model.nodes if not node.children}
    counts = model.root.stats.counts or {}
    if lost := [f"{as_text(x)} ({counted(counts[x], 'row')})" for x in counts if x not in answers]:
        remedy = (
            f"For a fuller tree, use {option('prune', 'none')}."
            if is_balanced
            else f"To make each class count alike, use {option('class_weight', 'balanced')}."
        )
        notice(f"The tree never predicts {listed(lost)}. {remedy}")
