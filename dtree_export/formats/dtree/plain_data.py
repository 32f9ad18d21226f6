"""Checks that Python data is what JSON can hold, before anything recurses into it."""

import sys
from collections.abc import Iterator
from typing import Any

from dtree_export.errors import Fault
from dtree_export.formats.dtree.schema import step
from dtree_export.model.tree import MAX_DEPTH, MAX_FILE_BYTES

# A split nests an object and a list. One split too many still passes here, for a plainer message.
MAX_NESTING = 2 * MAX_DEPTH + 8
# In a pickle or a dict, parts that are shared or hold themselves can unfold to any size.
_MAX_REVISITED = 500_000


class RepeatedKeys(dict[str, Any]):
    """A JSON object that had the key `repeated` more than once."""

    repeated: str


def json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object for `json.loads`, which by itself drops repeated keys in silence."""
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    seen: set[str] = set()
    marked = RepeatedKeys(members)
    for key, _ in pairs:
        if key in seen:
            marked.repeated = key
        seen.add(key)
    return marked


def scalar_fault(value: object) -> str | None:
    """Say why JSON cannot hold a value, if it cannot."""
    if isinstance(value, str):
        if value.isascii() or value.encode(errors="ignore").decode() == value:
            return None
        return "holds half of a surrogate pair, which is not text"
    if isinstance(value, int | float):
        return None if abs(value) <= sys.float_info.max else "must be a finite 64-bit number"
    return None if value is None else f"{type(value).__name__} is not a JSON type"


def data_faults(document: dict[str, Any]) -> Iterator[Fault]:
    """Yield each repeated key, infinite number or foreign type. Stop at the limits of size."""
    stack: list[tuple[Any, tuple[Any, ...], int]] = [(document, (), 1)]
    visited: set[int] = set()
    revisited = characters = 0
    while stack:
        container, trail, nesting = stack.pop()
        revisited += len(container) * (id(container) in visited)
        visited.add(id(container))
        texts = (*container, *container.values()) if isinstance(container, dict) else container
        characters += sum([len(text) for text in texts if type(text) is str])
        if nesting > MAX_NESTING or revisited > _MAX_REVISITED or characters > MAX_FILE_BYTES:
            yield Fault("$", f"is past the limits: a depth of {MAX_DEPTH} splits, and 64 MB")
            return
        if isinstance(container, RepeatedKeys):
            yield Fault(_path((trail, container.repeated)), "this key is repeated")
        is_object = isinstance(container, dict)
        for key, member in container.items() if is_object else enumerate(container):
            if is_object and (not isinstance(key, str) or scalar_fault(key)):
                yield Fault(_path(trail), f"the key {key!a} is not text")
            elif isinstance(member, dict | list):
                stack.append((member, (trail, key), nesting + 1))
            elif fault := scalar_fault(member):
                yield Fault(_path((trail, key)), fault)


def _path(trail: tuple[Any, ...]) -> str:
    return step(_path(trail[0]), trail[1]) if trail else "$"
