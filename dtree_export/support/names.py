"""Finds a name that no other column has."""

from collections.abc import Callable, Container
from itertools import chain, count


def unused(name: str, taken: Container[object], identity: Callable[[str], object] = str) -> str:
    """Return a name, numbered from 2 if it is taken. `taken` holds each name's `identity`."""
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(choice for choice in choices if identity(choice) not in taken)
