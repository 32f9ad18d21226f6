"""The `train` command."""

from typing import Annotated

from typer import Option

from dtree_export import api, outputs
from dtree_export.cli.console import harmless, result, tell, wants_colour
from dtree_export.cli.progress import progress_bar
from dtree_export.cli.shared import DataPath
from dtree_export.codegen.options import CodeOptions
from dtree_export.outputs import ReplaceOptions
from dtree_export.render.options import FontOptions
from dtree_export.tables.options import TableOptions
from dtree_export.training.options import TrainingOptions


def train(
    data: DataPath,
    training: TrainingOptions,
    code: CodeOptions,
    font: FontOptions,
    replace: ReplaceOptions,
    table: TableOptions,
    output: Annotated[
        list[str] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write what the suffix names: .json, code or a picture. Repeatable.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the JSON document, not text.")] = False,
) -> None:
    """Train a tree on a table, print it, and write it as JSON, code or a picture.

    Example: dtree-export train loans.csv --target repaid -o tree.json -o predict.py -o tree.png
    """
    for path in output or ():
        outputs.check_output(path, outputs.form_of(path), inputs=[data], **replace)
    with progress_bar("Training") as progress:
        tree = api.train(data, progress=progress, **training, **table)
    tell(tree.summary)
    if output:
        tree.save(*output, **code, **font, **replace)
        tell(f"Wrote {', '.join(output)}.")
    if training["trace"]:
        # Standard output must stay one JSON document.
        (tell if as_json else result)(harmless(tree.trace) + "\n\n")
    result(tree.to_json() if as_json else tree.show(colour=wants_colour()))
