"""All that differs between classification and regression, like rpart's table of functions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from numpy.typing import NDArray

from dtree_export.model.tree import Node, Stats
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Table
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.prepare.sample import NodeStatistics, Sample, Target
from dtree_export.training.split.criterion import Criterion


class Task(ABC):
    """A task on one table. In arrays, a prediction is a class's code or a number."""

    score_name: ClassVar[str]
    empty_stats: ClassVar[Stats]
    description: str
    target: Target
    truth: NDArray[Any]  # (rows,)
    scale = 0  # the power of two by which `target` was multiplied

    def __init__(self, table: Table) -> None:
        self.table = table
        self.relative_weights = None if (w := table.weights) is None else w / w.mean()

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
    def row_losses(self, rows: Ints, predicted: NDArray[Any]) -> Floats:
        """Return each row's loss before weighting, in any one unit."""

    @abstractmethod
    def score(self, predicted: NDArray[Any]) -> str:
        """Word the score of a prediction for each of the table's rows."""

    @abstractmethod
    def baseline(self, root: Node) -> str:
        """Word the score of a tree of one leaf."""
