"""What the tests of tables share."""

from dtree_export.tables.columns import Numbers


def cells(column):
    """A typed column's cells as plain values, None where missing."""
    if isinstance(column, Numbers):
        return [None if cell != cell else cell for cell in column.cells.tolist()]
    return [None if code < 0 else column.values[code] for code in column.codes.tolist()]


def contents(table):
    """Each column's cells by name, the target last."""
    return {column.name: cells(column) for column in (*table.features, table.target)}
