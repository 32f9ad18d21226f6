"""The `plot` command."""

from typing import Annotated

from typer import Option

from dtree_export import outputs
from dtree_export.cli.shared import ModelPath, check_one_stream, load_model
from dtree_export.errors import OptionError
from dtree_export.evaluate.options import WeightOptions
from dtree_export.outputs import ReplaceOptions
from dtree_export.predict.typed_row import typed_row
from dtree_export.render.options import PictureOptions
from dtree_export.support import files
from dtree_export.tables.options import TableOptions

_SUFFIXES = tuple(f".{form}" for form in outputs.PICTURES)


def plot(
    model: ModelPath,
    output: Annotated[
        list[str],
        Option("--output", "-o", metavar="FILE", help=f"{', '.join(_SUFFIXES)}. Repeatable."),
    ],
    picture: PictureOptions,
    replace: ReplaceOptions,
    weight: WeightOptions,
    table: TableOptions,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="A table with true answers: score it on the page."),
    ] = None,
    row: Annotated[
        list[str] | None,
        Option("--row", metavar="ROW", help="Mark a row's path: name=value pairs, or JSON."),
    ] = None,
) -> None:
    """Draw a tree as a picture, a page to explore, or a diagram for a README.

    Example: dtree-export plot tree.json -o tree.png --row home=rent,income=41000
    """
    check_one_stream(model, data)
    for path in output:
        files.check_destination(path, [model] if data is None else [model, data])
        if not path.lower().endswith(_SUFFIXES):
            raise OptionError(
                f"Cannot draw to {path}. End its name with one of {', '.join(_SUFFIXES)}."
            )
    tree = load_model(model, table, data)
    if data is None:
        table.pop("names", None)
    marked = typed_row(tree.model, row) if row else None
    tree.save(*output, row=marked, data=data, **picture, **replace, **weight, **table)
