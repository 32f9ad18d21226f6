"""Mutants of code that has 32-bit floats and enums."""

import math
import re

from dtree_export.codegen import floats

_CONDITION_OR_ANSWER = re.compile(r"(?m)^.*\b(?:if|return)\b(?!.*[(\"]\w*\").*$|^ +Class::.*$")
_TOKENS = re.compile(r"(?<= )(?:<=|>|==)(?= )|\d\.5|(?<=[_:])[ABCP]\b")
_SWAPS = {"<=": ["<", ">"], ">": [">=", "<="], "==": ["!="], "A": "B", "B": "C", "C": "A", "P": "Q"}


def mutants(text):
    for line in _CONDITION_OR_ANSWER.finditer(text):
        for token in () if line[0].startswith(("#", "/")) else _TOKENS.finditer(line[0]):
            start, end = line.start() + token.start(), line.start() + token.end()
            for change in _SWAPS.get(token[0]) or _neighbours(float(token[0])):
                yield text[:start] + change + text[end:]


def _neighbours(number):
    below, above = (math.nextafter(number, way) for way in (-math.inf, math.inf))
    return [floats.digits(floats.floor(below)), floats.digits(floats.ceiling(above))]
