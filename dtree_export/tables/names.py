"""Names a table's columns, and finds the column that a user means."""

import re
from collections.abc import Sequence
from functools import cached_property

from dtree_export.errors import OptionError, TableError, option, option_name, suggestion
from dtree_export.support.formatting import counted, named, quoted
from dtree_export.support.names import unused
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Source, repeated
from dtree_export.tables.types.spelling import fold_name


class IfPresent(str):
    """A column's name that a saved tree recalls, and that this table need not have."""


class Names:
    """The names of a table's columns, in order."""

    def __init__(self, names: Sequence[str], table: str) -> None:
        if (twice := repeated(names)) is not None:
            raise TableError(f"{table} has two columns named {quoted(twice)}. Rename one.")
        self.all = list(names)
        self.table = table
        self._exact = {name: place for place, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for place, name in enumerate(map(fold_name, self.all)):
            places[name] = None if name in places else place
        return places

    def find(self, name: str) -> int | None:
        """Return the place of the column of this name, or of the only one that is spelt like it."""
        return self._exact[name] if name in self._exact else self._folded.get(fold_name(name))

    def resolve(self, column: str | int, keyword: str) -> int:
        """Return the place of the column that an option gives by name, or by number from 1."""
        text = str(column)
        if (place := self.find(text)) is not None:
            return place
        if (place := numbered(text, len(self.all))) is not None:
            return place
        raise OptionError(
            f"{option_name(keyword)}: {self.table} has no column {column!r}."
            f"{suggestion(text, self.all)} "
            f"Give a name ({named(self.all)}) or a number from 1 to {len(self.all)}."
        )


def numbered(column: str, width: int) -> int | None:
    """Return the place that a column's number from 1 stands for, if it is one."""
    is_place = column.isdecimal() and len(column) < 10 and 1 <= int(column) <= width
    return int(column) - 1 if is_place else None


def own_names(source: Source, width: int) -> list[str]:
    """Return the header's names, numbered where they repeat, and `col1`, `col2`, … for blanks."""
    header = list(source.header or [""] * width)
    # Some programs write the header as a comment.
    if source.unit == "line" and not source.exact and sum(x.startswith("#") for x in header) == 1:
        header[0] = re.sub(r"^# *+(?!of |$)", "", header[0])
    taken, names = set(header), dict[str, None]()
    for at, name in enumerate(header, 1):
        new = name if name and name not in names else unused(name or f"col{at}", taken)
        if name and new != name:
            source.note(f"Two columns are named {quoted(name)}. The later is now {quoted(new)}.")
        names[new] = None
        taken.add(new)
    return list(names)


def column_names(source: Source, options: TableOptions, target: str | int | None = None) -> Names:
    """Name the columns. The given names may omit the `target`, which by default is the last."""
    given = options.get("names")
    if given is None:
        return Names(own_names(source, source.width), source.name)
    width = min(max(len(given), source.width), source.width + source.spare)
    names, own = list(given), own_names(source, width)
    if len(names) == width - 1:
        text = "" if target is None else str(target)
        place = own.index(text) if text in own else numbered(text, width)
        if place is None:
            names.append(text if text and text not in names else unused(own[-1], set(names)))
        else:
            names.insert(place, unused(own[place], set(names)))
    if len(names) != width or not all(names):
        raise OptionError(
            f"{option('names')} gives {counted(sum(map(bool, given)), 'name')}, and {source.name} "
            f"has {counted(width, 'column')}. Name each column, or each but the target."
        )
    return Names(names, option("names") if repeated(names) else source.name)
