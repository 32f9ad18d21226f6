"""Writes a scene as text for other tools to lay out: Graphviz's DOT, and Mermaid."""

import re
from collections.abc import Iterable

from dtree_export.errors import ExportError, option
from dtree_export.render.picture.palette import INK, LINE
from dtree_export.render.picture.scene import Card, Scene
from dtree_export.support.files import GENERATED_MARK

# Mermaid's defaults, which a README cannot raise.
_MERMAID_EDGES, _MERMAID_CHARACTERS = 500, 50_000
# A label may hold HTML, Markdown, formulas and icons, so their signs are written as codes.
_MERMAID_SIGNS = re.compile(r"""["#$&*:;<>\\_`|~\[\]]|%(?=%)|^[-+]|(?<=\d)[.)](?= |$)""")
_MOST_UPRIGHT = 12


def _is_wide(scene: Scene) -> bool:
    return sum(card.kind != "split" for card in scene.cards) > _MOST_UPRIGHT


def _outline(card: Card) -> tuple[str, int]:
    return (INK, 3) if card.is_lit else (card.outline, 1)


def _edge_style(card: Card) -> tuple[str, float]:
    return INK if card.is_lit else LINE, round(max(1, card.edge_width / 2), 1)


def to_dot(scene: Scene) -> str:
    lines = [
        f"// {GENERATED_MARK}",
        "digraph tree {",
        f"  graph [label={_dot_text([scene.title, *scene.captions])}, labelloc=t, ordering=out, "
        f'rankdir={"LR" if _is_wide(scene) else "TB"}, fontname="Helvetica"];',
        '  node [shape=box, fontname="Helvetica"];',
        f'  edge [arrowhead=none, fontname="Helvetica", fontcolor="{INK}"];',
    ]
    styles = {"split": "filled", "leaf": "filled,rounded"}
    for index, card in enumerate(scene.cards):
        colour, width = _outline(card)
        lines.append(
            f"  n{index} [label={_dot_text([*card.title, *card.details])}, "
            f'style="{styles.get(card.kind, "filled,rounded,dashed")}", '
            f'fillcolor="{card.fill}", fontcolor="{card.ink}", color="{colour}", '
            f"penwidth={width}];"
        )
        if card.parent is not None:
            lines.append(
                f"  n{card.parent} -> n{index} [label={_dot_text(f' {x} ' for x in card.edge)}, "
                + 'color="{}", penwidth={}];'.format(*_edge_style(card))
            )
    return "\n".join([*lines, "}\n"])


def _dot_text(lines: Iterable[str]) -> str:
    """Graphviz reads backslashes, and also HTML entities, in a quoted label."""
    escaped = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def to_mermaid(scene: Scene) -> str:
    lines = [f"%% {GENERATED_MARK}", f"flowchart {'LR' if _is_wide(scene) else 'TD'}"]
    styles = []
    for index, card in enumerate(scene.cards):
        text = _mermaid_text([*card.title, *card.details])
        box = f"n{index}[{text}]" if card.kind == "split" else f"n{index}({text})"
        edge = "" if card.parent is None else f"n{card.parent} ---|{_mermaid_text(card.edge)}| "
        lines.append(f"  {edge}{box}")
        colour, width = _outline(card)
        dashes = ",stroke-dasharray:4 3" if card.kind in ("stop", "hidden") else ""
        styles.append(
            f"  style n{index} fill:{card.fill},color:{card.ink},stroke:{colour},"
            f"stroke-width:{width}px{dashes}"
        )
        if card.parent is not None:
            style = "stroke:{},stroke-width:{}px".format(*_edge_style(card))
            styles.append(f"  linkStyle {index - 1} {style}")
    lines.append(f"  about[{_mermaid_text([scene.title, *scene.captions])}]")
    text = "\n".join([*lines, *styles, "  style about fill:none,stroke:none\n"])
    if len(scene.cards) > _MERMAID_EDGES or len(text) > _MERMAID_CHARACTERS:
        raise ExportError(
            f"Mermaid draws at most {_MERMAID_EDGES} edges and {_MERMAID_CHARACTERS:,} characters, "
            "and this tree needs more. "
            f"Use a smaller {option('depth')}, or write .svg or .html."
        )
    return text


def _mermaid_text(lines: Iterable[str]) -> str:
    coded = (_MERMAID_SIGNS.sub(lambda sign: f"#{ord(sign[0])};", line) for line in lines)
    # Even as codes, \n breaks a line, $$ is a formula and :fa- an icon. A word joiner parts them.
    text = re.sub("#92;(?=n)|#36;(?=#36;)|#58;(?=fa-)", r"\g<0>#8288;", "<br>".join(coded))
    return f'"{text}"'
