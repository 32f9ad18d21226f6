"""Train a small decision tree, review it, and ship it as standalone if/else code."""

from dtree_export.api import (
    Tree,
    entropy,
    from_sklearn,
    gini,
    load,
    schema,
    split_scores,
    train,
    validate,
)
from dtree_export.errors import DtreeError, DtreeWarning

__version__ = "0.1.0"

__all__ = [
    "DtreeError",
    "DtreeWarning",
    "Tree",
    "entropy",
    "from_sklearn",
    "gini",
    "load",
    "schema",
    "split_scores",
    "train",
    "validate",
]
