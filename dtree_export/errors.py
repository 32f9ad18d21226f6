"""What can go wrong, and the notices that accompany a result."""

import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

# Not a context variable, as reader threads raise errors too.
_names_flags = False


class DtreeError(Exception):
    """Anything that a user can cause, and mend."""


class OptionError(DtreeError, ValueError):
    """An option has a value that it cannot take."""


class TableError(DtreeError, ValueError):
    """A table cannot be read, or cannot be used as asked."""


class ModelError(DtreeError, ValueError):
    """A tree cannot be read, or lacks what was asked of it."""


class ExportError(DtreeError, ValueError):
    """A tree cannot be written in the form that was asked for."""


class FileError(DtreeError, OSError):
    """A file cannot be read or written, or must not be replaced."""


class ToolchainError(DtreeError):
    """The compiler, interpreter or database that some code needs is not there."""


class Fault(NamedTuple):
    """One thing wrong with a document, at a JSON path such as `$.tree.branches[1]`."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class InvalidTreeError(ModelError):
    """A document breaks the rules of the format. `faults` lists each breach."""

    def __init__(self, faults: Sequence[Fault], name: str = "the document") -> None:
        super().__init__(faults, name)
        self.faults = tuple(faults)
        self.name = name

    def __str__(self) -> str:
        others = len(self.faults) - 1
        more = f" (and {others} more: `dtree-export validate` lists them)" if others else ""
        return f"{self.name} is not a valid tree: {self.faults[0]}{more}"


class MissingFeatureError(DtreeError, KeyError):
    """A row has no key for a feature that the tree splits on."""

    # KeyError would put quotes around the whole message.
    __str__ = Exception.__str__


class WrongTypeError(DtreeError, TypeError):
    """A row, or a value in it, is not of the type that the tree needs."""


class UnseenValueError(DtreeError, ValueError):
    """A row has a category that the tree does not know."""


class DtreeWarning(UserWarning):
    """Something about a result that its user should hear."""


def notice(message: str) -> None:
    """Tell the user: a warning in Python, a line on standard error in a command."""
    warnings.warn(message, DtreeWarning, stacklevel=2)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known word, or nothing if none is near."""
    import difflib

    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, which the command opens, messages name flags in place of keywords."""
    global _names_flags
    _names_flags = True
    try:
        yield
    finally:
        _names_flags = False


def option(name: str, value: object = None) -> str:
    """Name an option as its user writes it: `--task regression`, or `task="regression"`."""
    if not _names_flags:
        given = f'"{value}"' if isinstance(value, str) else "" if value is None else repr(value)
        return f"{name}={given}"
    if isinstance(value, dict):
        value = shlex.quote(",".join(f"{key}={each}" for key, each in value.items()))
    elif isinstance(value, list):
        value = shlex.quote(",".join(map(str, value)))
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"


def option_name(name: str) -> str:
    """Name an option as the subject of a sentence: `--cost`, or `cost`."""
    return option(name).rstrip("=")


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of an option's choices."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{option(name)} must be one of {', '.join(choices)}, not {value!r}.")
