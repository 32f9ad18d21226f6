"""The algorithms. Each is a choice of steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from dtree_export.model.tree import MAX_DEPTH
from dtree_export.tables.columns import Table
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.tree_arrays import Subtree, TreeArrays
from dtree_export.training.options import Goal, PrunerName, TaskName
from dtree_export.training.prepare.columns import codes_as_categories, sorted_values
from dtree_export.training.prune.cost_complexity import cost_complexity
from dtree_export.training.prune.cross_validation import prune_by_cross_validation
from dtree_export.training.prune.lookahead import prune_with_look_ahead
from dtree_export.training.prune.mdl_pruning import mdl_pruner, prune_for_size
from dtree_export.training.prune.risk_pruning import add_risk_splits
from dtree_export.training.split import scan
from dtree_export.training.split.criterion import Criterion, Entropy, Gini, SquaredError
from dtree_export.training.split.scores import (
    GAIN_RATIO,
    NET_BITS,
    NET_GAIN,
    NET_GAIN_BY_MERIT,
    Score,
)
from dtree_export.training.split.shapes import EACH_VALUE, ONE_VALUE, TWO_SETS, CategoryShape

Prune = Callable[[Grower, TreeArrays], Subtree]


@dataclass(frozen=True)
class Pruner:
    prune: Prune
    # Prunes the tree anew if the user names a size, and so has said what leaves are worth.
    before_leaf_limit: Prune | None = None
    uses_mdl: bool = False
    # Early stopping: a branch ends after this many splits in a row with no MDL gain.
    patience: int = MAX_DEPTH

    def keeping_risk(self) -> "Pruner":
        """Return the pruner that also keeps the splits that change only the probability."""
        widest = self.before_leaf_limit or self.prune
        return replace(
            self,
            prune=lambda grower, tree: add_risk_splits(self.prune(grower, tree)),
            before_leaf_limit=lambda grower, tree: add_risk_splits(widest(grower, tree), 0),
            uses_mdl=True,
        )


def _prune_for_size_with_room(grower: Grower, tree: TreeArrays) -> Subtree:
    return prune_for_size(grower, prune_with_look_ahead(grower, tree).tree, roomy=True)


_KEEP_ALL = Pruner(lambda grower, tree: Subtree(tree, tree.child_count > 0))
_KEEP_USEFUL = Pruner(lambda grower, tree: cost_complexity(tree, tree.loss))
_PESSIMISTIC = Pruner(
    lambda grower, tree: cost_complexity(tree, grower.task.pessimistic_loss(tree))
)
_MDL = Pruner(prune_for_size, lambda grower, tree: mdl_pruner(grower, tree)(0), uses_mdl=True)
# A parity of three features needs two splits that tell nothing before the third.
_LOOK_AHEAD = replace(_MDL, prune=prune_with_look_ahead, patience=3)
_KEEP_TELLING = Pruner(
    lambda grower, tree: Subtree(
        tree, _KEEP_USEFUL.prune(grower, tree.judged_by("probability")).is_split
    )
)


@dataclass(frozen=True)
class Algorithm:
    """`unpruned` and `pessimistic` are what those choices of pruning mean for it."""

    criterion: type[Criterion]
    score: Score
    category_shape: CategoryShape
    prepare: Callable[[Table], Table] = lambda table: table
    scan_numbers: scan.Scan = scan.thresholds
    min_leaf: int = 1
    # Whether a column of whole numbers is cut at one: `<= 2`, where the books have `<= 2.5`.
    whole_thresholds: bool = False
    unpruned: Mapping[Goal, Pruner] = field(
        default_factory=lambda: {"label": _KEEP_ALL, "probability": _KEEP_ALL}
    )
    pessimistic: Mapping[Goal, Pruner] = field(
        default_factory=lambda: {"label": _PESSIMISTIC, "probability": _PESSIMISTIC.keeping_risk()}
    )
    risk_score: Score | None = None  # in place of `score`, for the goal of probabilities
    default_pruning: PrunerName = "none"
    # A regression's answer is its label.
    default_goal: Goal = "label"
    # The m of the m-estimate, by which a node's probabilities lean to its parent's.
    smoothing: float = 0

    def pruner(self, name: PrunerName, goal: Goal) -> Pruner:
        if name == "cv":
            return Pruner(partial(prune_by_cross_validation, goal=goal))
        return (self.unpruned if name == "none" else self.pessimistic)[goal]


_COMPACT = Algorithm(
    Entropy,
    NET_GAIN,
    TWO_SETS,
    prepare=sorted_values,
    scan_numbers=partial(scan.thresholds, or_median=True),
    min_leaf=3,
    whole_thresholds=True,
    unpruned={"label": _KEEP_USEFUL, "probability": _KEEP_TELLING},
    pessimistic={
        "label": _LOOK_AHEAD,
        "probability": replace(_LOOK_AHEAD, prune=_prune_for_size_with_room).keeping_risk(),
    },
    default_pruning="pessimistic",
)

ALGORITHMS: Mapping[TaskName, Mapping[str, Algorithm]] = {
    "classification": {
        "id3": Algorithm(Entropy, Score("gain"), EACH_VALUE, prepare=codes_as_categories),
        "c45": Algorithm(Entropy, GAIN_RATIO, EACH_VALUE, prepare=codes_as_categories),
        "cart": Algorithm(Gini, Score("Gini gain"), ONE_VALUE),
        # A leaf of the fewest rows, all of one class, still outvotes its parent.
        "compact": replace(
            _COMPACT, risk_score=NET_GAIN_BY_MERIT, default_goal="probability", smoothing=3
        ),
    },
    "regression": {
        "cart": Algorithm(
            SquaredError, Score("share of error"), ONE_VALUE, pessimistic={"label": _MDL}
        ),
        "compact": replace(_COMPACT, criterion=SquaredError, score=NET_BITS, min_leaf=5),
    },
}


def can_regress(name: str | None) -> bool:
    """Whether the algorithm that a user named, or left to us, can predict a number."""
    return name in (None, "auto", *ALGORITHMS["regression"])
