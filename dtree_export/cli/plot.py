"""The `plot` command."""

from typing import Annotated

from typer import Option

from dtree_export import api, files, outputs
from dtree_export.cli.shared import Font, Force, ModelPath
from dtree_export.errors import OptionError
from dtree_export.review.typed_row import typed_row

_SUFFIXES = tuple(f".{form}" for form in outputs.PICTURES)


def plot(
    model: ModelPath,
    output: Annotated[
        list[str],
        Option("--output", "-o", metavar="FILE", help=f"{', '.join(_SUFFIXES)}. Repeatable."),
    ],
    depth: Annotated[
        int | None, Option(help="Draw this many levels of splits. Default: all that stay legible.")
    ] = None,
    row: Annotated[
        list[str] | None,
        Option("--row", metavar="ROW", help="Mark a row's path: name=value pairs, or JSON."),
    ] = None,
    font: Font = None,
    force: Force = False,
) -> None:
    """Draw a tree as a picture, a page to explore, or a diagram for a README.

    Example: dtree-export plot tree.json -o tree.png --row home=rent,income=41000
    """
    for path in output:
        files.check_destination(path, [model])
        if not path.lower().endswith(_SUFFIXES):
            raise OptionError(
                f"Cannot draw to {path}. End its name with one of {', '.join(_SUFFIXES)}."
            )
    tree = api.load(model)
    marked = typed_row(tree.model, row) if row else None
    tree.save(*output, force=force, depth=depth, row=marked, font=font)
