"""Turns the pairs of leaves that disagree into few, large regions, and sizes them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dtree_export.diff.common_space import Axis
from dtree_export.diff.outcomes import Answer, Comparison, Shift
from dtree_export.diff.overlaps import End
from dtree_export.model.paths import outline
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import (
    Box,
    Interval,
    ValueSet,
    box_intersection,
    count_known,
    is_empty,
    union,
)

# The weight of a kind of cell that training never met: it only orders such regions last.
_RARE = 1e-9


@dataclass(frozen=True, slots=True)
class Piece:
    """A box in which the trees disagree, its estimated share of rows, and a table's rows in it."""

    box: Box
    old: Answer
    new: Answer
    shift: Shift | None
    share: float
    rows: int = 0
    fixed: int = 0
    broken: int = 0


def ends_of(model: Model, axes: Mapping[str, Axis], comparison: Comparison) -> dict[int, End]:
    """Return the ends that some row reaches, by their node's number."""
    translated: dict[tuple[str, ValueSet], ValueSet] = {}
    ends = {}
    for path in outline(model, every_stop=True):
        if not (path.is_end and path.is_reached):
            continue
        for name, value_set in path.box.items():
            if (name, value_set) not in translated:
                translated[name, value_set] = axes[name].translate(model.rules[name], value_set)
        box = {key[0]: translated[key] for key in path.box.items()}
        if not any(map(is_empty, box.values())):
            rows, total = path.rows, model.root.stats.size
            share = (
                rows / total if rows is not None and total else 0.5**path.depth * (not path.is_stop)
            )
            ends[model.number(path.node)] = End(
                box, comparison.outcome(model, path.node), max(share, _RARE)
            )
    return ends


class Sizer:
    """Estimates the share of rows in part of a leaf, as if they lay evenly within the leaf."""

    def __init__(self, axes: Mapping[str, Axis], ends: Iterable[End], rows: int | None) -> None:
        self._axes, self._rows = axes, rows or 1
        self._sizes: dict[tuple[str, ValueSet], float] = {}
        bounds: defaultdict[str, set[float]] = defaultdict(set)
        for end in ends:
            for name, value_set in end.box.items():
                if isinstance(value_set, Interval):
                    # An eighth, so that the sums below cannot overflow.
                    bounds[name].update(x / 8 for x in value_set[:2] if math.isfinite(x))
        self._ranges = {name: _widened(found) for name, found in bounds.items()}

    def piece(self, old: End, new: End, comparison: Comparison) -> Piece:
        box = box_intersection(old.box, new.box)
        sizes = {name: self._size(name, value_set) for name, value_set in box.items()}
        shares = [
            end.share
            * math.prod(
                size / self._size(name, end.box[name]) if name in end.box else size
                for name, size in sizes.items()
            )
            for end in (old, new)
        ]
        shift = comparison.shift(old.outcome, new.outcome)
        return Piece(box, old.outcome.answer, new.outcome.answer, shift, min(shares))

    def _size(self, name: str, value_set: ValueSet) -> float:
        if (name, value_set) not in self._sizes:
            column = self._axes[name].column
            if isinstance(value_set, Interval):
                least, most = self._ranges[name]
                length = min(value_set.at_most / 8, most) - max(value_set.above / 8, least)
                size = max(length, 0) / (most - least)
            else:
                size = count_known(column, value_set) / len(column.values)
            blanks = min((column.blanks or 0) / self._rows, 0.5)
            self._sizes[name, value_set] = size * (1 - blanks) + blanks * value_set.missing + _RARE
        return self._sizes[name, value_set]


def _widened(thresholds: set[float]) -> tuple[float, float]:
    """A model does not say how far a feature's numbers go, so guess from its thresholds."""
    least, most = min(thresholds, default=0.0), max(thresholds, default=0.0)
    margin = max(most - least, abs(least), abs(most)) / 2 or 1.0
    return least - margin, most + margin


def merged(pieces: Sequence[Piece], axes: Mapping[str, Axis]) -> list[Piece]:
    """Join pieces with the same two answers, for as long as some two make one box."""
    groups = defaultdict(list)
    for piece in pieces:
        groups[piece.old, piece.new, piece.shift].append(_without_free(piece, axes))
    return [piece for group in groups.values() for piece in _merged_group(group, axes)]


def _without_free(piece: Piece, axes: Mapping[str, Axis]) -> Piece:
    box = {
        name: value_set for name, value_set in piece.box.items() if value_set != axes[name].whole
    }
    return piece if len(box) == len(piece.box) else replace(piece, box=box)


def _merged_group(group: list[Piece], axes: Mapping[str, Axis]) -> list[Piece]:
    numbers: dict[tuple[str, ValueSet], int] = {}

    def coded(piece: Piece) -> tuple[int, ...]:
        """Boxes are compared many times over, which is quickest as small numbers."""
        return tuple(sorted(numbers.setdefault(key, len(numbers)) for key in piece.box.items()))

    pieces = {coded(piece): piece for piece in group}
    names = list(dict.fromkeys(name for piece in group for name in piece.box))
    before = len(pieces) + 1
    while 1 < len(pieces) < before:
        before = len(pieces)
        for name in reversed(names):
            alike = defaultdict(list)
            for code, piece in pieces.items():
                if name in piece.box:
                    at = code.index(numbers[name, piece.box[name]])
                    alike[code[:at] + code[at + 1 :]].append(piece)
            runs = (run for row in alike.values() if len(row) > 1 for run in _runs(name, row))
            for run in (run for run in runs if len(run) > 1):
                for piece in run:
                    del pieces[coded(piece)]
                joined = _without_free(_joined(name, run), axes)
                pieces[coded(joined)] = joined
    return list(pieces.values())


def _runs(name: str, row: list[Piece]) -> list[list[Piece]]:
    """Group pieces that differ only in one feature. Ranges must touch; sets always join."""
    spans = [
        (value_set, piece) for piece in row if isinstance(value_set := piece.box[name], Interval)
    ]
    if not spans:
        return [row]
    runs: list[list[Piece]] = []
    reach = math.nan
    # A span with only missing cells sorts last, and goes with the run before it.
    for span, piece in sorted(spans, key=lambda pair: pair[0]):
        if not runs or (span.has_values and span.above != reach):
            runs.append([])
        runs[-1].append(piece)
        reach = span.at_most
    return runs


def _joined(name: str, run: list[Piece]) -> Piece:
    return replace(
        run[0],
        box={**run[0].box, name: union([piece.box[name] for piece in run])},
        share=sum(piece.share for piece in run),
        rows=sum(piece.rows for piece in run),
        fixed=sum(piece.fixed for piece in run),
        broken=sum(piece.broken for piece in run),
    )
