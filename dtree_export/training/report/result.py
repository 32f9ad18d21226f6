"""What training hands back beside the tree. None of it is saved."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dtree_export.evaluate.evaluation import Evaluation
    from dtree_export.evaluate.evidence import Evidence


class Report(NamedTuple):
    # A summary that needs folds that nobody asked for is made only if it is read.
    summary: str | Callable[[], str] = ""
    trace: str = ""
    sizes: str = ""
    evaluation: Evaluation | None = None
    # Of the held-out rows, made only if a page is written.
    evidence: Evidence | Callable[[], Evidence] | None = None

    def made_evidence(self) -> Evidence | None:
        return self.evidence() if callable(self.evidence) else self.evidence
