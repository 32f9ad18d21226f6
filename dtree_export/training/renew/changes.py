"""Says what a refit or a retrain changed. Nodes have their numbers in the new tree."""

from dataclasses import replace

from dtree_export.model.columns import as_text
from dtree_export.model.conditions import condition
from dtree_export.model.figures import answer, leaves
from dtree_export.model.tree import CURRENT, Model, Node
from dtree_export.support.formatting import counted, listed, named
from dtree_export.training.renew.edits import counterparts, is_set_by_hand

_MOST_LINES = 10


def describe_changes(old: Model, new: Model) -> list[str]:
    pairs = list(counterparts(old.root, new.root))
    kept = sum(is_alike and bool(node.children) for node, _, is_alike in pairs)
    reshaped = [
        f"  Node {new.number(after)} ({counted(after.stats.size or 0, 'row')}) was "
        f"{_shape(old, before)}, and is now {_shape(new, after)}."
        for before, after, is_alike in pairs
        if not is_alike
    ]
    if len(reshaped) > _MOST_LINES + 1:
        reshaped[_MOST_LINES:] = [f"  And {len(reshaped) - _MOST_LINES:,} more nodes."]
    head = (
        f"Kept {kept:,} of {counted(len(old.splits), 'split')}:"
        if reshaped
        else "No split changed."
    )
    ends = [(before, after) for before, after, is_alike in pairs if is_alike and not after.children]
    answers = _moved_means(old, new, ends) if new.is_regression else _changed_labels(old, new, ends)
    facts = {
        "Pinned, though the rows now give another label": [
            f"node {new.number(x)}" for _, x in ends if x.pinned and is_set_by_hand(new, x)
        ],
        "No row reaches these, so they take their parents' figures": [
            f"node {number}" for number, x in enumerate(new.nodes, 1) if x.stats.size == 0
        ],
    }
    lines = [head, *reshaped, *answers, *(f"{x}: {listed(y)}." for x, y in facts.items() if y)]
    if classes := [x for x in new.target.values if x not in old.target.positions]:
        lines.append(f"New classes: {named(classes)}.")
    if features := [name for name in new.by_name if name not in old.by_name]:
        lines.append(f"New features: {named(features)}.")
    return lines


def _shape(model: Model, node: Node) -> str:
    if node.split is None:
        return "a leaf"
    feature = model.by_name[node.split.feature]
    first = condition(feature, node.split.partition(feature)[0])
    test = first if len(node.children) == 2 else feature.name
    return f"split on {test}{', pinned' * bool(node.pinned)} ({leaves(node.leaves)})"


def _changed_labels(old: Model, new: Model, ends: list[tuple[Node, Node]]) -> list[str]:
    flips = [(before, after) for before, after in ends if before.prediction != after.prediction]
    if not flips:
        return ["No leaf that stayed changed its label."] if ends else []
    each = [
        f"node {new.number(after)} from {as_text(before.prediction)} to "
        f"{as_text(after.prediction)} ({counted(after.stats.size or 0, 'row')})"
        for before, after in flips
    ]
    lines = [f"Labels changed: {listed(each)}."]
    counts = replace(old, counted=CURRENT)
    by_hand = [
        f"node {new.number(y)}" for x, y in flips if x.stats.size and is_set_by_hand(counts, x)
    ]
    if by_hand:
        lines.append(f'Set by hand, but not "pinned": true, and so not kept: {listed(by_hand)}.')
    return lines


def _moved_means(old: Model, new: Model, ends: list[tuple[Node, Node]]) -> list[str]:
    if not ends:
        return []
    before, after = max(ends, key=lambda x: abs(float(x[0].prediction) - float(x[1].prediction)))
    if before.prediction == after.prediction:
        return ["No leaf that stayed changed its answer."]
    return [
        f"Of the leaves that stayed, node {new.number(after)} moved most: from "
        f"{answer(old, before)} to {answer(new, after)}."
    ]
