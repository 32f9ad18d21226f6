"""The cell rule as a few lookups, so that generated code needs little logic of its own.

Code looks a category's text up in this order, and the first that has it decides:

1. its values, then `aliases`, both as it is and trimmed;
2. `folded`, trimmed and with ASCII letters in lower case;
3. the usual markers, trimmed;
4. for a category of numbers, `scalars`, by the number that it spells.

Each entry is what `CellRule.read` gives. An entry that a later step would repeat is left out.
"""

import contextlib
from typing import NamedTuple

from dtree_export.model.cells import SPACES, CellRule, lower_case
from dtree_export.model.columns import Value

# A key, and its value or None if it means missing. No dict would do, as True == 1 in one.
Pairs = list[tuple[Value, Value | None]]


class NumberForm(NamedTuple):
    """How a feature's numbers are written as text."""

    pattern: str
    decimal: str
    dropped: str
    wanted: str


def number_form(rule: CellRule) -> NumberForm:
    return NumberForm(rule.pattern, rule.decimal, rule.dropped, rule.wanted)


def _by_lower_case(rule: CellRule) -> dict[str, Value]:
    own = {} if rule.feature.keep_case else rule.folded
    return {**own, **{word: value for word, value in rule.by_word.items() if word not in own}}


def folded(rule: CellRule) -> Pairs:
    """The spellings in which case does not matter. A value with no letter needs no entry."""
    return [
        (key, value)
        for key, value in _by_lower_case(rule).items()
        if key not in rule.feature.positions or has_letters(key)
    ]


def has_letters(text: str) -> bool:
    return any("a" <= character <= "z" for character in lower_case(text))


def aliases(rule: CellRule) -> Pairs:
    """The spellings and markers that count only as they stand."""
    later = _by_lower_case(rule)

    def is_needed(text: str, value: Value | None) -> bool:
        if (trimmed := text.strip(SPACES)) != text:
            return value != rule.read(trimmed)
        if text in rule.feature.positions:
            return False
        if lower_case(text) in later:
            return value != later[lower_case(text)]
        return value is not None or text not in rule.usual_markers

    texts = [*rule.exact, *(rule.folded if rule.feature.keep_case else ()), *sorted(rule.markers)]
    pairs = ((text, rule.read(text)) for text in dict.fromkeys(texts))
    return [(text, value) for text, value in pairs if is_needed(text, value)]


def scalars(rule: CellRule) -> Pairs:
    """The numbers and booleans that a category takes, in a language in which any may come."""
    numbers = [*rule.by_number, *sorted(rule.missing_numbers)]
    for text in rule.exact:
        # The text of a number such as 1e+22 or inf may be a value too.
        with contextlib.suppress(ValueError):
            numbers.append(float(text))
    keys = [*dict.fromkeys(number for number in numbers if number == number), False, True]
    return [(key, value) for key in keys if not rule.is_unseen(value := rule.read(key))]


def missing_numbers(rule: CellRule) -> tuple[float, ...]:
    """The numbers that mean missing. One that is also a category's value does not."""
    return tuple(number for number in sorted(rule.missing_numbers) if rule.read(number) is None)


def own_markers(rule: CellRule) -> tuple[Value, ...]:
    """What a number feature takes as missing beyond the usual markers: numbers, then texts."""
    texts = rule.markers - rule.usual_markers
    unparsed = (text for text in texts if rule.parse(text) not in rule.missing_numbers)
    return (*missing_numbers(rule), *sorted(unparsed))
