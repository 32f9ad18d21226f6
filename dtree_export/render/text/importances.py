"""The features' importances as text."""

from dtree_export.model import figures
from dtree_export.model.importance import ignored, importance
from dtree_export.model.tree import Model
from dtree_export.support.alignment import BOLD, DIM, Styled, aligned, paint
from dtree_export.support.formatting import listed, percent, visible

_MOST_IGNORED = 30


def importance_text(model: Model, colour: bool) -> str:
    measure, shares = importance(model)
    table = [[Styled("feature", BOLD), Styled("importance", BOLD)]]
    table += [[Styled(visible(name)), Styled(percent(x, 1))] for name, x in shares.items()]
    notes = [f"Each is a share of the tree's {measure}." if shares else "The tree has no split."]
    if names := ignored(model):
        notes.append(f"It ignores {listed([visible(name) for name in names], _MOST_IGNORED)}.")
    notes += [figures.STALE] * model.is_stale
    lines = [*aligned(table, "<>", colour=colour), ""] if shares else []
    return "\n".join(lines + [paint(note, DIM, colour) for note in notes])
