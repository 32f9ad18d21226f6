"""The options of `predict`'s output."""

from typing import Annotated, TypedDict

from dtree_export.support.options import Option


class OutputOptions(TypedDict, total=False):
    """What is written beside each row, and how."""

    proba: Annotated[bool, Option("Add each class's probability.", default=False)]
    explain: Annotated[bool, Option("Add the conditions that led to each answer.", default=False)]
    leaf: Annotated[bool, Option("Add the number of the node that answers.", default=False)]
    raw: Annotated[
        bool, Option("In CSV, leave cells that a spreadsheet would run as they are.", default=False)
    ]
