"""The two ways in which users' text reaches code: as a literal, and as a name."""

import re
import unicodedata
from collections.abc import Callable, Iterable

MAX_NAME = 48
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Letters of most scripts, all in Unicode 3.2 and allowed in a name by C99, C++ and the rest.
_LETTERS = re.compile(
    "[A-Za-z0-9À-ÖØ-öø-ǵΑ-ΡΣ-ώЁ-ЌЎ-яё-ќўџҐґ\u05d0-\u05ea\u0621-\u063a\u0641-\u064a"
    "Ḁ-ẙẠ-ỹぁ-んァ-ヶー一-龥가-힣]+"
)


def is_visible(character: str) -> bool:
    """Whether a character may stand for itself in code.

    Asking a fixed version of Unicode gives the same bytes under every Python.
    """
    if character == " " or "\U0001f300" <= character <= "\U0001faff":
        return True
    is_blank = character in "\xad\u115f\u1160\u3164\uffa0\ufffc\ufffd"
    return not is_blank and unicodedata.ucd_3_2_0.category(character)[0] not in "CZ"


def quoted(text: str, escape: Callable[[str], str]) -> str:
    """Return a literal in double quotes. `escape` spells a character that is not visible."""

    def spell(match: re.Match[str]) -> str:
        found = match[0]
        return _SHORT_ESCAPES.get(found) or (found if is_visible(found) else escape(found))

    return '"' + re.sub(r"[^ !#-\[\]-~]", spell, text) + '"'


def escape_code_point(character: str) -> str:
    """Escape as Python and Go do."""
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def escape_in_braces(character: str) -> str:
    """Escape as JavaScript and Rust do."""
    return f"\\u{{{ord(character):x}}}"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def words(text: str) -> list[str]:
    """Split a name into words of letters and digits: `tearRate (%)` has `tear` and `Rate`."""
    # Python reads names in this form, so that `µ` and `μ` are one.
    plain = unicodedata.ucd_3_2_0.normalize("NFKC", text)[:MAX_NAME]
    return _LETTERS.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain))


def snake_case(parts: list[str]) -> str:
    return "_".join(_LETTERS.findall(" ".join(parts).lower()))


def pascal_case(parts: list[str]) -> str:
    return "".join(part[0].upper() + part[1:] if part[0].isascii() else part for part in parts)


def camel_case(parts: list[str]) -> str:
    return snake_case(parts[:1]) + pascal_case(parts[1:])


def upper_case(parts: list[str]) -> str:
    return "_".join(_LETTERS.findall(" ".join(parts).upper()))


class Namer:
    """Gives out identifiers that are legal, unreserved and unique."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = frozenset(reserved)
        self._taken: set[str] = set()
        self._numbers: dict[str, int] = {}

    def __call__(self, text: str, style: Callable[[list[str]], str], *suffix: str) -> str:
        parts = words(text)
        if not parts or parts[0][0].isdigit():
            parts.insert(0, "column")
        return self.of_words([*parts, *suffix], style)

    def of_words(self, parts: list[str], style: Callable[[list[str]], str]) -> str:
        if style(parts) in self._reserved:
            parts = [*parts, "value"]
        name = wanted = style(parts)
        while name in self._taken or name in self._reserved:
            number = self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = style([*parts, str(number)])
        self._taken.add(name)
        return name
