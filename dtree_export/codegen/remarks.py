"""The comment beside an answer, which says what rows it rests on."""

from dtree_export.model.tree import Node
from dtree_export.support.formatting import counted, percent


def label_remark(node: Node) -> str:
    """Say how many of a node's rows have its label."""
    rows = _rows(node)
    if node.stats.counts:
        rows = f"{node.stats.counts.get(node.prediction, 0):,} of {rows}"
    if node.stats.weights:
        share = percent((node.stats.shares or {}).get(node.prediction, 0))
        rows += f"{rows and ', '}{share} by weight"
    return _noting_stop(node, rows)


def size_remark(node: Node) -> str:
    """Say how many rows a node has."""
    return _noting_stop(node, _rows(node))


def _rows(node: Node) -> str:
    return "" if node.stats.size is None else counted(node.stats.size, "row")


def _noting_stop(node: Node, rows: str) -> str:
    """A node that has children answers only the rows that none of its branches takes."""
    return f"no branch{rows and ': '}{rows}" if node.children else rows
