"""Gives each column of a table to train on its role: target, weight, feature or none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dtree_export.errors import OptionError, TableError, option
from dtree_export.support.formatting import counted, named, quoted
from dtree_export.tables.layout import header
from dtree_export.tables.names import IfPresent, Names, column_names
from dtree_export.tables.options import COLUMN_LISTS, TableOptions
from dtree_export.tables.source import Chunk, DeclaredType, Rows, Source
from dtree_export.tables.types.infer import Inferred, infer_type
from dtree_export.tables.types.leave_out import INDEX_NAME
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.parse_context import ParseContext
from dtree_export.tables.types.spelling import fold_name


@dataclass(frozen=True)
class Roles:
    """What each column is for, by place."""

    names: list[str]
    target: int
    # The weights that an option names, and those that the format holds.
    weights: list[int]
    features: list[int]
    # The features that a user named, which are never left out.
    kept: set[int]
    declared: Mapping[int, DeclaredType]


def is_header(options: TableOptions, weight: str | int | None, rows: Rows) -> bool | None:
    """A row that holds a name from the options is a header. Otherwise the columns vote."""
    lists: Mapping[str, Any] = options
    given = [options.get("target"), weight]
    given += [name for key in ("names", *COLUMN_LISTS) for name in lists.get(key, ())]
    known = {fold_name(name) for name in given if isinstance(name, str) and not marks_of(name)}
    for place, cell in enumerate(rows[0] if known else ()):
        if cell and fold_name(cell) in known and all(row[place] != cell for row in rows[1:]):
            return True
    # A table of one column is refused later, so do not ask about its header.
    verdict = header.vote(rows) if len(rows[0]) > 1 else True
    return False if verdict is None and "names" in options else verdict


def assign_roles(source: Source, options: TableOptions, weight: str | int | None) -> Roles:
    names = column_names(source, options, options.get("target"))
    ignored, kept, categorical, numeric = (_places(names, options, key) for key in COLUMN_LISTS)
    weighing = None if weight is None else names.resolve(weight, "weight")
    given = options.get("target")
    asked = {weighing, None if given is None else names.resolve(given, "target")}
    stored = source.index | {at for at, x in enumerate(names.all) if INDEX_NAME.fullmatch(x)}
    if index := sorted(stored - asked - ignored - kept - categorical - numeric):
        shown = named([names.all[place] for place in index])
        source.note(f"Left out a pandas index: {shown}. {option('keep')} keeps a column.")
        ignored.update(index)
    rest = [place for place in range(len(names.all)) if place not in ignored and place != weighing]
    if len(rest) < 2:
        advice = f" If its cells were not told apart, name the {option('separator')}."
        advice *= source.unit == "line" and not ignored
        raise TableError(
            f"{source.name} has {counted(len(rest), 'column')} to use, and a tree needs a target "
            f"and at least one feature.{advice}"
        )
    target = rest[-1] if given is None else names.resolve(given, "target")
    clashes = {
        f"the target and in {option('ignore')}": {target} & ignored,
        "the target and the weight": {target} & {weighing},
        f"in {option('categorical')} and in {option('numeric')}": categorical & numeric,
        f"in {option('keep')} and in {option('ignore')}": kept & ignored,
    }
    for clash, places in clashes.items():
        if places:
            raise OptionError(f"{quoted(names.all[min(places)])} cannot be both {clash}.")
    declared: dict[int, DeclaredType] = dict(source.declared)
    declared.update(dict.fromkeys(categorical, "category"))
    declared.update(dict.fromkeys(numeric, "number"))
    weights = ([] if weighing is None else [weighing]) + [source.width] * source.has_weights
    declared.update(dict.fromkeys(weights, "number"))
    rest.remove(target)
    return Roles(names.all, target, weights, rest, kept | categorical | numeric, declared)


def _places(names: Names, options: Mapping[str, Any], key: str) -> set[int]:
    given = options.get(key, ())
    wanted = (x for x in given if not isinstance(x, IfPresent) or names.find(x) is not None)
    return {names.resolve(column, key) for column in wanted}


def infer_column(whole: Chunk, place: int, roles: Roles, context: ParseContext) -> Inferred:
    declared = roles.declared.get(place)
    name = roles.names[place] if place < len(roles.names) else "{weight}"
    return infer_type(name, whole[place], whole.lines, declared, context)
