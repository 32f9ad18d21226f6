"""Grows a tree again in some places only."""

from collections.abc import Iterable
from dataclasses import replace

from dtree_export.model.tree import Model, Node
from dtree_export.training.build.nodes import BuiltTree, build_tree
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.tree_arrays import Subtree
from dtree_export.training.learner import Learner


def counted_in(grower: Grower, root: Node) -> tuple[Grower, BuiltTree]:
    """Count the rows in a tree as it stands. Return the grower that did it."""
    grower = replace(grower, start=grower.start.with_root(root, ()))
    tree = grower.grow()
    return grower, build_tree(grower, Subtree(tree, tree.child_count > 0))


def grown_below(learner: Learner, grower: Grower, root: Node, leaves: Iterable[Node]) -> Model:
    """Count the rows in a tree, and grow it below these leaves."""
    return learner.learn(replace(grower, start=grower.start.with_root(root, leaves))).model
