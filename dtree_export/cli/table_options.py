"""The table options, which every command that reads DATA has."""

import csv
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from dtree_export.errors import OptionError
from dtree_export.files import STANDARD_INPUT


def _option(kind: Any, text: str, *flags: str, metavar: str | None = None) -> Any:
    option = Option(*flags, help=text, metavar=metavar)
    return Annotated[kind | None, option]


def _list(text: str, metavar: str = "COLUMNS") -> Any:
    return _option(list[str], text, metavar=metavar)


_OPTIONS = {
    "target": _option(
        str,
        "The column to predict: a name, or a number from 1. Default: the last.",
        metavar="COLUMN",
    ),
    "names": _list("Column names, with commas between. The target's may be left off.", "NAMES"),
    "header": _option(bool, "Whether the first row holds names.", "--header/--no-header"),
    "separator": _option(str, "What stands between cells: a character, tab or space."),
    "encoding": _option(str, "The file's text encoding, such as utf-8 or cp1252."),
    "decimal": _option(str, "The decimal mark: . or ,"),
    "missing": _list("The markers of a missing cell, in place of the usual ones.", "MARKERS"),
    "sheet": _option(str, "A workbook's sheet: a name, or a number from 1."),
    "ignore": _list("Columns to leave out."),
    "keep": _list("Columns to keep although they look like identifiers or dates."),
    "categorical": _list("Columns to read as categories."),
    "numeric": _list("Columns to read as numbers."),
    "keep_case": _option(bool, "Keep values apart that differ in letter case.", "--keep-case"),
}


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the table options. Those that the user set arrive as its `table`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        table = {name: _split(value) for name, value in given.items() if value is not None}
        command(**arguments, table=table)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "table"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(own + added)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return wrapper


def check_one_stream(model: str, data: str) -> None:
    """Refuse to take both the tree and the table from standard input."""
    if model == data == STANDARD_INPUT:
        raise OptionError("Only one of MODEL and DATA can be standard input. Name a file.")


def _split(value: Any) -> Any:
    """A list option may be repeated. Each is a line of CSV, so quotes protect a comma."""
    if not isinstance(value, list):
        return value
    try:
        lines = list(csv.reader(value, skipinitialspace=True))
    except csv.Error:
        raise OptionError(f"Put commas, not line breaks, between the items of {value}.") from None
    return [item.strip() for line in lines for item in line]
