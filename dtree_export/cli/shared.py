"""Arguments and options that several commands have."""

from typing import Annotated

from typer import Argument, Option

from dtree_export import api
from dtree_export.codegen.options import UNSEEN_HELP
from dtree_export.errors import OptionError
from dtree_export.formats.load import load_source
from dtree_export.model.interpreter import Unseen
from dtree_export.support.files import STANDARD_INPUT
from dtree_export.tables.options import TableOptions

ModelPath = Annotated[
    str,
    Argument(metavar="MODEL", help="A tree as JSON, PMML or nested dicts; - is standard input."),
]
DataPath = Annotated[str, Argument(metavar="DATA", help="A table; - is standard input.")]
UnseenOption = Annotated[Unseen, Option(help=UNSEEN_HELP)]


def check_one_stream(*inputs: str | None) -> None:
    """Refuse to take two inputs from standard input."""
    if inputs.count(STANDARD_INPUT) > 1:
        raise OptionError("Only one input can be standard input. Name a file for the others.")


def load_model(path: str, table: TableOptions, data: str | None) -> api.Tree:
    """Load a tree beside a table, if there is one. `--names` orders a textbook tree's features."""
    names, target = table.get("names"), table.get("target")
    # The column that --target names is no feature. A textbook tree calls it "target".
    names = names and ["target" if name == target else name for name in names]
    return api.Tree(load_source(path, names, of_table=data is not None))
