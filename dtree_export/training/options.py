"""The training options."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from dtree_export.errors import OptionError, check_choice

Algorithm = Literal["auto", "id3", "c45", "cart", "compact"]
Task = Literal["classification", "regression"]
Pruner = Literal["none", "pessimistic", "cv"]
ClassWeight = Literal["balanced"]


@dataclass(frozen=True)
class TrainingOptions:
    """What the user asked for. None leaves the choice to the algorithm or the table."""

    algorithm: Algorithm = "auto"
    task: Task | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    prune: Pruner | None = None
    weight: str | int | None = None
    class_weight: ClassWeight | None = None
    cv: int | None = None
    trace: bool = False

    def __post_init__(self) -> None:
        check_choice("algorithm", self.algorithm, get_args(Algorithm))
        for name, choices in (("task", Task), ("prune", Pruner), ("class_weight", ClassWeight)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), get_args(choices))
        for name, least in (("max_depth", 0), ("max_leaves", 1), ("min_leaf", 1), ("cv", 2)):
            value = getattr(self, name)
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
                raise OptionError(
                    f"--{name.replace('_', '-')} ({name}) must be a whole number of {least} "
                    f"or more, not {value!r}."
                )
            object.__setattr__(self, name, int(value))
