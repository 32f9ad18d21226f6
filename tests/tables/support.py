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


CITIES = ["Zürich", "New York", "Paris"]
NAMES = ["city", "income", "rate", "member", "repaid"]
ROWS = [
    [CITIES[n % 3], 950.0 + 1013 * n, (n * 7 % 24 - 6) / 4, n % 4 < 2, "yes" if n % 5 else "no"]
    for n in range(24)
]
CLEAN = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))


def lines(separator=",", number=lambda x: f"{x:g}", word=str, names=NAMES):
    """The lines of one small table, with its numbers and words spelt as asked."""
    rows = [[number(x) if isinstance(x, float) else word(x) for x in row] for row in ROWS]
    return [separator.join(row) for row in ([names] if names else []) + rows]


def text(*arguments, end="\n", **keywords):
    return end.join(lines(*arguments, **keywords)) + end


def column(*cells):
    """A table whose column `x` holds these cells, beside a feature and a target that are plain."""
    rows = (f'{"ab"[n % 2]},"{cell}",{"pq"[n % 2]}\n' for n, cell in enumerate(cells))
    return "other,x,label\n" + "".join(rows)
