"""Runs PMML with JPMML's evaluator, which is the reference for the format."""

import importlib.util
import json
import math
import re
import sys
from bisect import bisect_left
from collections.abc import Sequence
from typing import TypeGuard

from dtree_export.errors import ToolchainError
from dtree_export.formats.pmml.answers import ROUNDING
from dtree_export.formats.pmml.columns import takes_text
from dtree_export.formats.pmml.writer import output_names
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.support.resources import TEMPLATES
from dtree_export.verify.runners.base import BaseRunner, Job, Outcome, find
from dtree_export.verify.test_rows import Row

DRIVER = TEMPLATES / "pmml" / "driver.py"
_ADVICE = "Install Java 11 or later, and run: pip install jpmml-evaluator"


class Runner(BaseRunner):
    title = "JPMML"

    def holds(self, feature: Column, row: Row) -> bool:
        """Any text goes into a string field. A double field also takes its markers, as listed."""
        cell = row.get(feature.name)
        if isinstance(cell, str) and feature.kind != "string":
            if feature.kind == "boolean":
                return True
            is_listed = cell in self.rule(feature).markers or cell in feature.aliases
            return is_listed or (takes_text(feature) and not re.search(r"\d|inf", cell, re.I))
        return super().holds(feature, row)

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        find("java", _ADVICE)
        if importlib.util.find_spec("jpmml_evaluator") is None:
            raise ToolchainError(f"Cannot run PMML without JPMML's evaluator. {_ADVICE}")
        requests = [
            {"file": self.write(f"job{number}.pmml", job.text), "rows": _typed(job)}
            for number, job in enumerate(jobs)
        ]
        printed = self.call([sys.executable, "-P", str(DRIVER)], json.dumps(requests))
        return [
            outcome
            for job, results in zip(jobs, json.loads(printed), strict=True)
            for outcome in _outcomes(job, results)
        ]


def _typed(job: Job) -> list[Row]:
    """A string field takes a number as its text."""
    names = [x.name for x in job.emitter.model.used if x.kind == "number" and takes_text(x)]
    return [
        row | {name: as_text(cell) for name in names if _is_finite(cell := row[name])}
        for row in job.all_rows
    ]


def _is_finite(cell: Value | None) -> TypeGuard[float]:
    return isinstance(cell, float | int) and math.isfinite(cell)


def _outcomes(job: Job, results: list[dict[str, Value | None]]) -> list[Outcome]:
    model = job.emitter.model
    *share_names, node_name = output_names(model)
    own = sorted({share for node in model.nodes for _, share in job.emitter.shares(node)})
    outcomes = []
    for result in results:
        label, node = result.get(model.target.name), result.get(node_name)
        given = (float(result.get(name) or 0) for name in share_names)
        shares = tuple((place, _nearest(own, share)) for place, share in enumerate(given) if share)
        leaf = None if node is None else int(node)
        outcomes.append(Outcome(None) if label is None else Outcome(label, shares, leaf=leaf))
    return outcomes


def _nearest(own: list[float], share: float) -> float:
    """JPMML divides the probabilities by their sum, which can move the last bit."""
    place = bisect_left(own, share)
    near = min(own[max(place - 1, 0) : place + 1], key=lambda x: abs(x - share), default=share)
    return near if abs(near - share) <= ROUNDING else share
