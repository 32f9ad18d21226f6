"""What `train` and `refit` do with the tree that they make: write it, and print it."""

import shutil
import sys
from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from dtree_export import api, outputs
from dtree_export.cli.console import harmless, result, tell, wants_colour
from dtree_export.codegen.options import CodeOptions

Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write what the suffix names: .json, code or a picture. Repeatable.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print the JSON document, not text.")]

# The command, the summary's last line, "Wrote …" and the next prompt.
_LINES_BESIDE_SUMMARY = 4
_FEWEST_LINES = 12


def check_outputs(
    output: list[str] | None,
    data: str,
    old: api.Tree | None,
    old_path: str | None,
    *,
    code: CodeOptions,
    force: bool,
) -> None:
    """Refuse a file or an option before the long work. A renewed tree may replace the old one."""
    outputs.code_options(map(outputs.form_of, output or ()), code)
    for path in output or ():
        form = outputs.form_of(path)
        inputs = [data] if old_path is None or form == "json" else [data, old_path]
        outputs.check_output(
            path, form, force=force, inputs=inputs, tree=old.model if old else None
        )


def deliver(
    tree: api.Tree,
    output: list[str] | None,
    saving: Mapping[str, Any],
    *,
    as_json: bool,
    is_renewed: bool,
) -> None:
    """Tell the summary, write the files with the options `saving`, and print the tree."""
    tell(tree.summary)
    if output:
        tree.save(*output, **saving)
        tell(f"Wrote {', '.join(output)}.")
    elif is_renewed and not as_json:
        tell("No file was changed. To keep this tree, add -o FILE.json, which may be the old file.")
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
