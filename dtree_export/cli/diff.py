"""The `diff` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from dtree_export.cli.console import result
from dtree_export.cli.shared import check_one_stream, load_model
from dtree_export.diff.options import DiffOptions
from dtree_export.errors import OptionError
from dtree_export.support.formatting import visible_json
from dtree_export.tables.options import TableOptions


def diff(
    old: Annotated[str, Argument(metavar="OLD", help="The tree before; - is standard input.")],
    new: Annotated[str, Argument(metavar="NEW", help="The tree after.")],
    wanted: DiffOptions,
    table: TableOptions,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="A table: count its rows that change, and score it."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print each region as JSON, with an example row.")
    ] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print a pull request's comment.")] = False,
) -> None:
    """Print the regions in which two trees answer differently. Exit 1 if there are any.

    Example: dtree-export diff old.json new.json --data loans.csv
    """
    check_one_stream(old, new, data)
    if as_json and markdown:
        raise OptionError("Give one of --json and --markdown.")
    found = load_model(old, table, data).diff(load_model(new, table, data), data, **wanted, **table)
    result(
        visible_json(found.to_dict())
        if as_json
        else found.to_markdown()
        if markdown
        else str(found)
    )
    if not found.ok:
        raise Exit(1)
