"""What `train --from` changes, and what it finds, beside a fresh tree and scikit-learn's."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from measure import Public, heading, options, public_tables, row, to_pandas
from peers import pipeline
from sklearn.metrics import accuracy_score, r2_score

import dtree_export as dt
from dtree_export.training.renew.edits import counterparts

FROM, FRESH, REFIT = "`train --from`", "A fresh `train`", "`refit`"
PEER, SMALL_PEER = "scikit-learn, default", "scikit-learn, as many leaves as ours"
# A table of more rows varies little, and runs on its first fold only.
LARGE = 10_000

Figures = Iterator[tuple[tuple[str, str], float]]


def few_more(
    old_rows: pl.DataFrame, known: pl.DataFrame, new: pl.DataFrame, fresh: dt.Tree, task: Any
) -> Figures:
    """Yield whether any split changed, and the share of held-out labels that did."""
    old = dt.train(old_rows, task=task)
    for name, tree in ((FROM, dt.train(known, from_=old)), (FRESH, fresh)):
        yield ("same splits", name), tree.model.splits == old.model.splits
        if not task:
            yield ("labels", name), np.mean(np.not_equal(tree.predict(new), old.predict(new)))
    before, after, unseen = map(to_pandas, (old_rows, known, new))
    for name, leaves in ((PEER, None), (SMALL_PEER, max(old.leaves, 2))):
        # One encoder serves both fits, so that their splits can be compared.
        peer = pipeline(after.iloc[:, :-1], bool(task))
        encode, tree = peer[:-1].fit(after.iloc[:, :-1]), peer[-1].set_params(max_leaf_nodes=leaves)
        rules, labels = [], []
        for rows in (before, after):
            tree.fit(encode.transform(rows.iloc[:, :-1]), rows.iloc[:, -1])
            rules.append((tree.tree_.feature.tolist(), tree.tree_.threshold.tolist()))
            labels.append(tree.predict(encode.transform(unseen.iloc[:, :-1])))
        yield ("same splits", name), rules[0] == rules[1]
        if not task:
            yield ("labels", name), np.mean(labels[0] != labels[1])


def from_half(known: pl.DataFrame, new: pl.DataFrame, fresh: dt.Tree, task: Any) -> Figures:
    """Yield each tree's held-out score and leaves."""
    old = dt.train(known[: len(known) // 2], task=task)
    for name, tree in (
        (FROM, dt.train(known, from_=old)),
        (FRESH, fresh),
        (REFIT, old.refit(known)),
    ):
        yield ("score", name), (r2_score if task else accuracy_score)(new[:, -1], tree.predict(new))
        yield ("leaves", name), np.log(tree.leaves)


def planted(known: pl.DataFrame, new: pl.DataFrame, old: dt.Tree, task: Any) -> Figures:
    """Give part of the largest leaf another answer. Yield whether that is learnt, and no more."""
    both, target = pl.concat([known, new]), known.columns[-1]
    stops, is_known = old.apply(both), np.arange(len(both)) < len(known)
    number = np.bincount(stops[is_known]).argmax()
    leaf, in_leaf = old.model.nodes[number - 1], stops == number
    for name in np.random.default_rng(0).permutation(old.features):
        cells, own = both[name], both[name].filter(in_leaf).drop_nulls()
        if own.is_empty():
            continue
        test = cells > own.median() if cells.dtype.is_numeric() else cells == own.mode().min()
        in_rule = in_leaf & test.fill_null(False).to_numpy()
        if 0.25 <= in_rule.sum() / in_leaf.sum() <= 0.75 and in_rule[~is_known].any():
            break
    else:
        return
    if task:
        shift = 2 * both[target].std()
        answer = pl.col(target) + shift
    else:
        other = next(label for label in old.classes if label != leaf.prediction)
        answer = pl.lit(other).cast(both[target].dtype)
    both = both.with_columns(
        pl.when(pl.Series(in_rule)).then(answer).otherwise(target).alias(target)
    )
    known, new = both.filter(is_known), both.filter(in_rule & ~is_known)
    for name, tree in ((FROM, dt.train(known, from_=old)), (FRESH, dt.train(known, task=task))):
        said = np.array(tree.predict(new))
        is_right = said > leaf.prediction + shift / 2 if task else said == other
        yield ("found", name), np.mean(is_right)
        pairs = counterparts(old.model.root, tree.model.root)
        yield ("rest", name), all(is_alike or node is leaf for node, _, is_alike in pairs)


def measure(table: Public) -> dict[tuple[str, str], list[float]]:
    frame, folds = table.frame(), table.folds()
    task = "regression" if table.task == "regression" else None
    found = defaultdict(list)
    for fold in np.unique(folds)[: 1 if len(frame) > LARGE else None]:
        known, new = frame.filter(folds != fold), frame.filter(folds == fold)
        known = known[np.random.default_rng(fold).permutation(len(known))]
        fresh = dt.train(known, task=task)
        for key, figure in (
            *few_more(known[: round(len(known) / 1.02)], known, new, fresh, task),
            *from_half(known, new, fresh, task),
            *planted(known, new, fresh, task),
        ):
            found[key].append(float(figure))
    return found


def main() -> None:
    means = defaultdict(list)
    heading(
        "Table",
        "2% more: same splits",
        "Labels changed",
        "From half, less fresh",
        "Planted: found",
        "Rest stays",
    )
    for table in public_tables(options(__doc__).data):
        own = {key: np.mean(figures) for key, figures in measure(table).items()}
        own["gap", FROM] = own["score", FROM] - own["score", FRESH]
        for key, mean in own.items():
            means[key].append(mean)
        keys = ("same splits", "labels", "gap", "found", "rest")
        row(table.name, *(f"{own[key, FROM]:.2%}" if (key, FROM) in own else "-" for key in keys))
    heading(
        "With 2% more rows",
        "Labels changed",
        "Worst table",
        "Runs with no split changed",
        "Tables with none in any run",
    )
    for name in (FROM, FRESH, PEER, SMALL_PEER):
        labels, same = means["labels", name], means["same splits", name]
        row(
            name,
            f"{np.mean(labels):.2%}",
            f"{max(labels):.1%}",
            f"{np.mean(same):.0%}",
            f"{same.count(1)} of {len(same)}",
        )
    heading("From a tree of half the rows", "Mean score", "Worst table, against fresh", "Leaves")
    for name in (FROM, FRESH, REFIT):
        scores, leaves = means["score", name], np.exp(np.mean(means["leaves", name]))
        worst = min(np.subtract(scores, means["score", FRESH]))
        row(name, f"{np.mean(scores):.2%}", f"{100 * worst:.1f}", f"{leaves:.1f}")
    heading(
        f"A planted rule, on {len(means['found', FROM])} tables",
        "Its held-out rows that get its answer",
        "Runs in which the rest stays",
    )
    for name in (FROM, FRESH):
        row(name, *(f"{np.mean(means[key, name]):.0%}" for key in ("found", "rest")))


if __name__ == "__main__":
    main()
