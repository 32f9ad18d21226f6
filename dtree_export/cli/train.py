"""The `train` command."""

import shutil
import sys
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

# The command, the summary's last line, "Wrote …" and the next prompt.
_LINES_BESIDE_SUMMARY = 4
_FEWEST_LINES = 12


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
    for text in filter(None, (tree.trace, tree.sizes)):
        # Standard output must stay one JSON document.
        (tell if as_json else result)(harmless(text) + "\n\n")
    if as_json:
        result(tree.to_json())
    elif output and sys.stdout.isatty():
        result(_screenful(tree, taken=tree.summary.count("\n") + _LINES_BESIDE_SUMMARY))
    else:
        result(tree.show(colour=wants_colour()))


def _screenful(tree: api.Tree, taken: int) -> str:
    """Show as many levels as leave the summary on the screen. The files have the rest."""
    room = max(shutil.get_terminal_size().lines - taken, _FEWEST_LINES)
    text = tree.show(depth=0, colour=wants_colour())
    for depth in range(1, tree.depth + 1):
        deeper = tree.show(depth=depth, colour=wants_colour())
        if deeper.count("\n") >= room:
            break
        text = deeper
    return text
