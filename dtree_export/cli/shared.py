"""Arguments and options that several commands have."""

from typing import Annotated

from typer import Argument, Option

from dtree_export.model.interpreter import Unseen

ModelPath = Annotated[
    str,
    Argument(metavar="MODEL", help="A JSON tree or a textbook nested dict; - is standard input."),
]
DataPath = Annotated[str, Argument(metavar="DATA", help="A table; - is standard input.")]
Force = Annotated[
    bool, Option("--force", help="Replace a file even if that loses somebody's own work.")
]
UnseenOption = Annotated[
    Unseen, Option(help="On a category that the tree has not seen: fail, or answer anyway.")
]
CodeProba = Annotated[bool, Option("--proba", help="Also generate code for probabilities.")]
CodeName = Annotated[str | None, Option("--name", help="The name of the generated function.")]
Dialect = Annotated[
    str | None, Option(metavar="sqlite|duckdb|postgres|spark", help="The dialect of SQL.")
]
Font = Annotated[str | None, Option(help="A font's name or file, for a picture's text.")]
