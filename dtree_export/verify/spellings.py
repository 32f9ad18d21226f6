"""Untidy ways to write a cell, as files and frames have them."""

import math

from dtree_export.model.cells import OTHER_MARK, UNITS, CellRule
from dtree_export.model.columns import Value, as_text


def spellings(rule: CellRule, value: Value | None) -> list[Value]:
    """Return other cells that the rule reads as a value, or with None as missing."""
    cells: list[Value]
    if value is None:
        cells = [" ", "?", " NA", *sorted(rule.missing_numbers)]
        cells += [f"{as_text(marker)} " for marker in rule.feature.missing]
    elif isinstance(value, str | bool):
        text = as_text(value)
        cells = [f" {text}", f"{text}\t\r\n", text.swapcase(), f" {text.upper()} "]
    else:
        cells = _number_texts(rule, value)
    if rule.by_word:
        cells += [*rule.by_word, "Yes", "NO", *rule.by_truth, *rule.by_number]
    return [cell for cell in cells if rule.read(cell) == value]


def _number_texts(rule: CellRule, number: float) -> list[Value]:
    if math.isinf(number):
        return [repr(number)]
    marks = str.maketrans(".,", rule.decimal + OTHER_MARK[rule.decimal])
    plain = as_text(number).translate(marks)
    # An exponent cannot follow digits in groups.
    grouped = plain if "e" in plain else f"{number:,}".translate(marks)
    texts = [plain, f" {grouped} ", f"{number:+.17E}".translate(marks)]
    return [
        *texts,
        *(x for unit in rule.units[:2] for x in (f"{unit}{grouped}", f"{plain} {unit}")),
    ]


def odd_cells(rule: CellRule) -> list[Value]:
    """Return each usual marker, and cells that are only just right or only just wrong."""
    cells: list[Value] = [*sorted(rule.usual_markers), " NA\t", "nA", "None", False]
    if rule.feature.kind != "number":
        return cells
    cells += ["1,250.5", "1.250,5", "1,25", "1.250", ".5", "5.", "+1e3", "-Infinity"]
    cells += ["1_0", "0x10", "1 2", "2x", "١٢", "\xa01"]
    return cells + [f"-{unit}5" for unit in UNITS[:3] + rule.units] + ["5 %"]
