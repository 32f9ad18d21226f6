"""The `schema` command."""

from dtree_export import api
from dtree_export.cli.console import result


def schema() -> None:
    """Print the JSON Schema of the tree format.

    Example: dtree-export schema > dtree.schema.json
    """
    result(api.schema())
