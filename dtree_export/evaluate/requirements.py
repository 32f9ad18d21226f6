"""Conditions on a score, such as `auc>=0.75`, for a job that should fail if one is not met."""

import operator
import re
from typing import NamedTuple

from dtree_export.errors import OptionError, option

SCORES = (
    *("rows", "accuracy", "precision", "recall", "auc", "log_loss", "brier", "cost"),
    *("r2", "mae", "rmse", "leaf_shift"),
)
_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"\s*(\w+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*", re.ASCII
)


class Requirement(NamedTuple):
    score: str
    test: str
    bound: float

    def holds(self, found: float | None) -> bool:
        """A score that cannot be worked out meets nothing."""
        return found is not None and bool(_TESTS[self.test](found, self.bound))


def parse_requirement(text: str) -> Requirement:
    found = _FORM.fullmatch(text.lower())
    if not found or found[1] not in SCORES:
        raise OptionError(
            f"{option('require')} takes a score, a comparison and a number, in quotes, such as "
            f"'auc>=0.75', not {text!r}. The scores are {', '.join(SCORES)}."
        )
    return Requirement(found[1], found[2], float(found[3]) / (100 if found[4] else 1))
