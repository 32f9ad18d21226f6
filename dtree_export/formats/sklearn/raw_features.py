"""Makes a feature of each raw column, and finds what the tree is given for each kind of cell."""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dtree_export.formats.sklearn.flows import Flow, Outcome, Raw, probe
from dtree_export.formats.sklearn.refusal import refuse
from dtree_export.model.cells import MARKERS, plain
from dtree_export.model.columns import Column, Value, tidy_number
from dtree_export.model.tree import Model

# Stands for the cell that the tree never gets, because a step raises an error first.
REFUSED: Any = object()
# An imputer's constants that just say that a cell was missing. The second is its default.
_MISSING_FILLS = ("missing", "missing_value")


class CellsByKind(NamedTuple):
    """A raw column's cells by kind, or what the pipeline turns each into for one feature."""

    # For each category, or for the least and the greatest number.
    values: list[Any]
    # For each way to write a missing cell: NaN, None, an imputer's marker.
    missing: list[Any]
    unknown: Any


def as_value(category: Any, column: str) -> Value:
    value = plain(category)
    if not isinstance(value, Value):
        refuse(f"the {type(category).__name__} values of {column!r}", "Make them text first.")
    if isinstance(value, float):
        # A whole number past 2^53 must stay as it is, for the format's check to refuse.
        return int(category) if isinstance(category, int | np.integer) else tidy_number(value)
    return str(value) if isinstance(value, str) else value


def raw_features(
    model: Model, inputs: Mapping[str, Flow]
) -> tuple[dict[Raw, Column], dict[str, CellsByKind]]:
    """Return the raw features, and what each feature that the model splits on is given."""
    _settle_types(model, inputs)
    probes = {raw: _probes(raw) for raw in dict.fromkeys(flow.raw for flow in inputs.values())}
    used = {feature.name: inputs[feature.name] for feature in model.used}
    cells = {raw: np.array([*x.values, *x.missing, x.unknown], object) for raw, x in probes.items()}
    outcomes = probe(used.values(), cells)
    given = {
        name: _transformed(model, name, outcomes[flow], len(probes[flow.raw].values))
        for name, flow in used.items()
    }
    features = {}
    for raw, own in probes.items():
        readers = [given[name] for name, flow in used.items() if flow.raw is raw]
        fills = _drop_missing_fill(raw, own, readers)
        features[raw] = _feature(raw, own.values, [*raw.markers, *fills])
    return features, given


def _settle_types(model: Model, inputs: Mapping[str, Flow]) -> None:
    """Decide which raw columns are categories, beyond those that an encoder reads."""
    numbers = []
    for feature in model.features:
        flow = inputs[feature.name]
        if flow.kind == "cell":
            is_filled = flow.stage is not None
            flow.raw.feature = replace(feature, blanks=None) if is_filled else feature
        if flow.kind == "cell" and feature.values:
            # To an imputer, the tree's own markers of a missing cell are values like any other.
            markers = [text for text, value in feature.aliases.items() if value is None]
            flow.raw.add_categories([*feature.values, *markers * is_filled])
            flow.raw.takes_unknown &= feature.open
        elif flow.kind in ("cell", "rising"):
            numbers.append(flow.raw)
    for feature in model.used:
        flow = inputs[feature.name]
        if flow.kind == "rising" and (feature.values or feature.missing):
            refuse(
                f"a tree that takes the scaled or binned {flow.raw.name!r} for categories",
                "Give the tree that column as it is.",
            )
    for raw in numbers:
        if raw.categories is not None:
            refuse(
                f"a pipeline that reads {raw.name!r} in two ways",
                "Give it to the tree as categories or as numbers, not as both.",
            )
    for raw in {flow.raw for flow in inputs.values()}.difference(numbers):
        # The tree may see only a text column's missing indicator, which no encoder has read.
        if raw.categories is None and any(isinstance(fill, str) for fill in raw.fills):
            raw.add_categories(raw.fills)


def _probes(raw: Raw) -> CellsByKind:
    def is_missing(cell: Any) -> bool:
        return plain(cell) in (None, "") or cell in raw.markers

    missing = [*raw.markers, *filter(is_missing, raw.categories or ())]
    # Where training had None, NaN may be an unknown category. It is the form in use that counts.
    if not any(plain(cell) is None for cell in missing):
        missing.append(math.nan)
    if raw.categories is None:
        return CellsByKind([-sys.float_info.max, sys.float_info.max], missing, 0.0)
    values = [cell for cell in raw.categories if not is_missing(cell)]
    return CellsByKind(values, missing, _unknown_cell([*values, *missing]))


def _unknown_cell(cells: list[Any]) -> Any:
    """Make up a cell of the same type as these, and unlike each of them."""
    known: list[Any] = [value for value in map(plain, cells) if value is not None]
    if all(isinstance(value, bool | float) for value in known):
        return 2 * max(map(abs, known), default=0) + 2
    return max(map(str, known), key=len) + "?"


def _transformed(model: Model, name: str, outcome: Outcome, count: int) -> CellsByKind:
    # A one-hot column has two values, however many categories there are.
    read = lru_cache(typed=True)(model.rules[name].read)
    pairs = zip(outcome.cells.tolist(), outcome.is_refused.tolist(), strict=True)
    values = [REFUSED if is_refused else read(cell) for cell, is_refused in pairs]
    return CellsByKind(values[:count], values[count:-1], values[-1])


def _drop_missing_fill(raw: Raw, probes: CellsByKind, readers: list[CellsByKind]) -> list[str]:
    """Take a constant such as "missing" out of the values, if the tree cannot tell it from NaN."""
    fill = next((x for x in raw.fills if str(x).lower() in _MISSING_FILLS), None)
    if fill is None or fill not in probes.values or len(probes.values) == 1:
        return []
    place = probes.values.index(fill)
    if any(given.values[place] != given.missing[0] for given in readers):
        return []
    for values in (probes.values, *(given.values for given in readers)):
        del values[place]
    return [fill]


def _feature(raw: Raw, categories: list[Any], markers: list[Any]) -> Column:
    feature = replace(raw.feature or Column("", "number", blanks=None), name=raw.name)
    own = [as_value(x, raw.name) for x in markers if plain(x) not in (None, "")]
    values = () if raw.categories is None else tuple(as_value(x, raw.name) for x in categories)
    is_text = any(isinstance(value, str) for value in values)
    # An alias comes before a value that is spelt like it, as a marker does not.
    texts = [x for x in own if isinstance(x, str) and is_text]
    missing = dict.fromkeys([*feature.missing, *(x for x in own if x not in [*texts, *MARKERS])])
    feature = replace(feature, missing=tuple(missing))
    if not values:
        return feature
    aliases = {text: value for text, value in feature.aliases.items() if text not in values}
    if not is_text and len(values) > 2 and {0, 1} <= set(values) <= {0, 1, *raw.fills}:
        # They may have been booleans, which the fill's third value would leave unseen.
        aliases |= {"false": 0, "true": 1}
    is_exact = feature.keep_case if feature.values else is_text and raw.takes_unknown
    return replace(
        feature,
        type="category",
        values=values,
        aliases=aliases | dict.fromkeys(texts),
        open=raw.takes_unknown,
        # An encoder that takes unknown values takes "RED" for one, and not for "red".
        keep_case=is_exact,
    )
