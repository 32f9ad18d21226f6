"""Reads a table to train on."""

import os
from typing import Any

import numpy as np
import polars as pl

from dtree_export import files
from dtree_export.model.tree import tidy_number
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.options import TableOptions


def frame_of(data: Any, options: TableOptions) -> pl.DataFrame:
    """Return the cells under their names."""
    if isinstance(data, str | os.PathLike):
        lines = files.read_bytes(data).decode().splitlines()
        mark = "\t" if "\t" in lines[-1] else ","
        data = [line.split(mark) for line in lines if mark in line]
        new = sum(name not in cells for name, *cells in zip(*data, strict=True))
        options = {"header": 2 * new >= len(data[0]), **options}
    if hasattr(data, "iloc"):
        data = {str(name): [None if x != x else x for x in data[name].tolist()] for name in data}
    elif isinstance(data, np.ndarray):
        data = data.tolist()
    if isinstance(data, list) and not isinstance(data[0], dict):
        names = [f"col{place + 1}" for place in range(len(data[0]))]
        if options.get("header"):
            names, data = data[0], data[1:]
        data = dict(zip(names, map(list, zip(*data, strict=True)), strict=True))
    frame = pl.DataFrame(data, strict=False)
    return frame.rename(dict(zip(frame.columns, options.get("names") or (), strict=False)))


def _typed(cells: pl.Series, categorical: bool) -> TypedColumn:
    if cells.dtype == pl.String:
        cells = cells.replace(["", "?"], None)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count() and cells.dtype != pl.Boolean:
        if not categorical:
            return Numbers(cells.name, numbers.to_numpy())
        cells = numbers.fill_nan(None)
    values = cells.drop_nulls().unique(maintain_order=True).to_list()
    codes = cells.replace_strict(values, range(len(values)), default=-1).to_numpy()
    tidy = tuple(tidy_number(x) if isinstance(x, float) else x for x in values)
    return Categories(cells.name, codes, tidy)


def read_table(data: Any, options: TableOptions, weight: str | int | None = None) -> Table:
    """Read a file, a frame, an array, or a list of rows or dicts."""
    frame = frame_of(data, options)
    target = str(options.get("target") or frame.columns[-1])
    weights = None if weight is None else frame[str(weight)].cast(pl.Float64).to_numpy()
    skip = {target, weight, "编号", "—", *(options.get("ignore") or ())}
    typed = {c.name: _typed(c, c.name in (options.get("categorical") or ())) for c in frame}
    features = tuple(column for name, column in typed.items() if name not in skip)
    return Table(features, typed[target], weights, {"columns": frame.columns})
