"""Reads the nested dicts of courses and books."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from dtree_export.errors import ModelError
from dtree_export.formats.dtree.document import from_document
from dtree_export.formats.dtree.plain_data import RepeatedKeys, scalar_fault
from dtree_export.formats.dtree.schema import FORMAT
from dtree_export.model.columns import MAX_WHOLE, Value, kind_of
from dtree_export.model.tree import MAX_CLASSES, MAX_DEPTH, MAX_FILE_BYTES, Model

# Shared subtrees let a small pickle unfold to any size.
MAX_NODES = 200_000

_THRESHOLD = re.compile(r"(<=|>) ?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII)
_WHOLE = re.compile(r"0|-?[1-9]\d{0,15}", re.ASCII)
_TRUTH = {"true": True, "false": False}

Json = dict[str, Any]


def from_textbook(data: Any, name: str, *, from_json: bool) -> Model:
    """Build the model of a textbook tree. JSON's keys are text, so their type is worked out."""
    reader = _Reader(name)
    root, _ = reader.node(data, ())
    features = [reader.feature(feature, from_json) for feature in reader.features]
    target = reader.target()
    document = {"format": FORMAT, "target": target, "features": features, "tree": root}
    return replace(from_document(document, name), has_order=False)


@dataclass
class _Uses:
    """What the splits on one feature have shown of it."""

    thresholds: bool = False
    branches: list[Json] = field(default_factory=list)
    # Values in a key such as "colour = green" are text, even in a Python dict.
    spelt: list[Json] = field(default_factory=list)


@dataclass
class _Reader:
    name: str
    features: dict[str, _Uses] = field(default_factory=dict)
    labels: dict[tuple[str, Value], None] = field(default_factory=dict)
    nodes: int = 0
    characters: int = 0

    def refuse(self, trail: tuple[Any, ...], cause: str) -> NoReturn:
        place = f" under {' > '.join(map(ascii, trail[-4:]))}" if trail else ""
        raise ModelError(f"{self.name} is not a saved or textbook tree: {cause}{place}.")

    def scalar(self, value: Any, trail: tuple[Any, ...]) -> Value:
        if getattr(value, "shape", None) == ():
            value = value.item()
        self.characters += len(value) if isinstance(value, str) else 0
        if self.characters > MAX_FILE_BYTES:
            self.refuse((), "it unfolds past the limit of 64 MB")
        if not isinstance(value, Value) or value == "" or scalar_fault(value):
            self.refuse(trail, f"a {type(value).__name__} here cannot be a label or a value")
        return value

    def node(self, data: Any, trail: tuple[Any, ...]) -> tuple[Json, Counter[Value]]:
        """Return a node of the document, and its leaves' labels."""
        self.nodes += 1
        if self.nodes > MAX_NODES:
            self.refuse((), f"it unfolds past the limit of {MAX_NODES:,} nodes")
        if not isinstance(data, Mapping):
            label = self.scalar(data, trail)
            self.labels[kind_of(label), label] = None
            return {"predict": label}, Counter([label])
        if len(trail) >= 2 * MAX_DEPTH:
            self.refuse((), f"it refers to itself, or is past the limit of {MAX_DEPTH} splits")
        key, children = next(iter(data.items()), (None, None))
        if len(data) != 1 or not isinstance(children, Mapping) or not children:
            self.refuse(trail, "a split must be one feature that holds a dict of branches")
        if isinstance(data, RepeatedKeys) or isinstance(children, RepeatedKeys):
            self.refuse(trail, "a key is repeated")
        key = str(self.scalar(key, trail))
        keys = [self.scalar(value, (*trail, key)) for value in children]
        feature, branches = self.conditions(key, keys)
        labels: Counter[Value] = Counter()
        for branch, value, child in zip(branches, keys, children.values(), strict=True):
            below, leaves = self.node(child, (*trail, key, value))
            branch.update(below)
            labels.update(leaves)
        predict = max(labels, key=labels.__getitem__)
        return {"predict": predict, "split": feature, "branches": branches}, labels

    def conditions(self, key: str, keys: list[Value]) -> tuple[str, list[Json]]:
        """Return the feature that a split is on, and each branch's condition."""
        branches: list[Json]
        if " = " in key and set(keys) == {"yes", "no"}:
            feature, value = key.split(" = ", 1)
            one = {"in": [value]}
            self.features.setdefault(feature, _Uses()).spelt.append(one)
            return feature, [one if answer == "yes" else {"other": True} for answer in keys]
        uses = self.features.setdefault(key, _Uses())
        matches = [match for value in keys if (match := _THRESHOLD.fullmatch(str(value)))]
        sides = {match[1]: float(match[2]) for match in matches}
        if len(keys) == len(sides) == 2 and sides["<="] == sides[">"] and math.isfinite(sides[">"]):
            uses.thresholds = True
            return key, [{side: threshold} for side, threshold in sides.items()]
        branches = [{"in": [value]} for value in keys]
        uses.branches += branches
        return key, branches

    def feature(self, name: str, from_json: bool) -> Json:
        uses = self.features[name]
        branches = uses.branches + uses.spelt
        if uses.thresholds:
            if branches:
                self.refuse((), f"{name!r} is split both on a threshold and by its values")
            return {"name": name, "type": "number"}
        typed = [] if from_json else [branch["in"][0] for branch in uses.branches]
        if not any(isinstance(value, str) for value in typed):
            _restore_types(branches if from_json else uses.spelt)
        values = {(kind_of(branch["in"][0]), branch["in"][0]): None for branch in branches}
        if len({kind for kind, _ in values}) > 1:
            self.refuse((), f"the values of {name!r} are not all of one type")
        return {"name": name, "type": "category", "values": [value for _, value in values]}

    def target(self) -> Json:
        labels = [label for _, label in self.labels]
        kinds = {kind for kind, _ in self.labels}
        if len(kinds) > 1:
            self.refuse((), "its labels are not all of one type")
        if kinds == {"number"} and (
            len(labels) > MAX_CLASSES or any(float(label) % 1 for label in labels)
        ):
            return {"name": "target", "type": "number"}
        return {"name": "target", "type": "category", "values": labels}


def _restore_types(branches: list[Json]) -> None:
    """Make keys numbers or booleans, if all of them are spelt just as those are printed."""
    texts = [branch["in"][0] for branch in branches]
    values: list[Any]
    if all(text in _TRUTH for text in texts):
        values = [_TRUTH[text] for text in texts]
    elif all(_WHOLE.fullmatch(text) and abs(int(text)) <= MAX_WHOLE for text in texts):
        values = [int(text) for text in texts]
    else:
        return
    for branch, value in zip(branches, values, strict=True):
        branch["in"] = [value]
