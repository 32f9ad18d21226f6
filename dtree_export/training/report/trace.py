"""The calculations behind a tree, for a student to check."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_export.errors import TableError
from dtree_export.model.cells import plain
from dtree_export.model.columns import Value, as_text
from dtree_export.model.conditions import conjunction
from dtree_export.model.paths import NodePath, children, outline
from dtree_export.model.splits import Split, Subset
from dtree_export.model.tree import Model
from dtree_export.support.alignment import aligned
from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.support.formatting import visible
from dtree_export.support.threads import PIECE, pieces
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.build.splits import model_splits
from dtree_export.training.grow.grower import Frontier, Grower, Level
from dtree_export.training.split.criterion import ClassCriterion


def impurity_of(labels: Iterable[Any], criterion: type[ClassCriterion]) -> float:
    """Return the entropy or Gini impurity of the labels that are not missing."""
    is_column = isinstance(labels, Iterable) and getattr(labels, "ndim", 1) == 1
    is_column = is_column and not isinstance(labels, Mapping) and not hasattr(labels, "columns")
    values = list(map(plain, labels)) if is_column else []
    if not is_column or not all(isinstance(value, Value | None) for value in values):
        raise TableError("Pass one label for each row, such as the last column of a table.")
    counts = Counter((isinstance(x, bool), x) for x in values if x is not None and x != "")
    if not counts:
        raise TableError("There are no labels to measure.")
    return float(criterion.impurity_of(np.array([*counts.values()], float)[:, None])[0])


def trace(grower: Grower, built: BuiltTree) -> str:
    """Tell each node's impurity and each feature's score there, by growing the same tree again."""
    model, subtree, tree = built.model, built.subtree, built.subtree.tree
    paths = [path for path in outline(model) if not path.is_stop]
    numbers = np.zeros(len(tree.loss), int)  # 0 for a node that is not told of
    numbers[subtree.remains] = [model.number(node) for node in built.nodes]
    numbers[: tree.roots] *= grower.start.may_grow[grower.origins]
    impurities = dict(zip(numbers.tolist(), _unscaled(grower, tree.impurity), strict=True))
    tables = {}

    def replay(level: Level) -> Ints:
        nodes = level.frontier.first + level.nodes
        splits, figures = (
            _candidate_splits(grower, level, numbers[nodes] > 0),
            _figures(grower, level),
        )
        for place in numbers[nodes].nonzero()[0].tolist():
            path = paths[numbers[nodes[place]] - 1]
            texts = {at: _wording(model, path, x) for at, x in splits[place].items()}
            own = {name: values[place] for name, values in figures.items()}
            tables[path] = list(_score_table(model, path, texts, own, level.scores[place]))
        return tree.feature[nodes]

    grower.grow(replay)
    blocks = []
    for number, path in enumerate(paths, 1):
        node, heading = path.node, f"{_place(path)}: n = {path.node.stats.size}"
        if number in impurities:
            heading += f", {grower.splitter.criterion.name} {impurities[number]:z.4f}"
        outcome = (
            f"split on {node.split.feature}" if node.split else f"leaf {as_text(node.prediction)}"
        )
        blocks.append("\n".join([f"{heading}; {outcome}", *tables.get(path, ())]))
    return "\n\n".join(blocks)


def _place(path: NodePath) -> str:
    steps = [step.condition for _, step in path.steps_up()]
    return conjunction(reversed(steps)) if steps else "All rows"


def _unscaled(grower: Grower, impurity: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.ldexp(impurity, -2 * grower.task.scale)


def _figures(grower: Grower, level: Level) -> dict[str, Floats]:
    """Return the columns of a level's tables by their titles, each as (nodes, features)."""
    candidates, criterion = level.candidates, grower.splitter.criterion
    before = candidates.statistics.impurity[:, None]
    after = criterion.impurity_after(before, np.maximum(candidates.gain, 0))
    figures = {f"{criterion.name} after": _unscaled(grower, after)}
    if grower.score.is_ratio:
        figures |= {"gain": candidates.gain, "split information": candidates.split_information}
    return figures | {grower.score.name: grower.score.of(candidates, level.frontier.merit)}


def _candidate_splits(grower: Grower, level: Level, is_told: Flags) -> dict[int, dict[int, Split]]:
    """Return each feature's split as the model would have it, by node and then by feature."""
    is_wanted = is_told & np.isfinite(level.candidates.gain.T)  # (features, nodes)
    features = np.arange(len(is_wanted))[:, None].repeat(is_wanted.shape[1], axis=1)
    found: dict[int, dict[int, Split]] = defaultdict(dict)
    # Each feature takes a copy of the rows, so a large level is done a few features at a time.
    for part in pieces(len(features), PIECE // len(level.sample.rows) + 1):
        feature, node = is_wanted[part].nonzero()
        if len(node):
            made, below = grower.try_splits(level, features[part], is_wanted[part])
            sides = made.splits.first_child, _sizes(grower, below)
            splits = model_splits(grower.splitter, [made], np.arange(len(node)), *sides)
            for place, at, (split, _) in zip(node, feature + part.start, splits, strict=True):
                found[int(place)][int(at)] = split
    return found


def _sizes(grower: Grower, nodes: Frontier) -> Floats:
    """Return what tells a split's larger side. As in the built tree, costs do not count."""
    if not grower.task.column.costs:
        return nodes.statistics.weight
    sample = nodes.sample
    weights = grower.task.relative_weights(sample.rows)
    return np.bincount(sample.node, weights, sample.nodes).astype(float)


def _wording(model: Model, path: NodePath, split: Split) -> str:
    """Word a candidate as `show` would word its first branch."""
    if isinstance(split, Subset) and split.other is None:
        return visible(split.feature)
    node = path.node._replace(split=split, children=(path.node, path.node))
    return children(model, replace(path, node=node))[0].condition


def _score_table(
    model: Model, path: NodePath, texts: dict[int, str], figures: dict[str, Floats], scores: Floats
) -> Iterator[str]:
    """The figures come first, so that they line up whatever the width of a name."""
    chosen = path.node.split and path.node.split.feature
    table = [[*(f"{title:>9}" for title in figures), "feature"]]
    for at, text in texts.items():
        remark = " (gain below the mean)" if scores[at] == -np.inf else ""
        table.append([*(f"{column[at]:z.4f}" for column in figures.values()), text + remark])
    marks = ["    ", *("  * " if model.features[at].name == chosen else "    " for at in texts)]
    if texts:
        yield from map(str.__add__, marks, aligned(table, ">" * len(figures) + "<"))
    if idle := [feature.name for at, feature in enumerate(model.features) if at not in texts]:
        yield f"    cannot split here: {', '.join(idle)}"
