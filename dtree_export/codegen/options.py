"""The options of generated code."""

import re
from typing import Annotated, Literal, TypedDict, get_args

from dtree_export.codegen.text import MAX_NAME, is_visible
from dtree_export.errors import OptionError, option
from dtree_export.model.interpreter import Unseen
from dtree_export.support.options import Option

DialectName = Literal["sqlite", "duckdb", "postgres", "spark", "mysql", "ansi"]
DIALECTS = get_args(DialectName)
DEFAULT_NAME = "predict"
UNSEEN_HELP = (
    "On a category that the tree has not seen: fail, answer anyway, "
    "or (auto) answer if its feature is open."
)


def check_identifier(name: str, what: str = "") -> str:
    """Refuse a name that some language would not take."""
    if not isinstance(name, str) or not re.fullmatch(
        rf"[A-Za-z]\w{{,{MAX_NAME - 1}}}", name, re.ASCII
    ):
        raise OptionError(
            f"{what or option('name')} must be at most {MAX_NAME} ASCII letters, digits and "
            f"underscores, starting with a letter, not {name!r}."
        )
    return name


def _check_package(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*", name, re.ASCII):
        raise OptionError(
            f"{option('package')} must be a name such as scoring or com.example.scoring, in ASCII "
            f"letters, digits and underscores, not {name!r}."
        )
    return name


def _check_table(name: str) -> str:
    """It is written into the header's comment, which a line break would end."""
    if not isinstance(name, str) or not name.strip() or not all(map(is_visible, name)):
        raise OptionError(f"{option('table')} must be a table's name, on one line, not {name!r}.")
    return name


class DialectOptions(TypedDict, total=False):
    dialect: Annotated[DialectName | None, Option("The dialect of SQL.")]


class CodeOptions(DialectOptions, total=False):
    """`Settings` has the defaults, so that a check can tell whether any option was given."""

    proba: Annotated[bool | None, Option("Also generate code for probabilities.")]
    leaf: Annotated[bool | None, Option("Also generate code for the answering node's number.")]
    bare: Annotated[
        bool | None,
        Option("Just the if/else, for clean values: for Arduino, MicroPython or no_std Rust."),
    ]
    unseen: Annotated[Unseen | None, Option(f"{UNSEEN_HELP} Default: auto.")]
    name: Annotated[
        str | None,
        Option(
            f"The name of the generated function. Default: {DEFAULT_NAME}.", parse=check_identifier
        ),
    ]
    package: Annotated[
        str | None,
        Option(
            "The Go or Java package, the C# namespace, or a browser script's global.",
            metavar="NAME",
            parse=_check_package,
        ),
    ]
    table: Annotated[
        str | None,
        Option("Write SQL as a whole SELECT from this table.", metavar="NAME", parse=_check_table),
    ]
