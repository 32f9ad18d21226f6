"""Counts, lists and users' text, as messages and views word them."""

import json
import re
from collections.abc import Sequence

_LONGEST_QUOTE = 40
# Controls, line breaks, marks that reorder or hide text, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff]"
)


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write `1 row` or `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float, digits: int = 0) -> str:
    """Write a share. Only all is 100%, and only none is 0%."""
    step = 10.0**-digits
    figure = share * 100 if share in (0, 1) else min(max(share * 100, step), 100 - step)
    return f"{figure:.{digits}f}%"


def visible(text: str) -> str:
    """Write each character that would act, rather than show, as its escape."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def visible_json(data: object) -> str:
    """Write JSON that is safe for a terminal, and leaves other languages readable."""
    text = json.dumps(data, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def quoted(value: object) -> str:
    """Quote a user's text so that it is short, and cannot steer a terminal."""
    if isinstance(value, str) and len(value) > _LONGEST_QUOTE:
        value = value[:_LONGEST_QUOTE] + "…"
    return repr(value)


def listed(items: Sequence[str], most: int = 8) -> str:
    """Join the first few items, and count the rest."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def named(values: Sequence[object], most: int = 8) -> str:
    """List the first few values, in quotes."""
    return listed([quoted(value) for value in values], most)
