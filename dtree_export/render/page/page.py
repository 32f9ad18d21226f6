"""The page for exploring a tree: one HTML file that needs no network."""

import base64
import hashlib
import json
from collections import Counter
from html import escape
from string import Template
from typing import Any

from dtree_export.model import conditions, figures
from dtree_export.model.columns import Column, as_text
from dtree_export.model.importance import importance
from dtree_export.model.interpreter import Checked, Row
from dtree_export.model.paths import NodePath, outline
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import Model
from dtree_export.render.page.form import readers
from dtree_export.render.picture.palette import Palette, palette_for
from dtree_export.render.picture.scene import card, checked_row, summary
from dtree_export.support.files import GENERATED_MARK
from dtree_export.support.formatting import percent, visible
from dtree_export.support.resources import TEMPLATES

_SCRIPTS = ("walk.js", "view.js", "controls.js", "panels.js")


def to_page(model: Model, depth: int | None, row: Row | None) -> str:
    """Return the page, unfolded to `depth` and with `row` in its form."""
    data = _data(model) | {
        "depth": depth,
        "row": None if row is None else _typed(model, checked_row(model, row)),
    }
    script = "\n".join(["", readers(model), *map(_template, _SCRIPTS)])
    quality = figures.quality_title(model)
    return Template(_template("page.html")).substitute(
        mark=GENERATED_MARK,
        title=escape(visible(model.target.name)),
        quality=escape(quality[0].upper() + quality[1:]),
        summary=escape(summary(model)),
        style=_template("page.css"),
        # With no `<` in it, nothing in a label can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _template(name: str) -> str:
    return (TEMPLATES / "page" / name).read_text(encoding="utf-8")


def _typed(model: Model, row: Checked) -> list[str]:
    """Write each value as it would be typed, which for a number is with its feature's mark."""

    texts = []
    for name, value in row.items():
        text = "" if value is None else as_text(value)
        texts.append(text.replace(".", model.rules[name].decimal) if type(value) is float else text)
    return texts


def _data(model: Model) -> dict[str, Any]:
    paths = list(outline(model))
    palette = palette_for(model, (path.node for path in paths if path.is_end))
    positions = {path: position for position, path in enumerate(paths)}
    columns = {feature.name: position for position, feature in enumerate(model.used)}
    writer = conditions.RuleWriter(model.by_name)
    # Rules share most of their conditions, so each is stored once.
    stored: dict[str, int] = {}
    leaves: Counter[NodePath | None] = Counter()
    for path in reversed(paths):
        leaves[path] += not path.node.children
        leaves[path.parent] += leaves[path]
    nodes = []
    for path in paths:
        node = _looks(model, path, palette) | _branch(path)
        node["parent"] = positions[path.parent] if path.parent else None
        if path.is_end:
            texts = writer.conditions(path.box)
            texts = [conditions.bracketed(text) if len(texts) > 1 else text for text in texts]
            node["rule"] = [stored.setdefault(text, len(stored)) for text in texts]
        elif split := path.node.split:
            node |= {"split": columns[split.feature], "leaves": leaves[path]}
        nodes.append(node)
    measure, shares = importance(model)
    return {
        "features": [_feature(feature) for feature in model.used],
        "nodes": nodes,
        "conditions": list(stored),
        "legend": palette.legend(),
        "importance": {
            "measure": measure,
            "shares": [(visible(name), x, percent(x, 1)) for name, x in shares.items()],
        },
    }


def _feature(feature: Column) -> dict[str, Any]:
    return {
        "name": visible(feature.name),
        "kind": feature.kind,
        "labels": [visible(as_text(value)) for value in feature.values],
    }


def _looks(model: Model, path: NodePath, palette: Palette) -> dict[str, Any]:
    drawn = card(model, path, palette, None)
    return {
        "kind": drawn.kind,
        "edge": drawn.edge,
        "title": drawn.title,
        "details": drawn.details,
        "bar": [(*swatch, round(share, 4)) for swatch, share in drawn.bar],
        "fill": drawn.fill,
        "outline": drawn.outline,
        "flow": round(drawn.edge_width, 1),
        "condition": path.condition,
        "answer": visible(as_text(path.node.prediction)),
        "rows": path.rows,
        "number": model.number(path.node),
        "quality": "" if path.is_stop else figures.quality(model, path.node),
    }


def _branch(path: NodePath) -> dict[str, Any]:
    """The branch as the model has it, for the page's own interpreter."""
    if path.parent is None or path.feature is None or path.is_stop:
        return {}
    split, child = path.parent.node.split, path.position
    parts: dict[str, Any] = {}
    if isinstance(split, Threshold):
        parts["atMost"] = split.threshold if child == split.low else None
        parts["above"] = split.threshold if child == split.high else None
    elif isinstance(split, Subset):
        parts["in"] = [path.feature.positions[value] for value in split.groups[child]] or None
        parts["other"] = child == split.other or None
    elif split:
        parts["other"] = child != split.missing or None
    parts["missing"] = (split and child == split.missing) or None
    return {key: part for key, part in parts.items() if part is not None}
