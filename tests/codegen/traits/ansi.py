from dataclasses import replace

from tests.codegen.traits import mysql
from tests.codegen.trees import READING_TRAPS, TEXT_TRAPS, TRAPS

_LARGE = set(TRAPS) - {*TEXT_TRAPS, *READING_TRAPS, "doubles keep every bit", "no features"}


def _adapt(name, job):
    """It runs on five databases, and Spark is slow to plan each query."""
    is_left_out = name in _LARGE or name.startswith("seed 1")
    return None if is_left_out or job.emitter.options.unseen == "fallback" else job


TRAITS = replace(mysql.TRAITS, adapt=_adapt, renamed=(*mysql.TRAITS.renamed, ("q\\", "q\\q")))
