"""Recalls the options that made a tree."""

from collections.abc import Mapping
from typing import Any

from dtree_export.errors import ModelError, OptionError, option
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import as_text
from dtree_export.model.tree import Model
from dtree_export.support.options import checked, recorded
from dtree_export.tables.options import COLUMN_LISTS, TableOptions
from dtree_export.training.algorithms import ALGORITHMS
from dtree_export.training.options import TaskName, TrainingOptions

# A column that is given one of these roles anew loses the others that the file has for it.
_CLASHES = {
    "ignore": ("target", "keep", "categorical", "numeric"),
    "keep": ("ignore",),
    "categorical": ("numeric",),
    "numeric": ("categorical",),
}


def recalled(model: Model) -> dict[str, Any]:
    """Return the options that the file keeps, checked, as if the user had given them."""
    record = implied(model) | dict(model.training or {})
    task: TaskName = "regression" if model.is_regression else "classification"
    try:
        training = recorded(TrainingOptions, record) | {"task": task}
        if not record.get("auto") and record.get("algorithm") in list(ALGORITHMS[task]):
            training["algorithm"] = record["algorithm"]
        options = {
            **checked(TrainingOptions, training),
            **checked(TableOptions, recorded(TableOptions, record)),
        }
    except OptionError as error:
        raise ModelError(f"The tree's `training` has a bad option. {error}") from None
    return _with_edits(model, options)


def implied(model: Model) -> dict[str, Any]:
    """Return the table options that an older file does not record, but shows."""
    record, source = model.training or {}, model.source or {}
    if "data" in record:
        return {}
    known = {*model.by_name, model.target.name, str(record.get("weight"))}
    options = {key: source[key] for key in ("missing", "keep_case") if key in source}
    left_out = [name for name in model.source_columns if name not in known]
    return options | ({"ignore": left_out} if left_out else {})


def _with_edits(model: Model, options: dict[str, Any]) -> dict[str, Any]:
    """The target's `costs` and `positive` may have been edited since, and then they count."""
    target = model.target
    if model.is_regression:
        return options
    read = CellRule(target).read
    given = {read(text): cost for text, cost in options.get("cost", {}).items()}
    if "class_weight" not in options and given != target.costs:
        options["cost"] = {as_text(x): cost for x, cost in target.costs.items()} or None
    if read(options.get("positive")) != target.positive:
        options["positive"] = None if target.positive is None else as_text(target.positive)
    return {name: value for name, value in options.items() if value is not None}


def merged(old: Mapping[str, Any], anew: Mapping[str, Any]) -> dict[str, Any]:
    """Return all the options. Those given anew win."""
    if anew.get("task", old["task"]) != old["task"]:
        raise OptionError(
            f"The tree is for {old['task']}. Leave out {option('task')}, or train afresh."
        )
    options = dict(old)
    for key in COLUMN_LISTS:
        rivals = [anew.get(other, []) for other in _CLASHES[key]]
        taken = {name for each in rivals for name in (each if isinstance(each, list) else [each])}
        options[key] = [name for name in old.get(key, ()) if name not in taken]
    return {key: x for key, x in options.items() if x or key not in COLUMN_LISTS} | dict(anew)
