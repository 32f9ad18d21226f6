"""What training did, in a few lines."""

import math
from collections.abc import Mapping, Sequence

from dtree_export.errors import option
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.scoring import score
from dtree_export.model.columns import as_text
from dtree_export.model.figures import leaves
from dtree_export.model.tree import Model
from dtree_export.support.formatting import counted, listed, percent
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.grow.grower import Grower
from dtree_export.training.learner import Learner
from dtree_export.training.report.validation import with_truth


def size_and_depth(grower: Grower, built: BuiltTree) -> tuple[int, int]:
    """Walking the model for these would slow down an unpruned fit."""
    start, subtree, tree = grower.start.model, built.subtree, built.subtree.tree
    size = start.leaves + int((tree.child_count[subtree.is_inner] - 1).sum())
    return size, max(start.depth, int(tree.depth[subtree.remains].max()))


def describe(
    learner: Learner, grower: Grower, built: BuiltTree, honest: Mapping[str, Evaluation]
) -> str:
    """Return the summary. `honest` has the scores on unseen rows, by a title with a gap."""
    rows = with_truth(grower, built.model, grower.rows, built.nodes, built.stops)
    own = score([rows], probabilities=False)
    return describe_counted(learner, built.model, size_and_depth(grower, built), own, honest)


def describe_counted(
    learner: Learner,
    model: Model,
    shape: tuple[int, int],
    own: Evaluation,
    honest: Mapping[str, Evaluation],
    notes: Sequence[str] = (),
) -> str:
    """Return the summary of a tree, given its size and depth, and its scores on its `own` rows."""
    task, table, options = learner.task, learner.task.table, learner.options
    measure = ("R²" if own.accuracy is None else "accuracy") + " (weighted)" * own.is_weighted
    size, depth = shape
    lines = [
        f"Target: {model.target.name} ({task.description}), from "
        f"{counted(own.rows, 'row')} and {counted(len(table.features), 'feature')}.",
        *table.notes,
        *notes,
        f"Tree: {learner.name}, {leaves(size)}, depth {depth}.",
        *(f"{title.format(measure)}: {_all_figures(scores)}." for title, scores in honest.items()),
        f"Training {measure}: {_figure(own)} ({_baseline(own)})."
        + f" For new rows, use {option('cv', 5)}." * (not honest),
    ]
    if own.has_costs:
        lines.append(_costs(model, own))
    is_one_leaf_asked = options.get("max_leaves") == 1 or options.get("max_depth") == 0
    return "\n".join(lines + ([] if is_one_leaf_asked else _lost_classes(model, own)))


def _figure(scores: Evaluation) -> str:
    if scores.accuracy is None:
        return f"{1 if scores.r2 is None else scores.r2:z.3f}"
    return percent(scores.accuracy, 1)


def _all_figures(scores: Evaluation) -> str:
    form = ".4g" if scores.accuracy is None else ".3f"
    further = ", ".join(f"{title} {x:{form}}" for title, x in scores.further_scores().items())
    return "; ".join(filter(None, [_figure(scores), further]))


def _baseline(scores: Evaluation) -> str:
    if scores.baseline is None:
        return "always the mean: 0"
    return f"majority baseline, always {as_text(scores.majority)}: {percent(scores.baseline, 1)}"


def _costs(model: Model, own: Evaluation) -> str:
    """A tree with costs gives up accuracy on purpose, so this is the figure to judge it by."""
    shares, costs = model.root.stats.shares or {}, model.target.costs
    at_stake = [share * costs.get(label, 1) for label, share in shares.items()]
    return (
        f"Training cost: {own.cost:.3f} a row (the best single answer: "
        f"{sum(at_stake) - max(at_stake):.3f})."
    )


def _lost_classes(model: Model, own: Evaluation) -> list[str]:
    """Name the classes that are never predicted, and what would make the tree flag the largest."""
    lost = sorted((x for x in own.classes if x.rows and x.precision is None), key=lambda x: -x.rows)
    if not lost:
        return []
    label, name = lost[0].label, as_text(lost[0].label)
    ends = ((node, model.probabilities(node) or {}) for node in model.nodes if not node.children)
    leaf, chances = max(ends, key=lambda pair: pair[1].get(label, 0))
    names = listed([f"{as_text(x.label)} ({counted(x.rows, 'row')})" for x in lost])
    if not chances.get(label):
        return [f"The tree never predicts {names}."]
    # A leaf answers with the class whose probability times its cost is the greatest.
    even = chances[leaf.prediction] * model.target.costs.get(leaf.prediction, 1) / chances[label]
    cost = _just_above(even)
    remedy = option("cost", {label: cost})
    return [
        f"The tree never predicts {names}. The riskiest leaf for {name} is node "
        f"{model.number(leaf)}, at {percent(chances[label], 1)}: {remedy} would flag it."
    ]


def _just_above(number: float) -> float:
    """Return the next number of two digits."""
    unit = 10.0 ** (math.floor(math.log10(number)) - 1)
    above = float(f"{(math.floor(number / unit + 1e-9) + 1) * unit:.2g}")
    return int(above) if above >= 10 else above
