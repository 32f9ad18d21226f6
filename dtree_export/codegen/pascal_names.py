"""The names of functions in a language whose public ones start with a capital."""

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.text import pascal_case, words


class PascalCaseEmitter(BaseEmitter):
    """`--name score_loan` gives `ScoreLoan` and `ScoreLoanProba`."""

    def check_name(self, name: str, what: str) -> None:
        super().check_name(name, what)
        super().check_name(self.name, what)

    @property
    def name(self) -> str:
        return pascal_case(words(self.options.name))

    @property
    def proba_name(self) -> str:
        return f"{self.name}Proba"
