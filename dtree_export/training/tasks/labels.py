"""Chooses each node's label: the class whose probability, times its cost, is the greatest."""

import numpy as np

from dtree_export.support.arrays import TIE, Floats, Ints, first_argmax, is_run_start


def choose_labels(
    node: Ints,
    label: Ints,
    sums: Floats,
    *,
    parent: Ints,
    depth: Ints,
    costs: Floats,
    smoothing: float,
) -> Ints:
    """Return a label for each node, given the rows and weight of each class that is in it.

    The entries stand deepest first, and then by node and label. The probabilities are those of
    `Model.probabilities`, but only for these classes, so work does not grow with their number.
    Of a node's absent classes, only its parent's label can win.
    """
    chosen, worth = np.zeros(len(parent), int), np.zeros(len(parent))
    starts = is_run_start(depth.take(node)).nonzero()[0]
    above: tuple[Ints, Floats] | None = None
    for level in reversed(np.split(np.arange(len(node)), starts[1:])):
        own, labels = node.take(level), label.take(level)
        is_first = is_run_start(own)
        first, run = is_first.nonzero()[0], is_first.cumsum() - 1
        nodes, totals = own.take(first), np.add.reduceat(sums[level], first)
        chances = sums[level, -1] / totals[run, -1]
        lean = smoothing / (totals[:, 0] + smoothing) * (above is not None)
        if above:
            prior = above[1].take(above[0].searchsorted(parent.take(own) * len(costs) + labels))
            chances += (prior - chances) * lean.take(run)
        worths = chances * costs.take(labels)
        # Only the proportions within a node matter, and a tie is told at the scale of 1.
        most = np.maximum.reduceat(worths, first)
        best = first_argmax(worths / np.maximum(most, np.finfo(float).tiny).take(run), first, run)
        heir, inherited = chosen[parent[nodes]], worth[parent[nodes]] * lean
        is_tied = (inherited > most * (1 - TIE)) & (heir < labels.take(best))
        inherits = is_tied | (inherited > most * (1 + TIE))
        chosen[nodes] = np.where(inherits, heir, labels.take(best))
        worth[nodes] = np.maximum(inherited, most)
        above = own * len(costs) + labels, chances
    return chosen
