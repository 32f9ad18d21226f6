"""Sets text in columns for a terminal."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from dtree_export.review import words

BOLD, DIM = "1", "2"
_CAPPED_COLUMNS = 40


@dataclass(frozen=True, slots=True)
class Cell:
    """A text to align, with its ANSI style. `lead` is a dim part before it."""

    text: str = ""
    style: str = ""
    lead: str = ""


def aligned(
    table: list[list[Cell]], sides: Sequence[str], colour: bool, capped: Container[int]
) -> list[str]:
    """Pad cells into columns, and leave out a column of figures that has only its title."""
    columns = []
    for index, (side, cells) in enumerate(zip(sides, zip(*table, strict=True), strict=True)):
        if not any(cell.text for cell in cells[1:]):
            continue
        is_last = index == len(sides) - 1
        widths = [0 if is_last else len(cell.lead) + words.width(cell.text) for cell in cells]
        # One very long label should not push every other line apart.
        room = min(max(widths), _CAPPED_COLUMNS) if index in capped else max(widths)
        columns.append(
            [
                _padded(cell, " " * (room - width), side, colour)
                for cell, width in zip(cells, widths, strict=True)
            ]
        )
    return ["  ".join(line).rstrip(" ") for line in zip(*columns, strict=True)]


def _padded(cell: Cell, padding: str, side: str, colour: bool) -> str:
    text = paint(cell.lead, DIM, colour) + paint(cell.text, cell.style, colour)
    return text + padding if side == "<" else padding + text


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour and style and text else text
