"""Sets text in columns for a terminal. Rich measures it, but its tables are too slow for a tree."""

from collections.abc import Container, Sequence
from typing import NamedTuple

BOLD, DIM = "1", "2"
_CAPPED_COLUMNS = 40


class Styled(NamedTuple):
    """A text to align, with its ANSI style. `lead` is a dim part before it."""

    text: str = ""
    style: str = ""
    lead: str = ""


def width(text: str) -> int:
    """Count the columns that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(
    table: Sequence[Sequence[Styled | str]],
    sides: str,
    *,
    colour: bool = False,
    capped: Container[int] = (),
) -> list[str]:
    """Pad texts into columns, each flush left (`<`) or right (`>`) as `sides` says.

    A column that has only its title is left out. In those `capped`, one very long text does not
    push every other line apart.
    """
    columns = []
    for index, (side, given) in enumerate(zip(sides, zip(*table, strict=True), strict=True)):
        texts = [Styled(each) if isinstance(each, str) else each for each in given]
        if not any(each.text for each in texts[1:]):
            continue
        is_ragged = index == len(sides) - 1 and side == "<"
        widths = [0 if is_ragged else len(each.lead) + width(each.text) for each in texts]
        room = min(max(widths), _CAPPED_COLUMNS) if index in capped else max(widths)
        pairs = zip(texts, widths, strict=True)
        columns.append([_padded(each, " " * (room - own), side, colour) for each, own in pairs])
    return ["  ".join(line).rstrip(" ") for line in zip(*columns, strict=True)]


def _padded(styled: Styled, padding: str, side: str, colour: bool) -> str:
    text = paint(styled.lead, DIM, colour) + paint(styled.text, styled.style, colour)
    return text + padding if side == "<" else padding + text


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour and style and text else text
