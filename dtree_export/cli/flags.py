"""Turns groups of declared options into a command's flags."""

import csv
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, is_typeddict

import typer

from dtree_export.errors import OptionError
from dtree_export.support.cores import limit_polars
from dtree_export.support.options import Option, checked, declared


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each option of each parameter whose type is a group.

    The options are checked before the command starts, so a bad one costs no long work.
    """
    parameters = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in parameters if is_typeddict(p.annotation)}

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        threads = arguments.get("threads")
        for parameter, group in groups.items():
            given = {name: _split(arguments.pop(name), x) for name, x in declared(group).items()}
            arguments[parameter] = checked(group, given)
        limit_polars(threads)
        command(**arguments)

    flags = [p for p in parameters if p.name not in groups]
    flags += [_flag(*each) for group in groups.values() for each in declared(group).items()]
    vars(wrapper)["__signature__"] = inspect.Signature(flags)
    wrapper.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return wrapper


def _flag(name: str, own: Option) -> inspect.Parameter:
    words = name.replace("_", "-")
    spelling = f"--{words}/--no-{words}" if own.is_negatable else f"--{words}"
    text = (
        own.help + (" Repeatable." if own.has_commas else " Put commas between them.") * own.is_list
    )
    kind: Any = list[str] if own.is_list else own.kind
    hint = Annotated[kind | None, typer.Option(spelling, help=text, metavar=own.metavar)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=own.default, annotation=hint
    )


def _split(value: Any, own: Option) -> Any:
    """A list option may be repeated. Each is a line of CSV, so quotes protect a comma."""
    if not isinstance(value, list) or own.has_commas:
        return value
    try:
        lines = list(csv.reader(value, skipinitialspace=True))
    except csv.Error:
        raise OptionError(f"Put commas, not line breaks, between the items of {value}.") from None
    return [item.strip() for line in lines for item in line]
