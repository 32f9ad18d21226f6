"""Exact pieces of formulas, for numbers and text, in the functions of Excel 2007.

The obvious functions would each give some row another answer:

- `=`, MATCH and COUNTIF ignore case and take wildcards, so text is compared with EXACT;
- TRIM also joins inner spaces, and LOWER also changes letters beyond ASCII;
- VALUE follows the locale and takes dates, so it is given only checked digits and an exponent;
- comparisons look at 15 digits, so both sides first lose the digits that they share.
"""

import string
from collections.abc import Iterable

from dtree_export.model.cells import SPACES
from dtree_export.model.columns import Value
from dtree_export.support.xlsx import MAX_DIGITS

# Any other size of number, but 0, is refused, so that no step overflows or loses digits.
SMALLEST, LARGEST = 1e-280, 1e280
# A number within this factor of another can be subtracted from it exactly.
_NEAR = 0.998


def is_in_range(number: float) -> bool:
    return number == 0 or SMALLEST <= abs(number) < LARGEST


def number_literal(number: float) -> str:
    """Excel reads 15 digits of a literal, so a longer one is written as a sum."""
    head = float(f"{number:.{MAX_DIGITS}g}")
    if head == number:
        return f"{number + 0.0:.{MAX_DIGITS}G}"
    # With fewer digits in the first term, LibreOffice cannot take the second for noise.
    head = float(f"{number:.9g}")
    return f"({head:.9G}{number - head:+.12G})"


def comparison(x: str, operator: str, threshold: float) -> str:
    """Write an exact `<=` or `>`.

    Subtracting a number near the threshold is exact for any `x` near it (Sterbenz's lemma), and
    leaves differences in which the last bit is within 15 digits.
    """
    if abs(threshold) < SMALLEST:
        return x + (operator if threshold >= 0 else {"<=": "<", ">": ">="}[operator]) + "0"
    threshold = min(max(threshold, -LARGEST), LARGEST)
    shift = f"{-float(f'{threshold * _NEAR:.4g}'):+.{MAX_DIGITS}G}"
    return f"{x}{shift}{operator}{number_literal(threshold)}{shift}"


def equal(x: str, y: str) -> str:
    """Write an exact `=`, by the subtraction that `comparison` uses."""
    return f"({x}-{y}*{_NEAR}={y}-{y}*{_NEAR})"


def first_of(*parts: str) -> str:
    """Write an if/elif/else from each condition and its result in turn, and the last result."""
    *arms, otherwise = parts
    opened = "".join(f"IF({test},{then}," for test, then in zip(arms[::2], arms[1::2], strict=True))
    return opened + otherwise + ")" * (len(arms) // 2)


def _substituted(text: str, pairs: Iterable[tuple[str, str]]) -> str:
    for old, new in pairs:
        text = f"SUBSTITUTE({text},{old},{new})"
    return text


def without(text: str, characters: str) -> str:
    return _substituted(text, ((f'"{character}"', '""') for character in characters))


def text_before(text: str, mark: str) -> str:
    return f'LEFT({text},FIND("{mark}",{text}&"{mark}")-1)'


def text_after(text: str, mark: str) -> str:
    return f'MID({text},FIND("{mark}",{text}&"{mark}")+1,LEN({text}))'


def trim(text: str) -> str:
    spaced = _substituted(text, ((f"CHAR({ord(x)})", '" "') for x in SPACES if x != " "))
    solid = without(spaced, " ")
    first, last = f"FIND(LEFT({solid}),{spaced})", f"RIGHT({solid})"
    # A tab marks the last place at which the last character stands.
    times = f'LEN({text})-LEN(SUBSTITUTE({text},{last},""))'
    end = f"FIND(CHAR(9),SUBSTITUTE({spaced},{last},CHAR(9),{times}))"
    return first_of(
        *(f"LEN({solid})=LEN({text})", text),
        *(f"LEN({solid})=0", '""'),
        f"MID(LEFT({text},{end}),{first},LEN({text}))",
    )


def lower_case(text: str, keys: Iterable[Value]) -> str:
    """Only the letters that some key has can matter."""
    letters = sorted(set(string.ascii_lowercase).intersection("".join(map(str, keys))))
    return _substituted(text, ((f'"{x.upper()}"', f'"{x}"') for x in letters))
