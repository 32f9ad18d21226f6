"""The options of the views."""

from typing import Annotated, TypedDict

from dtree_export.support.options import Option


def _font(font: object) -> str:
    from dtree_export.render.picture.fonts import find_font

    find_font(str(font))
    return str(font)


class DepthOptions(TypedDict, total=False):
    depth: Annotated[
        int | None,
        Option(
            "Show this many levels of splits. Default: all, or in a picture all that stay legible.",
            least=0,
        ),
    ]


class FontOptions(TypedDict, total=False):
    font: Annotated[str | None, Option("A font's name or file, for a picture's text.", parse=_font)]


class PictureOptions(DepthOptions, FontOptions):
    pass


class TextOptions(DepthOptions, total=False):
    rules: Annotated[bool, Option("Give one merged rule for each leaf.", default=False)]
