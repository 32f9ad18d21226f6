"""Finds the class that an option names."""

from dtree_export.errors import OptionError, option_name, suggestion
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.support.formatting import named


def named_class(target: Column, text: str, keyword: str) -> Value:
    """Read a class as a cell would be read. The error names the option `keyword`."""
    label = CellRule(target).find(text)
    if label is None:
        names = [as_text(value) for value in target.values]
        raise OptionError(
            f"{option_name(keyword)}: {target.name!r} has no class {text!r}."
            f"{suggestion(text, names)} Its classes are {named(names)}."
        )
    return label
