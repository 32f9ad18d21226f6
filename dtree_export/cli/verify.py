"""The `verify` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from dtree_export.cli.console import result
from dtree_export.cli.shared import ModelPath, check_one_stream, load_model
from dtree_export.codegen.options import DialectOptions
from dtree_export.tables.options import TableOptions


def verify(
    model: ModelPath,
    code: Annotated[str, Argument(metavar="CODE", help="A file that export or train wrote.")],
    dialect: DialectOptions,
    table: TableOptions,
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="Also try each row of this table.")
    ] = None,
) -> None:
    """Run generated code with its real toolchain; exit 1 if it ever differs from the tree.

    Example: dtree-export verify tree.json predict.py --data loans.csv
    """
    check_one_stream(model, code, data)
    verdict = load_model(model, table, data).verify(code, data, **dialect, **table)
    result(str(verdict))
    if not verdict.ok:
        raise Exit(1)
