"""Gives a textbook tree its features' order, which nested dicts do not hold."""

from collections.abc import Sequence
from dataclasses import replace

from dtree_export.errors import OptionError, option_name, suggestion
from dtree_export.model.columns import Column
from dtree_export.model.tree import Model
from dtree_export.support.formatting import named, quoted


def in_order(model: Model, names: Sequence[str], name: str) -> Model:
    """Return the tree with these features, as the books' `labels` list them.

    The target may be among them. A feature that the tree does not split on only holds a place.
    """
    if len(set(names)) < len(names) or not all(names):
        raise OptionError(f"{option_name('names')} must give each name once, and no empty one.")
    if absent := [feature for feature in model.by_name if feature not in names]:
        hint = suggestion(absent[0], [x for x in names if x not in model.by_name])
        raise OptionError(
            f"{option_name('names')} lacks {quoted(absent[0])}, which {name} splits on."
            f"{hint.replace('Did you mean', 'Is it misspelt as')} "
            f"It uses {named(list(model.by_name))}."
        )
    own, target = {feature.name: feature for feature in model.features}, model.target.name
    features = [own.get(x) or Column(x, "number") for x in names if x in own or x != target]
    columns = [*names, *[target] * (target not in names)]
    return replace(model, features=tuple(features), source={"columns": columns}, has_order=True)
