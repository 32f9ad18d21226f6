"""Chooses the font families that matplotlib falls back through, and measures text in them."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from matplotlib.font_manager import FontProperties, fontManager, get_font, ttfFontProperty
from matplotlib.ft2font import FT2Font, LoadFlags

from dtree_export.errors import OptionError, suggestion
from dtree_export.render.picture.shapes import Style
from dtree_export.support.alignment import width

# matplotlib ships it, so a tree gives the same picture on every machine.
_DEFAULT = "DejaVu Sans"
_REGULAR, _BOLD = 400, 700
_MEASURED_AT = 100
_UNREADABLE = (OSError, RuntimeError, ValueError)
# "Last Resort" has a box for every character; "cm" and "STIX" fonts are for formulas.
_UNFIT = ("Last Resort", "LastResort", "Adobe Blank", ".", "cm", "STIX")
# The wide space and emoji tags have no ink, so a font need not have them.
_INKLESS = {0x3000: "\N{EM SPACE}"} | dict.fromkeys(range(0xE0020, 0xE0080), "")


def drawable(text: str) -> str:
    """Return a text as it is set in a font."""
    return text.translate(_INKLESS)


class Fonts:
    """The font asked for, then the default, then installed ones for any characters left."""

    def __init__(self, text: str, font: str | None = None) -> None:
        self.lacking = set(drawable(text))
        self.names: list[str] = []
        self._face: dict[str, Any] = {}
        self._files: dict[bool, list[str]] = {False: [], True: []}
        self._widths: dict[tuple[str, bool], float] = {}
        if font is not None:
            family, self._face = find_font(font)
            self._add(family)
        self._add(_DEFAULT)
        if self.lacking:
            self._add_fallbacks()

    def _add(self, family: str) -> None:
        self.names.append(family)
        covered = self.lacking
        for is_bold, files in self._files.items():
            files.append(_find_file(self._properties([family], is_bold, _MEASURED_AT)))
            covered = _covered(files[-1], covered)
        self.lacking = self.lacking - covered

    def _add_fallbacks(self) -> None:
        covers = {}
        for family, file in _installed().items():
            covers[family] = _covered(file, self.lacking)
            if covers[family] == self.lacking:
                break
        for family in sorted(covers, key=lambda family: -len(covers[family])):
            if covers[family] & self.lacking:
                self._add(family)

    def _properties(self, families: list[str], is_bold: bool, size: float) -> FontProperties:
        """Every property is given, so that the user's matplotlib settings change nothing."""
        face: dict[str, Any] = dict.fromkeys(("style", "variant", "stretch"), "normal")
        face["weight"] = _BOLD if is_bold else _REGULAR
        return FontProperties(family=families, size=size, **face | self._face)

    def properties(self, style: Style) -> FontProperties:
        """Return the font of a label."""
        # matplotlib caches each look-up, so drawing will not repeat it with a warning.
        for family in self.names:
            _find_file(self._properties([family], style.is_bold, style.size))
        return self._properties(self.names, style.is_bold, style.size)

    def measure(self, text: str, style: Style) -> float:
        """Return a text's width in points."""
        key = (text, style.is_bold)
        if key not in self._widths:
            self._widths[key] = self._width(drawable(text), style.is_bold)
        return self._widths[key] * style.size

    def _width(self, text: str, is_bold: bool) -> float:
        # Only an SVG has such characters, and leaves them to its viewer.
        absent = "".join(each for each in text if each in self.lacking)
        present = "".join(each for each in text if each not in self.lacking)
        face = get_font(self._files[is_bold])
        face.set_size(_MEASURED_AT, 72)
        face.set_text(present, flags=LoadFlags.NO_HINTING)
        return face.get_width_height()[0] / 64 / _MEASURED_AT + width(absent) * 0.55


def _find_file(properties: FontProperties) -> str:
    """Look a font up without matplotlib's warning that it has no bold, as most fallbacks do not."""
    log = logging.getLogger("matplotlib.font_manager")
    was_disabled, log.disabled = log.disabled, True
    try:
        return fontManager.findfont(properties, fallback_to_default=False)
    finally:
        log.disabled = was_disabled


def _covered(file: str, characters: set[str]) -> set[str]:
    with suppress(*_UNREADABLE):
        if (face := get_font(file)).scalable:
            # Unlike `get_char_index`, this leaves out matplotlib's font of last resort.
            own = face.get_charmap()
            return {each for each in characters if ord(each) in own}
    return set()


def _installed() -> dict[str, str]:
    """Return each family's plainest file, in a fixed order with sans-serif families first."""
    files: dict[str, str] = {}
    fit = [entry for entry in fontManager.ttflist if not entry.name.startswith(_UNFIT)]
    for entry in sorted(fit, key=lambda e: (e.style != "normal", e.weight != _REGULAR, e.fname)):
        files.setdefault(entry.name, entry.fname)
    order = sorted(files, key=lambda name: ("Mono" in name, "Sans" not in name, name))
    return {name: files[name] for name in order}


def find_font(font: str) -> tuple[str, dict[str, Any]]:
    """Return the family that a name or a file means, and the properties that pick the file."""
    if Path(font).is_file():
        path = str(Path(font).resolve())
        with suppress(*_UNREADABLE):
            own = ttfFontProperty(FT2Font(path))
            # matplotlib falls back only between fonts that it knows by name.
            if all(entry.fname != path for entry in fontManager.ttflist):
                fontManager.addfont(path)
            return own.name, {"style": own.style, "weight": own.weight, "stretch": own.stretch}
        raise OptionError(f"{font} is not a font. Give a .ttf, .otf or .ttc file.")
    names = {e.name.casefold(): e.name for e in fontManager.ttflist if Path(e.fname).is_file()}
    if font.casefold() not in names:
        raise OptionError(
            f"There is no font file or installed font named {font!r}."
            f"{suggestion(font, names.values())} Give a font file's path."
        )
    return names[font.casefold()], {}
