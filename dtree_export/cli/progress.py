"""A progress bar for long work on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Quick work shows nothing, and does not pay for importing Rich.
_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Yield a function that takes the share of the work done, or None if nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    shares: list[float | None] = [None]
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            while not finished.wait(_REDRAW_SECONDS):
                if shares[0] is not None:
                    bar.update(task, total=1, completed=shares[0])

    def report(share: float) -> None:
        shares[0] = share

    drawer = threading.Thread(target=draw)
    drawer.start()
    try:
        yield report
    finally:
        finished.set()
        drawer.join()
