"""A tree as a picture, in each form. matplotlib is slow to load, so only some forms do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from dtree_export.model.interpreter import Row
from dtree_export.model.tree import Model
from dtree_export.render.options import PictureOptions, chosen_colours
from dtree_export.render.picture.scene import Scene, scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dtree_export.evaluate.evidence import Evidence
    from dtree_export.render.picture.fonts import Fonts
    from dtree_export.render.picture.shapes import Sheet


def figure(model: Model, *, row: Row | None = None, **options: Unpack[PictureOptions]) -> Figure:
    """Draw a tree down to `depth`, or as deep as stays legible, with the path of `row` marked."""
    from dtree_export.render.picture.canvas import to_figure

    return to_figure(*_typeset(_scene(model, row, options), options.get("font")))


def render(
    model: Model,
    form: str,
    *,
    row: Row | None = None,
    evidence: Evidence | None = None,
    **options: Unpack[PictureOptions],
) -> bytes:
    """Return the content of a picture file. The same tree gives the same bytes."""
    if form == "html":
        from dtree_export.render.page.page import to_page

        return to_page(model, row, options, evidence).encode()
    if form in ("png", "pdf"):
        from dtree_export.render.picture.canvas import to_pdf, to_png

        return (to_png if form == "png" else to_pdf)(figure(model, row=row, **options))
    shown = _scene(model, row, options)
    if form == "svg":
        from dtree_export.render.picture.svg import to_svg

        sheet, fonts = _typeset(shown, options.get("font"))
        name = shown.title if options.get("title") else f"Decision tree for {shown.title}"
        return to_svg(sheet, name, fonts.names).encode()
    from dtree_export.render.picture.diagrams import to_dot, to_mermaid

    return (to_dot if form == "dot" else to_mermaid)(shown).encode()


def _scene(model: Model, row: Row | None, options: PictureOptions) -> Scene:
    return scene(model, options.get("depth"), row, options.get("title"), chosen_colours(options))


def _typeset(shown: Scene, font: str | None) -> tuple[Sheet, Fonts]:
    from dtree_export.render.picture.compose import compose
    from dtree_export.render.picture.fonts import Fonts

    fonts = Fonts(shown.text, font)
    return compose(shown, fonts.measure), fonts
