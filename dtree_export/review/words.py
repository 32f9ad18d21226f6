"""How every view words a value, a condition and a figure."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from dtree_export.model.tree import Column, Model, Node, Value, as_text
from dtree_export.phrases import counted, percent, visible
from dtree_export.review.cells import Cells, Choice, Span, count_known, known

MOST_VALUES = 30

# What would read as part of the condition around it.
_AMBIGUOUS = re.compile(r'[,{}"]|^\s|\s$| (and|or) |^(missing|unseen)$')


def width(text: str) -> int:
    """Count the columns that a text takes in a terminal."""
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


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


def spell(value: Value) -> str:
    """Write a category as it stands in a condition."""
    text = as_text(value)
    if _AMBIGUOUS.search(text):
        text = '"' + text.replace('"', '\\"') + '"'
    return visible(text)


def listing(values: Sequence[Value], most: int = MOST_VALUES) -> str:
    """Write values with commas between, and count those that there is no room for."""
    if len(values) <= most + 1:
        return ", ".join(map(spell, values))
    return ", ".join([*map(spell, values[:most]), f"… {len(values) - most:,} more"])


def answer(model: Model, node: Node) -> str:
    """Write a node's answer, which for a regression tree is rounded."""
    return rounded(float(node.predict)) if model.is_regression else visible(as_text(node.predict))


def rounded(number: float) -> str:
    """Write a number to six digits, or a large one as a whole number."""
    return as_text(float(round(number) if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"))


def leaves(number: int) -> str:
    return counted(number, "leaf", "leaves")


def purity(node: Node) -> str:
    """Write the share of a node's rows, by weight if it has any, that have its answer."""
    shares = node.shares
    return percent(shares.get(node.predict, 0.0)) if shares else ""


def sides(feature: Column, cells: Choice) -> tuple[bool, list[Value]]:
    """Return whether a set reads better by the values that it lacks, and the values to name."""
    inside = count_known(feature, cells)
    outside = len(feature.values) - inside
    if cells.inverted and outside and inside > max(outside + 1, 3):
        return True, known(feature, cells._replace(inverted=False))
    return False, known(feature, cells)


def is_any_value(feature: Column, cells: Cells) -> bool:
    """Say whether a set has every cell that is not missing."""
    if isinstance(cells, Span):
        return cells[:2] == Span()[:2]
    if feature.kind == "boolean":
        return len(cells.listed) == (0 if cells.inverted else max(len(feature.values), 2))
    return cells.inverted and not cells.listed


def condition(feature: Column, cells: Cells) -> str:
    """Write a set as a condition: `30 < age <= 45`, `home in {own, rent} or missing`."""
    name = visible(feature.name)
    if not cells.has_values:
        return f"{name} is missing"
    if is_any_value(feature, cells):
        return f"{name} is anything" if cells.missing else f"{name} is not missing"
    text = _bounds(name, cells) if isinstance(cells, Span) else _membership(name, feature, cells)
    return text + " or missing" if says_missing(feature, cells) else text


def says_missing(feature: Column, cells: Cells) -> bool:
    """Missing values are worth words if the tree routes them, or the set has no declared value."""
    if not cells.missing:
        return False
    return feature.meets_missing or (isinstance(cells, Choice) and not count_known(feature, cells))


def _bounds(name: str, cells: Span) -> str:
    if cells.at_most == math.inf:
        return f"{name} > {as_text(cells.above)}"
    lower = "" if cells.above == -math.inf else f"{as_text(cells.above)} < "
    return f"{lower}{name} <= {as_text(cells.at_most)}"


def _membership(name: str, feature: Column, cells: Choice) -> str:
    negated, values = sides(feature, cells)
    if not values:
        return f"{name} is unseen"
    if len(values) == 1:
        return f"{name} {'!=' if negated else '='} {spell(values[0])}"
    return f"{name} {'not in' if negated else 'in'} {{{listing(values)}}}"


def edge(feature: Column, cells: Cells) -> str:
    """Write a step's condition for under the feature's name: `≤ 45`, `own, rent or missing`."""
    if not cells.has_values:
        return "missing"
    if is_any_value(feature, cells):
        return "anything" if cells.missing else "not missing"
    if isinstance(cells, Span):
        is_upper = cells.at_most == math.inf
        text = f"> {as_text(cells.above)}" if is_upper else f"≤ {as_text(cells.at_most)}"
    else:
        negated, values = sides(feature, cells)
        text = listing(values) or "unseen"
        if negated:
            text = f"not {text}" if len(values) == 1 else f"none of {text}"
    if not says_missing(feature, cells):
        return text
    # After a negation, a plain "or missing" would read as one more thing ruled out.
    return text + ("; or missing" if isinstance(cells, Choice) and negated else " or missing")


def conjunction(conditions: Iterable[str]) -> str:
    """Join conditions with `and`. One that has an `or` of its own gets brackets."""
    parts = list(conditions)
    if len(parts) < 2:
        return parts[0] if parts else "always"
    return " and ".join(map(bracketed, parts))


def bracketed(condition: str) -> str:
    return f"({condition})" if condition.endswith(" or missing") else condition
