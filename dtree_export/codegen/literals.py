"""The first layer of an emitter: values, and lists of them, as a language writes them."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from dtree_export.codegen.reading import Pairs
from dtree_export.model.cells import MARKERS, NUMBER_MARKERS
from dtree_export.model.columns import Value
from dtree_export.model.tree import Model


class LiteralWriter:
    indent: ClassVar[str] = "    "
    line_width: ClassVar[int] = 88
    infinity: ClassVar[str]
    # How to write an entry of a lookup, and a missing category in it.
    pair: ClassVar[str] = "{}, {}"
    blank: ClassVar[str] = '""'

    def __init__(self, model: Model) -> None:
        self.model = model
        self._texts: dict[str, str] = {}
        # What the code has used so far, so that a template can leave out idle imports and helpers.
        self.forms_used: set[str] = set()

    def string(self, text: str) -> str:
        raise NotImplementedError

    def number(self, number: float) -> str:
        return repr(number + 0.0)  # Adding turns -0.0, which boxes and hashes apart, into 0.0.

    def boolean(self, truth: bool) -> str:
        return "true" if truth else "false"

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            if value not in self._texts:
                self._texts[value] = self.string(value)
            return self._texts[value]
        if isinstance(value, bool):
            return self.boolean(value)
        if math.isinf(value):
            # Only a marker can be infinite.
            self.forms_used.add("infinity")
            return "-" * (value < 0) + self.infinity
        return self.number(value)

    def literals(self, values: Iterable[Value]) -> list[str]:
        return [self.literal(value) for value in values]

    def pairs(self, pairs: Pairs) -> list[str]:
        """Write each entry of a lookup."""
        return [
            self.pair.format(
                self.literal(key), self.blank if value is None else self.literal(value)
            )
            for key, value in pairs
        ]

    @cached_property
    def label_kind(self) -> str:
        """`string`, `boolean`, `number`, or `whole` if every label is a whole number."""
        target = self.model.target
        if target.kind != "number" or self.model.is_regression:
            return target.kind
        return "whole" if all(label == int(label) for label in target.values) else "number"

    def label(self, value: Value) -> str:
        return str(int(value)) if self.label_kind == "whole" else self.literal(value)

    @property
    def class_literals(self) -> list[str]:
        return [self.label(value) for value in self.model.target.values]

    @property
    def usual_markers(self) -> list[str]:
        return self.literals(["", *sorted(MARKERS)])

    @property
    def usual_number_markers(self) -> list[str]:
        return self.literals(["", *sorted(NUMBER_MARKERS)])

    def listing(self, start: str, items: Iterable[str], end: str, comma: str = ",") -> str:
        """Write a list on one line if it fits, and otherwise with an item on each.

        `comma` follows the last item of a list that is broken over lines.
        """
        items = list(items)
        if len(start) + sum(len(item) + 2 for item in items) + len(end) <= self.line_width:
            return start + ", ".join(items) + end
        return self._broken(start, items, end, comma)

    def packed(self, start: str, items: Iterable[str], end: str, comma: str = ",") -> str:
        """Write a list that nobody reads down, with as many items on a line as fit."""
        margin = start[: len(start) - len(start.lstrip())] + self.indent
        items, lines = list(items), list[str]()
        if len(start) + len(", ".join(items)) + len(end) <= self.line_width:
            return start + ", ".join(items) + end
        for item in items:
            if lines and len(margin + lines[-1] + item) + 3 <= self.line_width:
                lines[-1] += f", {item}"
            else:
                lines.append(item)
        return self._broken(start, lines, end, comma)

    def _broken(self, start: str, lines: list[str], end: str, comma: str) -> str:
        margin = start[: len(start) - len(start.lstrip())]
        body = ",\n".join(margin + self.indent + line for line in lines)
        return f"{start}\n{body}{comma}\n{margin}{end}"
