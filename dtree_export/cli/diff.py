"""The `diff` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from dtree_export import api
from dtree_export.cli.console import result
from dtree_export.cli.table_options import with_table_options
from dtree_export.errors import OptionError
from dtree_export.files import STANDARD_INPUT
from dtree_export.phrases import visible_json
from dtree_export.tables.options import TableOptions


@with_table_options
def diff(
    old: Annotated[str, Argument(metavar="OLD", help="The tree before; - is standard input.")],
    new: Annotated[str, Argument(metavar="NEW", help="The tree after.")],
    table: TableOptions,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="A table: count its rows that change, and score it."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print each region as JSON, with an example row.")
    ] = False,
) -> None:
    """Print the regions in which two trees answer differently. Exit 1 if there are any.

    Example: dtree-export diff old.json new.json --data loans.csv
    """
    if [old, new, data].count(STANDARD_INPUT) > 1:
        raise OptionError("Only one of OLD, NEW and --data can be standard input.")
    found = api.load(old).diff(api.load(new), data, **table)
    result(visible_json(found.to_dict()) if as_json else str(found))
    if not found.equivalent:
        raise Exit(1)
