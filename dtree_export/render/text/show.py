"""The tree as text: an indented outline, or one merged rule for each leaf."""

import heapq

from dtree_export.errors import OptionError, option
from dtree_export.model import conditions, figures
from dtree_export.model.columns import as_text
from dtree_export.model.paths import NodePath, outline
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import CategorySet, count_known
from dtree_export.render.text.importances import importance_text
from dtree_export.render.text.wrapping import wrap
from dtree_export.support.alignment import BOLD, DIM, Styled, aligned, paint
from dtree_export.support.formatting import visible

_TREE_COLUMNS = 64
_LEAST_COLUMNS = 32
# Indentation starts again after this many levels, so that deep trees stay on the screen.
_LEVELS = 16
_MOST_COUNTS = 3
_CLASS_COLOURS = ("1;34", "1;33", "1;32", "1;35", "1;36", "1;31")
_UNSEEN_MARK = " *"


def show(
    model: Model,
    *,
    rules: bool = False,
    importance: bool = False,
    depth: int | None = None,
    colour: bool = False,
) -> str:
    """Return the tree as text, down to `depth`. With `colour`, it has ANSI escapes."""
    if importance:
        if rules or depth is not None:
            raise OptionError(
                f"{option('importance', True)} is of the whole tree. "
                f"Leave out {option('rules' if rules else 'depth')}."
            )
        return importance_text(model, colour)
    paths = list(outline(model, depth))
    lines = (_rules if rules else _tree)(model, paths, colour)
    notes = [paint(note, DIM, colour) for note in _notes(model, paths, rules)]
    return "\n".join(lines + ([""] if notes else []) + notes)


def _tree(model: Model, paths: list[NodePath], colour: bool) -> list[str]:
    titles = (
        "node",
        "",
        visible(model.target.name),
        "rows",
        figures.quality_title(model),
        "counts",
    )
    table = [[Styled(title, BOLD) for title in titles]]
    guides: list[str] = []
    for path in paths:
        lead = under = ""
        if path.depth:
            guides[path.depth - 1 :] = ["   " if path.is_last else "│  "]
            skipped = (path.depth - 1) // _LEVELS * _LEVELS
            indent = (f"+{skipped} " if skipped else "") + "".join(guides[skipped:-1])
            lead = indent + ("└─ " if path.is_last else "├─ ")
            under = indent + guides[-1] + ("  " if path.is_end else "│ ")
        columns = max(_TREE_COLUMNS - len(under), _LEAST_COLUMNS)
        first, *rest = wrap(_step(path), columns)
        counts = "" if path.is_stop else _counts(path.node)
        table.append(
            [
                _number(model, path),
                Styled(first, lead=lead),
                *_figures(model, path),
                Styled(counts, DIM),
            ]
        )
        table += [[Styled(), Styled(line, lead=under), *[Styled()] * 4] for line in rest]
        if path.node.note and not path.is_stop:
            note = wrap(visible(f"note: {path.node.note}"), columns)
            table += [[Styled(), Styled(line, DIM, lead=under), *[Styled()] * 4] for line in note]
    return aligned(table, "><<>><", colour=colour, capped=(2,))


def _step(path: NodePath) -> str:
    text = path.condition + (_UNSEEN_MARK if _takes_unseen(path) else "")
    if path.is_stop:
        return text + " (no branch)"
    text += f" ({figures.pin(path.node)})" if path.node.pinned else ""
    return text + ("" if path.is_reached else " (never reached)") + _hidden(path)


def _takes_unseen(path: NodePath) -> bool:
    """Say whether a branch takes unseen values although its words name only declared ones."""
    feature, value_set = path.feature, path.value_set
    if (
        path.is_stop
        or feature is None
        or not isinstance(value_set, CategorySet)
        or not value_set.inverted
    ):
        return False
    if not value_set.listed or not count_known(feature, value_set):
        return False
    return not conditions.sides(feature, value_set)[0]


def _hidden(path: NodePath) -> str:
    return f" … {figures.leaves(path.node.leaves)}" if path.is_cut else ""


def _rules(model: Model, paths: list[NodePath], colour: bool) -> list[str]:
    writer = conditions.RuleWriter(model.by_name)
    titles = ("node", visible(model.target.name), "rows", figures.quality_title(model), "rule")
    table = [[Styled(title, BOLD) for title in titles]]
    for path in paths:
        if path.is_end:
            rule = writer.rule(path.box) + (" (no branch)" if path.is_stop else _hidden(path))
            table.append([_number(model, path), *_figures(model, path), Styled(rule)])
    return aligned(table, "><>><", colour=colour, capped=(1,))


def _number(model: Model, path: NodePath) -> Styled:
    return Styled(str(model.number(path.node)), DIM)


def _figures(model: Model, path: NodePath) -> list[Styled]:
    node = path.node
    rows = Styled("" if path.rows is None else f"{path.rows:,}")
    if not path.is_end:
        return [Styled(), rows, Styled(figures.rate(model, node))]
    position = model.target.positions.get(node.prediction, 0)
    answer = figures.answer(model, node)
    return [
        Styled(f"({answer})" if path.is_cut else answer, _CLASS_COLOURS[position % 6]),
        rows,
        Styled("" if path.is_stop else figures.quality(model, node) or figures.purity(node)),
    ]


def _counts(node: Node) -> str:
    counts = node.stats.counts or {}
    most = _MOST_COUNTS + (len(counts) == _MOST_COUNTS + 1)
    largest = heapq.nlargest(most, counts, key=counts.__getitem__)
    parts = [f"{visible(as_text(label))}: {counts[label]:,}" for label in largest]
    return ", ".join(parts + [f"{len(counts) - most} more classes"] * (len(counts) > most))


def _notes(model: Model, paths: list[NodePath], rules: bool) -> list[str]:
    notes = [figures.STALE] if model.is_stale else []
    if not rules and any(map(_takes_unseen, paths)):
        notes.append("* Under --unseen fallback, a value that the tree has not seen goes here.")
    if model.root.stats.weights:
        notes.append(figures.WEIGHTED)
    if model.target.costs:
        notes.append(figures.costs(model))
    if any(path.is_cut for path in paths):
        notes.append(
            f"Shown to depth {max(path.depth for path in paths)} of {model.depth}. "
            "An answer in brackets is the node's own: leaves below it may differ."
        )
    return notes
