"""Writes a sheet as SVG whose text stays text, to be searched, copied and read aloud."""

from collections.abc import Sequence
from html import escape

from dtree_export.render.picture.palette import PAPER
from dtree_export.render.picture.shapes import Edge, Label, Rectangle, Sheet
from dtree_export.support.files import GENERATED_MARK


def to_svg(sheet: Sheet, title: str, families: Sequence[str]) -> str:
    """Return the document. It has no ids or style sheet, so several can share a notebook."""
    # Verdana has nearly the widths of the default font, and is on most machines that lack it.
    fonts = ", ".join([*(f"'{family}'" for family in families), "Verdana", "sans-serif"])
    width, height = f"{sheet.width:.0f}", f"{sheet.height:.0f}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="{escape(fonts)}" role="img">',
        f"<!-- {GENERATED_MARK} -->",
        f"<title>{escape(title)}</title>",
        f'<rect width="100%" height="100%" fill="{PAPER}"/>',
        *map(_edge, sheet.edges),
        *map(_rectangle, sheet.rectangles),
        *map(_label, sheet.labels),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _edge(edge: Edge) -> str:
    path = "M{} L{} C{} {} {} L{}".format(*(f"{x:.1f},{y:.1f}" for x, y in edge.points))
    return f'<path d="{path}" fill="none" stroke="{edge.colour}" stroke-width="{edge.width:.1f}"/>'


def _rectangle(box: Rectangle) -> str:
    style = f' rx="{box.radius:g}"' if box.radius else ""
    style += f' stroke="{box.outline}" stroke-width="{box.line_width:g}"' if box.outline else ""
    style += ' stroke-dasharray="3 2"' if box.is_dashed else ""
    return (
        f'<rect x="{box.x:.2f}" y="{box.y:.2f}" width="{box.width:.2f}" height="{box.height:.2f}" '
        f'fill="{box.fill}"{style}/>'
    )


def _label(label: Label) -> str:
    weight = ' font-weight="bold"' if label.style.is_bold else ""
    left = label.x - label.is_centred * label.width / 2
    # `textLength` keeps the text within its box in whichever font the viewer has.
    return (
        f'<text x="{left:.1f}" y="{label.y:.1f}" font-size="{label.style.size:g}"{weight} '
        f'fill="{label.style.colour}" textLength="{label.width:.1f}" '
        f'lengthAdjust="spacingAndGlyphs">{escape(label.text, quote=False)}</text>'
    )
