"""Classification on a sample in which the rare classes were kept at a higher rate.

Each row weighs as much as the rows that it stands for, so shares, gains and errors are estimates
of the whole table's. Those weights are no evidence, which lies in the rows that were drawn.
"""

import numpy as np

from dtree_export.support.arrays import Floats
from dtree_export.training.prepare.sample import NodeStatistics, Sample, Target, whole_weights
from dtree_export.training.split.criterion import Criterion
from dtree_export.training.tasks.classification import Classification
from dtree_export.training.tasks.task import Task

# A node of one class is taken to have this share of the others.
_TRACE = 1e-6


class CaseControl(Classification):
    """`task` has the weights for growth, and `own_weights` are the table's own."""

    def __init__(self, task: Task, own_weights: Floats | None, stands_for: Floats) -> None:
        super().__init__(task.table, task.column, task.smoothing)
        classes = len(self.classes)
        # MDL gains are counted on the rows as they were drawn.
        self.plain_target = Target(classes, self.truth, whole_weights(own_weights))
        rows, totals = (np.bincount(self.truth, x, classes) for x in (None, stands_for))
        self._rates = (totals / np.maximum(rows, 1))[:, None]
        self._prior = (totals / totals.sum())[:, None]
        self._stands_for = stands_for
        # The weights by which the tree grows, but for the sampling.
        assert self.target.weights is not None
        self._unsampled = self.target.weights / stands_for

    def node_statistics(self, sample: Sample, criterion: type[Criterion]) -> NodeStatistics:
        statistics = super().node_statistics(sample, criterion)
        if sample.target is not self.target:
            return statistics
        return statistics._replace(effective_rows=self._effective_rows(sample, statistics))

    def _effective_rows(self, sample: Sample, statistics: NodeStatistics) -> Floats:
        """Return the size of a simple random sample that would tell a node's shares as well.

        That is its rows in the table over the design effect, by the delta method. Kish's formula
        takes all weights for noise, and would throw away what keeping the rare rows has gained.
        """
        amounts = sample.totals[0] * self._rates  # (classes, nodes)
        rows = amounts.sum(axis=0)
        shares = (1 - _TRACE) * amounts / rows + _TRACE * self._prior
        squares = (shares**2).sum(axis=0)
        effect = (self._rates * shares * (1 - 2 * shares + squares)).sum(axis=0) / (1 - squares)
        # Costs and the table's own weights lower it by Kish's factor, as in any other training.
        drawn, weights = self._stands_for.take(sample.rows), self._unsampled.take(sample.rows)
        second = np.bincount(sample.node, drawn * weights**2, sample.nodes)
        effective: Floats = np.round(statistics.weight**2 / second / effect, 4)
        return np.maximum(effective, 1)
