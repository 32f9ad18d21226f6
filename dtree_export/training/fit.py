"""Trains a tree on a table."""

from collections.abc import Callable

import numpy as np

from dtree_export.model.tree import MAX_DEPTH, Model
from dtree_export.tables.columns import Numbers, Table
from dtree_export.training.build import build_nodes, model_of
from dtree_export.training.encode import encode
from dtree_export.training.goal import Sample, goal_of
from dtree_export.training.grow import Grower
from dtree_export.training.options import TrainingOptions
from dtree_export.training.recipes import RECIPES
from dtree_export.training.search import Searcher
from dtree_export.training.settle import settle


def fit(
    table: Table, options: TrainingOptions, progress: Callable[[float], None] | None
) -> tuple[Model, str, str]:
    """Return the model, the summary and the trace."""
    settled = settle(table, options)
    table = settled.table
    algorithm = "cart" if settled.algorithm == "compact" else settled.algorithm
    recipe = RECIPES[algorithm]
    criterion = "squared error" if isinstance(table.target, Numbers) else recipe.criterion
    coded = encode(table.features, table.rows)
    searcher = Searcher(coded, criterion, recipe.shape, options.min_leaf or recipe.min_leaf)
    depth = MAX_DEPTH if options.max_depth is None else min(options.max_depth, MAX_DEPTH)
    rows = np.arange(table.rows)
    sample = Sample(goal_of(table.target, table.weights), rows, np.zeros(table.rows, int), 1)
    forest = Grower(searcher, recipe, depth).grow(sample)
    root = build_nodes(table, rows, forest, forest.ways > 0, recipe.shape)[0]
    model = model_of(table, root, {"algorithm": algorithm, "rows": table.rows})
    return model, "\n".join(table.notes), ""
