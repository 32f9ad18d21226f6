"""Prints a document so that it reads well in a pull request."""

import json
from typing import Any

from dtree_export.errors import ExportError, option
from dtree_export.formats.dtree.document import check_document, to_document
from dtree_export.model.tree import MAX_FILE_BYTES, Model

_STATISTICS = ("counts", "weights", "rows", "spread")
# Past this indent a deep tree would be mostly spaces.
MAX_INDENT = 120

_inline = json.JSONEncoder(ensure_ascii=False).encode


def to_json(model: Model) -> str:
    """Return a model's checked document as text."""
    document = to_document(model)
    check_document(document)
    text = print_document(document)
    if len(text.encode()) > MAX_FILE_BYTES:
        raise ExportError(
            "The tree is past the limit of 64 MB as JSON. "
            f"Train a smaller one with {option('max_leaves')}."
        )
    return text


def print_document(document: dict[str, Any]) -> str:
    """Put each feature on a line, and each node's rule and statistics on a line apiece."""
    lines = ["{"]
    for key, member in document.items():
        if key == "features" and member:
            features = ",\n".join(f"    {_inline(feature)}" for feature in member)
            lines.append(f'  "features": [\n{features}\n  ],')
        elif key != "tree":
            lines.append(f"  {_inline(key)}: {_inline(member)},")
    lines.append('  "tree": {')
    _print_node(document["tree"], "    ", 4, lines)
    lines.append("  }\n}\n")
    return "\n".join(lines)


def _print_node(node: dict[str, Any], opening: str, indent: int, lines: list[str]) -> None:
    pad = " " * indent
    rule = {key: node[key] for key in node if key not in _STATISTICS and key != "branches"}
    lines.append(opening + _inline(rule)[1:-1])
    for key in _STATISTICS:
        if key in node:
            lines[-1] += ","
            lines.append(f'{pad}"{key}": {_inline(node[key])}')
    if "branches" not in node:
        return
    lines[-1] += ","
    lines.append(f'{pad}"branches": [')
    inner = min(indent + 4, MAX_INDENT)
    for child in node["branches"]:
        _print_node(child, " " * (inner - 2) + "{ ", inner, lines)
        lines[-1] += " },"
    lines[-1] = lines[-1].removesuffix(",")
    lines.append(f"{pad}]")
