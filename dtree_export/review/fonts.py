"""Finds fonts that have a picture's characters, and measures text in them."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from matplotlib.font_manager import FontProperties, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags

from dtree_export.errors import OptionError, suggestion
from dtree_export.review import words
from dtree_export.review.shapes import Style

# matplotlib ships it, so the same tree gives the same picture on every machine.
_DEFAULT = "DejaVu Sans"
_MEASURED_AT = 100


class Fonts:
    """The font asked for, then the default, then installed ones for any characters left."""

    def __init__(self, text: str, font: str | None = None) -> None:
        self.families = [_DEFAULT] if font is None else [_family(font), _DEFAULT]
        self.lacking = {
            each for each in set(text) if unicodedata.category(each) not in ("Cf", "Zs")
        }
        self._widths: dict[tuple[str, bool], float] = {}
        for family in self.families:
            self.lacking -= self._covered(family)
        if self.lacking:
            self._add_fallbacks()
        if self.lacking and _register_new_fonts():
            self._add_fallbacks()

    def _covered(self, family: str) -> set[str]:
        """Return the lacking characters that a family has in both weights."""
        faces = [_face(family, is_bold) for is_bold in (False, True)]
        # A font's own character map: `get_char_index` would also ask its fallbacks.
        maps = [face.get_charmap() for face in faces]
        return {each for each in self.lacking if all(ord(each) in known for known in maps)}

    def _add_fallbacks(self) -> None:
        covers = {}
        for family in _installed():
            with suppress(OSError, RuntimeError, ValueError):
                covers[family] = self._covered(family)
                if covers[family] == self.lacking:
                    break
        for family in sorted(covers, key=lambda name: -len(covers[name])):
            if covers[family] & self.lacking:
                self.families.append(family)
                self.lacking -= covers[family]

    def properties(self, style: Style) -> FontProperties:
        return _properties(self.families, style.is_bold, style.size)

    def measure(self, text: str, style: Style) -> float:
        """Return a text's width in points."""
        key = (text, style.is_bold)
        if key not in self._widths:
            self._widths[key] = self._width(text, style.is_bold)
        return self._widths[key] * style.size

    def _width(self, text: str, is_bold: bool) -> float:
        # Only an SVG has such characters, and leaves them to its viewer.
        absent = "".join(each for each in text if each in self.lacking)
        present = "".join(each for each in text if each not in self.lacking)
        face = get_font([_file(family, is_bold) for family in self.families])
        face.set_size(_MEASURED_AT, 72)
        face.set_text(present, flags=LoadFlags.NO_HINTING)
        return face.get_width_height()[0] / 64 / _MEASURED_AT + words.width(absent) * 0.55


def _properties(families: list[str], is_bold: bool, size: float = 10) -> FontProperties:
    """Every property is given, so that the user's matplotlib settings change nothing."""
    weight = "bold" if is_bold else "normal"
    return FontProperties(families, "normal", "normal", weight, "normal", size)


def _file(family: str, is_bold: bool) -> str:
    return fontManager.findfont(_properties([family], is_bold), fallback_to_default=False)


def _face(family: str, is_bold: bool) -> FT2Font:
    return get_font(_file(family, is_bold))


def _installed() -> Iterator[str]:
    """Yield the families in a fixed order, plain sans-serif ones first."""
    # "Last Resort" has a box for every character, and "cm" and "STIX" fonts are for formulas.
    unfit = ("Last Resort", "LastResort", ".", "cm", "STIX")
    names = {entry.name for entry in fontManager.ttflist if not entry.name.startswith(unfit)}
    yield from sorted(names, key=lambda name: ("Mono" in name, "Sans" not in name, name))


def _register_new_fonts() -> bool:
    """matplotlib lists fonts once and keeps the list, so it misses those installed since."""
    new = sorted(set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist})
    for path in new:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)
    return bool(new)


def _family(font: str) -> str:
    """Return the family that a user means by a name or a file."""
    if Path(font).is_file():
        first = len(fontManager.ttflist)
        try:
            fontManager.addfont(font)
            return fontManager.ttflist[first].name
        except (OSError, RuntimeError, ValueError, IndexError):
            raise OptionError(f"{font} is not a font. Give a .ttf, .otf or .ttc file.") from None
    for _ in range(2):
        names = {entry.name.casefold(): entry.name for entry in fontManager.ttflist}
        if str(font).casefold() in names:
            return names[str(font).casefold()]
        _register_new_fonts()
    hint = suggestion(str(font), names.values())
    raise OptionError(f"There is no font file or installed font named {str(font)!r}.{hint}")
