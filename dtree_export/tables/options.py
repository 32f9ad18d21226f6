"""The table options, which every call that reads a table takes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from dtree_export.errors import OptionError, suggestion


class TableOptions(TypedDict, total=False):
    """How to read a table. An option that is absent or None is worked out from the table."""

    target: str | int | None
    names: Sequence[str] | None
    header: bool | None
    separator: str | None
    encoding: str | None
    decimal: str | None
    missing: Sequence[str] | None
    sheet: str | int | None
    ignore: Sequence[str | int] | None
    keep: Sequence[str | int] | None
    categorical: Sequence[str | int] | None
    numeric: Sequence[str | int] | None
    keep_case: bool | None


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse a keyword that is not a table option."""
    known = TableOptions.__annotations__
    for name in options:
        if name not in known:
            raise OptionError(f"There is no option {name!r}.{suggestion(name, known)}")
