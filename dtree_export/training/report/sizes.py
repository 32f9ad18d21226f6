"""The cross-validated score of each size of tree, as rpart's `printcp` gives it."""

import math
from collections.abc import Iterator

import numpy as np

from dtree_export.errors import option
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.support.alignment import aligned
from dtree_export.training.grow.grower import Grower
from dtree_export.training.learner import Learner
from dtree_export.training.report.validation import fold_growers, pooled, routed

# Past this many leaves, each size tried is a quarter larger than the last.
_EVERY_SIZE = 20
_LEAST_REACH = 64


def size_table(learner: Learner, grower: Grower, folds: int, leaves: int) -> str:
    """Score each `max_leaves`, up to well past the tree's own `leaves`."""
    reach = max(2 * leaves, _LEAST_REACH)
    largest = next(learner.learn_sizes(grower, [reach])).model.leaves
    sizes = sorted({*_ladder(largest), largest, leaves})
    by_fold = [
        [routed(fold, built.model, rows) for built in learner.learn_sizes(fold, sizes)]
        for fold, rows in fold_growers(grower, folds)
    ]
    scores = [_with_errors(parts) for parts in zip(*by_fold, strict=True)]
    titles = list(scores[0])
    table = [["", "leaves", *titles]]
    for size, found in zip(sizes, scores, strict=True):
        table.append(["*" * (size == leaves), f"{size:,}", *(found.get(x, "-") for x in titles)])
    return "\n".join(
        [
            f"Each size on {folds} folds, ± its standard error. * marks this tree's size, and "
            f"{option('max_leaves')} picks another.",
            *aligned(table, "<" + ">" * (len(titles) + 1)),
        ]
    )


def _ladder(largest: int) -> Iterator[int]:
    size = 1
    while size < largest:
        yield size
        size = size + 1 if size < _EVERY_SIZE else size * 5 // 4


def _figures(scores: Evaluation) -> dict[str, float]:
    first = {"accuracy": scores.accuracy, "R²": scores.r2}
    return {title: x for title, x in first.items() if x is not None} | scores.further_scores()


def _with_errors(folds: tuple[Routed, ...]) -> dict[str, str]:
    """The standard error is that of the mean of the folds' own scores."""
    each = [_figures(score([fold])) for fold in folds]
    texts = {}
    for title, figure in _figures(pooled(folds)).items():
        form = {"accuracy": ".1%", "MAE": ".4g", "RMSE": ".4g"}.get(title, "z.3f")
        texts[title] = format(figure, form)
        if len(own := [x[title] for x in each if title in x]) == len(folds):
            unit = max(map(abs, own)) or 1
            error = np.std(np.divide(own, unit), ddof=1) * unit / math.sqrt(len(own))
            texts[title] += f" ± {format(error, form.replace('4g', '2g'))}"
    return texts
