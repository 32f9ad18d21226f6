"""The options of the views."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from dtree_export.errors import OptionError, option, option_name, suggestion
from dtree_export.model.columns import as_text
from dtree_export.support.options import Option


def _font(font: object) -> str:
    from dtree_export.render.picture.fonts import find_font

    find_font(str(font))
    return str(font)


def _colors(given: Sequence[str] | Mapping[Any, str]) -> dict[str, str]:
    """Return each class's colour as `#rrggbb`, by the class's spelling."""
    pairs = given.items() if isinstance(given, Mapping) else (x.rpartition("=")[::2] for x in given)
    colours: dict[str, str] = {}
    for label, colour in pairs:
        name = as_text(label).strip()
        if not name or name in colours:
            raise OptionError(
                f"{option_name('colors')} takes each class once, with its colour, as in "
                f"{option('colors', {'bad': 'red'})}, not {given!r}."
            )
        colours[name] = _hex_colour(str(colour).strip().lower())
    return colours


def _hex_colour(text: str) -> str:
    from matplotlib.colors import CSS4_COLORS, to_hex

    if text not in CSS4_COLORS and not re.fullmatch("#([0-9a-f]{3}){1,2}", text):
        raise OptionError(
            f"There is no colour {text!r}.{suggestion(text, CSS4_COLORS)} "
            "Give a CSS name, or a code such as #1b9e77."
        )
    return to_hex(text)


class DepthOptions(TypedDict, total=False):
    depth: Annotated[
        int | None,
        Option(
            "Show this many levels of splits. Default: all, or in a picture all that stay legible.",
            least=0,
        ),
    ]


class LookOptions(TypedDict, total=False):
    title: Annotated[
        str | None,
        Option("The heading of a picture or page. Default: the target's name.", parse=str),
    ]
    colors: Annotated[
        Sequence[str] | Mapping[Any, str] | None,
        Option(
            "Classes' colours, such as bad=red. A regression tree has low and high.",
            metavar="CLASS=COLOR",
            parse=_colors,
        ),
    ]
    font: Annotated[str | None, Option("A font's name or file, for a picture's text.", parse=_font)]


class PictureOptions(DepthOptions, LookOptions):
    pass


class TextOptions(DepthOptions, total=False):
    rules: Annotated[bool, Option("Give one merged rule for each leaf.", default=False)]
    importance: Annotated[
        bool, Option("Give each feature's importance, in place of the tree.", default=False)
    ]


def chosen_colours(options: LookOptions) -> dict[str, str]:
    return _colors(options.get("colors") or {})
