"""What the shared tests must know of one target. A module of its name may set `TRAITS`.

A target is a language, a language's bare form such as `c_bare`, or a dialect of SQL.
"""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Traits:
    # Whether its tests run only with --slow.
    is_slow: bool = False
    # What makes its toolchain's warnings errors.
    strict: Mapping[str, str] = field(default_factory=dict)
    # A word that its code needs, and so cannot be the function's name.
    taken_name: str = "check"
    # Whether it escapes all that is not ASCII, as it has no say in how its file is decoded.
    is_ascii: bool = False
    # The options without which it gives no probabilities or node numbers.
    for_extras: Mapping[str, str] = field(default_factory=dict)
    # Takes (tree, options of `export`) and returns a Job, where the file is not text.
    job: Callable | None = None
    # Other names for the features of the shared trees that it refuses to name.
    renamed: tuple[tuple[str, str], ...] = ()
    # Takes (name, job) from the agreement test, and returns the job to run or None.
    adapt: Callable = lambda name, job: job
    # Takes a job's text and yields it with one change each, where the usual patterns do not fit.
    mutants: Callable | None = None
    # A file's name, with {} for its number, and a function of (run, names, folder) to check them.
    file_name: str = ""
    lint: Callable | None = None


@functools.cache
def traits(target):
    name = f"{__name__}.{target}"
    return importlib.import_module(name).TRAITS if importlib.util.find_spec(name) else Traits()
