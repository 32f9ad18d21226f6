"""Finds fonts that have a picture's characters, and measures text in them."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.font_manager import (
    FontEntry,
    FontPath,
    FontProperties,
    findSystemFonts,
    fontManager,
    get_font,
    weight_dict,
)
from matplotlib.ft2font import FT2Font, LoadFlags

from dtree_export.errors import OptionError, suggestion
from dtree_export.render.picture.shapes import Style
from dtree_export.support.alignment import width

_REGULAR, _BOLD = 400, 700
_MEASURED_AT = 100
_UNREADABLE = (OSError, RuntimeError, ValueError)
# "Last Resort" has a box for every character; "cm" and "STIX" fonts are for formulas.
_UNFIT = ("Last Resort", "LastResort", "Adobe Blank", ".", "cm", "STIX")
# Joiners, the wide space and emoji tags need no glyph.
_INKLESS = {"\u200c", "\u200d", "\u3000", *map(chr, range(0xE0020, 0xE0080))}
_ALIAS = ".dtree-export "


class _Family(NamedTuple):
    name: str
    regular: FontPath
    bold: FontPath

    @property
    def alias(self) -> str:
        """A name under which matplotlib finds just these two files, and finds them quietly."""
        name = f"{_ALIAS}{self.regular.face_index} {self.regular.path} {self.bold.path}"
        if not any(entry.name == name for entry in reversed(fontManager.ttflist)):
            fontManager.ttflist += [
                FontEntry(file.path, file.face_index, name, weight=weight, size="scalable")
                for file, weight in ((self.regular, _REGULAR), (self.bold, _BOLD))
            ]
        return name

    def covered(self, characters: set[str]) -> set[str]:
        with suppress(*_UNREADABLE):
            for file in {self.regular, self.bold} if characters else ():
                face = FT2Font(file.path, face_index=file.face_index)
                characters = {
                    c for c in characters if face.scalable and face.get_char_index(ord(c))
                }
            return characters
        return set()


class Fonts:
    """The font asked for, then the default, then installed ones for any characters left."""

    def __init__(self, text: str, font: str | None = None) -> None:
        self.lacking = set(text) - _INKLESS
        self._families = [_default()] if font is None else [find_font(str(font)), _default()]
        self._widths: dict[tuple[str, bool], float] = {}
        for family in self._families:
            self.lacking -= family.covered(self.lacking)
        if self.lacking:
            self._add_fallbacks()
        if self.lacking and _register_new_fonts():
            self._add_fallbacks()

    @property
    def names(self) -> list[str]:
        return [family.name for family in self._families]

    def _add_fallbacks(self) -> None:
        covers = {}
        for family in _installed():
            covers[family] = family.covered(self.lacking)
            if covers[family] == self.lacking:
                break
        for family in sorted(covers, key=lambda family: -len(covers[family])):
            if covers[family] & self.lacking:
                self._families.append(family)
                self.lacking -= covers[family]

    def properties(self, style: Style) -> FontProperties:
        """Every property is given, so that the user's matplotlib settings change nothing."""
        aliases = [family.alias for family in self._families]
        plain: dict[str, Any] = dict.fromkeys(("style", "variant", "stretch"), "normal")
        weight = _BOLD if style.is_bold else _REGULAR
        return FontProperties(family=aliases, weight=weight, size=style.size, **plain)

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
        face = get_font([family.bold if is_bold else family.regular for family in self._families])
        face.set_size(_MEASURED_AT, 72)
        face.set_text(present, flags=LoadFlags.NO_HINTING)
        return face.get_width_height()[0] / 64 / _MEASURED_AT + width(absent) * 0.55


def _default() -> _Family:
    """matplotlib ships it, so a tree gives the same picture on every machine."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    regular, bold = (FontPath(str(folder / f"DejaVuSans{x}.ttf"), 0) for x in ("", "-Bold"))
    return _Family("DejaVu Sans", regular, bold)


def _installed(unfit: tuple[str, ...] = _UNFIT) -> list[_Family]:
    """Return the families in a fixed order, plain sans-serif ones first."""
    entries = defaultdict(list)
    for entry in fontManager.ttflist:
        if not entry.name.startswith(unfit):
            entries[entry.name].append(entry)
    return [
        _Family(name, _nearest(entries[name], _REGULAR), _nearest(entries[name], _BOLD))
        for name in sorted(entries, key=lambda name: ("Mono" in name, "Sans" not in name, name))
    ]


def _nearest(entries: list[FontEntry], weight: int) -> FontPath:
    def distance(entry: FontEntry) -> tuple[bool, bool, int, str, int]:
        own = entry.weight if isinstance(entry.weight, int) else weight_dict.get(entry.weight, 0)
        is_slanted, is_stretched = entry.style != "normal", entry.stretch != "normal"
        return is_slanted, is_stretched, abs(own - weight), entry.fname, entry.index

    best = min(entries, key=distance)
    return FontPath(best.fname, best.index)


def _register_new_fonts() -> bool:
    """matplotlib lists fonts once and keeps the list, so it misses those installed since."""
    listed = {entry.fname for entry in fontManager.ttflist if not entry.name.startswith(_ALIAS)}
    new = sorted(set(findSystemFonts()) - listed)
    for path in new:
        with suppress(*_UNREADABLE):
            fontManager.addfont(path)
    return bool(new)


def find_font(font: str) -> _Family:
    """Return the family that a user means by a name or a file."""
    if Path(font).is_file():
        file = FontPath(str(Path(font).resolve()), 0)
        with suppress(*_UNREADABLE):
            if (face := FT2Font(file.path)).scalable:
                return _Family(face.family_name, file, file)
        raise OptionError(f"{font} is not a font. Give a .ttf, .otf or .ttc file.")
    for _ in range(2):
        families = {family.name.casefold(): family for family in _installed((_ALIAS,))}
        if (found := families.get(font.casefold())) and Path(found.regular.path).is_file():
            return found
        _register_new_fonts()
    hint = suggestion(font, (family.name for family in families.values()))
    raise OptionError(
        f"There is no font file or installed font named {font!r}.{hint} Give a font file's path."
    )
