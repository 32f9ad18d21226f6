"""The `train` command."""

from typing import Annotated

from typer import Option

from dtree_export import api
from dtree_export.cli.deliver import AsJson, Outputs, check_outputs, deliver
from dtree_export.cli.progress import progress_bar
from dtree_export.cli.shared import DataPath, check_one_stream, load_model
from dtree_export.codegen.options import CodeOptions
from dtree_export.outputs import ReplaceOptions
from dtree_export.render.options import LookOptions
from dtree_export.tables.options import TableOptions
from dtree_export.training.options import TrainingOptions


def train(
    data: DataPath,
    training: TrainingOptions,
    code: CodeOptions,
    look: LookOptions,
    replace: ReplaceOptions,
    table: TableOptions,
    from_: Annotated[
        str | None,
        Option(
            "--from",
            metavar="MODEL",
            help="Reuse this tree's options, and keep each split unless one is clearly better.",
        ),
    ] = None,
    output: Outputs = None,
    as_json: AsJson = False,
) -> None:
    """Train a tree on a table, print it, and write it as JSON, code or a picture.

    Example: dtree-export train loans.csv --target repaid -o tree.json -o predict.py -o tree.png
    """
    check_one_stream(from_, data)
    old = None if from_ is None else load_model(from_, table, data)
    check_outputs(output, data, old, from_, code=code, **replace)
    with progress_bar("Training") as progress:
        tree = api.train(data, from_=old, progress=progress, **training, **table)
    deliver(tree, output, {**code, **look, **replace}, as_json=as_json, is_renewed=old is not None)
