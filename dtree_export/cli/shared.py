"""Arguments and options that several commands have."""

from typing import Annotated

from typer import Argument, Option

from dtree_export.codegen.options import UNSEEN_HELP
from dtree_export.errors import OptionError
from dtree_export.model.interpreter import Unseen
from dtree_export.support.files import STANDARD_INPUT

ModelPath = Annotated[
    str,
    Argument(metavar="MODEL", help="A JSON tree or a textbook nested dict; - is standard input."),
]
DataPath = Annotated[str, Argument(metavar="DATA", help="A table; - is standard input.")]
UnseenOption = Annotated[Unseen, Option(help=UNSEEN_HELP)]


def check_one_stream(*inputs: str | None) -> None:
    """Refuse to take two inputs from standard input."""
    if inputs.count(STANDARD_INPUT) > 1:
        raise OptionError("Only one input can be standard input. Name a file for the others.")
