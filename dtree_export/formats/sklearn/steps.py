"""Follows the columns through each kind of step that a pipeline may have."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from dtree_export.formats.sklearn.flows import Cells, Flow, Stage, hashable
from dtree_export.formats.sklearn.refusal import (
    NOT_NEEDED,
    class_name,
    is_stock,
    refuse,
    refuse_unfitted,
)
from dtree_export.model.cells import plain
from dtree_export.support.arrays import Flags

_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder)
_RISING = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.KBinsDiscretizer,
    preprocessing.Binarizer,
)
_PARTIAL_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt)
_RISING_FUNCTIONS = (*_PARTIAL_FUNCTIONS, np.cbrt, np.arcsinh, np.exp, np.expm1)
# The fitted arrays that have the type of the numbers that a transformer was fitted on.
_TYPED_ARRAYS = ("scale_", "center_", "lambdas_")


def is_passthrough(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def follow(step: Any, flows: list[Flow]) -> list[Flow]:
    """Return the columns that come out of a fitted transformer."""
    # A subclass may do anything, so types must match exactly.
    kind = type(step)
    if is_passthrough(step):
        return flows
    if kind is FrozenEstimator:
        return follow(step.estimator, flows)
    if kind is Pipeline:
        for _, part in step.steps:
            flows = follow(part, flows)
        return flows
    if kind is preprocessing.FunctionTransformer:
        return _function(step, flows)
    if is_stock(step, SelectorMixin):
        return _selected(step, flows)
    if kind not in (ColumnTransformer, SimpleImputer, *_ENCODERS, *_RISING):
        refuse(class_name(step))
    if not hasattr(step, "n_features_in_"):
        refuse_unfitted(step)
    if kind is ColumnTransformer:
        return _column_transformed(step, flows)
    step = deepcopy(step).set_output(transform="default")
    if kind is SimpleImputer:
        return _imputed(step, flows)
    return _encoded(step, flows) if kind in _ENCODERS else _rising(step, flows)


def _gives_frames(step: Any) -> bool:
    return bool(
        getattr(step, "_sklearn_output_config", {}).get("transform") in ("pandas", "polars")
    )


def _common_type(flows: Iterable[Flow]) -> np.dtype[Any]:
    return np.result_type(*{flow.dtype for flow in flows})


def _in_one_array(step: Any, flows: list[Flow], others: Sequence[Flow] = ()) -> list[Flow]:
    """A frame keeps each column's type, but an array has one."""
    if _gives_frames(step) or not flows:
        return flows
    dtype = _common_type([*flows, *others])
    return [replace(flow, dtype=dtype) for flow in flows]


def _selected(selector: Any, flows: list[Flow]) -> list[Flow]:
    return _in_one_array(selector, [flows[at] for at in selector.get_support(indices=True)], flows)


def _column_transformed(step: Any, flows: list[Flow]) -> list[Flow]:
    if step.transformer_weights:
        refuse("a ColumnTransformer with transformer_weights", "A tree needs none: leave them out.")
    outputs = []
    for name, part, _ in step.transformers_:
        chosen = [flows[index] for index in step._transformer_to_input_indices[name]]
        if chosen and part != "drop":
            outputs += follow(part, chosen)
    return [replace(flow, is_sparse=step.sparse_output_) for flow in _in_one_array(step, outputs)]


def _outputs(stage: Stage, flows: list[Flow], owners: Iterable[int]) -> list[Flow]:
    """Return a stage's flows, given the input behind each. They are of their inputs' kinds."""
    sample = stage.run({}, 1)
    stage = replace(stage, outputs=sample.shape[1])
    shared = {"dtype": sample.dtype, "is_sparse": sparse.issparse(sample), "stage": stage}
    return [
        replace(flows[owner], parent=flows[owner], place_in=owner, place_out=place, **shared)
        for place, owner in zip(range(stage.outputs), owners, strict=True)
    ]


def _number_stage(step: Any, flows: list[Flow]) -> Stage:
    """Arithmetic is in 32 bits if the input is, or if the step shows that it was fitted so."""
    types = [getattr(getattr(step, name, None), "dtype", None) for name in _TYPED_ARRAYS]
    is_narrow = any(dtype == np.float32 for dtype in [*types, _common_type(flows)])
    filler = np.ones(len(flows), np.float32 if is_narrow else np.float64)
    return Stage(step.transform, filler, flows[0].is_sparse)


def _as_rising(flows: list[Flow]) -> list[Flow]:
    return [replace(flow, kind="rising") if flow.kind == "cell" else flow for flow in flows]


