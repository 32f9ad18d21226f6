"""The options of `diff`."""

from functools import partial
from typing import Annotated, TypedDict

from dtree_export.support.options import Option, amount


class DiffOptions(TypedDict, total=False):
    tolerance: Annotated[
        float | None,
        Option(
            "The largest move that is no change. Default: 0.05 for a probability, and 0 for a "
            "regression's answer.",
            metavar="NUMBER",
            parse=partial(amount, "tolerance"),
        ),
    ]
    max_changed: Annotated[
        str | float | None,
        Option(
            "Pass if at most this share of the table's rows change, such as 0.02 or 2%.",
            metavar="SHARE",
            parse=partial(amount, "max_changed", most=1),
        ),
    ]
