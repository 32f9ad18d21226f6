"""Breaks a text into lines."""

import re
from collections.abc import Sequence

from dtree_export.support.alignment import width


def wrap(text: str, columns: int) -> list[str]:
    """Break a text into lines, after a comma or at a space where it can, and lose nothing."""
    if width(text) <= columns:
        return [text]
    lines = [""]
    for piece in _pieces(text, columns):
        if lines[-1] and width(lines[-1] + piece.rstrip(" ")) > columns:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


def _pieces(
    text: str, columns: int, breaks: Sequence[str] = (", ", " ", "[-_/]", ".")
) -> list[str]:
    if not breaks or width(text.rstrip(" ")) <= columns:
        return [text]
    parts = re.split(f"(?<={breaks[0]})", text)
    return [piece for part in parts if part for piece in _pieces(part, columns, breaks[1:])]
