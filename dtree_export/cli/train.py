"""The `train` command."""

from typing import Annotated

from typer import Option

from dtree_export import api, outputs
from dtree_export.cli.console import harmless, result, tell, wants_colour
from dtree_export.cli.progress import progress_bar
from dtree_export.cli.shared import (
    CodeName,
    CodeProba,
    DataPath,
    Dialect,
    Font,
    Force,
    UnseenOption,
)
from dtree_export.cli.table_options import with_table_options
from dtree_export.tables.options import TableOptions
from dtree_export.training.options import Algorithm, ClassWeight, Pruner, Task


@with_table_options
def train(
    data: DataPath,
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
    algorithm: Annotated[
        Algorithm, Option(help="auto is id3 below 50 rows of classes, and otherwise compact.")
    ] = "auto",
    task: Annotated[Task | None, Option(help="Default: worked out from the target.")] = None,
    max_depth: Annotated[int | None, Option(help="The most splits on any path.")] = None,
    max_leaves: Annotated[int | None, Option(help="Keep the best pruning of this size.")] = None,
    min_leaf: Annotated[int | None, Option(help="The fewest rows that a branch may have.")] = None,
    prune: Annotated[Pruner | None, Option(help="Default: only compact is pruned.")] = None,
    weight: Annotated[str | None, Option(help="Each row's weight.", metavar="COLUMN")] = None,
    class_weight: Annotated[ClassWeight | None, Option(help="Weigh each class alike.")] = None,
    cv: Annotated[int | None, Option(help="Also report a K-fold score.", metavar="K")] = None,
    trace: Annotated[
        bool, Option("--trace", help="Print each node's impurity and every feature's score.")
    ] = False,
    proba: CodeProba = False,
    unseen: UnseenOption = "error",
    dialect: Dialect = None,
    name: CodeName = None,
    font: Font = None,
    force: Force = False,
) -> None:
    """Train a tree on a table, print it, and write it as JSON, code or a picture.

    Example: dtree-export train loans.csv --target repaid -o tree.json -o predict.py -o tree.png
    """
    for path in output or ():
        outputs.check_output(path, outputs.form_of(path), force=force, inputs=[data])
    with progress_bar("Training") as progress:
        tree = api.train(
            data,
            algorithm=algorithm,
            task=task,
            max_depth=max_depth,
            max_leaves=max_leaves,
            min_leaf=min_leaf,
            prune=prune,
            weight=weight,
            class_weight=class_weight,
            cv=cv,
            trace=trace,
            progress=progress,
            **table,
        )
    tell(tree.summary)
    if output:
        tree.save(
            *output, force=force, proba=proba, unseen=unseen, dialect=dialect, name=name, font=font
        )
        tell(f"Wrote {', '.join(output)}.")
    if trace:
        # Standard output must stay one JSON document.
        (tell if as_json else result)(harmless(tree.trace) + "\n\n")
    result(tree.to_json() if as_json else tree.show(colour=wants_colour()))
