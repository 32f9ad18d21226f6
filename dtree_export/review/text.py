"""The tree as text: an indented outline, or one merged rule for each leaf."""

import heapq

from dtree_export.model.tree import Model, Node, as_text
from dtree_export.phrases import visible
from dtree_export.review import words
from dtree_export.review.cells import Choice, count_known
from dtree_export.review.grid import BOLD, DIM, Cell, aligned, paint
from dtree_export.review.outline import Place, RuleWriter, leaves_under, outline

_TREE_COLUMNS = 64
_LEAST_COLUMNS = 32
# Indentation starts again after this many levels, so that deep trees stay on the screen.
_LEVELS = 16
_MOST_COUNTS = 3
_CLASS_COLOURS = ("1;34", "1;33", "1;32", "1;35", "1;36", "1;31")
_UNSEEN_MARK = " *"


def show(
    model: Model, *, rules: bool = False, depth: int | None = None, colour: bool = False
) -> str:
    """Return the tree as text, down to `depth`. With `colour`, it has ANSI escapes."""
    places = list(outline(model, depth))
    lines = (_rules if rules else _tree)(model, places, colour)
    notes = [paint(note, DIM, colour) for note in _notes(model, places, rules)]
    return "\n".join(lines + ([""] if notes else []) + notes)


def _tree(model: Model, places: list[Place], colour: bool) -> list[str]:
    titles = ("", visible(model.target.name), "rows", "purity", "counts")
    table = [[Cell(title, BOLD) for title in titles]]
    guides: list[str] = []
    for place in places:
        lead = under = ""
        if place.depth:
            guides[place.depth - 1 :] = ["   " if place.is_last else "│  "]
            skipped = (place.depth - 1) // _LEVELS * _LEVELS
            indent = (f"+{skipped} " if skipped else "") + "".join(guides[skipped:-1])
            lead = indent + ("└─ " if place.is_last else "├─ ")
            under = indent + guides[-1] + ("  " if place.is_end else "│ ")
        columns = max(_TREE_COLUMNS - len(under), _LEAST_COLUMNS)
        first, *rest = words.wrap(_step(place), columns)
        counts = "" if place.is_stop else _counts(place.node)
        table.append([Cell(first, lead=lead), *_figures(model, place), Cell(counts, DIM)])
        table += [[Cell(line, lead=under), *[Cell()] * 4] for line in rest]
        if place.node.note and not place.is_stop:
            note = words.wrap(visible(f"note: {place.node.note}"), columns)
            table += [[Cell(line, DIM, lead=under), *[Cell()] * 4] for line in note]
    return aligned(table, "<<>><", colour, capped=(1,))


def _step(place: Place) -> str:
    text = place.condition + (_UNSEEN_MARK if _takes_unseen(place) else "")
    if place.is_stop:
        return text + " (no branch)"
    return text + ("" if place.is_reached else " (never reached)") + _hidden(place)


def _takes_unseen(place: Place) -> bool:
    """Say whether a branch takes unseen values although its words name only declared ones."""
    feature, cells = place.feature, place.cells
    if place.is_stop or feature is None or not isinstance(cells, Choice) or not cells.inverted:
        return False
    if feature.kind == "boolean" or not cells.listed or not count_known(feature, cells):
        return False
    return not words.sides(feature, cells)[0]


def _hidden(place: Place) -> str:
    return f" … {words.leaves(leaves_under(place.node))}" if place.is_cut else ""


def _rules(model: Model, places: list[Place], colour: bool) -> list[str]:
    writer = RuleWriter(model.by_name)
    titles = (visible(model.target.name), "rows", "purity", "rule")
    table = [[Cell(title, BOLD) for title in titles]]
    for place in places:
        if place.is_end:
            rule = writer.rule(place.box) + (" (no branch)" if place.is_stop else _hidden(place))
            table.append([*_figures(model, place), Cell(rule)])
    return aligned(table, "<>><", colour, capped=(0,))


def _figures(model: Model, place: Place) -> list[Cell]:
    node = place.node
    rows = Cell("" if place.rows is None else f"{place.rows:,}")
    if not place.is_end:
        return [Cell(), rows, Cell()]
    position = model.target.positions.get(node.predict, 0)
    answer = words.answer(model, node)
    return [
        Cell(f"({answer})" if place.is_cut else answer, _CLASS_COLOURS[position % 6]),
        rows,
        Cell("" if place.is_stop else words.purity(node)),
    ]


def _counts(node: Node) -> str:
    counts = node.counts or {}
    most = _MOST_COUNTS + (len(counts) == _MOST_COUNTS + 1)
    largest = heapq.nlargest(most, counts, key=counts.__getitem__)
    parts = [f"{visible(as_text(label))}: {counts[label]:,}" for label in largest]
    return ", ".join(parts + [f"{len(counts) - most} more classes"] * (len(counts) > most))


def _notes(model: Model, places: list[Place], rules: bool) -> list[str]:
    notes = []
    if not rules and any(map(_takes_unseen, places)):
        notes.append("* Under --unseen fallback, a value that the tree has not seen goes here.")
    if any(place.node.weights for place in places):
        notes.append("The tree is weighted: answers and purity go by weight, not by rows.")
    if any(place.is_cut for place in places):
        notes.append(
            f"Shown to depth {max(place.depth for place in places)} of {model.depth}. "
            "An answer in brackets is the node's own: leaves below it may differ."
        )
    return notes
