"""Results go to standard output, and all else to standard error."""

import os
import sys

from dtree_export.support.files import reporting
from dtree_export.support.formatting import visible


def harmless(text: str) -> str:
    """Keep a table's text from steering the terminal."""
    return "\n".join(map(visible, text.replace("\t", " ").split("\n")))


def result(text: str) -> None:
    """Print a result as UTF-8, ending in one LF."""
    with reporting("write to", "standard output"):
        sys.stdout.buffer.write((text.removesuffix("\n") + "\n").encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


def tell(text: str) -> None:
    """Print a notice, a summary or an error."""
    print(harmless(text), file=sys.stderr)


def wants_colour() -> bool:
    """Colour is for a terminal whose user has not turned it off."""
    return sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
