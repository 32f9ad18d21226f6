"""All that differs between classification and regression, like rpart's table of functions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.columns import Column
from dtree_export.model.tree import Node, Stats
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Table
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.options import Goal
from dtree_export.training.prepare.sample import NodeStatistics, Sample, Target
from dtree_export.training.split.criterion import Criterion


class Task(ABC):
    """A task on one table. In arrays, a prediction is a class's code or a number."""

    empty_stats: ClassVar[Stats]
    description: str
    target: Target
    plain_target: Target | None = None  # without the costs, if there are any
    truth: NDArray[Any]  # (rows,)
    scale = 0  # the power of two by which `target` was multiplied

    def __init__(self, table: Table, column: Column, smoothing: float) -> None:
        """`column` and `smoothing` are the model's target and its m."""
        self.table, self.column, self.smoothing = table, column, smoothing

    def relative_weights(self, rows: Ints) -> Floats:
        """Return these rows' weights, with no costs, as shares of the heaviest."""
        weights = self.table.weights
        return np.ones(len(rows)) if weights is None else weights.take(rows) / weights.max()

    @abstractmethod
    def node_statistics(self, sample: Sample, criterion: type[Criterion]) -> NodeStatistics:
        """Return each node's impurity, and its loss as a leaf."""

    @abstractmethod
    def pessimistic_loss(self, tree: TreeArrays) -> Floats:
        """Return the loss to expect from each node as a leaf, on rows that it has not seen."""

    @abstractmethod
    def full_loss(self, whole: NodeStatistics) -> float:
        """Return the loss that counts as an error rate of 1, given one node with all the rows."""

    @abstractmethod
    def leaves(self, rows: Ints, stops: Ints, *, parent: Ints, depth: Ints) -> dict[int, Node]:
        """Return, as a leaf, each node that any of these rows passes on the way to its stop."""

    @abstractmethod
    def predictions(self, nodes: Iterable[Node]) -> NDArray[Any]: ...

    @abstractmethod
    def row_losses(self, nodes: Sequence[Node], rows: Ints, goal: Goal) -> Callable[[Ints], Floats]:
        """Return what gives each row's weighted loss, from the place of the node that answers."""
