"""The calculations behind a tree, for a student to check."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dtree_export.errors import TableError
from dtree_export.model.columns import Value, as_text
from dtree_export.model.conditions import conjunction
from dtree_export.model.interpreter import plain
from dtree_export.model.paths import outline
from dtree_export.model.tree import Node
from dtree_export.support.arrays import Flags, Ints
from dtree_export.support.formatting import listed
from dtree_export.tables.columns import Categories
from dtree_export.training.algorithms import gain_ratio
from dtree_export.training.build.nodes import model_of
from dtree_export.training.build.thresholds import thresholds_between
from dtree_export.training.grow.grower import Level
from dtree_export.training.grow.tree_arrays import Forest
from dtree_export.training.learner import Learner
from dtree_export.training.prepare.target import Sample, goal_of
from dtree_export.training.split.criterion import Criterion, summarise

_MEASURES = {"entropy": "entropy", "gini": "Gini", "squared error": "variance"}


def impurity_of(labels: Iterable[Any], criterion: Criterion) -> float:
    """Return the entropy or Gini impurity of the labels that are not missing."""
    is_column = isinstance(labels, Iterable) and getattr(labels, "ndim", 1) == 1
    is_column = is_column and not isinstance(labels, Mapping) and not hasattr(labels, "columns")
    values = list(map(plain, labels)) if is_column else []
    if not is_column or not all(isinstance(value, Value | None) for value in values):
        raise TableError("Pass one label for each row, such as the last column of a table.")
    counts = Counter((isinstance(x, bool), x) for x in values if x is not None and x != "")
    if not counts:
        raise TableError("There are no labels to measure.")
    codes = np.arange(len(counts)).repeat(list(counts.values()))
    goal = goal_of(Categories("", codes, tuple(range(len(counts)))), None)
    sample = Sample(goal, np.arange(len(codes)), np.zeros(len(codes), int), 1)
    return float(summarise(sample, criterion).impurity[0]) + 0.0


def root_scores(learner: Learner) -> dict[str, float]:
    """Return each feature's score at the root. One that cannot split it has 0."""
    grower = learner.grower
    frontier = grower.start(learner.sample(np.arange(learner.table.rows)))
    level = grower.search(frontier, summarise(frontier.sample, learner.recipe.criterion))
    scores = [0.0] * len(learner.table.features) if level is None else _scores(learner, level, 0)
    return {column.name: x for column, x in zip(learner.table.features, scores, strict=True)}


def _scores(learner: Learner, level: Level, node: int) -> list[float]:
    # C4.5 passes over features of below-average gain, but they have a ratio all the same.
    scores = gain_ratio(level.found) if learner.algorithm == "c45" else level.scores
    return [score if score > -np.inf else 0.0 for score in scores[node].tolist()]


def trace(learner: Learner, forest: Forest, is_split: Flags, nodes: list[Node]) -> str:
    """Tell each node's impurity, and how each feature scored there. `nodes` are those built."""
    chosen = np.full(len(forest.loss), -1)
    for cut in forest.cuts:
        chosen[cut.nodes] = cut.splits.feature
    remains = forest.remaining(is_split)
    tables: dict[int, list[str]] = {}

    def replay(level: Level) -> Ints:
        numbers = level.frontier.first + level.nodes
        for place in remains[numbers].nonzero()[0].tolist():
            number = int(numbers[place])
            taken = chosen[number] if is_split[number] else -1
            tables[number] = list(_score_table(learner, level, place, taken))
        return chosen[numbers]

    learner.grow(np.arange(learner.table.rows), replay)
    numbers = dict(zip(map(id, nodes), remains.nonzero()[0].tolist(), strict=True))
    measure = _MEASURES[learner.recipe.criterion]
    blocks = []
    for path in outline(model_of(learner.table, nodes[0])):
        if path.is_stop:
            continue
        node = path.node
        number = numbers[id(node)]
        impurity = _in_own_units(learner, forest.impurity[number])
        outcome = (
            f"split on {node.split.feature}" if node.split else f"leaf {as_text(node.prediction)}"
        )
        steps = []
        while path.parent:
            steps.append(path.condition)
            path = path.parent
        place = conjunction(reversed(steps)) if steps else "All rows"
        heading = f"{place}: n = {node.stats.size}, {measure} {impurity:.4f}; {outcome}"
        blocks.append("\n".join([heading, *tables.get(number, ())]))
    return "\n\n".join(blocks)


def _in_own_units(learner: Learner, impurity: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.ldexp(impurity, -2 * learner.goal.scale)) + 0.0


def _among(values: Sequence[Value]) -> str:
    texts = listed(list(map(as_text, values)))
    return f"= {texts}" if len(values) == 1 else f"in {{{texts}}}"


def _score_table(learner: Learner, level: Level, node: int, taken: int) -> Iterator[str]:
    """The figures come first, so that they line up whatever the width of a name."""
    found, recipe = level.found, learner.recipe
    gains = found.gain[node]
    before, gained = found.summary.impurity[node], np.maximum(gains, 0)
    left = before * (1 - gained) if learner.is_regression else before - gained
    after = np.array([_in_own_units(learner, impurity) for impurity in left])
    columns = {f"{_MEASURES[recipe.criterion]} after": after}
    if recipe.criterion == "entropy" and recipe.score_name != "gain":
        columns |= {"gain": gains, "split information": found.information[node]}
    columns[recipe.score_name] = np.array(_scores(learner, level, node))
    widths = [max(len(name), 9) for name in columns]
    yield "    " + "  ".join([*map(str.rjust, columns, widths), "feature"])
    features = (gains > -np.inf).nonzero()[0]
    for feature, words in zip(
        features, _splits_in_words(learner, level, node, features), strict=True
    ):
        figures = [f"{round(float(column[feature]), 4) + 0.0:.4f}" for column in columns.values()]
        remark = " (gain below the mean)" if level.scores[node, feature] == -np.inf else ""
        mark = "  * " if feature == taken else "    "
        yield mark + "  ".join([*map(str.rjust, figures, widths), words + remark])
    if idle := [
        column.name
        for column, gain in zip(learner.table.features, gains, strict=True)
        if gain == -np.inf
    ]:
        yield f"    cannot split here: {', '.join(idle)}"


def _splits_in_words(learner: Learner, level: Level, node: int, features: Ints) -> Iterator[str]:
    if not len(features):
        return
    coded = learner.grower.searcher.coded
    splits = level.found.splits(np.full(len(features), node), features)
    low, high = splits.gaps()
    thresholds = thresholds_between(coded.top(features, low), coded.top(features, high))
    for index, feature in enumerate(features.tolist()):
        column = coded.columns[feature]
        if isinstance(column, Categories):
            sets = splits.value_sets(index, column.values)
            test = _among(sets[0]) if all(sets) else "is missing"
            yield column.name if learner.recipe.shape == "each value" else f"{column.name} {test}"
        elif low[index] == 0:
            yield f"{column.name} is missing"
        else:
            about = "about " if coded.is_binned[feature] else ""
            yield f"{column.name} <= {about}{as_text(float(thresholds[index]))}"
