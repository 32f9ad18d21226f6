"""How many cores the work may use. It loads no large library until it is asked for the number."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Past this many, threads mostly wait for each other.
_MOST = 8
_limit = ContextVar("threads", default=_MOST)


def thread_count() -> int:
    """Polars' count follows the CPU affinity, a container's quota and POLARS_MAX_THREADS."""
    import polars as pl

    return min(_limit.get(), pl.thread_pool_size())


@contextmanager
def using_threads(most: int | None) -> Iterator[None]:
    """Limit the threads of the calls within. Calls from other threads keep their own limit."""
    token = _limit.set(most or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def limit_polars(most: int | None) -> None:
    """Limit polars for the whole process. This counts only before polars is imported."""
    if most:
        os.environ["POLARS_MAX_THREADS"] = str(min(most, os.cpu_count() or 1))
