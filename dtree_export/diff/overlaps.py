"""Finds the pairs of leaves, one from each tree, that share a row and answer it differently.

Two trees can have as many such pairs as the product of their leaves. So a set of the new tree's
leaves is the bits of one integer, and a pair is looked at alone only if it will be listed.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

from dtree_export.diff.outcomes import Answer, Comparison, Outcome
from dtree_export.model.columns import Value
from dtree_export.model.value_sets import Box, CategorySet, Interval, ValueSet

# Leaves are indexed this many at a time, as an index of n leaves holds about n sets of n bits.
_BLOCK = 4096


@dataclass(frozen=True, slots=True, eq=False)
class End:
    """A leaf, or the rows that stop at a split. `share` is its part of the training rows."""

    box: Box
    outcome: Outcome
    share: float


class _Index:
    """For one feature: which ends have a cell in common with a given set."""

    def __init__(self, sets: Sequence[ValueSet | None]) -> None:
        masks: defaultdict[ValueSet | None, int] = defaultdict(int)
        for bit, value_set in enumerate(sets):
            masks[value_set] |= 1 << bit
        self._free = masks.pop(None, 0)
        self._missing = sum(
            mask for value_set, mask in masks.items() if value_set and value_set.missing
        )
        valued = [
            (value_set, mask)
            for value_set, mask in masks.items()
            if value_set and value_set.has_values
        ]
        spans = [(value_set, mask) for value_set, mask in valued if isinstance(value_set, Interval)]
        self._starts = _running([(value_set.above, mask) for value_set, mask in spans])
        self._stops = _running([(value_set.at_most, mask) for value_set, mask in spans])
        choices = [
            (value_set, mask) for value_set, mask in valued if isinstance(value_set, CategorySet)
        ]
        self._inverted = [
            (value_set.listed, mask) for value_set, mask in choices if value_set.inverted
        ]
        self._plain = [
            (value_set.listed, mask) for value_set, mask in choices if not value_set.inverted
        ]
        self._by_value: defaultdict[Value, int] = defaultdict(int)
        for listed, mask in self._plain:
            for value in listed:
                self._by_value[value] |= mask
        self._found: dict[ValueSet, int] = {}

    def meeting(self, value_set: ValueSet) -> int:
        if value_set not in self._found:
            found = self._free | (self._missing if value_set.missing else 0)
            if value_set.has_values:
                found |= (
                    self._spans(value_set)
                    if isinstance(value_set, Interval)
                    else self._choices(value_set)
                )
            self._found[value_set] = found
        return self._found[value_set]

    def _spans(self, span: Interval) -> int:
        (starts, started), (stops, stopped) = self._starts, self._stops
        return (
            started[bisect_left(starts, span.at_most)] & ~stopped[bisect_right(stops, span.above)]
        )

    def _choices(self, choice: CategorySet) -> int:
        # Each end is in one mask only, so adding masks unites them.
        ours = choice.listed
        if choice.inverted:
            found = sum(mask for listed, mask in self._plain if not listed <= ours)
            return found + sum(mask for _, mask in self._inverted)
        found = sum(mask for listed, mask in self._inverted if not ours <= listed)
        for value in ours:
            found |= self._by_value.get(value, 0)
        return found


def _running(keyed: list[tuple[float, int]]) -> tuple[list[float], list[int]]:
    """Return the keys in order and, for each n, the union of the first n masks."""
    keyed.sort()
    return [key for key, _ in keyed], list(accumulate((m for _, m in keyed), or_, initial=0))


def _agreeing(old: Sequence[End], new: Sequence[End], comparison: Comparison) -> list[int]:
    """Return, for each old end, the mask of the new ends that give a row the same."""
    groups: defaultdict[Answer | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, ends in enumerate((old, new)):
        for at, end in enumerate(ends):
            groups[end.outcome.label][side].append(at)
    masks = [0] * len(old)
    for positions, bits in groups.values():
        everyone = sum(1 << bit for bit in bits)
        for position in positions:
            masks[position] = everyone
        members = [*(old[at] for at in positions), *(new[at] for at in bits)] if bits else []
        # A probability that is nowhere above the tolerance cannot move by more.
        keys = {
            k
            for x in members
            for k, v in x.outcome.figures.items()
            if k == "" or v > comparison.reach
        }
        for key in keys:
            figures, below = _running(
                [(new[at].outcome.figures.get(key, 0), 1 << at) for at in bits]
            )
            for position in positions:
                low, high = comparison.near(old[position].outcome.figures.get(key, 0))
                masks[position] &= (
                    below[bisect_right(figures, high)] ^ below[bisect_left(figures, low)]
                )
    return masks


def _differing(
    old: Sequence[End], new: Sequence[End], comparison: Comparison
) -> Iterator[tuple[int, int]]:
    """Yield each old end's position, and the mask of the new ends that contradict it."""
    names = {name for end in new for name in end.box}
    indexes = {name: _Index([end.box.get(name) for end in new]) for name in names}
    agreeing = _agreeing(old, new, comparison)
    everyone = (1 << len(new)) - 1
    for position, end in enumerate(old):
        mask = everyone ^ agreeing[position]
        for name, value_set in end.box.items():
            if mask and name in indexes:
                mask &= indexes[name].meeting(value_set)
        yield position, mask


def conflicts(
    old: Sequence[End], new: Sequence[End], comparison: Comparison, most: int
) -> tuple[int, list[tuple[End, End]]]:
    """Count all pairs that overlap and disagree, and return the `most` with the largest ends."""
    old, new = (sorted(ends, key=lambda end: -end.share) for ends in (old, new))
    total = 0
    best: list[tuple[float, int, int]] = []
    for start in range(0, len(new), _BLOCK):
        for position, mask in _differing(old, new[start : start + _BLOCK], comparison):
            total += mask.bit_count()
            while mask:
                other = start + (mask & -mask).bit_length() - 1
                entry = (old[position].share * new[other].share, -position, -other)
                if len(best) < most:
                    heapq.heappush(best, entry)
                elif heapq.heappushpop(best, entry) is entry:
                    break
                mask &= mask - 1
    return total, [(old[-one], new[-other]) for _, one, other in sorted(best, reverse=True)]
