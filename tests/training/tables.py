"""Made-up tables for training, with no file or reader in between."""

import numpy as np

from dtree_export import Tree
from dtree_export.support.options import checked
from dtree_export.tables.columns import Categories, Numbers, Table
from dtree_export.training.fit import fit
from dtree_export.training.options import TrainingOptions


def column(name, cells):
    """Text makes a category, and anything else a number."""
    cells = list(cells)
    if not any(isinstance(cell, str) for cell in cells):
        return Numbers(name, np.array(cells, float), declared=name != "y")
    places = {v: place for place, v in enumerate(dict.fromkeys(filter(None, cells)))}
    codes = np.array([places.get(cell, -1) for cell in cells], np.int32)
    return Categories(name, codes, tuple(map(str, places)))


def train(features, target, weights=None, start=None, **options):
    """Train on columns of cells, which are named x0, x1 and so on."""
    columns = tuple(column(f"x{index}", cells) for index, cells in enumerate(features))
    weights = None if weights is None else np.array(weights, float)
    table = Table(columns, column("y", target), weights)
    return Tree(*fit(table, checked(TrainingOptions, options), start=start))


def words(numbers):
    return [f"v{number}" for number in np.asarray(numbers, int).tolist()]


def right(tree, features, target):
    """The share of rows on which the interpreter gives the target."""
    rows = zip(*features, strict=True)
    return np.mean([tree.classify(row) == y for row, y in zip(rows, target, strict=True)])
