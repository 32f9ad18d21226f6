"""What a template is given: a plan, spelt in one language.

An emitter is built up in layers: `literals`, `fields`, `conditions`, and here whole functions.
"""

from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from dtree_export.codegen import layout
from dtree_export.codegen.conditions import ConditionWriter
from dtree_export.codegen.header import Settings, header
from dtree_export.codegen.options import check_identifier
from dtree_export.codegen.plan import Chain, plan
from dtree_export.codegen.remarks import label_remark, size_remark
from dtree_export.errors import OptionError, option
from dtree_export.model.tree import Model, Node

# What a function gives.
Answer = Literal["label", "proba", "leaf"]


class Line(NamedTuple):
    """A `layout.Statement` as text: a condition, an answer, or the number of a function."""

    kind: str
    depth: int
    text: str = ""
    remark: str = ""
    # Where it gives probabilities, the place in the classes and the share of each that has any.
    shares: tuple[tuple[int, str], ...] = ()
    is_early: bool = False


class Functions(NamedTuple):
    """The functions that give the label, probabilities and node's number. The root's is first."""

    label: list[list[Line]]
    proba: list[list[Line]]
    leaf: list[list[Line]]


class BaseEmitter(ConditionWriter):
    """Each language subclasses this with its rules for literals, names and comparisons."""

    title: ClassVar[str]
    # Which of `CodeOptions` it takes, besides `unseen`. For `bare`, see `Settings.target`.
    honours: ClassVar[frozenset[str]]
    # Names that the template itself declares or uses.
    own_names: ClassVar[frozenset[str]] = frozenset()
    # What the functions for probabilities and for the node's number add to the name.
    name_endings: ClassVar[tuple[str, str]] = ("_proba", "_leaf")
    # The most comparisons, answers and probabilities in one function.
    function_size: ClassVar[float] = 400

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        self.stem = stem
        self.name = self.function_style(options.name)
        self.proba_name, self.leaf_name = (self.name + ending for ending in self.name_endings)
        self.function_names = {self.name, self.proba_name, self.leaf_name}
        for name in (options.name, self.name):
            self.check_name(name, option("name"))
        super().__init__(model, options, self.keywords | self.own_names | self.function_names)

    @classmethod
    def settled(cls, options: Settings) -> Settings:
        """Fill in the language's own defaults, and refuse options that do not go together."""
        return options

    def fit_folder(self, path: Path) -> None:
        """Take what depends on where the file will be, such as its package."""

    @property
    def template(self) -> str:
        return f"{self.options.target}/code.jinja"

    def check_name(self, name: str, what: str) -> None:
        """Refuse a name that the user chose, if the language would not take it."""
        check_identifier(name, what)
        if name in self.keywords or self.own_names & {name, name.rstrip("0123456789")}:
            raise OptionError(f"{what} cannot be {name!r}: the {self.title} code needs that word.")

    def function_style(self, name: str) -> str:
        """Spell the name that the user gave to the function."""
        return name

    @property
    def unit(self) -> str:
        """The name of the class or package, in a language that has one."""
        return ""

    @property
    def header(self) -> list[str]:
        return header(self.model, self.options)

    @cached_property
    def functions(self) -> Functions:
        """The lines of each function that the tree is cut into."""
        _ = self.fields, self.marker_tests  # The checks' tables come first.
        return Functions(
            self._functions("label"),
            self._functions("proba") if self.options.proba else [],
            self._functions("leaf") if self.options.leaf else [],
        )

    def planned(self, answer: Answer) -> Chain:
        return plan(self.model, self.options.unseen, every_split=answer != "label")

    def _functions(self, answer: Answer) -> list[list[Line]]:
        parts = layout.functions(self.planned(answer), self.function_size, answer == "proba")
        return [[self.line(statement, answer) for statement in part] for part in parts]

    def line(self, statement: layout.Statement, answer: Answer) -> Line:
        kind, depth, condition, node, number, is_early = statement
        if condition:
            return Line(kind, depth, self.condition(condition))
        line = Line(kind, depth, str(number), is_early=is_early)
        if node is None:
            return line
        if answer == "label":
            return line._replace(text=self.label(node.prediction), remark=label_remark(node))
        if answer == "leaf":
            return line._replace(remark=size_remark(node))
        shares = tuple((place, self.share(share)) for place, share in self.shares(node))
        return line._replace(text="", shares=shares, remark=size_remark(node))

    def share(self, probability: float) -> str:
        return repr(probability)

    def shares(self, node: Node) -> list[tuple[int, float]]:
        """The place in the classes and the probability of each label that has any."""
        places = self.model.target.positions
        return sorted(
            (places[label], share)
            for label, share in (self.model.probabilities(node) or {}).items()
        )
