"""Turns a document into a model, and back."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from dtree_export.errors import Fault, InvalidTreeError
from dtree_export.formats.dtree.consistency import Json, consistency_faults, label_keys
from dtree_export.formats.dtree.counts import count_faults, rules_digest
from dtree_export.formats.dtree.migration import from_dtree_1
from dtree_export.formats.dtree.plain_data import data_faults
from dtree_export.formats.dtree.schema import FORMAT, VERSIONS, schema_faults
from dtree_export.model.columns import Column, Value, as_text, tidy_number
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import CURRENT, Model, Node, Stats

MAX_FAULTS = 100


def check_document(document: Json, name: str = "the document") -> tuple[Column, tuple[Column, ...]]:
    """Raise `InvalidTreeError` if a document breaks a rule. Return its target and features."""
    _refuse(_version_faults(document.get("format")), name)
    _refuse(data_faults(document), name)
    _refuse(schema_faults(document), name)
    target = _column(document["target"])
    features = tuple(_column(feature) for feature in document["features"])
    _refuse(consistency_faults(target, features, document), name)
    return target, features


def _refuse(faults: Iterable[Fault], name: str) -> None:
    if found := list(islice(faults, MAX_FAULTS)):
        raise InvalidTreeError(found, name)


def _version_faults(version: object) -> Iterable[Fault]:
    if isinstance(version, str) and version.startswith("dtree/") and version not in VERSIONS:
        yield Fault("$.format", f"this release reads up to {FORMAT}. For {version!a}, upgrade it")


def from_document(document: Json, name: str = "the document") -> Model:
    """Check a document and build its model, which shares nothing with it."""
    target, features = check_document(document, name)
    by_name = {feature.name: feature for feature in features}
    model = Model(
        target,
        features,
        _node(document["tree"], target, label_keys(target), by_name),
        source=_copy(document.get("source")),
        training=_copy(document.get("training")),
        meta=_copy(document.get("meta")),
        schema=document.get("$schema"),
        smoothing=document.get("smoothing", 0),
        counted=document.get("counted"),
    )
    if document["format"] != FORMAT:
        return from_dtree_1(model)
    if model.counted == rules_digest(model):
        model = replace(model, counted=CURRENT)
    # A tree that was edited must open, or it could not be refitted.
    if model.counted in (None, CURRENT):
        _refuse(count_faults(model), name)
    return model


def _copy(data: Any) -> Any:
    return json.loads(json.dumps(data))


def _column(part: Json) -> Column:
    """A column's keys have the names of its fields."""
    fields: Json = {key: tuple(x) if isinstance(x, list) else x for key, x in part.items()}
    blanks = part.get("blanks", 0)
    fields |= {"aliases": dict(part.get("aliases", {})), "blanks": blanks and int(blanks)}
    costs, column = fields.pop("costs", {}), Column(**fields)
    labels = label_keys(column) if costs else {}
    return replace(column, costs={labels.get(key, key): cost for key, cost in costs.items()})


def _declared(column: Column, value: Value) -> Value:
    """`1` equals `1.0`, and the declared spelling is the one kept."""
    return column.values[column.positions[value]] if column.values else float(value)


def _node(
    part: Json, target: Column, labels: Mapping[str, Value], features: Mapping[str, Column]
) -> Node:
    branches = part.get("branches", ())
    counts, weights = part.get("counts"), part.get("weights")
    stats = Stats(
        None if counts is None else {labels[key]: int(rows) for key, rows in counts.items()},
        None if weights is None else {labels[key]: amount for key, amount in weights.items()},
        int(part["rows"]) if "rows" in part else None,
        part.get("spread"),
    )
    return Node(
        _declared(target, part["predict"]),
        stats,
        split=_split(features[part["split"]], branches) if branches else None,
        children=tuple([_node(branch, target, labels, features) for branch in branches]),
        note=part.get("note"),
        pinned=part.get("pinned", False),
    )


def _split(feature: Column, branches: list[Json]) -> Split:
    """Gather the conditions, which the file spreads over the branches."""
    child = {key: index for index, branch in enumerate(branches) for key in branch}
    missing = child.get("missing")
    if "<=" in child:
        threshold = float(branches[child["<="]]["<="])
        return Threshold(feature.name, threshold, missing, low=child["<="], high=child[">"])
    if "in" not in child and len(branches) == 2:
        return IsMissing(feature.name, child["missing"])
    groups = ([_declared(feature, value) for value in b.get("in", ())] for b in branches)
    return Subset(feature.name, tuple(map(tuple, groups)), missing, other=child.get("other"))


def to_document(model: Model) -> Json:
    """Return a model's document, unchecked."""
    document = {
        "$schema": model.schema,
        "format": FORMAT,
        "target": column_part(model.target),
        "features": [column_part(feature) for feature in model.features],
        "smoothing": model.smoothing or None,
        "counted": rules_digest(model) if model.counted == CURRENT else model.counted,
        "source": _copy(model.source),
        "training": _copy(model.training),
        "meta": _copy(model.meta),
        "tree": _node_part(model.root, {}, model.is_regression),
    }
    return {key: member for key, member in document.items() if member is not None}


def column_part(column: Column) -> Json:
    optional = {
        "values": list(column.values),
        "ordered": column.ordered,
        "open": column.open,
        "keep_case": column.keep_case,
        "aliases": dict(column.aliases),
        "decimal": column.decimal,
        "unit": column.unit,
        "missing": list(column.missing),
        "range": list(column.range or ()),
        "blanks": column.blanks,
    }
    part = {"name": column.name, "type": column.type} | {k: v for k, v in optional.items() if v}
    if column.blanks is None:
        part["blanks"] = None
    if column.positive is not None:
        part["positive"] = column.positive
    if column.costs:
        part["costs"] = {as_text(label): cost for label, cost in column.costs.items()}
    return part


def _conditions(split: Split, children: int) -> list[Json]:
    """Spread a split over its branches: the reverse of `_split`."""
    conditions: list[Json] = [{} for _ in range(children)]
    if isinstance(split, Threshold):
        conditions[split.low]["<="] = conditions[split.high][">"] = tidy_number(split.threshold)
    elif isinstance(split, Subset):
        conditions = [{"in": list(group)} if group else {} for group in split.groups]
        if split.other is not None:
            conditions[split.other]["other"] = True
    else:
        conditions[1 - split.missing]["other"] = True
    if split.missing is not None:
        conditions[split.missing]["missing"] = True
    return conditions


def _node_part(node: Node, condition: Json, regression: bool) -> Json:
    answer, stats = node.prediction, node.stats
    part = condition | {"predict": tidy_number(float(answer)) if regression else answer}
    if node.split:
        part["split"] = node.split.feature
    if node.pinned:
        part["pinned"] = node.pinned
    if node.note is not None:
        part["note"] = node.note
    for key, amounts in (("counts", stats.counts), ("weights", stats.weights)):
        if amounts is not None:
            part[key] = {as_text(label): amount for label, amount in amounts.items()}
    if stats.rows is not None:
        part["rows"] = stats.rows
    if stats.spread is not None:
        part["spread"] = stats.spread
    if node.split:
        pairs = zip(node.children, _conditions(node.split, len(node.children)), strict=True)
        part["branches"] = [_node_part(child, own, regression) for child, own in pairs]
    return part
