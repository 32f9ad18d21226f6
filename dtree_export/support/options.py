"""Declares an option once, for the command, the API, the estimators and the tree's file.

A group of options is a TypedDict, so that type checkers know each keyword. Each of its keys is
`Annotated[type, Option(...)]`, and all else is derived from that.
"""

import functools
import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from dtree_export.errors import OptionError, check_choice, option, suggestion
from dtree_export.support.cores import using_threads

Group = TypeVar("Group", bound=Mapping[str, object])
Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    """What there is to say of an option, besides its name and type."""

    help: str
    default: Any = None
    # What stands for its value in `--help`.
    metavar: str | None = None
    # The least that a whole number may be.
    least: int | None = None
    # Returns a value in its one form, or raises `OptionError`. It must accept its own result.
    parse: Callable[[Any], Any] | None = None
    # Whether the command has `--no-name` too.
    is_negatable: bool = False
    # Whether a list's items may hold commas, so that the flag is repeated for each.
    has_commas: bool = False
    # Whether it shapes the tree, and so is kept under `training` in the file.
    is_recorded: bool = False
    is_in_estimators: bool = False
    # Whether it is for classes only, so that the regressor does not take it.
    needs_classes: bool = False
    # The declared type, which `declared` fills in.
    type: Any = None

    @property
    def kind(self) -> Any:
        """The first of the types that it allows: `str` for `str | int | None`."""
        is_union = get_origin(self.type) in (Union, UnionType)
        return next(x for x in get_args(self.type) if x is not NoneType) if is_union else self.type

    @property
    def is_list(self) -> bool:
        return get_origin(self.kind) is Sequence


@functools.cache
def declared(group: type) -> dict[str, Option]:
    """Return the options of a group, in order."""
    hints = {name: get_args(hint) for name, hint in group.__annotations__.items()}
    return {name: own._replace(type=kind) for name, (kind, own) in hints.items()}


def checked(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Return the options that are set or have a default, each in one form. Refuse a bad one."""
    options = declared(group)
    for name in given:
        if name not in options:
            raise OptionError(f"There is no option {name!r}.{suggestion(name, options)}")
    values = {
        name: own.default if given.get(name) is None else _checked(name, own, given[name])
        for name, own in options.items()
    }
    return cast(Group, {name: value for name, value in values.items() if value is not None})


def _checked(name: str, own: Option, value: Any) -> Any:
    if get_origin(own.kind) is Literal:
        check_choice(name, value, get_args(own.kind))
    elif own.kind is bool:
        if getattr(value, "ndim", 0) or value not in (True, False):
            raise OptionError(f"{option(name)} must be True or False, not {value!r}.")
        value = bool(value)
    elif own.least is not None:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < own.least:
            raise OptionError(
                f"{option(name)} must be a whole number of {own.least} or more, not {value!r}."
            )
        value = int(value)
    elif own.is_list and not (own.parse and isinstance(value, Mapping)):
        is_one = isinstance(value, str) or not isinstance(value, Iterable)
        value = [str(item) for item in ([value] if is_one else value)]
    return own.parse(value) if own.parse else value


def amount(name: str, given: object, most: float = math.inf) -> float:
    """Parse an option that is a number from 0 to `most`, or such a percentage."""
    text = str(given).strip()
    with suppress(ValueError):
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= number <= most:
            return number
    bounds = "of 0 or more" if most == math.inf else f"from 0 to {most}, or a percentage"
    raise OptionError(f"{option(name)} must be a number {bounds}, not {given!r}.")


def only(group: type[Group], options: Mapping[str, Any]) -> Group:
    """Pick one group's options out of several groups'."""
    return cast(Group, {name: options[name] for name in declared(group) if name in options})


def recorded(group: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that a tree's file keeps."""
    kept = (name for name, own in declared(group).items() if own.is_recorded)
    return {name: options[name] for name in kept if name in options}


def documented(docstring: str | None, options: Mapping[str, Option]) -> str:
    """Add options to a docstring, at the end of its `Args` section, which must be its last."""
    text = inspect.cleandoc(docstring or "")
    lines = [text if "Args:" in text else f"{text}\n\nArgs:"]
    for name, own in options.items():
        entry = f"{name}: {own.help}"
        lines += textwrap.wrap(entry, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join(lines)


def takes(group: type[Group]) -> Callable[[Function], Function]:
    """Make a function's `**options` a group's: checked, with defaults, and shown by `help()`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        names = {parameter.name for parameter in own}

        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            named = {name: keywords.pop(name) for name in names & keywords.keys()}
            options: Mapping[str, Any] = checked(group, keywords)
            with using_threads(options.get("threads")):
                return function(*arguments, **named, **options)

        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=x.default, annotation=x.type
            )
            for name, x in declared(group).items()
        ]
        vars(wrapper)["__signature__"] = signature.replace(parameters=own + added)
        wrapper.__doc__ = documented(function.__doc__, declared(group))
        return cast(Function, wrapper)

    return decorate
