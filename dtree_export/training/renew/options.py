"""The options of `refit`."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from dtree_export.errors import OptionError, option
from dtree_export.support.options import Option


def _node(text: object, keyword: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", str(text)):
        raise OptionError(
            f"{option(keyword)} needs a node's number, as `show` gives it, not {text!r}."
        )
    return int(str(text))


def _splits(given: Sequence[str] | Mapping[Any, Any]) -> dict[int, str]:
    texts = [f"{node}: {x}" for node, x in given.items()] if isinstance(given, Mapping) else given
    splits: dict[int, str] = {}
    for text in texts:
        node, colon, condition = text.partition(":")
        if not colon:
            raise OptionError(
                f"{option('split')} needs a node and a condition, such as '3: age <= 45', "
                f"not {text!r}."
            )
        if (number := _node(node, "split")) in splits:
            raise OptionError(f"{option('split')} names node {number} twice.")
        splits[number] = condition.strip()
    return splits


class RefitOptions(TypedDict, total=False):
    cut: Annotated[
        Sequence[int] | int | None,
        Option(
            "Nodes to make leaves.",
            metavar="NODES",
            parse=lambda nodes: [_node(x, "cut") for x in nodes],
        ),
    ]
    split: Annotated[
        Sequence[str] | Mapping[int, str] | None,
        Option(
            "Pin a split at a node, such as '3: age <= 45', and grow the tree again below it.",
            metavar="'NODE: CONDITION'",
            parse=_splits,
            has_commas=True,
        ),
    ]
    weight: Annotated[
        str | int | None,
        Option("The column of each row's weight. Default: as in training.", metavar="COLUMN"),
    ]
