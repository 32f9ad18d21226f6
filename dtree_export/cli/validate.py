"""The `validate` command."""

from typing import Annotated

from typer import Argument, Exit

from dtree_export import api
from dtree_export.cli.console import result, tell
from dtree_export.errors import DtreeError
from dtree_export.support.files import display_name
from dtree_export.tables.options import NameOptions


def validate(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="The trees to check.")],
    order: NameOptions,
) -> None:
    """Check trees against the schema and for consistency. Exit 1 if one has a fault.

    Example: dtree-export validate tree.json
    """
    if status := max(_check(path, order) for path in models):
        raise Exit(status)


def _check(path: str, order: NameOptions) -> int:
    try:
        faults = api.validate(path, **order)
    except DtreeError as error:
        tell(f"error: {error}")
        return 2
    for line in list(map(str, faults)) or ["valid"]:
        result(f"{display_name(path)}: {line}")
    return 1 if faults else 0
