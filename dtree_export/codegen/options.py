"""The options of generated code."""

import re
from typing import Annotated, Literal, TypedDict, get_args

from dtree_export.codegen.text import MAX_NAME
from dtree_export.errors import OptionError, option
from dtree_export.model.interpreter import Unseen
from dtree_export.support.options import Option

DialectName = Literal["sqlite", "duckdb", "postgres", "spark"]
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


class DialectOptions(TypedDict, total=False):
    dialect: Annotated[DialectName | None, Option("The dialect of SQL.")]


class CodeOptions(DialectOptions, total=False):
    """One command gives the same options to each of its files, so each takes those that it has."""

    proba: Annotated[bool, Option("Also generate code for probabilities.", default=False)]
    unseen: Annotated[Unseen, Option(UNSEEN_HELP, default="auto")]
    name: Annotated[
        str,
        Option("The name of the generated function.", default=DEFAULT_NAME, parse=check_identifier),
    ]
