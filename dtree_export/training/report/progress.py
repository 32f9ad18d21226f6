"""Follows the work of growing trees."""

from collections.abc import Callable
from dataclasses import dataclass

from dtree_export.training.grow.grower import Level
from dtree_export.training.options import TrainingOptions
from dtree_export.training.prune.cross_validation import PRUNING_FOLDS

# Work is counted in cells searched, not in seconds, so that the same table gives the same output.
# A level's fixed cost is that of this many.
_LEVEL_CELLS = 8_000
# Five trees of this much work take about a tenth of a second, or a few with the look-ahead.
_QUICK_CELLS = 200_000


@dataclass
class Progress:
    """Guesses the share of the work that is done, from the trees begun and the rows settled."""

    options: TrainingOptions
    report: Callable[[float], None] | None
    begun: int = 0
    rows: int = 1
    share: float = 0.0
    cells: int = 0

    @property
    def is_quick(self) -> bool:
        return self.cells <= _QUICK_CELLS

    def watch(self, level: Level) -> None:
        options, depth, rows = self.options, int(level.frontier.depth[0]), len(level.sample.rows)
        self.cells += _LEVEL_CELLS + rows * level.scores.shape[1]
        if level.frontier.first == 0:
            self.begun, self.rows = self.begun + 1, rows
        trees = 1 + (options.get("cv") or 0)
        trees *= 1 + PRUNING_FOLDS * (options.get("prune") == "cv")
        by_depth = depth / (options.get("max_depth") or depth + 16)
        done = self.begun - 1 + max(1 - rows / self.rows, by_depth)
        self.share = max(self.share, min(done / trees, 1))
        if self.report:
            self.report(self.share)
