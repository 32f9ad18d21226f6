"""Reads a row as somebody types it on a command line."""

import json
import re
from collections.abc import Sequence
from typing import Any

from dtree_export.errors import MissingFeatureError, OptionError, suggestion
from dtree_export.model.columns import Column
from dtree_export.model.interpreter import Row, check_row, path
from dtree_export.model.tree import Model


def typed_row(model: Model, texts: Sequence[str]) -> Row:
    """Read JSON, or `name=value` pairs. Features that are off the row's path may be left out."""
    row: dict[str, Any] = {}
    for text in texts:
        if not text.lstrip().startswith(("{", "[")) or _starts_with_name(model, text):
            row |= _pairs(model, text)
        elif isinstance(parsed := _json(text), list):
            return parsed
        else:
            row |= parsed
    whole = {feature.name: None for feature in model.used} | row
    for node, _ in path(model.root, check_row(model, whole, "fallback")):
        if node.split and (name := node.split.feature) not in row:
            raise MissingFeatureError(
                f"--row needs {name!r}, which the tree asks for on this row's path. "
                f"If it is missing, give it no value: {name}="
            )
    return whole


def _starts_with_name(model: Model, text: str) -> bool:
    return text.partition("=")[0].strip() in model.by_name


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise OptionError(
            f"--row is not valid JSON ({error}). Pairs need no quotes: --row age=41,home=own"
        ) from None


def _pairs(model: Model, text: str) -> dict[str, str]:
    columns = [
        *model.by_name,
        model.target.name,
        *model.source_columns,
    ]
    names = {name.casefold(): name for name in reversed(columns)} | {name: name for name in columns}
    known = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
    # Pairs part only before a name, so that a value may hold commas and spaces.
    before, *parts = re.split(rf"(?:^\s*|[,;]\s*|\s+)({known})\s*=", text, flags=re.IGNORECASE)
    if before.strip() or not parts:
        raise _unknown(model, before)
    row = {}
    for typed_name, cell in zip(parts[::2], parts[1::2], strict=True):
        name = names.get(typed_name) or names[typed_name.casefold()]
        if name in model.by_name:
            row[name] = _cell(model, model.by_name[name], cell.strip().rstrip(",;"))
    return row


def _unknown(model: Model, text: str) -> OptionError:
    name, equals, _ = text.partition("=")
    if not equals:
        return OptionError(f"--row takes name=value pairs or a JSON object, not {text!r}.")
    name = name.strip()
    return OptionError(f"--row: the tree has no feature {name!r}.{suggestion(name, model.by_name)}")


def _cell(model: Model, feature: Column, text: str) -> str:
    """Take off the quotes. What the text stands for is the cell rule's business."""
    exact = model.rules[feature.name].exact
    if text not in exact and len(text) > 1 and text[0] == text[-1] in "\"'":
        return text[1:-1]
    if text not in exact and (stray := re.search(r"[,;\s]([^,;=]+=)", text)):
        raise _unknown(model, stray[1])
    return text
