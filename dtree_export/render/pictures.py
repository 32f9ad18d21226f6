"""A tree as a picture, in each form. matplotlib is slow to load, so only some forms do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dtree_export.model.interpreter import Row
from dtree_export.model.tree import Model
from dtree_export.render.picture.scene import Scene, scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dtree_export.render.picture.fonts import Fonts
    from dtree_export.render.picture.shapes import Sheet


def figure(
    model: Model, *, depth: int | None = None, row: Row | None = None, font: str | None = None
) -> Figure:
    """Draw a tree down to `depth`, or as deep as stays legible, with the path of `row` marked."""
    from dtree_export.render.picture.canvas import to_figure

    return to_figure(*_typeset(scene(model, depth, row), font))


def render(
    model: Model,
    form: str,
    *,
    depth: int | None = None,
    row: Row | None = None,
    font: str | None = None,
) -> bytes:
    """Return the content of a picture file. The same tree gives the same bytes."""
    if form == "html":
        from dtree_export.render.page.page import to_page

        return to_page(model, depth, row).encode()
    if form in ("png", "pdf"):
        from dtree_export.render.picture.canvas import to_pdf, to_png

        return (to_png if form == "png" else to_pdf)(figure(model, depth=depth, row=row, font=font))
    shown = scene(model, depth, row)
    if form == "svg":
        from dtree_export.render.picture.svg import to_svg

        sheet, fonts = _typeset(shown, font)
        return to_svg(sheet, f"Decision tree for {shown.title}", fonts.names).encode()
    from dtree_export.render.picture.diagrams import to_dot, to_mermaid

    return (to_dot if form == "dot" else to_mermaid)(shown).encode()


def _typeset(shown: Scene, font: str | None) -> tuple[Sheet, Fonts]:
    from dtree_export.render.picture.compose import compose
    from dtree_export.render.picture.fonts import Fonts

    fonts = Fonts(shown.text, font)
    return compose(shown, fonts.measure), fonts
