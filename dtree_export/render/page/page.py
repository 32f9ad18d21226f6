"""The page for exploring a tree: one HTML file that needs no network."""

from __future__ import annotations

import base64
import hashlib
import json
from collections import Counter
from html import escape
from string import Template
from typing import TYPE_CHECKING, Any

from dtree_export.codegen.header import digest
from dtree_export.model import conditions, figures
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.importance import ignored, importance
from dtree_export.model.interpreter import Checked, Row
from dtree_export.model.paths import NodePath, outline
from dtree_export.model.rounding import shown
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import CategorySet, Interval
from dtree_export.render.options import PictureOptions, chosen_colours
from dtree_export.render.page.about import about
from dtree_export.render.page.form import readers
from dtree_export.render.picture.palette import Palette, palette_for
from dtree_export.render.picture.scene import card, checked_row, summary
from dtree_export.support.files import GENERATED_MARK
from dtree_export.support.formatting import percent, visible
from dtree_export.support.resources import TEMPLATES

if TYPE_CHECKING:
    from dtree_export.evaluate.evidence import Evidence

_SCRIPTS = (
    *("walk.js", "cards.js", "view.js", "controls.js", "charts.js", "node.js"),
    *("form.js", "rules.js", "evidence.js", "print.js", "start.js"),
)


def to_page(
    model: Model, row: Row | None, options: PictureOptions, evidence: Evidence | None = None
) -> str:
    """Return the page, unfolded to the options' `depth` and with `row` in its form."""
    paths = list(outline(model))
    ends = (path.node for path in paths if path.is_end)
    palette = palette_for(model, ends, chosen_colours(options))
    data = _data(model, paths, palette) | {
        "depth": options.get("depth"),
        "row": None if row is None else _typed(model, checked_row(model, row)),
    }
    if evidence:
        from dtree_export.render.page.evidence import evidence_data

        data["evidence"] = evidence_data(model, evidence, palette)
    script = "\n".join(["", readers(model), *map(_template, _SCRIPTS)])
    title, target = options.get("title"), model.target.name
    return Template(_template("page.html")).substitute(
        mark=GENERATED_MARK,
        name=escape(visible(title or f"Decision tree for {target}")),
        title=escape(visible(title or target)),
        summary=escape(summary(model)),
        digest=digest(model),
        about=escape(about(model)),
        stale=escape(figures.STALE.replace("`", "")) * model.is_stale,
        style=_template("page.css") + _template("print.css"),
        # With no `<` in it, nothing in a label can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _template(name: str) -> str:
    return (TEMPLATES / "page" / name).read_text(encoding="utf-8")


def _typed(model: Model, row: Checked) -> list[str]:
    return [_as_typed(model, name, value) for name, value in row.items()]


def _as_typed(model: Model, name: str, value: Value | None) -> str:
    """Write a value as it would be typed, which for a number is with its feature's mark."""
    text = "" if value is None else as_text(value)
    return text.replace(".", model.rules[name].decimal) if type(value) is float else text


def _data(model: Model, paths: list[NodePath], palette: Palette) -> dict[str, Any]:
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
        node = _looks(model, path, palette) | _facts(model, path) | _branch(path)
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
        "target": visible(model.target.name),
        "labels": [visible(as_text(label)) for label in model.target.values],
        "quality": figures.quality_title(model),
        "ignored": [visible(name) for name in ignored(model)],
        "features": [_feature(model, feature) for feature in model.used],
        "nodes": nodes,
        "conditions": list(stored),
        "legend": palette.legend(),
        "importance": {
            "measure": measure,
            "shares": [(visible(name), x, percent(x, 1)) for name, x in shares.items()],
        },
    }


def _feature(model: Model, feature: Column) -> dict[str, Any]:
    return {
        "range": " to ".join(_as_typed(model, feature.name, end) for end in feature.range or ()),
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
        "ink": drawn.ink,
        "chip": drawn.chip,
        "flow": round(drawn.edge_width, 1),
    }


def _facts(model: Model, path: NodePath) -> dict[str, Any]:
    node, places = path.node, model.target.positions
    counts = {} if path.is_stop else node.stats.counts or {}
    rated = node.prediction if model.positive is None else model.positive
    facts = {
        "condition": path.condition,
        "answer": figures.answer(model, node),
        "grounds": "" if path.is_stop else figures.grounds(model, node),
        "rows": path.rows,
        "number": model.number(node),
        "quality": "" if path.is_stop else figures.quality(model, node),
        # What the answer and the quality are sorted by.
        "value": node.prediction if model.is_regression else places[node.prediction],
        "merit": node.stats.spread or round((node.stats.shares or {}).get(rated, 0), 6),
        "counts": [(places[label], rows) for label, rows in counts.items()],
    }
    if node.note and not path.is_stop:
        facts["note"] = "\n".join(map(visible, node.note.splitlines()))
    if path.feature and isinstance(path.value_set, CategorySet):
        named = conditions.sides(path.feature, path.value_set)[1]
        facts["isAbridged"] = len(named) > conditions.MOST_VALUES + 1
    return facts


def _branch(path: NodePath) -> dict[str, Any]:
    """The branch as the model has it, for the page's own interpreter."""
    if path.parent is None or path.feature is None or path.is_stop:
        return {}
    split, child = path.parent.node.split, path.position
    parts: dict[str, Any] = {}
    if isinstance(split, Threshold):
        parts["atMost"] = split.threshold if child == split.low else None
        parts["above"] = split.threshold if child == split.high else None
        exact = conditions.condition(
            conditions.in_full(path.feature, [split.threshold]), path.value_set
        )
        if exact != path.condition and child in (split.low, split.high):
            side = conditions.edge(path.feature, Interval(at_most=split.threshold, missing=False))
            parts["rounded"] = {"to": shown(split.threshold), "edge": side, "exact": exact}
    elif isinstance(split, Subset):
        parts["in"] = [path.feature.positions[value] for value in split.groups[child]] or None
        parts["other"] = child == split.other or None
    elif split:
        parts["other"] = child != split.missing or None
    parts["missing"] = (split and child == split.missing) or None
    return {key: part for key, part in parts.items() if part is not None}
