"""The page for exploring a tree: one HTML file that needs no network."""

import base64
import hashlib
import json
from collections import Counter
from html import escape
from string import Template
from typing import Any

from dtree_export.files import GENERATED_MARK
from dtree_export.model.interpreter import Row
from dtree_export.model.resources import TEMPLATES
from dtree_export.model.tree import Column, Model, as_text
from dtree_export.phrases import percent, visible
from dtree_export.review import words
from dtree_export.review.explain import Checked
from dtree_export.review.importance import importance
from dtree_export.review.outline import Place, RuleWriter, check_depth, outline
from dtree_export.review.palette import Palette, palette_for
from dtree_export.review.scene import card, checked_row, summary

_SCRIPTS = ("page-walk.js", "page-view.js", "page-controls.js", "page-panels.js")


def to_page(model: Model, depth: int | None, row: Row | None) -> str:
    """Return the page, unfolded to `depth` and with `row` in its form."""
    check_depth(depth)
    data = _data(model) | {
        "depth": depth,
        "row": None if row is None else _typed(checked_row(model, row)),
    }
    script = "\n" + "\n".join(map(_template, _SCRIPTS))
    return Template(_template("page.html")).substitute(
        mark=GENERATED_MARK,
        title=escape(visible(model.target.name)),
        summary=escape(summary(model)),
        style=_template("page.css"),
        # With no `<` in it, nothing in a label can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _template(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _typed(row: Checked) -> list[str]:
    return ["" if cell is None else as_text(cell) for cell in row.values()]


def _data(model: Model) -> dict[str, Any]:
    places = list(outline(model))
    palette = palette_for(model, (place.node for place in places if place.is_end))
    positions = {place: position for position, place in enumerate(places)}
    columns = {feature.name: position for position, feature in enumerate(model.used)}
    writer = RuleWriter(model.by_name)
    # Rules share most of their conditions, so each is stored once.
    conditions: dict[str, int] = {}
    leaves: Counter[Place | None] = Counter()
    for place in reversed(places):
        leaves[place] += not place.node.branches
        leaves[place.parent] += leaves[place]
    nodes = []
    for place in places:
        node = _looks(model, place, palette) | _branch(place)
        node["parent"] = positions[place.parent] if place.parent else None
        if place.is_end:
            texts = writer.conditions(place.box)
            texts = [words.bracketed(text) if len(texts) > 1 else text for text in texts]
            node["rule"] = [conditions.setdefault(text, len(conditions)) for text in texts]
        else:
            node |= {"split": columns[place.node.split or ""], "leaves": leaves[place]}
        nodes.append(node)
    measure, shares = importance(model)
    return {
        "features": [_feature(feature) for feature in model.used],
        "nodes": nodes,
        "conditions": list(conditions),
        "legend": palette.legend(),
        "importance": {
            "measure": measure,
            "shares": [(visible(name), x, percent(x, 1)) for name, x in shares.items()],
        },
    }


def _feature(feature: Column) -> dict[str, Any]:
    """Values are known to the page by their text, which differs between any two of a feature."""
    aliases = [
        (alias, None if to is None else as_text(to)) for alias, to in feature.aliases.items()
    ]
    return {
        "name": visible(feature.name),
        "kind": feature.kind,
        "values": [as_text(value) for value in feature.values],
        "labels": [visible(as_text(value)) for value in feature.values],
        "aliases": aliases,
    }


def _looks(model: Model, place: Place, palette: Palette) -> dict[str, Any]:
    drawn = card(model, place, palette, None)
    return {
        "kind": drawn.kind,
        "edge": drawn.edge,
        "title": drawn.title,
        "details": drawn.details,
        "bar": [(*swatch, round(share, 4)) for swatch, share in drawn.bar],
        "fill": drawn.fill,
        "outline": drawn.outline,
        "flow": round(drawn.edge_width, 1),
        "condition": place.condition,
        "answer": visible(as_text(place.node.predict)),
        "rows": place.rows,
        "purity": "" if place.is_stop else words.purity(place.node),
    }


def _branch(place: Place) -> dict[str, Any]:
    """The branch as the model has it, for the page's own interpreter."""
    if place.parent is None or place.feature is None or place.is_stop:
        return {}
    branch = place.parent.node.branches[place.position]
    parts = {
        "in": [place.feature.positions[value] for value in branch.values] or None,
        "atMost": branch.at_most,
        "above": branch.above,
        "other": branch.other or None,
        "missing": branch.missing or None,
    }
    return {key: part for key, part in parts.items() if part is not None}
