"""Finds out which form a saved tree is in, and loads it."""

import json
from collections.abc import Mapping
from typing import Any

from dtree_export.errors import ModelError
from dtree_export.formats.dtree.document import from_document
from dtree_export.formats.dtree.plain_data import json_object
from dtree_export.model.columns import Value
from dtree_export.model.tree import MAX_DEPTH, MAX_FILE_BYTES, Model

_DOCUMENT_KEYS = {"format", "target", "features", "tree"}


def load_bytes(content: bytes, name: str) -> Model:
    """Load a document, or a textbook tree as JSON, a printed Python dict or a pickle."""
    if len(content) > MAX_FILE_BYTES:
        raise ModelError(f"{name} is past the limit of 64 MB for a tree.")
    if not content.strip():
        raise ModelError(f"{name} is empty. Make a tree with `dtree-export train`.")
    try:
        data = json.loads(content, object_pairs_hook=json_object)
    except RecursionError:
        raise ModelError(f"{name} is nested past the limit of {MAX_DEPTH} splits.") from None
    except ValueError as error:
        from dtree_export.formats.textbook.python_forms import read_python_form

        return load_data(read_python_form(content, name, error), name)
    return load_data(data, name, from_json=True)


def load_data(data: Any, name: str, *, from_json: bool = False) -> Model:
    """Load a document or a textbook tree from Python data."""
    if not isinstance(data, Mapping | Value):
        raise ModelError(
            f"{name} is not a tree: it holds {type(data).__name__} data, not a JSON object."
        )
    if isinstance(data, Mapping) and is_document(data):
        return from_document(data if isinstance(data, dict) else dict(data), name)
    from dtree_export.formats.textbook.reader import from_textbook

    return from_textbook(data, name, from_json=from_json)


def is_document(data: Mapping[Any, Any]) -> bool:
    """A textbook tree has one key, which holds a dict, and may well be named `format`."""
    if len(data) == 1 and isinstance(next(iter(data.values())), Mapping):
        return False
    return not _DOCUMENT_KEYS.isdisjoint(data)
