"""Results go to standard output, and all else to standard error."""

import os
import sys
from typing import TextIO

from dtree_export.support.files import reporting
from dtree_export.support.formatting import visible


def harmless(text: str) -> str:
    """Keep a table's text from steering the terminal."""
    return "\n".join(map(visible, text.replace("\t", " ").split("\n")))


def result(text: str) -> None:
    """Print a result as UTF-8, ending in one LF. If nobody is reading, the command goes on."""
    content = (text.removesuffix("\n") + "\n").encode(errors="backslashreplace")
    try:
        with reporting("write to", "standard output"):
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        discard(sys.stdout)


def tell(text: str) -> None:
    """Print a notice, a summary or an error. Failing to do so stops no work."""
    try:
        print(harmless(text), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send the rest of a broken stream nowhere, or Python's last flush would change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def wants_colour() -> bool:
    """Colour is for a terminal whose user has not turned it off."""
    return sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
