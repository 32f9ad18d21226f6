"""What the runners of bare code share: they hand it clean values, and no others."""

import math
import struct
from bisect import bisect_left
from typing import cast

from dtree_export.codegen import floats
from dtree_export.codegen.bare import EnumEmitter
from dtree_export.errors import WrongTypeError
from dtree_export.model.columns import Column, Value, kind_of
from dtree_export.support.floats import single
from dtree_export.verify.runners.base import BaseRunner, Job
from dtree_export.verify.table_rows import TableRow
from dtree_export.verify.test_rows import Row


class BareRunner(BaseRunner):
    has_lists = False

    def tried(self, job: Job) -> list[Row]:
        rows = (self._cleaned(job, row) for row in job.rows)
        return list({repr(row): row for row in rows if row is not None}.values())

    def _cleaned(self, job: Job, row: Row) -> Row | None:
        """Tidy a row as its caller must. NaN and a marker that is a number stay as they are."""
        model, cleaned = job.emitter.model, {}
        for feature in model.used:
            try:
                cell = row[feature.name]
                value = model.rules[feature.name].read(cell)
            except (KeyError, WrongTypeError):
                return None
            is_number = feature.kind == "number" and isinstance(cell, float)
            cleaned[feature.name] = cell if is_number else value
        return cleaned if self.takes(job, cleaned) else None

    def handed(self, job: Job, row: TableRow) -> Row | None:
        return row.values if self.takes(job, row.values) else None

    def takes(self, job: Job, row: Row) -> bool:
        """Whether the code's types can hold a clean row."""
        return all(self.holds(feature, row) for feature in job.emitter.model.used)


class EnumRunner(BareRunner):
    """A word is a float's bits, or a place in an enum that has missing first and unseen last."""

    excuse = "a 32-bit float has rounded"

    def takes(self, job: Job, row: Row) -> bool:
        """An enum has no member for a value that the tree would refuse."""
        rules = job.emitter.model.rules
        strict = (
            (rules[x.feature.name], row[x.feature.name]) for x in job.emitter.used if x.refuses
        )
        return not any(rule.is_unseen(rule.read(cell)) for rule, cell in strict)

    def tried(self, job: Job) -> list[Row]:
        rows = (self._in_floats(job, row, keeps_sides=True) for row in super().tried(job))
        return list({repr(row): row for row in rows}.values())

    def handed(self, job: Job, row: TableRow) -> Row | None:
        cells = super().handed(job, row)
        return None if cells is None else self._in_floats(job, cells, keeps_sides=False)

    def _in_floats(self, job: Job, row: Row, *, keeps_sides: bool) -> Row:
        """With `keeps_sides`, a row beside a threshold becomes the nearest on the same side."""
        emitter = cast(EnumEmitter, job.emitter)
        rounded = {}
        for name, cell in row.items():
            markers = emitter.markers.get(name)
            if markers is None:
                rounded[name] = emitter.model.rules[name].read(cell)
            elif not isinstance(cell, float) or math.isnan(cell) or cell in markers.values():
                rounded[name] = cell
            else:
                thresholds = emitter.model.thresholds.get(name, [])
                number = _on_its_side(cell, thresholds) if keeps_sides else single(cell)
                rounded[name] = markers.get(number, number)
        return rounded

    def word(self, feature: Column, cell: Value | None) -> str:
        if feature.type == "number":
            return struct.pack(">f", math.nan if cell is None else cell).hex()
        if cell is None:
            return "0"
        is_known = kind_of(cell) == feature.kind and cell in feature.positions
        return str(1 + (feature.positions[cell] if is_known else len(feature.values)))


def _on_its_side(number: float, thresholds: list[float]) -> float:
    below = floats.floor(number)
    is_same = bisect_left(thresholds, below) == bisect_left(thresholds, number)
    return below if is_same else floats.ceiling(number)
