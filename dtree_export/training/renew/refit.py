"""`refit`: new figures for a tree's splits, which stay unless the user cuts or replaces them."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from dtree_export.errors import OptionError, notice, option, option_name
from dtree_export.model.figures import leaves
from dtree_export.model.tree import Model
from dtree_export.support.formatting import counted
from dtree_export.support.options import only
from dtree_export.tables.columns import Table
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.training.record import DataDigest, recorded_options
from dtree_export.training.renew.changes import describe_changes
from dtree_export.training.renew.constraints import check_constraints
from dtree_export.training.renew.edits import as_leaf, grafted, with_own_work
from dtree_export.training.renew.recipe import implied, merged, recalled
from dtree_export.training.renew.recount import Count, Counts, count_rows
from dtree_export.training.renew.regrow import grown_below
from dtree_export.training.renew.rereading import reread
from dtree_export.training.renew.retrain import with_age
from dtree_export.training.renew.typed_split import pinned_node
from dtree_export.training.report.result import Report
from dtree_export.training.sampling.sampled import Drawn, SampledTraining, training_on
from dtree_export.training.sampling.train import Read, read_rows


def refit(
    old: Model,
    data: TableLike,
    given: Mapping[str, Any],
    count: Count = count_rows,
    read: Read = read_rows,
) -> tuple[Model, Report]:
    """Return the refitted model, and a report of what changed."""
    cuts, splits = given.get("cut", []), given.get("split", {})
    _check_nodes(old, cuts, list(splits))
    anew = {key: x for key, x in given.items() if key not in ("cut", "split")}
    options = merged(recalled(old), anew)
    # It differs from a training's digest, so that a retrain does not take these for its own splits.
    digest = DataDigest("refit")
    stumps = {number: as_leaf(old.nodes[number - 1]) for number in (*cuts, *splits)}
    # A cut is the user's choice as much as a split is, so a retrain must not undo it.
    stumps |= {number: stumps[number]._replace(pinned="leaf") for number in cuts}
    base = replace(old, root=grafted(old, stumps))
    record = implied(old) | dict(old.training or {})
    if splits:
        places = {base.number(stumps[number]): text for number, text in splits.items()}
        options.pop("holdout", None)
        with ExitStack() as stack:
            table = reread(base, data, options, anew, read, stack)
            model = _with_splits(base, table, places, options, digest)
        if isinstance(table, Drawn):
            record["sample"] = table.size
    else:
        counts = Counts(base, options, digest)
        count(counts, data, only(TableOptions, anew))
        model = counts.renewed()
    model, rows = with_own_work(old, model), model.root.stats.size or 0
    check_constraints(model, options, None if splits else old)
    if old.root.stats.weights and not model.root.stats.weights and "class_weight" not in options:
        notice(
            f"The old counts were weighted, and these are not. {option('weight')} names a column."
        )
    if "weight" in anew:
        record |= recorded_options({"weight": anew["weight"]}, model.source_columns)
    if replace(model, training=old.training) != old:
        record = with_age(record | {"rows": rows, "data": str(digest)}, old)
    else:
        record = dict(old.training or {})
    head = f"Refitted {leaves(model.leaves)} on {counted(rows, 'row')}"
    head += (
        "." if old.root.stats.size is None else f"; the old counts were of {old.root.stats.size:,}."
    )
    return replace(model, training=record or None), Report(
        "\n".join([head, *describe_changes(old, model)])
    )


def _check_nodes(model: Model, cuts: list[int], splits: list[int]) -> None:
    for keyword, numbers in (("cut", cuts), ("split", splits)):
        for number in numbers:
            if not 1 <= number <= len(model.nodes):
                raise OptionError(
                    f"{option_name(keyword)}: the tree has no node {number}. Its nodes are "
                    f"1 to {len(model.nodes)}, as `show` numbers them."
                )
    for number in cuts:
        if not model.nodes[number - 1].children:
            raise OptionError(f"Node {number} is a leaf already, so there is nothing to cut.")
    for number in (*cuts, *splits):
        inside = range(
            number + (number not in cuts), model.last_number(model.nodes[number - 1]) + 1
        )
        if lost := [each for each in splits if each in inside]:
            raise OptionError(
                f"Node {lost[0]} cannot be split, as changing node {number} removes it."
            )


def _with_splits(
    base: Model,
    table: Table,
    splits: Mapping[int, str],
    options: Mapping[str, Any],
    digest: DataDigest,
) -> Model:
    """Pin a split at each of these leaves, and grow below them."""
    named = replace(table, target=replace(table.target, name=base.target.name))
    training = training_on(named, options)
    training.start_from(base.root)
    learner, grower = training.learner, training.grower
    learner.task.smoothing = base.smoothing
    pins = {
        number: pinned_node(
            text, grower.start.model, grower.task, (grower.start.stops == number - 1).nonzero()[0]
        )
        for number, text in splits.items()
    }
    digest.add(table)
    tips = [child for pin in pins.values() for child in pin.children]
    model = grown_below(learner, grower, grafted(base, pins), tips)
    return training.recounted(model, base.root) if isinstance(training, SampledTraining) else model
