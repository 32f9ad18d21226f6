"""Finds the last raw double that a rising flow keeps at or below a bound, by trying doubles.

Undoing a scaler with algebra would miss it, as each step rounds.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dtree_export.formats.sklearn.flows import Flow, Raw, probe
from dtree_export.formats.sklearn.refusal import NOT_NEEDED, refuse
from dtree_export.support.arrays import Flags, Floats

Ranks = NDArray[np.uint64]
# A flow, and the greatest number in it that counts as low. With None, only the numbers below
# a logarithm's or root's domain are low.
Bound = tuple[Flow, float | None]

# The doubles in rising order have consecutive ranks, which are their bits counted from zero's.
_ZERO = np.uint64(2**63)
_INFINITY = np.float64(np.inf).view(np.uint64)
# A call to a transformer costs about as much as this many cells, so a round tries that many.
_PROBES_IN_A_ROUND = 8_000
# The doubles on each side of a threshold that are checked one by one.
_NEIGHBOURS = 32


def _doubles(ranks: Ranks) -> Floats:
    is_negative = ranks < _ZERO
    sizes = np.where(is_negative, _ZERO - ranks, ranks - _ZERO).view(np.float64)
    return np.where(is_negative, -sizes, sizes)


def last_low(bounds: Iterable[Bound]) -> dict[Bound, float]:
    """Return each bound's last low double, or minus infinity if there is none.

    Numbers below a transform's domain count as low.
    """
    sought = list(dict.fromkeys(bounds))
    if not sought:
        return {}
    parts = np.uint64(np.clip(_PROBES_IN_A_ROUND // len(sought), 4, 256))
    rows, are_low = np.arange(len(sought)), _LowTest(sought)
    low: Ranks = np.full(len(rows), _ZERO - _INFINITY)
    high: Ranks = np.full(len(rows), _ZERO + _INFINITY)
    while (high - low > 1).any():
        steps = (high - low - 1) // parts + 1
        ranks: Ranks = np.outer(steps, np.arange(parts + 1, dtype=np.uint64))
        ranks += low[:, None]
        ranks = np.minimum(ranks, high[:, None])  # (bounds, parts + 1), from `low` to `high`
        is_low = ranks < high[:, None]
        is_low[:, 1:-1] &= are_low(_doubles(ranks[:, 1:-1]))
        first_high = is_low.argmin(axis=1)
        low, high = ranks[rows, first_high - 1], ranks[rows, first_high]
    _check_rising(sought, low, are_low)
    return dict(zip(sought, _doubles(low).tolist(), strict=True))


class _LowTest:
    """Tries a row of doubles against each bound, and tells which of them are low."""

    def __init__(self, bounds: list[Bound]) -> None:
        self._of_raw: dict[Raw, list[int]] = {}
        # For each flow: its bounds, and their turns among those of its raw column.
        self._of_flow: dict[Flow, tuple[list[int], list[int]]] = {}
        for index, (flow, _) in enumerate(bounds):
            shared = self._of_raw.setdefault(flow.raw, [])
            own, turns = self._of_flow.setdefault(flow, ([], []))
            own.append(index)
            turns.append(len(shared))
            shared.append(index)
        # None becomes NaN, which no number is at most.
        self._at_most = np.array([at_most for _, at_most in bounds], float)[:, None]

    def __call__(self, tried: Floats) -> Flags:
        probes = {raw: tried[own].ravel() for raw, own in self._of_raw.items()}
        is_low = np.empty(tried.shape, bool)
        for flow, outcome in probe(self._of_flow, probes, are_present=True).items():
            own, turns = self._of_flow[flow]
            cells, is_refused, is_undefined = (
                x.reshape(-1, tried.shape[1])[turns] for x in outcome
            )
            is_low[own] = is_refused | is_undefined | (cells.astype(float) <= self._at_most[own])
        return is_low


def _check_rising(bounds: list[Bound], lasts: Ranks, are_low: _LowTest) -> None:
    """Rounding can make a rising function fall for a few doubles, and no threshold says that."""
    ranks: Ranks = np.add.outer(
        lasts - _NEIGHBOURS, np.arange(2 * _NEIGHBOURS + 1, dtype=np.uint64)
    )
    tried = _doubles(ranks)
    is_finite = np.isfinite(tried)
    is_low = are_low(np.where(is_finite, tried, 0))
    is_wrong = is_finite & (is_low != (ranks <= lasts[:, None]))
    if is_wrong.any():
        index = is_wrong.any(axis=1).argmax()
        refuse(
            f"a transform of {bounds[index][0].raw.name!r} that does not rise in its last digits, "
            f"near the threshold {tried[index, _NEIGHBOURS]:.6g}",
            NOT_NEEDED,
        )
