"""The rows of a user's table, both as code would be handed them and as `predict` reads them."""

from collections.abc import Iterator
from typing import NamedTuple

from dtree_export.errors import WrongTypeError
from dtree_export.model.cells import plain
from dtree_export.model.columns import Value
from dtree_export.model.tree import Model
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.verify.test_rows import Row


class TableRow(NamedTuple):
    """One row's cells for the features that the tree splits on."""

    # From a text file, each is text, and "" if empty, as `csv.DictReader` gives it. From a frame
    # or a file with types, each is None, text, a boolean, an int or a float.
    cells: Row
    # What `predict` makes of them.
    values: Row
    # Whether it is from a text file, whose columns a database would type for itself.
    is_text: bool = False


def table_rows(model: Model, data: TableLike, options: TableOptions) -> Iterator[TableRow]:
    """Yield every row, even one with an unseen value, which the code may have to refuse."""
    # These are slow to load, and most runs have no table.
    import numpy as np

    from dtree_export.predict.batch import open_stream
    from dtree_export.predict.match_columns import place_of
    from dtree_export.tables.names import Names

    with open_stream(model, data, "fallback", options, whole_rows=True) as stream:
        names = Names(stream.names, stream.source.name)
        blank = None if stream.source.typed else ""
        for chunk, batch in stream.batches:
            columns = {f.name: chunk[place_of(f, names, model)].to_list() for f in model.used}
            for place, values in enumerate(batch.checked(np.arange(batch.rows))):
                cells = {name: _scalar(column[place], blank) for name, column in columns.items()}
                yield TableRow(cells, values, not stream.source.typed)


def _scalar(cell: object, blank: str | None) -> Value | None:
    """A driver takes no date or other object, and the rule reads such a thing by its text."""
    if isinstance(cell, str | int | float):
        return cell
    cell = plain(cell)
    return blank if cell is None else cell if isinstance(cell, float | bool) else str(cell)


def tidied_feature(model: Model, row: TableRow) -> str | None:
    """Name a feature whose cell `predict` reads otherwise than the cell rule does, if any."""
    for name, cell in row.cells.items():
        rule, value = model.rules[name], row.values[name]
        try:
            own = rule.read(cell)
        except WrongTypeError:
            return name
        if own != value and not (rule.is_unseen(own) and rule.is_unseen(value)):
            return name
    return None
