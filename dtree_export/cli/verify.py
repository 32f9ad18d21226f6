"""The `verify` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from dtree_export import api
from dtree_export.cli.console import result
from dtree_export.cli.shared import Dialect, ModelPath
from dtree_export.cli.table_options import with_table_options
from dtree_export.tables.options import TableOptions


@with_table_options
def verify(
    model: ModelPath,
    code: Annotated[str, Argument(metavar="CODE", help="A file that export or train wrote.")],
    table: TableOptions,
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="Also try each row of this table.")
    ] = None,
    dialect: Dialect = None,
) -> None:
    """Run generated code with its real toolchain; exit 1 if it ever differs from the tree.

    Example: dtree-export verify tree.json predict.py --data loans.csv
    """
    verdict = api.load(model).verify(code, data, dialect=dialect, **table)
    result(str(verdict))
    if not verdict.ok:
        raise Exit(1)
