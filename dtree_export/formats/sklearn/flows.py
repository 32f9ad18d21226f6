"""The way from a raw column to a column that the tree sees, and what becomes of cells on it.

Nothing here knows a transformer's arithmetic. Made-up cells, the probes, go through its own
`transform`. As each output depends on one raw column, one matrix probes many columns at once.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dtree_export.model.columns import Column
from dtree_export.support.arrays import Flags

Cells = NDArray[Any]

# The most cells that a transformer is given, or gives back, in one call.
_MOST_CELLS = 4_000_000


@dataclass(eq=False)
class Raw:
    """A column of the user's table, and what the steps have shown of it."""

    name: str
    # Set by an encoder. Without them, it is a column of numbers.
    categories: tuple[Any, ...] | None = None
    takes_unknown: bool = True
    # What its imputers take for missing, and what they put there.
    markers: list[Any] = field(default_factory=list)
    fills: list[Any] = field(default_factory=list)
    # The feature that one of our own estimators made of it.
    feature: Column | None = None

    def add_categories(self, categories: Iterable[Any]) -> None:
        """Two steps may each know some."""
        known = map(hashable, [*(self.categories or ()), *categories])
        self.categories = tuple(dict.fromkeys(known))


def hashable(cell: Any) -> Any:
    """Make every NaN one object, as a set finds NaN only by its identity."""
    return math.nan if isinstance(cell, float | np.floating) and math.isnan(cell) else cell


def _none_flagged(place: int, cells: Cells) -> Flags:
    return np.zeros(len(cells), bool)


@dataclass(frozen=True, eq=False)
class Stage:
    """A fitted transformer, with all that it takes to call it on a few of its columns."""

    transform: Callable[[Any], Any]
    # A row that it accepts, in the type that it works in.
    filler: Cells
    is_sparse: bool = False
    outputs: int = 0
    # Given a column's place and its cells, finds those for which it would raise an error.
    refuses: Callable[[int, Cells], Flags] = _none_flagged
    # Whether it makes NaN of numbers that are too small, as a logarithm does.
    is_partial: bool = False
    # The number that it takes for missing, such as -999.
    marker: float | None = None

    def run(self, columns: Mapping[int, Cells], rows: int) -> Any:
        """Transform a matrix that has these columns and, elsewhere, the filler or zeros."""
        places = list(columns)
        matrix = np.tile(self.filler[places] if self.is_sparse else self.filler, (rows, 1))
        for at, (place, cells) in enumerate(columns.items()):
            matrix[: len(cells), at if self.is_sparse else place] = cells
        if self.is_sparse:
            held = sparse.coo_matrix(matrix)
            where = held.row, np.array(places, int)[held.col]
            matrix = sparse.csr_matrix((held.data, where), (rows, len(self.filler)))
        result = self.transform(matrix)
        return result.tocsc() if sparse.issparse(result) else result


@dataclass(frozen=True, eq=False)
class Flow:
    """A column at some point of a pipeline."""

    raw: Raw
    dtype: np.dtype[Any]
    # How it depends on the raw cell: it is that cell, perhaps filled in; it rises with it;
    # it is a number for each category; or it says only whether the cell is missing.
    kind: Literal["cell", "rising", "code", "indicator"] = "cell"
    is_sparse: bool = False
    # Unless it is the raw column: the stage that made it, from which flow, and at which places.
    stage: Stage | None = None
    parent: "Flow | None" = None
    place_in: int = 0
    place_out: int = 0

    @property
    def lineage(self) -> list["Flow"]:
        """This flow and its ancestors, but for the raw column."""
        return [self, *self.parent.lineage] if self.parent else []

    @property
    def is_partial(self) -> bool:
        return any(flow.stage and flow.stage.is_partial for flow in self.lineage)


class Outcome(NamedTuple):
    """What became of each probe in one flow."""

    cells: Cells
    # scikit-learn would have raised an error, so the cell means nothing.
    is_refused: Flags
    # It lay below the domain of a logarithm or a root.
    is_undefined: Flags


def probe(
    flows: Iterable[Flow], probes: Mapping[Raw, Cells], *, are_present: bool = False
) -> dict[Flow, Outcome]:
    """Send each raw column's probes down its flows.

    With `are_present`, a probe that happens to be an imputer's marker passes for a number.
    """
    flows = list(flows)
    made: dict[Stage, dict[Flow, None]] = {}
    for flow in (each for last in flows for each in last.lineage):
        if flow.stage:
            made.setdefault(flow.stage, {})[flow] = None
    outcomes: dict[Flow, Outcome] = {}

    def outcome(flow: Flow) -> Outcome:
        if flow.stage is None:
            cells = probes[flow.raw]
            return Outcome(cells, _none_flagged(0, cells), _none_flagged(0, cells))
        if flow not in outcomes:
            inputs = {x.place_in: outcome(x.parent) for x in made[flow.stage] if x.parent}
            outcomes.update(_run(flow.stage, inputs, list(made[flow.stage]), are_present))
        return outcomes[flow]

    return {flow: outcome(flow) for flow in flows}


def _run(
    stage: Stage, inputs: Mapping[int, Outcome], flows: list[Flow], are_present: bool
) -> dict[Flow, Outcome]:
    given = {place: _accepted(stage, place, x, are_present) for place, x in inputs.items()}
    rows = max(len(each.cells) for each in given.values())
    width = len(given) if stage.is_sparse else max(len(stage.filler), stage.outputs)
    at_once = max(_MOST_CELLS // width, 1)
    parts = []
    for start in range(0, rows, at_once):
        columns = {place: each.cells[start : start + at_once] for place, each in given.items()}
        wanted = stage.run(columns, min(at_once, rows - start))[:, [x.place_out for x in flows]]
        parts.append(wanted.toarray() if sparse.issparse(wanted) else wanted)
    outcomes = {}
    for flow, cells in zip(flows, np.concatenate(parts).T, strict=True):
        before, is_refused, is_undefined = given[flow.place_in]
        cells = cells[: len(before)]
        if stage.is_partial:
            is_undefined = is_undefined | (~np.isfinite(cells) & (before <= 0))
        outcomes[flow] = Outcome(cells, is_refused, is_undefined)
    return outcomes


def _accepted(stage: Stage, place: int, given: Outcome, are_present: bool) -> Outcome:
    """Put the filler in place of each cell that would make the whole call fail."""
    cells = given.cells.astype(stage.filler.dtype)
    is_refused = given.is_refused | stage.refuses(place, cells)
    cells[is_refused] = stage.filler[place]
    if are_present and stage.marker is not None:
        kind = np.float32 if cells.dtype == np.float32 else np.float64
        cells[cells == stage.marker] = np.nextafter(kind(stage.marker), kind(np.inf))
    return Outcome(cells, is_refused, given.is_undefined)
