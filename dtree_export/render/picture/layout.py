"""The Reingold–Tilford layout: subtrees are packed as closely as their contours allow."""

from collections.abc import Sequence
from itertools import zip_longest

# For each level of a subtree, from its root down: the least and greatest position it covers.
_Contour = list[tuple[float, float]]


def centres(parents: Sequence[int | None], breadths: Sequence[float], gap: float) -> list[float]:
    """Return each box's centre along its level. Parents come before their children.

    The boxes of a level keep their order and lie `gap` apart at least. The first edge is at 0.
    """
    children: list[list[int]] = [[] for _ in parents]
    for index, parent in enumerate(parents):
        if parent is not None:
            children[parent].append(index)
    offsets = [0.0] * len(parents)
    contours: dict[int, _Contour] = {}
    for index in reversed(range(len(parents))):
        below, shifts = _packed([contours.pop(child) for child in children[index]], gap)
        for child, shift in zip(children[index], shifts, strict=True):
            offsets[child] = shift
        contours[index] = [(-breadths[index] / 2, breadths[index] / 2), *below]
    offsets[0] = -min(start for start, _ in contours[0])
    for index, parent in enumerate(parents):
        if parent is not None:
            offsets[index] += offsets[parent]
    return offsets


def _packed(subtrees: list[_Contour], gap: float) -> tuple[_Contour, list[float]]:
    """Put subtrees side by side around 0. Return their joint contour, and each one's shift."""
    if not subtrees:
        return [], []
    # Packing from each end and taking the mean spreads small subtrees between large ones.
    forward = _shifts(subtrees, gap)
    mirrored = [[(-end, -start) for start, end in subtree] for subtree in reversed(subtrees)]
    backward = reversed(_shifts(mirrored, gap))
    shifts = [(one - other) / 2 for one, other in zip(forward, backward, strict=True)]
    middle = (shifts[0] + shifts[-1]) / 2
    shifts = [shift - middle for shift in shifts]
    joint: _Contour = []
    for subtree, shift in zip(subtrees, shifts, strict=True):
        joint = _joined(joint, subtree, shift)
    return joint, shifts


def _shifts(subtrees: list[_Contour], gap: float) -> list[float]:
    joint: _Contour = []
    shifts = []
    for subtree in subtrees:
        # Cousins lie further apart than siblings, so that families read as groups.
        needs = [
            end - start + gap * (2 if level else 1)
            for level, ((_, end), (start, _)) in enumerate(zip(joint, subtree, strict=False))
        ]
        shifts.append(max(needs, default=0.0))
        joint = _joined(joint, subtree, shifts[-1])
    return shifts


def _joined(left: _Contour, right: _Contour, shift: float) -> _Contour:
    moved = [(start + shift, end + shift) for start, end in right]
    return [((one or other)[0], (other or one)[1]) for one, other in zip_longest(left, moved)]
