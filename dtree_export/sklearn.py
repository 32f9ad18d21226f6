"""The trainer as scikit-learn estimators, which take frames as they are."""

import sys
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, make_dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from joblib import effective_n_jobs  # type: ignore[import-untyped]
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from dtree_export.api import train
from dtree_export.errors import OptionError, TableError
from dtree_export.support.names import unused
from dtree_export.support.options import Option, checked, declared, documented
from dtree_export.tables.options import TableOptions
from dtree_export.training.options import TaskName, TrainingOptions, parse_costs

__all__ = ["TreeClassifier", "TreeRegressor"]

_OPTIONS = {
    name: own
    for group in (TrainingOptions, TableOptions)
    for name, own in declared(group).items()
    if own.is_in_estimators
}
_OPTIONS["n_jobs"] = Option(
    "The most cores to use. None is 1, unless joblib is told otherwise; -1 is all.",
    type=int | None,
)
_COMMON = {name: own for name, own in _OPTIONS.items() if not own.needs_classes}


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, *, reset: bool) -> Any:
        """Return a pandas or polars frame whose columns have the names that the tree knows."""
        is_pandas = "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)
        is_frame = is_pandas or isinstance(X, pl.DataFrame)
        checks = {} if is_frame else {"dtype": float, "ensure_all_finite": False}
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, **checks)
        numbered = [f"col{index + 1}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        if is_pandas:
            return X.set_axis(names, axis=1)
        return pl.DataFrame(X, schema=names, orient=None if is_frame else "row")

    def _train(self, X: Any, y: Any, task: TaskName, weights: Any, **settled: Any) -> None:
        name = getattr(y, "name", None)
        frame = self._frame(X, reset=True)
        columns = list(frame.columns)
        target = unused(name if isinstance(name, str) and name else "target", set(columns))
        added = {target: _targets(y, task).tolist()}
        check_consistent_length(frame, added[target])
        weight = None if weights is None else unused("weight", {*columns, target})
        if weight:
            added[weight] = _check_sample_weight(weights, frame, ensure_non_negative=True).tolist()
        if isinstance(frame, pl.DataFrame):
            frame = frame.with_columns(pl.Series(key, cells) for key, cells in added.items())
        else:
            frame = frame.assign(**added)
        options = self.get_params() | settled
        del options["n_jobs"]
        options["threads"] = self._threads()
        # A column of numbers that was passed as a feature is one, even if it counts the rows.
        numbers = [name for name in columns if _holds_numbers(frame[name])]
        options["keep"] = [*(self.keep or ()), *numbers]
        self.tree_ = train(frame, target=target, task=task, weight=weight, **options)

    def _threads(self) -> int:
        if self.n_jobs == 0 or not isinstance(self.n_jobs, Integral | None):
            raise OptionError(f"n_jobs= must be a whole number other than 0, not {self.n_jobs!r}.")
        return int(effective_n_jobs(self.n_jobs))

    def _answers(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        answers: list[Any] = self.tree_.predict(
            self._frame(X, reset=False), threads=self._threads()
        )
        return answers


def _parameters(options: Mapping[str, Option]) -> type:
    """scikit-learn finds an estimator's parameters in the signature of `__init__`."""
    fields = [
        (name, own.type, field(default="auto"))
        if name == "algorithm"
        else (name, own.type, field(default=own.default, kw_only=True))
        for name, own in options.items()
    ]
    return make_dataclass("_Parameters", fields, bases=(_TreeEstimator,), repr=False, eq=False)


def _holds_numbers(column: Any) -> bool:
    is_polars = isinstance(column, pl.Series)
    return bool(column.dtype.is_numeric() if is_polars else column.dtype.kind in "iuf")


def _targets(y: Any, task: TaskName) -> NDArray[Any]:
    if y is None:
        raise TableError("This estimator requires y to be passed, but the target y is None.")
    dtype = float if task == "regression" else None
    valid = check_array(y, dtype=dtype, ensure_2d=False, input_name="y")
    targets: NDArray[Any] = column_or_1d(valid, warn=True)
    return targets


@dataclass(repr=False, eq=False)
class TreeClassifier(ClassifierMixin, _parameters(_OPTIONS)):  # type: ignore[misc]
    __doc__ = documented(
        """A classification tree. After `fit`, `tree_` is a `dtree_export.Tree`.

        Args:
            class_weight: "balanced", or a dict of each class's cost. It multiplies `cost`.
        """,
        _OPTIONS,
    )

    _: KW_ONLY
    class_weight: str | dict[Any, float] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the tree, and return the estimator.

        Args:
            X: A pandas or polars frame as it is, or an array of numbers.
            y: Each row's true answer.
            sample_weight: Each row's weight.
        """
        labels = _targets(y, "classification")
        check_classification_targets(labels)
        classes, settled = np.unique(labels), {}
        if isinstance(self.class_weight, Mapping):
            factors = compute_class_weight(self.class_weight, classes=classes, y=labels)
            # A class that weighs nothing is left out, as a row is.
            if not factors.all():
                is_kept = factors.take(classes.searchsorted(labels)) != 0
                sample_weight = _check_sample_weight(sample_weight, labels) * is_kept
            costs = parse_costs({x: y for x, y in zip(classes, factors, strict=True) if y})
            given = checked(TrainingOptions, {"cost": self.cost}).get("cost") or {}
            costs |= {x: costs.get(x, 1) * cost for x, cost in parse_costs(given).items()}
            settled = {"class_weight": None, "cost": costs}
        self._train(X, y, "classification", sample_weight, **settled)
        self.classes_ = classes
        return self

    def _places(self, labels: list[Any]) -> NDArray[np.intp]:
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        return np.fromiter(map(places.__getitem__, labels), np.intp, len(labels))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label.

        Args:
            X: Rows with the columns that `fit` had.
        """
        answers = self._answers(X)
        labels: NDArray[Any] = self.classes_.take(self._places(answers))
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each row's probabilities, in the order of `classes_`.

        Args:
            X: Rows with the columns that `fit` had.
        """
        check_is_fitted(self)
        shares = self.tree_.predict_proba(self._frame(X, reset=False), threads=self._threads())
        ordered = np.zeros((len(shares), len(self.classes_)))
        ordered[:, self._places(self.tree_.classes)] = shares
        return ordered


class TreeRegressor(RegressorMixin, _parameters(_COMMON)):  # type: ignore[misc]
    __doc__ = documented(
        "A regression tree. After `fit`, `tree_` is a `dtree_export.Tree`.", _COMMON
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the tree, and return the estimator.

        Args:
            X: A pandas or polars frame as it is, or an array of numbers.
            y: Each row's true answer.
            sample_weight: Each row's weight.
        """
        self._train(X, y, "regression", sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return each row's number.

        Args:
            X: Rows with the columns that `fit` had.
        """
        return np.array(self._answers(X), float)
