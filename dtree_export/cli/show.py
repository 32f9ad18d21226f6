"""The `show` command."""

from dtree_export import api
from dtree_export.cli.console import result, wants_colour
from dtree_export.cli.shared import ModelPath
from dtree_export.render.options import TextOptions
from dtree_export.tables.options import NameOptions


def show(model: ModelPath, text: TextOptions, order: NameOptions) -> None:
    """Print a tree as text, with the training rows in each node.

    Example: dtree-export show tree.json --rules
    """
    result(api.load(model, **order).show(colour=wants_colour(), **text))
