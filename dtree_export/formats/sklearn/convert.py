"""Converts a fitted scikit-learn model into a tree that gives the same answers from raw columns."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from dtree_export.errors import ModelError, OptionError, check_choice
from dtree_export.formats.dtree.counts import count_faults
from dtree_export.formats.dtree.document import check_document, to_document
from dtree_export.model.tree import UNCHECKED, Model

try:
    from sklearn import config_context
except ModuleNotFoundError:
    raise ModelError("from_sklearn needs scikit-learn: pip install scikit-learn") from None

from dtree_export.formats.sklearn.cutoff import with_cutoff
from dtree_export.formats.sklearn.flows import Flow, Raw
from dtree_export.formats.sklearn.raw_features import raw_features
from dtree_export.formats.sklearn.raw_splits import raw_root
from dtree_export.formats.sklearn.steps import follow
from dtree_export.formats.sklearn.trees import (
    check_estimator,
    input_names,
    is_ours,
    read_tree,
)
from dtree_export.formats.sklearn.wrappers import unwrapped

Dtype = Literal["float64", "float32"]


def convert(
    fitted: Any, names: Sequence[str] | None, target: str | None, dtype: Dtype = "float64"
) -> Model:
    """Return the model of a tree, or of a pipeline or search that ends in one."""
    check_choice("dtype", dtype, get_args(Dtype))
    steps, estimator, cutoff = unwrapped(fitted)
    check_estimator(estimator)
    raws = [Raw(name) for name in _column_names(steps, estimator, names)]
    # Probes have no names, and may overflow.
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        config_context(assume_finite=True, transform_output="default"),
    ):
        flows = [Flow(raw, np.dtype(dtype)) for raw in raws]
        for step in steps:
            flows = follow(step, flows)
        model, inputs = read_tree(estimator, flows)
        if cutoff:
            model = with_cutoff(model, estimator, cutoff)
        target = target or model.target.name
        if steps or names is not None or target != model.target.name or not is_ours(estimator):
            model = _on_raw_columns(model, inputs, raws, target)
    check_document(to_document(model), "The converted tree")
    return model


def _column_names(steps: list[Any], estimator: Any, names: Sequence[str] | None) -> list[str]:
    # The only steps that we take without `n_features_in_` leave the columns as they are.
    first = next(x for x in [*steps, estimator] if hasattr(x, "n_features_in_"))
    if names is None:
        return input_names(first)
    if isinstance(names, str) or len(names) != first.n_features_in_:
        raise OptionError(
            f"names must list the {first.n_features_in_} columns that the model was fitted on."
        )
    return [str(name) for name in names]


def _on_raw_columns(model: Model, inputs: dict[str, Flow], raws: list[Raw], target: str) -> Model:
    features, given = raw_features(model, inputs)
    # The other options of a tree of ours name columns that the raw table does not have.
    record = {key: x for key, x in (model.training or {}).items() if key in ("algorithm", "rows")}
    model = replace(
        model,
        target=replace(model.target, name=target),
        features=tuple(features[raw] for raw in raws if raw in features),
        root=raw_root(model, inputs, features, given),
        source={"columns": [*(raw.name for raw in raws), target]},
        training=record,
    )
    # `monotonic_cst` moves a node's probabilities away from its rows' shares.
    return replace(model, counted=UNCHECKED) if any(count_faults(model)) else model
