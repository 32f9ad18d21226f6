"""The one rule that turns a raw cell into a feature's value.

Whole tables, `--row`, the page and generated code all follow it. They take their tables from
`CellRule`, so what they add is only the order of the lookups in `CellRule.read`.
"""

import math
import re
import string
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeVar

from dtree_export.errors import WrongTypeError
from dtree_export.model.columns import MAX_WHOLE, Column, Value, as_text

Key = TypeVar("Key")

# Only ASCII spaces and letters are tidied, as every language agrees on those.
SPACES = " \t\r\n"
MARKERS = frozenset("? NA N/A n/a N/a NaN nan NAN null Null NULL #N/A <NA>".split())  # noqa: SIM905
# In a column of words, these may well be values.
NUMBER_MARKERS = MARKERS | frozenset(
    "- – — na #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC!".split()  # noqa: SIM905
)
YES_NO_PAIRS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"))
TRUTHS = {word: word == yes for yes, no in YES_NO_PAIRS for word in (yes, no)}
UNITS = "%$€£¥￥₹₽₩₪₺"
# The `unit` of a feature that takes a number with any of those signs.
ANY_UNIT = "any"
OTHER_MARK = {".": ",", ",": "."}

_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def plain(value: Any) -> object:
    """Return a scalar of Python, NumPy or pandas as a str, float or bool, or None if missing."""
    if getattr(value, "shape", None) == () and value.dtype.kind in "bU":
        value = value.item()
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real | Decimal):
        try:
            number = float(value)
        except OverflowError:
            return -math.inf if value < 0 else math.inf
        return None if math.isnan(number) else number
    # By name, so that pandas need not be installed.
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def lower_case(text: str) -> str:
    """Put a text's ASCII letters in lower case."""
    return text.lower() if text.isascii() else text.translate(_LOWER_CASE)


def as_marker(text: str) -> str | float:
    """Return a marker as `missing` holds it: -999 as a number, and any other spelling as text."""
    is_number = _PLAIN_NUMBER.fullmatch(text) and as_text(float(text)) == text
    return (int(text) if text.lstrip("-").isdigit() else float(text)) if is_number else text


def case_tells_apart(values: Iterable[Value]) -> bool:
    """Case matters in one- and two-letter codes, such as the genotypes `AA` and `Aa`."""
    texts = [value.strip(SPACES).removesuffix(".") for value in values if isinstance(value, str)]
    is_yes_no = len(texts) <= 2 and any(
        {x.lower() for x in texts} == set(pair) for pair in YES_NO_PAIRS
    )
    has_letters = any(text.lower() != text.upper() for text in texts)
    return has_letters and not is_yes_no and all(len(text) <= 2 for text in texts)


def unambiguous(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, Value]:
    """Keep the keys that lead to just one value."""
    found: dict[Key, Value | None] = {}
    for key, value in pairs:
        found[key] = value if found.get(key, value) == value else None
    return {key: value for key, value in found.items() if value is not None}


