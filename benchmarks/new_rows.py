"""What happens to held-out rows: refusals by default code, 32-bit storage, and drift notices."""

import warnings
from collections import Counter

import numpy as np
import polars as pl
import polars.selectors as cs
from measure import Public, heading, options, public_tables, row

import dtree_export as dt

COLUMNS = ("Rows", "Refused", "Changed by float32", "Folds", "Folds with a drift notice")


def refusals(tree: dt.Tree, rows: pl.DataFrame) -> int:
    module: dict = {}
    exec(tree.export(), module)
    refused = 0
    for cells in rows.iter_rows(named=True):
        try:
            module["predict"](cells)
        except ValueError:
            refused += 1
    return refused


def counts(table: Public) -> Counter[str]:
    """Each fold's tree answers for the whole table in 32 bits, its own training rows included."""
    frame, folds, found = table.frame(), table.folds(), Counter[str]()
    narrow = frame.cast({cs.numeric(): pl.Float32})
    for fold in np.unique(folds):
        tree, new = (
            dt.train(frame.filter(folds != fold), task=table.task),
            frame.filter(folds == fold),
        )
        with warnings.catch_warnings(record=True, action="always") as told:
            tree.predict(new)
        drifted = any(str(each.message).startswith("Drift") for each in told)
        changed = int((tree.apply(frame) != tree.apply(narrow)).sum())
        found.update(
            dict(zip(COLUMNS, (len(new), refusals(tree, new), changed, 1, drifted), strict=True))
        )
    return found


def main() -> None:
    total = Counter[str]()
    heading("Table", *COLUMNS)
    for table in public_tables(options(__doc__).data):
        found = counts(table)
        total.update(found)
        row(table.name, *(f"{found[name]:,}" for name in COLUMNS))
    row("All", *(f"{total[name]:,}" for name in COLUMNS))


if __name__ == "__main__":
    main()
