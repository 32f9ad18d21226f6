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


_LISTS = ("names", "missing", "ignore", "keep", "categorical", "numeric")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}


def settled(options: TableOptions) -> TableOptions:
    """Return the options that are set, each in one form, or refuse a value that cannot work."""
    given: Any = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _LISTS:
        items = [given[name]] if isinstance(given[name], str | int | float) else given[name]
        given[name] = [str(item) for item in items]
    if given.get("decimal", ".") not in (".", ","):
        raise OptionError(f"--decimal must be '.' or ',', not {given['decimal']!r}.")
    if "separator" in given:
        given["separator"] = _separator(str(given["separator"]))
    if "encoding" in given:
        try:
            "".encode(given["encoding"])
        except (LookupError, ValueError):
            raise OptionError(
                f"There is no encoding {given['encoding']!r}. Try utf-8, utf-16 or cp1252."
            ) from None
    result: TableOptions = given
    return result


def _separator(given: str) -> str:
    mark = _SEPARATORS.get(given.lower(), given.strip(" ") or given[:1])
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise OptionError(f"--separator must be one ASCII character, tab or space, not {given!r}.")
    return mark
