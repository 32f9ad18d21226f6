"""The names of the columns that an answer adds to a table, in a file, in SQL and on Spark."""

from collections.abc import Callable, Iterable

from dtree_export.model.columns import as_text
from dtree_export.model.tree import Model
from dtree_export.support.names import unused


def added_names(
    model: Model,
    own: Iterable[str],
    *,
    proba: bool = False,
    leaf: bool = False,
    explain: bool = False,
    spelt: Callable[[str], str] = str,
    identity: Callable[[str], object] = str,
) -> list[str]:
    """Name the added columns in order, `prediction` last. A name that is taken gets a number.

    `spelt` makes a name legal, and `identity` gives what two share if they count as one.
    """
    wanted = [f"probability_{as_text(label)}" for label in model.target.values if proba]
    wanted += ["leaf"] * leaf + ["explanation"] * explain + ["prediction"]
    names, taken = [], set(map(identity, own))
    for name in map(spelt, wanted):
        names.append(unused(name, taken, identity))
        taken.add(identity(names[-1]))
    return names
