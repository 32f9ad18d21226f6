"""Finds a saved tree's columns in a table: by name, or in a table with no names by place."""

from collections.abc import Sequence
from functools import partial

from dtree_export.errors import TableError, option, suggestion
from dtree_export.model.columns import Column, as_text
from dtree_export.model.tree import Model
from dtree_export.support.formatting import counted, named, quoted
from dtree_export.tables.layout import header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.names import Names, column_names
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Rows, Source, repeated
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.spelling import fold, fold_name


def _trained_columns(model: Model) -> list[str]:
    """Return the columns of the table that the tree was trained on, in order."""
    columns = model.source_columns
    if columns and not repeated(columns) and {used.name for used in model.used} <= set(columns):
        return columns
    return list(dict.fromkeys([*model.by_name, model.target.name]))


def expectation(model: Model, options: TableOptions) -> Expectation:
    """Return what a tree knows about the tables that it can answer for."""
    needed = frozenset(fold_name(feature.name) for feature in model.used)
    alone = frozenset(needed if len(needed) == 1 else ())
    if len(model.features) == 1:
        alone |= {fold_name(as_text(value)) for value in model.features[0].values}
    return Expectation(partial(_is_header, model, needed, options), needed, alone)


def _is_header(model: Model, needed: frozenset[str], options: TableOptions, rows: Rows) -> bool:
    given = [*(options.get("names") or ()), str(options.get("target", model.target.name))]
    names = {fold_name(name) for name in (*_trained_columns(model), *model.by_name, *given)}
    cells = [cell for cell in rows[0] if not header.is_blank(cell)]
    folded = set(map(fold_name, cells))
    if folded and needed <= folded <= names and len(folded) == len(cells):
        return True
    columns = (*model.features, model.target)
    values = {fold(as_text(value)) for column in columns for value in column.values}
    strange = [cell for cell in cells if not marks_of(cell) and fold(cell) not in values]
    if any(fold_name(cell) in names for cell in strange):
        return True
    # A header of other names has nothing that the tree knows.
    if len(strange) < len(cells) or len(rows) == 1:
        return False
    return header.heads_numbers(rows) or (len(cells) > 1 and header.vote(rows) is True)


def name_columns(model: Model, source: Source, options: TableOptions) -> Names:
    """Name a table's columns. Those that have no name are taken to stand as in training."""
    columns = _trained_columns(model)
    if "names" in options:
        target = options.get("target", model.target.name)
        if target in columns and source.width == len(columns):
            target = columns.index(str(target)) + 1
        names = column_names(source, options, target)
        if len(names.all) > len(options["names"] or ()) and "target" not in options:
            spare = next(name for name in names.all if name not in (options["names"] or ()))
            labelled = [model.target.name if name == spare else name for name in names.all]
            return names if repeated(labelled) else Names(labelled, source.name)
        return names
    if source.header is not None:
        names = column_names(source, options)
        _refuse_twins(model, source, names)
        is_found = any(names.find(name) is not None for name in columns)
        if is_found or not (_are_numbered(names.all, "", 0) or _are_numbered(columns, "col", 1)):
            return names
    return Names(_by_place(model, source, columns), source.name)


def _refuse_twins(model: Model, source: Source, names: Names) -> None:
    """Two columns of one name tell nothing apart, unless training had them too."""
    used = {fold_name(feature.name) for feature in model.used}
    trained, earlier = set(_trained_columns(model)), set[str]()
    for own, name in zip(source.header or (), names.all, strict=False):
        if own in earlier and fold_name(own) in used and name not in trained:
            raise TableError(
                f"{source.name} has two columns named {quoted(own)}, which the tree splits on. "
                f"Rename one, or pass {option('names')}."
            )
        earlier.add(own)


def _are_numbered(names: Sequence[str], prefix: str, start: int) -> bool:
    """Such names say no more than the columns' places do."""
    return all(name == f"{prefix}{number}" for number, name in enumerate(names, start))


def _by_place(model: Model, source: Source, columns: list[str]) -> list[str]:
    # A textbook tree lists its features as it meets them, which is not a file's order.
    is_textbook = model.source is None and model.root.stats.size is None
    if is_textbook and not source.typed and len(model.features) > 1:
        raise TableError(
            f"{source.name} has no header, and this tree does not record the order of its "
            f"columns. Give them in order with {option('names')}; "
            f"it uses {named(list(model.by_name))}."
        )
    orders = [columns, [name for name in columns if name != model.target.name], list(model.by_name)]
    fitting = [order for order in orders if 0 <= len(order) - source.width <= source.spare]
    if any(order != fitting[0][: len(order)] for order in fitting):
        raise TableError(
            f"{source.name} has no header and its rows end in an empty cell, so nothing tells "
            f"whether it has the target. Name its columns with {option('names')}."
        )
    if fitting:
        return fitting[0]
    if not model.used:
        return [f"col{place + 1}" for place in range(source.width)]
    raise TableError(
        f"{source.name} has {counted(source.width, 'column')} and no names that the tree knows. "
        f"It was trained on {len(columns)}: {named(columns)}. Give those in that order, with or "
        f"without the target, or name the columns with a header or {option('names')}."
    )


def place_of(column: Column, names: Names, model: Model) -> int:
    """Return the place of a feature or the target."""
    place = names.find(column.name)
    is_target = column is model.target
    # A column that has another feature's very name is that feature.
    if place is None or (names.all[place] != column.name and names.all[place] in model.by_name):
        others = [name for name in names.all if name not in model.by_name]
        remedy = "Name it with" if is_target else "Add or rename it, or pass"
        remedy += f" {option('target' if is_target else 'names')}"
        raise TableError(
            f"{names.table} has no column {quoted(column.name)}, which "
            f"{'holds the true answers' if is_target else 'the tree splits on'}."
            f"{suggestion(column.name, others)} {remedy}. Its columns are {named(names.all)}."
        )
    return place
