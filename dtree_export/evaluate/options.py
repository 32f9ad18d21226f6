"""The options of `evaluate`."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from dtree_export.evaluate.requirements import parse_requirement
from dtree_export.model.columns import Value
from dtree_export.support.options import Option


def _requirements(texts: list[str]) -> list[str]:
    for text in texts:
        parse_requirement(text)
    return texts


class WeightOptions(TypedDict, total=False):
    weight: Annotated[
        str | int | None, Option("The column of each row's weight.", metavar="COLUMN")
    ]


class EvaluationOptions(WeightOptions, total=False):
    require: Annotated[
        Sequence[str] | None,
        Option(
            "Fail unless the scores meet these, such as 'auc>=0.75'.",
            metavar="CONDITIONS",
            parse=_requirements,
        ),
    ]
    by_leaf: Annotated[
        bool,
        Option(
            "Give each leaf's rule and its rate on this table, the riskiest first.", default=False
        ),
    ]
    positive: Annotated[
        Value | None,
        Option(
            "The class whose rate each leaf gives. Default: the tree's positive one or, of more "
            "than two, each leaf's own answer.",
            metavar="CLASS",
        ),
    ]