class CellRule:
    """Reads one feature's cells."""

    def __init__(self, feature: Column) -> None:
        self.feature = feature
        self.decimal = feature.decimal or "."
        # The signs that its numbers may carry.
        self.units = UNITS if feature.unit == ANY_UNIT else feature.unit or ""
        # What to take out of a number's text, to leave its sign, digits and decimal mark.
        self.dropped = f" {OTHER_MARK[self.decimal]}{self.units}"
        self.usual_markers = (NUMBER_MARKERS if feature.kind == "number" else MARKERS) | {""}

    def read(self, raw: Any) -> Value | None:
        """Return a cell's value, or None if it is missing.

        An unseen category comes back as something that is not among the feature's values.
        """
        cell = plain(raw)
        if cell is None:
            return None
        if self.feature.type == "number":
            return self._number(cell, raw)
        if isinstance(cell, bool):
            return self.by_truth.get(
                cell, cell if self.feature.kind == "boolean" else as_text(cell)
            )
        if not isinstance(cell, float):
            # Training takes such a thing as a pandas interval by its text too.
            return self._category_of_text(cell if isinstance(cell, str) else str(cell))
        if (
            self.feature.kind == "string"
            and isinstance(raw, Integral)
            and MAX_WHOLE <= abs(cell) < math.inf
        ):
            # A float has lost the last digits of so long a code.
            return self._category_of_text(str(raw))
        return self._category_of_number(cell)

    def _number(self, cell: object, raw: Any) -> float | None:
        if isinstance(cell, str):
            if (text := cell.strip(SPACES)) in self.markers:
                return None
            cell = self.parse(text)
        if not isinstance(cell, float | bool):
            raise WrongTypeError(f"{self.feature.name!r} must be {self.wanted}, not {raw!r}.")
        return None if cell in self.missing_numbers else float(cell)

    def _category_of_text(self, cell: str) -> Value | None:
        text = cell.strip(SPACES)
        for spelling in (cell, text):
            if spelling in self.exact:
                return self.exact[spelling]
        if (key := self.fold(text)) in self.folded:
            return self.folded[key]
        if text in self.markers:
            return None
        if self.feature.kind == "number" and (number := self.parse(text)) is not None:
            return self._category_of_number(number)
        return self.by_word.get(lower_case(text), text)

    def _category_of_number(self, number: float) -> Value | None:
        if number in self.by_number:
            return self.by_number[number]
        if number in self.missing_numbers:
            return None
        # As text, it cannot pass for a boolean or for another spelling.
        return number if self.feature.kind == "number" else as_text(number)

    def fold(self, text: str) -> str:
        """Trim a text and, unless case tells values apart, put its ASCII letters in lower case."""
        text = text.strip(SPACES)
        return text if self.feature.keep_case else lower_case(text)

    def parse(self, text: str) -> float | None:
        """Return the number that a trimmed text spells, if it does."""
        if not self._compiled.fullmatch(text):
            return None
        return float(re.sub(f"[{self.dropped}]", "", text).replace(",", "."))

    @property
    def wanted(self) -> str:
        """What a number feature takes, for an error."""
        example = f"1250{self.decimal}5"
        unit = f", with no unit but {self.units}" if len(self.units) == 1 else ""
        return f"a number such as {example}{unit}"

    @cached_property
    def pattern(self) -> str:
        """The texts that are numbers, in a syntax that all engines of regular expressions share."""
        point, group = f"[{self.decimal}]", f"[{OTHER_MARK[self.decimal]}]"
        simple = f"(?:[0-9]+(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
        grouped = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+(?:{point}[0-9]*)?"
        endless = "[iI][nN][fF](?:[iI][nN][iI][tT][yY])?"
        if not self.units:
            return f"[-+]?(?:{simple}|{grouped}|{endless})"
        unit = f"[{self.units}]"
        return f"(?:[-+]?(?:{unit} ?)?|{unit} ?[-+])(?:{simple}|{grouped}|{endless})(?: ?{unit})?"

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def exact(self) -> Mapping[str, Value | None]:
        """The values that are text, and the aliases."""
        return {x: x for x in self.feature.values if isinstance(x, str)} | dict(
            self.feature.aliases
        )

    @cached_property
    def folded(self) -> Mapping[str, Value]:
        """Those again, by what `fold` makes of them. Blank text stays missing."""
        pairs = ((self.fold(text), value) for text, value in self.exact.items())
        return unambiguous((key, value) for key, value in pairs if key and value is not None)

    @cached_property
    def markers(self) -> frozenset[str]:
        """The trimmed texts that mean missing."""
        own = [as_text(marker).strip(SPACES) for marker in self.feature.missing]
        return self.usual_markers.union(own)

    @cached_property
    def missing_numbers(self) -> frozenset[float]:
        """The numbers that mean missing, whether `missing` has them as numbers or as text."""
        numbers = (self.parse(x) if isinstance(x, str) else float(x) for x in self.feature.missing)
        return frozenset(number for number in numbers if number is not None)

    @cached_property
    def by_word(self) -> Mapping[str, Value]:
        """For a yes-or-no feature, the value of each usual spelling in lower case."""
        values = self.feature.values[:3]
        words = {lower_case(as_text(x).strip(SPACES)): x for x in values}
        if len(words) < len(values) or not any(words.keys() <= set(x) for x in YES_NO_PAIRS):
            return {}
        meant = {TRUTHS[word]: value for word, value in words.items()}
        return {word: meant[truth] for word, truth in TRUTHS.items() if truth in meant}

    @cached_property
    def by_truth(self) -> Mapping[bool, Value]:
        """The category that each boolean stands for, if any."""
        spelt = unambiguous((lower_case(key), x) for key, x in self.folded.items())
        words = spelt | dict(self.by_word)
        return {truth: words[as_text(truth)] for truth in (False, True) if as_text(truth) in words}

    @cached_property
    def by_number(self) -> Mapping[float, Value]:
        """The category that a number stands for: 3 for "3", and 501 for "00501"."""
        if self.feature.kind == "number":
            return {float(value): value for value in self.feature.values}
        spelt = [
            (float(text), text, value)
            for text, value in self.folded.items()
            if _PLAIN_NUMBER.fullmatch(text) and abs(float(text)) < MAX_WHOLE
        ]
        found = {float(word): self.by_word[word] for word in "01" if word in self.by_word}
        found |= unambiguous((number, value) for number, _, value in spelt)
        found = {key: value for key, value in found.items() if key not in self.missing_numbers}
        # Of "3" and "03", the number is the one that is spelt as it prints.
        return found | {number: value for number, text, value in spelt if as_text(number) == text}

    def find(self, raw: Any) -> Value | None:
        """Return the declared value that a cell spells, or None if it is missing or unseen."""
        value = self.read(raw)
        return value if value in self.feature.positions else None

    def shadowed(self, markers: Iterable[str]) -> list[str]:
        """Return the markers that would be read as a value which is spelt like them."""
        return [x for x in markers if x not in self.exact and self.fold(x) in self.folded]

    def is_unseen(self, value: Value | None) -> bool:
        """Tell whether what `read` gave is a category that the tree does not know."""
        if value is None or self.feature.type == "number":
            return False
        return value not in self.feature.positions
