"""Train a small decision tree, review it, and ship it as standalone if/else code."""

import importlib
from typing import TYPE_CHECKING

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
from dtree_export.errors import (
    DtreeError,
    DtreeWarning,
    ExportError,
    Fault,
    FileError,
    InvalidTreeError,
    MissingFeatureError,
    ModelError,
    OptionError,
    TableError,
    ToolchainError,
    UnseenValueError,
    WrongTypeError,
)
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Row
from dtree_export.tables.options import TableLike

__version__ = "0.2.0"

__all__ = [
    "Change",
    "ClassScore",
    "Diff",
    "Difference",
    "DtreeError",
    "DtreeWarning",
    "Evaluation",
    "Explanation",
    "ExportError",
    "Fault",
    "FileError",
    "Impact",
    "InvalidTreeError",
    "LeafScore",
    "MissingFeatureError",
    "ModelError",
    "OptionError",
    "Region",
    "Row",
    "Step",
    "TableError",
    "TableLike",
    "ToolchainError",
    "Tree",
    "UnseenValueError",
    "Value",
    "Verdict",
    "WrongTypeError",
    "entropy",
    "from_sklearn",
    "gini",
    "load",
    "schema",
    "split_scores",
    "train",
    "validate",
]

if TYPE_CHECKING:
    from dtree_export.diff.changes import Change
    from dtree_export.diff.report import Diff, Impact, Region
    from dtree_export.evaluate.evaluation import ClassScore, Evaluation
    from dtree_export.evaluate.leaf_table import LeafScore
    from dtree_export.predict.explain import Explanation, Step
    from dtree_export.verify.verdict import Difference, Verdict
else:

    def __getattr__(name: str) -> type:
        """Load a result's type only when it is asked for, as some need NumPy."""
        if name in __all__:
            for path in ("predict.explain", "diff.report", "verify.verdict", "evaluate.evaluation"):
                module = importlib.import_module(f"{__name__}.{path}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
