"""Turns a `dtree/1` document into a model, and back."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from dtree_export.errors import Fault, InvalidTreeError
from dtree_export.model.consistency import Json, consistency_faults, label_keys
from dtree_export.model.plain_data import data_faults
from dtree_export.model.schema import schema_faults
from dtree_export.model.tree import Branch, Column, Model, Node, Value, as_text, tidy_number

FORMAT = "dtree/1"
MAX_FAULTS = 100


def check_document(document: Json, name: str = "the document") -> tuple[Column, tuple[Column, ...]]:
    """Raise `InvalidTreeError` if a document breaks a rule. Return its target and features."""

    def refuse(faults: Iterable[Fault]) -> None:
        if found := list(islice(faults, MAX_FAULTS)):
            raise InvalidTreeError(found, name)

    refuse(_version_faults(document.get("format")))
    refuse(data_faults(document))
    refuse(schema_faults(document))
    target = _column(document["target"])
    features = tuple(_column(feature) for feature in document["features"])
    refuse(consistency_faults(target, features, document["tree"]))
    return target, features


def _version_faults(version: object) -> Iterable[Fault]:
    if isinstance(version, str) and version.startswith("dtree/") and version != FORMAT:
        yield Fault("$.format", f"this release reads {FORMAT}. For {version!a}, upgrade it")


def from_document(document: Json, name: str = "the document") -> Model:
    """Check a document and build its model, which shares nothing with it."""
    target, features = check_document(document, name)
    by_name = {feature.name: feature for feature in features}
    return Model(
        target,
        features,
        _node(document["tree"], target, label_keys(target), by_name),
        source=_copy(document.get("source")),
        training=_copy(document.get("training")),
        meta=_copy(document.get("meta")),
        schema=document.get("$schema"),
    )


def _copy(data: Any) -> Any:
    return json.loads(json.dumps(data))


def _column(part: Json) -> Column:
    return Column(
        part["name"],
        part["type"],
        tuple(part.get("values", ())),
        dict(part.get("aliases", {})),
        int(part.get("blanks", 0)),
    )


def _declared(column: Column, value: Value) -> Value:
    """`1` equals `1.0`, and the declared spelling is the one kept."""
    return column.values[column.positions[value]] if column.values else float(value)


def _node(
    part: Json, target: Column, labels: Mapping[str, Value], features: Mapping[str, Column]
) -> Node:
    branches = []
    for child in part.get("branches", ()):
        feature = features[part["split"]]
        branches.append(
            Branch(
                _node(child, target, labels, features),
                tuple([_declared(feature, value) for value in child.get("in", ())]),
                float(child["<="]) if "<=" in child else None,
                float(child[">"]) if ">" in child else None,
                "other" in child,
                "missing" in child,
            )
        )
    counts, weights = part.get("counts"), part.get("weights")
    return Node(
        _declared(target, part["predict"]),
        part.get("split"),
        tuple(branches),
        None if counts is None else {labels[key]: int(rows) for key, rows in counts.items()},
        None if weights is None else {labels[key]: amount for key, amount in weights.items()},
        int(part["rows"]) if "rows" in part else None,
        part.get("note"),
    )


def to_document(model: Model) -> Json:
    """Return a model's document, unchecked."""
    document = {
        "$schema": model.schema,
        "format": FORMAT,
        "target": _column_part(model.target),
        "features": [_column_part(feature) for feature in model.features],
        "source": _copy(model.source),
        "training": _copy(model.training),
        "meta": _copy(model.meta),
        "tree": _node_part(Branch(model.root), model.is_regression),
    }
    return {key: member for key, member in document.items() if member is not None}


def _column_part(column: Column) -> Json:
    optional = {
        "values": list(column.values),
        "aliases": dict(column.aliases),
        "blanks": column.blanks,
    }
    return {"name": column.name, "type": column.type} | {k: v for k, v in optional.items() if v}


def _node_part(branch: Branch, regression: bool) -> Json:
    node = branch.node
    part: Json = {}
    if branch.values:
        part["in"] = list(branch.values)
    if branch.at_most is not None:
        part["<="] = tidy_number(branch.at_most)
    if branch.above is not None:
        part[">"] = tidy_number(branch.above)
    if branch.other:
        part["other"] = True
    if branch.missing:
        part["missing"] = True
    part["predict"] = tidy_number(float(node.predict)) if regression else node.predict
    if node.split is not None:
        part["split"] = node.split
    if node.note is not None:
        part["note"] = node.note
    for key, amounts in (("counts", node.counts), ("weights", node.weights)):
        if amounts is not None:
            part[key] = {as_text(label): amount for label, amount in amounts.items()}
    if node.rows is not None:
        part["rows"] = node.rows
    if node.branches:
        part["branches"] = [_node_part(child, regression) for child in node.branches]
    return part
