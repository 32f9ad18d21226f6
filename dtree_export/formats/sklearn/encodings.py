"""Follows each column that a scikit-learn tree sees back to the raw column that it came from."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

from dtree_export.errors import ModelError
from dtree_export.model.cells import plain


@dataclass(frozen=True)
class Input:
    """A raw column as it is or, if it has `categories`, a number that stands for them."""

    raw: int
    categories: tuple[Any, ...] | None = None
    # Gives the number for each category, and then for an unknown one if the encoder takes those.
    codes: Callable[[], NDArray[np.float64]] = lambda: np.empty(0)


def refuse(thing: str) -> NoReturn:
    raise ModelError(
        f"from_sklearn cannot convert {thing}. It takes a fitted DecisionTreeClassifier or "
        "DecisionTreeRegressor, alone or in a Pipeline with ColumnTransformer, OneHotEncoder "
        "and OrdinalEncoder."
    )


def follow(step: Any, inputs: list[Input]) -> list[Input]:
    """Return the columns that come out of a fitted transformer."""
    # A subclass may do anything, so types must match exactly.
    kind = type(step)
    if step is None or step == "passthrough" or (kind is FunctionTransformer and not step.func):
        return inputs
    if kind is Pipeline:
        for _, part in step.steps:
            inputs = follow(part, inputs)
        return inputs
    if kind is ColumnTransformer:
        return _follow_columns(step, inputs)
    if kind not in (OneHotEncoder, OrdinalEncoder):
        refuse(kind.__name__)
    if any(column.categories is not None for column in inputs):
        refuse(f"{kind.__name__} on the output of another encoder")
    return _follow_encoder(step, inputs)


def _follow_columns(step: Any, inputs: list[Input]) -> list[Input]:
    if step.transformer_weights:
        refuse("a ColumnTransformer with transformer_weights")
    outputs = []
    for name, part, _ in step.transformers_:
        chosen = [inputs[index] for index in step._transformer_to_input_indices[name]]
        if chosen and part != "drop":
            outputs += follow(part, chosen)
    return outputs


def _follow_encoder(encoder: Any, inputs: list[Input]) -> list[Input]:
    """Ask the encoder itself, so that dropped and infrequent categories need no rules here."""
    probes = [list(categories) for categories in encoder.categories_]
    if encoder.handle_unknown != "error":
        probes = [[*categories, _unknown(categories)] for categories in probes]
    # Each column's probes take a turn, while the other columns stay at their first category.
    ends = np.cumsum([len(column) for column in probes])
    turns = [slice(end - len(column), end) for end, column in zip(ends, probes, strict=True)]
    rows = np.empty((ends[-1], len(probes)), object)
    for index, (turn, column) in enumerate(zip(turns, probes, strict=True)):
        rows[:, index] = column[0]
        rows[turn, index] = column
    with warnings.catch_warnings(action="ignore"):
        encoded: Any = encoder.transform(rows)
    is_sparse = hasattr(encoded, "tocsc")
    encoded = encoded.tocsc() if is_sparse else np.asarray(encoded, float)

    def codes(turn: slice, output: int) -> NDArray[np.float64]:
        cells = encoded[turn, output]
        return np.ravel(cells.toarray() if is_sparse else cells)

    categories = list(map(tuple, encoder.categories_))
    return [
        Input(inputs[owner].raw, categories[owner], partial(codes, turns[owner], output))
        for output, owner in enumerate(_owners(encoder))
    ]


def _owners(encoder: Any) -> list[int]:
    """Return the input column behind each output column."""
    if isinstance(encoder, OrdinalEncoder):
        return list(range(len(encoder.categories_)))
    return [owner for owner, outputs in enumerate(encoder._n_features_outs) for _ in range(outputs)]


def _unknown(categories: list[Any]) -> Any:
    known: list[Any] = [value for value in map(plain, categories) if value is not None]
    if all(isinstance(value, bool | float) for value in known):
        return 2 * max(map(abs, known), default=0) + 2
    return max(map(str, known), key=len) + "?"


def follow_native(estimator: Any, inputs: list[Input]) -> list[Input]:
    """Apply the encoding that a tree with `categorical_features` does for itself."""
    is_categorical = getattr(estimator, "is_categorical_", None)
    if is_categorical is None:
        return inputs
    outputs = list(inputs)
    own = estimator._categorical_encoder.categories_
    for index, categories in zip(np.flatnonzero(is_categorical), own, strict=True):
        column = inputs[index]
        places = {value: place for place, value in enumerate(categories) if value == value}
        before = [*categories, np.nan] if column.categories is None else column.codes()
        codes = np.array([places.get(value, np.nan) for value in before], float)
        outputs[index] = Input(column.raw, column.categories or tuple(categories), codes.copy)
    return outputs