def _rising(step: Any, flows: list[Flow]) -> list[Flow]:
    kind = type(step)
    if kind is preprocessing.KBinsDiscretizer and step.encode != "ordinal":
        refuse(f'KBinsDiscretizer with encode="{step.encode}"', 'Fit it with encode="ordinal".')
    if kind is preprocessing.QuantileTransformer and flows[0].is_sparse:
        refuse("QuantileTransformer on a sparse matrix, whose zeros it skips", NOT_NEEDED)
    takes_nan = get_tags(step).input_tags.allow_nan
    is_box_cox = getattr(step, "method", None) == "box-cox"

    def refuses(place: int, cells: Cells) -> Flags:
        is_refused: Flags = (np.isnan(cells) & (not takes_nan)) | ((cells <= 0) & is_box_cox)
        return is_refused

    stage = replace(_number_stage(step, flows), refuses=refuses)
    return _as_rising(_outputs(stage, flows, range(len(flows))))


def _function(step: Any, flows: list[Flow]) -> list[Flow]:
    if step.func is None:
        return flows
    name = f"FunctionTransformer({getattr(step.func, '__name__', type(step.func).__name__)})"
    if step.func not in _RISING_FUNCTIONS or step.kw_args:
        known = ", ".join(function.__name__ for function in _RISING_FUNCTIONS)
        refuse(name, f"The functions that it knows to rise are NumPy's {known}, with no kw_args.")
    is_partial = step.func in _PARTIAL_FUNCTIONS
    if is_partial and any(flow.is_partial for flow in flows):
        refuse(f"{name} after another logarithm or root", NOT_NEEDED)
    stage = Stage(step.func, _number_stage(step, flows).filler, is_partial=is_partial)
    outputs = _as_rising(_outputs(stage, flows, range(len(flows))))
    return [replace(flow, is_sparse=flows[0].is_sparse) for flow in outputs]


def _imputed(imputer: Any, flows: list[Flow]) -> list[Flow]:
    marker = imputer.missing_values
    # pandas' NA stands for NaN too.
    takes_nan = marker is not None and plain(marker) is None
    is_number = isinstance(plain(marker), float)
    for flow, fill in zip(flows, imputer.statistics_, strict=True):
        if flow.kind == "rising" and not takes_nan:
            refuse(f"SimpleImputer(missing_values={marker!r}) after a scaler", "Impute first.")
        if flow.kind == "cell":
            flow.raw.markers.append(math.nan if takes_nan else marker)
            flow.raw.fills.append(fill)
    dtype = imputer._fit_dtype
    if dtype.kind != "O":
        dtype = np.float32 if np.float32 in (dtype, _common_type(flows)) else np.float64

    def refuses(place: int, cells: Cells) -> Flags:
        is_refused: Flags = (cells != cells) & (not takes_nan)
        return is_refused

    filler = np.full(len(flows), 2 if is_number and marker == 1 else 1, dtype)
    stage = Stage(imputer.transform, filler, flows[0].is_sparse, refuses=refuses)
    stage = replace(stage, marker=marker) if is_number else stage
    # It drops a column that had no value, and scikit-learn's releases differ on when.
    names = [f"x{at}" for at in range(len(flows))]
    place_of = {name: at for at, name in enumerate(getattr(imputer, "feature_names_in_", names))}
    flagged = imputer.indicator_.features_.tolist() if imputer.add_indicator else []
    given = imputer.get_feature_names_out()
    kept = [place_of[name] for name in given[: len(given) - len(flagged)]]
    outputs = _outputs(stage, flows, kept + flagged)
    return outputs[: len(kept)] + [
        flow if flow.kind == "code" else replace(flow, kind="indicator")
        for flow in outputs[len(kept) :]
    ]


def _encoded(encoder: Any, flows: list[Flow]) -> list[Flow]:
    takes_unknown = encoder.handle_unknown != "error"
    for flow, categories in zip(flows, encoder.categories_, strict=True):
        if flow.kind == "rising":
            refuse(
                f"{type(encoder).__name__} on {flow.raw.name!r} after it is scaled or binned",
                "Encode the raw column, or leave this one as numbers.",
            )
        if flow.kind == "cell":
            flow.raw.add_categories(categories)
            flow.raw.takes_unknown &= takes_unknown
    known = [set(map(hashable, categories)) for categories in encoder.categories_]

    def refuses(place: int, cells: Cells) -> Flags:
        return np.array(
            [not takes_unknown and hashable(x) not in known[place] for x in cells], bool
        )

    filler = np.array([categories[0] for categories in encoder.categories_], object)
    is_ordinal = type(encoder) is preprocessing.OrdinalEncoder
    widths = [1] * len(flows) if is_ordinal else encoder._n_features_outs
    owners = np.repeat(range(len(flows)), widths).tolist()
    outputs = _outputs(Stage(encoder.transform, filler, refuses=refuses), flows, owners)
    return [replace(flow, kind="code") if flow.kind == "cell" else flow for flow in outputs]
