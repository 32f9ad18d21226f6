"""Counts and lists, as messages word them."""

from collections.abc import Sequence

_LONGEST_QUOTE = 40


def counted(count: int, noun: str) -> str:
    """Return `1 row` or `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
