"""The training options."""

from functools import partial
from numbers import Real
from typing import Annotated, Literal, TypedDict

from dtree_export.errors import OptionError, option
from dtree_export.support.options import Option

AlgorithmName = Literal["auto", "id3", "c45", "cart", "compact"]
TaskName = Literal["classification", "regression"]
PrunerName = Literal["none", "pessimistic", "cv"]

_shaping = partial(Option, is_recorded=True, is_in_estimators=True)


def _share(share: object) -> float:
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise OptionError(
            f"{option('holdout')} must be a share between 0 and 1, such as 0.3, not {share!r}."
        )
    return float(share)


class TrainingOptions(TypedDict, total=False):
    """What the user asked for. An absent option is left to the algorithm or the table."""

    algorithm: Annotated[
        AlgorithmName,
        Option(
            "auto is id3 below 50 rows of classes, and otherwise compact.",
            default="auto",
            is_in_estimators=True,
        ),
    ]
    task: Annotated[
        TaskName | None, Option("What to predict. Default: worked out from the target.")
    ]
    max_depth: Annotated[int | None, _shaping("The most splits on any path.", least=0)]
    max_leaves: Annotated[int | None, _shaping("Keep the best pruning of this size.", least=1)]
    min_leaf: Annotated[int | None, _shaping("The fewest rows that a branch may have.", least=1)]
    prune: Annotated[PrunerName | None, _shaping("How to prune. Default: only compact is pruned.")]
    weight: Annotated[
        str | int | None,
        Option("The column of each row's weight.", metavar="COLUMN", is_recorded=True),
    ]
    class_weight: Annotated[
        Literal["balanced"] | None, Option("Weigh each class alike.", is_recorded=True)
    ]
    cv: Annotated[
        int | None, Option("Also report the score on this many folds.", metavar="K", least=2)
    ]
    holdout: Annotated[
        float | None,
        Option(
            "Set this share of the rows aside, and score the tree on them.",
            metavar="SHARE",
            parse=_share,
            is_recorded=True,
        ),
    ]
    sizes: Annotated[
        bool, Option("Report the cross-validated score of each size of tree.", default=False)
    ]
    trace: Annotated[
        bool, Option("Report each node's impurity and every feature's score.", default=False)
    ]
