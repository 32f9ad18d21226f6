"""Finds out which form a saved tree is in, and loads it."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from dtree_export.errors import ModelError, OptionError, notice, option, option_name
from dtree_export.formats.dtree.document import from_document
from dtree_export.formats.dtree.plain_data import json_object
from dtree_export.model.columns import Value
from dtree_export.model.tree import MAX_DEPTH, MAX_FILE_BYTES, Model
from dtree_export.support import files
from dtree_export.support.formatting import named

_DOCUMENT_KEYS = {"format", "target", "features", "tree"}
# A tag after blanks, or after the byte order mark and the zeros of any Unicode encoding.
_XML = re.compile(rb"[\s\0\xbb\xbf\xef\xfe\xff]*+<")


def load_source(
    source: files.PathLike | Mapping[Any, Any],
    names: Sequence[str] | None = None,
    *,
    of_table: bool = False,
) -> Model:
    """Load a file, a dict or JSON text. `names` give a textbook tree its features' order.

    With `of_table`, they are a table's columns too, and its reader judges those that do not fit.
    """
    if not isinstance(source, str | os.PathLike):
        model = load_data(source, name := "The dict")
    elif isinstance(source, str) and source.lstrip()[:1] == "{" and not os.path.lexists(source):
        model = load_bytes(source.encode(), name := "The text")
    else:
        content = files.read_bytes(source, MAX_FILE_BYTES + 1)
        model = load_bytes(content, name := files.display_name(source))
    if names is not None:
        try:
            return _named(model, names, name)
        except OptionError:
            if not of_table:
                raise
    if not model.has_order:
        found = ", ".join(map(repr, model.by_name)) or "none, as it is a single label"
        needs_names = names is None and len(model.features) > 1
        hint = f" To give their order, use {option('names')}." if needs_names else ""
        notice(f"{name} is a textbook tree. Its features: {found}.{hint}")
    return model


def _named(model: Model, names: Sequence[str], name: str) -> Model:
    if not model.has_order:
        from dtree_export.formats.textbook.order import in_order

        return in_order(model, names, name)
    if list(names) not in (list(model.by_name), model.source_columns, model.source_columns[:-1]):
        raise OptionError(
            f"{option_name('names')} is for a textbook tree. {name} has its own order of "
            f"features: {named(list(model.by_name))}."
        )
    return model


def load_bytes(content: bytes, name: str) -> Model:
    """Load a document, PMML, or a textbook tree as JSON, a printed Python dict or a pickle."""
    try:
        return _load_known(content, name)
    except ModelError:
        from dtree_export.formats.foreign import foreign_problem

        if problem := foreign_problem(content, name):
            raise ModelError(problem) from None
        raise


def _load_known(content: bytes, name: str) -> Model:
    if len(content) > MAX_FILE_BYTES:
        raise ModelError(f"{name} is past the limit of 64 MB for a tree.")
    if not content.strip():
        raise ModelError(f"{name} is empty. Make a tree with `dtree-export train`.")
    if _XML.match(content):
        from dtree_export.formats.pmml.reader import from_pmml

        return from_pmml(content, name)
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
    if hasattr(data, "fit") and hasattr(data, "predict"):
        raise ModelError(
            f"`load` takes a file, a dict or JSON text. For a {type(data).__name__}, "
            "try `from_sklearn`."
        )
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
