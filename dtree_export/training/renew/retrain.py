"""`train` from a tree: the same options, and the same splits unless better ones are clear."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from dtree_export.errors import OptionError, option
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import listed, quoted
from dtree_export.support.options import recorded
from dtree_export.tables.options import TableLike
from dtree_export.training.fit import Training
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.start_tree import route, suits
from dtree_export.training.options import TrainingOptions
from dtree_export.training.record import recorded_options
from dtree_export.training.renew.changes import describe_changes
from dtree_export.training.renew.constraints import check_constraints, splits_to_cut
from dtree_export.training.renew.edits import (
    as_leaf,
    counterparts,
    grafted,
    holds_pin,
    pinned_part,
    splits_alike,
    with_cuts,
    with_own_work,
)
from dtree_export.training.renew.recipe import merged, recalled
from dtree_export.training.renew.regrow import counted_in
from dtree_export.training.renew.rereading import reread
from dtree_export.training.renew.review import review
from dtree_export.training.report.result import Report
from dtree_export.training.sampling.sampled import SampledTraining, training_on
from dtree_export.training.sampling.train import Read, read_rows

# These choose the rows, and not what kind of tree is wanted.
_OF_THE_DATA = ("weight", "holdout", "sample")


def retrain(
    old: Model,
    data: TableLike,
    anew: Mapping[str, Any],
    progress: Callable[[float], None] | None,
    read: Read = read_rows,
) -> tuple[Model, Report]:
    """Return the renewed model and its report."""
    before = recalled(old)
    options = merged(before, anew)
    if options.get("trace"):
        raise OptionError(
            f"{option('trace', True)} explains a tree that is grown afresh, not a saved one."
        )
    with ExitStack() as stack:
        training = training_on(reread(old, data, options, anew, read, stack), options, progress)
        return _renewed(old, training, before, anew, options)


def _renewed(
    old: Model,
    training: Training,
    before: Mapping[str, Any],
    anew: Mapping[str, Any],
    options: Mapping[str, Any],
) -> tuple[Model, Report]:
    base, doomed = _usable(old, training)
    # Folds and sizes score trees that know only the pins, as the old splits have seen their rows.
    training.start_from(pinned_part(base))
    learner, grower, record = training.learner, training.grower, old.training or {}
    lines = _reused(before, anew)
    sampled = training if isinstance(training, SampledTraining) else None
    is_same = not old.is_stale and record.get("data") == training.record["data"]
    if changed := _changed_options(old, before, training):
        lines.append(f"Grew all but the pinned splits afresh, because of {listed(changed)}.")
        built = learner.learn(grower)
    elif sampled and is_same and not doomed:
        # The whole table says whether these splits keep the constraints, and a sample may differ.
        grower, built = counted_in(grower, base.root)
        built = built._replace(model=replace(built.model, root=base.root))
    else:
        cut = _lawful(base, grower, options)
        doomed = {
            cut.number(after)
            for node, after, is_alike in counterparts(base.root, cut.root)
            if not is_alike or base.number(node) in doomed
        }
        if doomed or not is_same:
            rows = sampled.rows_stood_for if sampled else len(grower.rows)
            age = min(grown_on(old), rows) / (old.root.stats.size or 1)
            rates = sampled.rates if sampled else {}
            cut = replace(cut, root=review(learner, grower, cut, age, doomed, rates))
        # Repairs that are each within the constraints may still cross one another.
        grower, built = counted_in(grower, _lawful(cut, grower, options).root)
    model = sampled.recounted(built.model, base.root) if sampled else built.model
    model = with_own_work(old, model)
    check_constraints(model, options)
    if model.splits == old.splits and not changed:
        training.record = with_age(training.record, old)
    lines += describe_changes(old, model)
    if len(training.held_out):
        training.holdout_origin = "renewal"
        lines.append(
            "The old splits may have seen the held-out rows, which would flatter their score."
        )
    stops = route(model, grower.task.table, grower.rows)
    built = built._replace(model=model, nodes=list(model.nodes), stops=stops)
    return training.finished(grower, built, lines)


def grown_on(model: Model) -> int:
    """Return the rows that there were when a split last changed.

    Many small additions then add up, where each alone would never be enough.
    """
    rows = (model.training or {}).get("grown_on")
    return rows if type(rows) is int and rows > 0 else model.root.stats.size or 0


def with_age(record: Mapping[str, Any], old: Model) -> dict[str, Any]:
    """Add `grown_on` to the record of a tree that has kept its splits, unless it equals `rows`."""
    rest = {key: x for key, x in record.items() if key != "grown_on"}
    return rest | ({} if grown_on(old) in (0, record["rows"]) else {"grown_on": grown_on(old)})


def _usable(old: Model, training: Training) -> tuple[Model, set[int]]:
    """Cut what the new options rule out. Return the tree, and the leaves that must grow again."""
    start, held = training.grower.start.model, holds_pin(old)
    if start.root.split:
        if not splits_alike(start.root.split, old.root.split):
            return replace(old, root=start.root), {2, 3}
        old = replace(old, root=old.root._replace(pinned=True))
    cuts: dict[int, Node] = {}
    for number, node in enumerate(old.nodes, 1):
        if node.split and not suits(node.split, start.by_name.get(node.split.feature)):
            if number in held:
                raise OptionError(
                    f"Node {number} is pinned or leads to a pinned node, and it splits on "
                    f"{quoted(node.split.feature)} as it was read then. Unpin the node, or leave "
                    "that feature alone."
                )
            cuts[number] = as_leaf(node)
    base, cut = replace(old, root=grafted(old, cuts)), set(map(id, cuts.values()))
    return base, {number for number, node in enumerate(base.nodes, 1) if id(node) in cut}


def _lawful(model: Model, grower: Grower, options: Mapping[str, Any]) -> Model:
    """Cut a tree until, with the grower's rows in it, it keeps its constraints."""
    while grower.splitter.directions is not None and (
        cuts := splits_to_cut(counted_in(grower, model.root)[1].model, options)
    ):
        model = with_cuts(model, cuts)
    return model


def _changed_options(old: Model, before: Mapping[str, Any], training: Training) -> list[str]:
    """Name the options that ask for another kind of tree than the old one is."""
    options, name = training.learner.options, training.learner.name
    then, now = (recorded(TrainingOptions, x) for x in (before, options))
    changed = [key for key, x in now.items() if x != then.get(key) and key not in _OF_THE_DATA]
    if not holds_pin(old):
        limits = {"max_depth": old.depth, "max_leaves": old.leaves}
        changed += [key for key, size in limits.items() if size > now.get(key, size)]
    record = old.training or {}
    was = record.get("algorithm") if record.get("auto") else before.get("algorithm", "auto")
    named = [option(key, now[key]) for key in dict.fromkeys(changed)]
    return named + [option("algorithm", name)] * (was not in ("auto", name))


def _reused(before: Mapping[str, Any], anew: Mapping[str, Any]) -> list[str]:
    reused = recorded_options({key: x for key, x in before.items() if key not in anew}, ())
    named = [option(key, x) for key, x in reused.items()]
    return [f"Options from the old tree: {' '.join(named)}."] if named else []
