"""The `show` command."""

from typing import Annotated

from typer import Option

from dtree_export import api
from dtree_export.cli.console import result, wants_colour
from dtree_export.cli.shared import ModelPath


def show(
    model: ModelPath,
    rules: Annotated[bool, Option("--rules", help="One merged rule for each leaf.")] = False,
    depth: Annotated[int | None, Option(help="Show this many levels of splits.")] = None,
) -> None:
    """Print a tree as text, with the training rows in each node.

    Example: dtree-export show tree.json --rules
    """
    result(api.load(model).show(rules=rules, depth=depth, colour=wants_colour()))
