"""Checks a document against the JSON Schema, in time that is linear in its size."""

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from dtree_export.errors import Fault, suggestion
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.model.tree import MAX_CLASSES, MAX_DEPTH
from dtree_export.support.resources import SCHEMAS

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORMAT = "dtree/2"
VERSIONS = ("dtree/1", FORMAT)

# The keys whose very text the schema looks at.
_ENUMERATED = {"pinned", "type", "decimal", "unit"}
# The rules that these keywords break are put into words by the schema's own `description`.
_DESCRIBED = {"anyOf", "not", "contains", "maxContains"}
_LONGEST_MESSAGE = 200


def schema_text(version: str = FORMAT) -> str:
    """Return the JSON Schema of one of the `VERSIONS`."""
    return (SCHEMAS / f"{version.replace('/', '-')}.schema.json").read_text(encoding="utf-8")


def version_of(document: dict[str, Any]) -> str:
    """Return the version whose rules a document is held to."""
    return document["format"] if document.get("format") in VERSIONS else FORMAT


def step(path: str, key: str | int) -> str:
    """Extend a JSON path by one key or index."""
    if isinstance(key, str) and key.isidentifier():
        return f"{path}.{key}"
    return f"{path}[{json.dumps(key, ensure_ascii=False)}]"


def schema_faults(document: dict[str, Any]) -> Iterator[Fault]:
    """Yield each breach of the schema.

    jsonschema is slow and recursive, so it is fed one feature or node at a time, and only one
    of each shape that passes.
    """
    version, features = version_of(document), document.get("features")
    head = dict(document)
    if "tree" in head:
        head["tree"] = {"predict": 0}
    if isinstance(features, list):
        head["features"] = []
    yield from _faults(version, None, head, "$")
    passed: set[object] = set()
    for definition, part, path in _parts(document):
        shape = (definition, _shape(part))
        if shape not in passed:
            faults = list(_faults(version, definition, part, path))
            yield from faults
            if not faults:
                passed.add(shape)


def _parts(document: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    """Yield each feature, and each node with stand-ins for its children."""
    if isinstance(document.get("features"), list):
        for index, feature in enumerate(document["features"]):
            yield "feature", feature, f"$.features[{index}]"
    stack = [("root", document["tree"], "$.tree", 0)] if "tree" in document else []
    while stack:
        definition, node, path, depth = stack.pop()
        children = node.get("branches") if isinstance(node, dict) else None
        if not isinstance(children, list):
            yield definition, node, path
            continue
        yield definition, {**node, "branches": [_stand_in(child) for child in children]}, path
        if depth < MAX_DEPTH:
            stack.extend(
                ("branch", children[index], f"{path}.branches[{index}]", depth + 1)
                for index in reversed(range(len(children)))
            )


def _stand_in(child: Any) -> dict[str, Any]:
    """Keep what a parent's rules can see of a child: which conditions it has."""
    keys = child if isinstance(child, dict) else ()
    return {key: True for key in ("in", "<=", ">", "other", "missing") if key in keys}


def _shape(part: Any) -> object:
    """Reduce a feature or node to what the schema can tell apart."""
    if not isinstance(part, dict):
        return _sort(part)
    return tuple([(key, _member_shape(key, member)) for key, member in part.items()])


def _member_shape(key: str, member: Any) -> object:
    if isinstance(member, dict):
        return dict, "" in member, frozenset(map(_sort, member.values()))
    if not isinstance(member, list):
        return member if key in _ENUMERATED and isinstance(member, str) else _sort(member)
    if key == "branches":
        return tuple(map(tuple, member))
    sorts = frozenset(map(_sort, member))
    is_unique = sorts.isdisjoint((list, dict)) and len(set(member)) == len(member)
    return list, sorts, is_unique, len(member) == 2


def _sort(value: Any) -> object:
    kind = type(value)
    if kind is int or kind is float:
        return value % 1 == 0, value > 0, value < 0, abs(value) > MAX_WHOLE
    return (kind, bool(value)) if kind is str or kind is bool else kind


@cache
def _validator(version: str, definition: str | None) -> Any:
    from jsonschema import Draft202012Validator

    schema = json.loads(schema_text(version))
    if definition is None:
        return Draft202012Validator(schema)
    # Children are checked on their own turn.
    del schema["$defs"]["node"]["properties"]["branches"]["items"]
    return Draft202012Validator({"$ref": f"#/$defs/{definition}", "$defs": schema["$defs"]})


def _faults(version: str, definition: str | None, part: Any, path: str) -> Iterator[Fault]:
    found: dict[Fault, None] = {}
    for error in _validator(version, definition).iter_errors(part):
        place = path
        for key in error.absolute_path:
            place = step(place, key)
        found[Fault(place, _message(error))] = None
    yield from found


def _message(error: "ValidationError") -> str:
    rule: Any = error.schema
    instance: Any = error.instance
    if error.validator in _DESCRIBED:
        return str(rule["description"])
    if error.validator == "additionalProperties":
        key = next(key for key in instance if key not in rule["properties"])
        return f"unknown key {key!r}.{suggestion(key, rule['properties'])}"
    if error.validator == "maxItems" and error.validator_value == MAX_CLASSES:
        return f"has {len(instance):,} classes, and the limit is {error.validator_value:,}"
    if error.validator == "const" and error.validator_value is True:
        return "must be true, or be left out"
    if error.validator == "uniqueItems":
        return "lists a value twice"
    message = error.message
    return message if len(message) <= _LONGEST_MESSAGE else f"…{message[-_LONGEST_MESSAGE:]}"
