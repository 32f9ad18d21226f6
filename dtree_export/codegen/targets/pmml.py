"""PMML. It holds the tree itself, so it needs no plan, and `formats/pmml` writes it."""

from dataclasses import replace

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.errors import notice
from dtree_export.formats.pmml.writer import to_pmml
from dtree_export.model.figures import STALE
from dtree_export.model.tree import Model
from dtree_export.support.formatting import named


class Emitter(BaseEmitter):
    title = "PMML"
    honours = frozenset({"proba", "leaf"})

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        # Those who read PMML expect probabilities, so they come unasked.
        super().__init__(model, replace(options, proba=model.has_probabilities), stem)

    @property
    def document(self) -> str:
        model, options = self.model, self.options
        if model.is_stale and not model.is_regression:
            notice(f"{STALE} Until then its PMML has labels, and no probabilities.")
        if commas := [feature.name for feature in model.used if feature.decimal == ","]:
            notice(
                f"PMML has no decimal comma, and reads 1.250 as 1.25. Pass {named(commas)} "
                "as numbers, not as the table's text."
            )
        return to_pmml(model, options.unseen, self.header, leaf=options.leaf)
