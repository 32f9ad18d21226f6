"""The `predict` command."""

from typing import Annotated

from typer import Option

from dtree_export.cli.console import tell
from dtree_export.cli.shared import DataPath, ModelPath, UnseenOption, check_one_stream, load_model
from dtree_export.outputs import ReplaceOptions
from dtree_export.predict.options import OutputOptions
from dtree_export.support import files
from dtree_export.tables.options import TableOptions


def predict(
    model: ModelPath,
    data: DataPath,
    wanted: OutputOptions,
    replace: ReplaceOptions,
    table: TableOptions,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a .csv, .jsonl, .parquet or .xlsx file, not CSV to standard output.",
        ),
    ] = None,
    unseen: UnseenOption = "fallback",
) -> None:
    """Write each row of a table, with the tree's answer as a last column.

    Example: dtree-export predict tree.json new.csv --proba -o scored.csv
    """
    check_one_stream(model, data)
    if output is not None:
        files.check_destination(output, [model, data])
    tree = load_model(model, table, data)
    tree.write_predictions(data, output, unseen=unseen, **wanted, **replace, **table)
    if output not in (None, files.STANDARD_INPUT):
        tell(f"Wrote {output}.")
