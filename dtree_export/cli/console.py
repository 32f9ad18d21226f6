"""Results go to standard output, and all else to standard error."""

import os
import sys

from dtree_export.files import reporting

# A table's text must not be able to steer the terminal.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def harmless(text: str) -> str:
    """Spell out control characters, but for tabs and line ends."""
    return text.translate(_ESCAPES)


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
