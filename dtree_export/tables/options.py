"""What may stand for a table, and the options of every call that reads one."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated, Any, Protocol, TypedDict

from dtree_export.errors import OptionError, option
from dtree_export.model.interpreter import Row
from dtree_export.support.files import PathLike
from dtree_export.support.options import Option


class Frame(Protocol):
    """A pandas or polars frame. Naming their classes would mean importing both."""

    @property
    def columns(self) -> Any: ...


# A file, a frame, or rows, which a 2-D array is too.
TableLike = PathLike | Frame | Iterable[Row]

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}


def _separator(value: object) -> str:
    given = str(value)
    mark = _SEPARATORS.get(given.lower(), given.strip(" ") or given[:1])
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise OptionError(
            f"{option('separator')} must be one ASCII character, tab or space, not {given!r}."
        )
    return mark


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError, TypeError):
        raise OptionError(f"There is no encoding {name!r}. Try utf-8, utf-16 or cp1252.") from None
    return name


def _decimal(mark: str) -> str:
    if mark not in (".", ","):
        raise OptionError(f"{option('decimal')} must be '.' or ',', not {mark!r}.")
    return mark


COLUMN_LISTS = ("ignore", "keep", "categorical", "numeric")
# The file has the target's name in any case.
_kept = partial(Option, is_recorded=True)
_Columns = Sequence[str | int] | None


class NameOptions(TypedDict, total=False):
    """The one option that a table and a textbook tree share."""

    names: Annotated[
        Sequence[str] | None,
        _kept(
            "The columns' names in order, for a table or a textbook tree. "
            "The target's may be left off.",
            metavar="NAMES",
        ),
    ]


class TableOptions(NameOptions, total=False):
    """How to read a table. An option that is absent or None is worked out from the table."""

    target: Annotated[
        str | int | None,
        Option(
            "The column to predict: a name, or a number from 1. Default: the last.",
            metavar="COLUMN",
        ),
    ]
    header: Annotated[bool | None, _kept("Whether the first row holds names.", is_negatable=True)]
    separator: Annotated[
        str | None,
        _kept("What stands between cells: a character, tab or space.", parse=_separator),
    ]
    encoding: Annotated[
        str | None, _kept("The file's text encoding, such as utf-8 or cp1252.", parse=_encoding)
    ]
    decimal: Annotated[str | None, _kept("The decimal mark: . or ,", parse=_decimal)]
    missing: Annotated[
        Sequence[str] | None,
        _kept("The markers of a missing cell, in place of the usual ones.", metavar="MARKERS"),
    ]
    sheet: Annotated[str | int | None, _kept("A workbook's sheet: a name, or a number from 1.")]
    ignore: Annotated[_Columns, _kept("Columns to leave out.", metavar="COLUMNS")]
    keep: Annotated[
        _Columns,
        _kept(
            "Columns to keep although they look like identifiers or dates.",
            metavar="COLUMNS",
            is_in_estimators=True,
        ),
    ]
    categorical: Annotated[
        _Columns, _kept("Columns to read as categories.", metavar="COLUMNS", is_in_estimators=True)
    ]
    numeric: Annotated[_Columns, _kept("Columns to read as numbers.", metavar="COLUMNS")]
    keep_case: Annotated[bool | None, _kept("Keep values apart that differ in letter case.")]
    threads: Annotated[
        int | None,
        Option("The most cores to use. Default: all, up to 8.", metavar="N", least=1),
    ]
