"""The `predict` command."""

from typing import Annotated

from typer import Option

from dtree_export import api, files
from dtree_export.cli.console import tell
from dtree_export.cli.shared import DataPath, ModelPath, UnseenOption
from dtree_export.cli.table_options import check_one_stream, with_table_options
from dtree_export.tables.options import TableOptions


@with_table_options
def predict(
    model: ModelPath,
    data: DataPath,
    table: TableOptions,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a .csv, .jsonl or .parquet file, not CSV to standard output.",
        ),
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the conditions that led to each answer.")
    ] = False,
    unseen: UnseenOption = "fallback",
    raw: Annotated[
        bool, Option("--raw", help="In CSV, leave cells that a spreadsheet would run as they are.")
    ] = False,
) -> None:
    """Write each row of a table, with the tree's answer as a last column.

    Example: dtree-export predict tree.json new.csv --proba -o scored.csv
    """
    check_one_stream(model, data)
    if output is not None:
        files.check_destination(output, [model, data])
    api.load(model).write_predictions(
        data, output, proba=proba, explain=explain, unseen=unseen, raw=raw, **table
    )
    if output not in (None, files.STANDARD_INPUT):
        tell(f"Wrote {output}.")
