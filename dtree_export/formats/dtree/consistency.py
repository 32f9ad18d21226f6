"""The rules of the format that a JSON Schema cannot state. The schema must have passed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dtree_export.errors import Fault, suggestion
from dtree_export.formats.dtree.schema import step
from dtree_export.model.columns import Column, Value, as_text, kind_of
from dtree_export.model.tree import MAX_DEPTH

Json = dict[str, Any]

_LARGEST_SUM = 1.7e308
# The keys that only some features may have.
_OWNERS: dict[str, tuple[Callable[[Column], bool], str]] = {
    **dict.fromkeys(
        ("open", "ordered", "keep_case"), (lambda x: x.type == "category", "a category")
    ),
    **dict.fromkeys(("decimal", "unit"), (lambda x: x.kind == "number", "a feature of numbers")),
    "range": (lambda x: x.type == "number", "a number"),
}


def label_keys(target: Column) -> dict[str, Value]:
    """Map each key that `counts` may have to its label. `1` may be spelt `1.0`."""
    keys = {as_text(label): label for label in target.values}
    if target.kind == "number":
        keys |= {repr(float(label)): label for label in target.values}
    return keys


def consistency_faults(
    target: Column, features: tuple[Column, ...], document: Json
) -> Iterator[Fault]:
    """Yield each place where one part of a document contradicts another."""
    yield from _target_faults(target, document)
    yield from _feature_faults(features)
    by_name = {feature.name: feature for feature in features}
    labels = label_keys(target)
    stack = [(document["tree"], "$.tree", 0)]
    while stack:
        node, path, depth = stack.pop()
        yield from _answer_faults(target, labels, node, path)
        if "split" not in node:
            continue
        if depth == MAX_DEPTH:
            yield Fault("$.tree", f"is deeper than the limit of {MAX_DEPTH} splits")
            return
        branches = node["branches"]
        yield from _split_faults(by_name, node["split"], branches, path)
        stack.extend(
            (branches[index], f"{path}.branches[{index}]", depth + 1)
            for index in reversed(range(len(branches)))
        )


def _declares(column: Column, value: Value) -> bool:
    return value in column.positions and kind_of(value) == column.kind


def _target_faults(target: Column, document: Json) -> Iterator[Fault]:
    if target.positive is not None and len(target.values) != 2:
        yield Fault("$.target.positive", "only a target of two classes has a positive one")
    elif target.positive is not None and not _declares(target, target.positive):
        yield Fault("$.target.positive", _undeclared(target, target.positive))
    for label in target.costs:
        if label not in target.positions:
            yield Fault(step("$.target.costs", as_text(label)), _undeclared(target, label))
    if target.type == "number" and document.get("smoothing"):
        yield Fault("$.smoothing", "a regression tree has no probabilities to smooth")


def _feature_faults(features: tuple[Column, ...]) -> Iterator[Fault]:
    names = set()
    for index, feature in enumerate(features):
        path = f"$.features[{index}]"
        if feature.name in names:
            yield Fault(f"{path}.name", f"two features are named {feature.name!r}")
        names.add(feature.name)
        for key, (fits, owner) in _OWNERS.items():
            if getattr(feature, key) and not fits(feature):
                yield Fault(f"{path}.{key}", f'only {owner} has "{key}"')
        if feature.range and feature.range[0] > feature.range[1]:
            yield Fault(f"{path}.range", "has its greater number first")
        for alias, value in feature.aliases.items():
            if alias in feature.positions:
                yield Fault(step(f"{path}.aliases", alias), "is both a value and an alias")
            elif value is not None and not _declares(feature, value):
                yield Fault(step(f"{path}.aliases", alias), _undeclared(feature, value))


def _undeclared(column: Column, value: Value) -> str:
    return f"{value!r} is not one of the values of {column.name!r}"


def _answer_faults(
    target: Column, labels: Mapping[str, Value], node: Json, path: str
) -> Iterator[Fault]:
    if target.type == "number":
        if kind_of(node["predict"]) != "number":
            yield Fault(f"{path}.predict", "a regression tree predicts numbers")
        for key in ("counts", "weights"):
            if key in node:
                yield Fault(f"{path}.{key}", f'a regression tree has "rows", not "{key}"')
        return
    if not _declares(target, node["predict"]):
        yield Fault(f"{path}.predict", _undeclared(target, node["predict"]))
    for key in ("rows", "spread"):
        if key in node:
            yield Fault(f"{path}.{key}", f'a classification tree has "counts", not "{key}"')
    for key in ("counts", "weights"):
        amounts = node.get(key, {})
        if sum(map(float, amounts.values())) > _LARGEST_SUM:
            yield Fault(f"{path}.{key}", "adds up to more than a 64-bit number can hold")
        unknown = [label for label in amounts if label not in labels]
        for label in unknown:
            yield Fault(step(f"{path}.{key}", label), _undeclared(target, label))
        if not unknown and len({labels[label] for label in amounts}) < len(amounts):
            yield Fault(f"{path}.{key}", "has one label under two spellings")


def _split_faults(
    by_name: Mapping[str, Column], name: str, branches: list[Json], path: str
) -> Iterator[Fault]:
    feature = by_name.get(name)
    if feature is None:
        yield Fault(f"{path}.split", f"{name!r} is not a feature.{suggestion(name, by_name)}")
    elif feature.type == "number":
        yield from _number_faults(name, branches, f"{path}.branches")
    else:
        yield from _category_faults(feature, branches, f"{path}.branches")


def _number_faults(name: str, branches: list[Json], path: str) -> Iterator[Fault]:
    thresholds = [branch[key] for branch in branches for key in ("<=", ">") if key in branch]
    if thresholds:
        if float(thresholds[0]) != float(thresholds[1]):
            yield Fault(path, f"the thresholds {thresholds[0]} and {thresholds[1]} differ")
    elif len(branches) != 2 or any("in" in branch for branch in branches):
        yield Fault(
            path, f'{name!r} is a number, so it needs "<=" and ">", or "missing" and "other"'
        )


def _category_faults(feature: Column, branches: list[Json], path: str) -> Iterator[Fault]:
    taken = set()
    for index, branch in enumerate(branches):
        if "<=" in branch:
            yield Fault(f"{path}[{index}]", f"{feature.name!r} is a category: it has no threshold")
        for place, value in enumerate(branch.get("in", ())):
            if not _declares(feature, value):
                yield Fault(f"{path}[{index}].in[{place}]", _undeclared(feature, value))
            elif value in taken:
                yield Fault(f"{path}[{index}].in[{place}]", f"{value!r} is in two branches")
            taken.add(value)
