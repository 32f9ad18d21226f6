"""Held-out scores and sizes of trees, on each table's own five folds."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from measure import Public, heading, options, public_tables, row, to_pandas
from peers import pipeline
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score

import dtree_export as dt

Figures = dict[str, float]
# Takes the task, the training rows and the held-out rows.
Trainer = Callable[[str, pl.DataFrame, pl.DataFrame], Figures]
Results = dict[str, dict[str, Figures]]  # by trainer, and then by table

OURS = "dtree-export"
SMALL_ROWS, SMALL_SAMPLES, SMALL_HELD_OUT = 49, 5, 1000
COLUMNS = {
    "score": ("Score", ".4f"),
    "balanced": ("Balanced accuracy", ".4f"),
    "auc": ("AUC", ".4f"),
    "brier": ("Brier", ".4f"),
    "bias": ("Mean probability less the true rate", "+.4f"),
    "zeros": ("Rows given probability 0", ".4%"),
    "leaves": ("Leaves", ".1f"),
}


def class_figures(truth: Any, labels: Any, chances: Any, classes: list[Any]) -> Figures:
    """The AUC is one class against the rest, weighted by rows. The bias is the rarest class's."""
    is_true = np.array([[cell == label for label in classes] for cell in truth])
    rows = is_true.sum(axis=0)
    ranked = ((rows > 0) & (rows < len(truth))).nonzero()[0]
    areas = [roc_auc_score(is_true[:, at], chances[:, at]) for at in ranked]
    return {
        "score": accuracy_score(truth, labels),
        "balanced": balanced_accuracy_score(truth, labels),
        "auc": np.average(areas, weights=rows[ranked]),
        "brier": ((chances - is_true) ** 2).sum(axis=1).mean(),
        "bias": (chances - is_true)[:, rows.argmin()].mean(),
        # A class that training never met can have no probability, so its rows do not count.
        "zeros": (chances[is_true] == 0).mean(),
    }


def ours(task: str, known: pl.DataFrame, new: pl.DataFrame, **given: Any) -> Figures:
    tree = dt.train(known, task=task, **given)
    truth, labels = new[:, -1].to_list(), tree.predict(new[:, :-1])
    if task == "regression":
        return {"score": r2_score(truth, labels), "leaves": tree.leaves}
    chances = tree.predict_proba(new[:, :-1])
    return class_figures(truth, labels, chances, tree.classes) | {"leaves": tree.leaves}


def scikit_learn(task: str, known: pl.DataFrame, new: pl.DataFrame) -> Figures:
    features, held_out = to_pandas(known[:, :-1]), to_pandas(new[:, :-1])
    peer = pipeline(features, task == "regression").fit(features, known[:, -1].to_list())
    truth, labels = new[:, -1].to_list(), peer.predict(held_out)
    size = {"leaves": peer[-1].get_n_leaves()}
    if task == "regression":
        return {"score": r2_score(truth, labels)} | size
    return class_figures(truth, labels, peer.predict_proba(held_out), peer.classes_.tolist()) | size


def mean(parts: Iterable[Figures]) -> Figures:
    parts = list(parts)
    return {key: np.mean([part[key] for part in parts]) for key in parts[0]}


def by_folds(table: Public, seed: int | None) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    frame, folds = table.frame(), table.folds()
    if seed is not None:
        folds = np.random.default_rng(seed).permutation(folds)
    return [(frame.filter(folds != x), frame.filter(folds == x)) for x in np.unique(folds)]


def by_samples(table: Public, seed: int | None) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    frame, rng = table.frame(), np.random.default_rng(seed or 0)
    orders = (rng.permutation(len(frame)) for _ in range(SMALL_SAMPLES))
    return [(frame[x[:SMALL_ROWS]], frame[x[SMALL_ROWS:][:SMALL_HELD_OUT]]) for x in orders]


def run(tables: list[Public], trainers: Mapping[str, Trainer], deal: Callable[..., Any]) -> Results:
    results: Results = defaultdict(dict)
    for table in tables:
        parts = deal(table)
        for who, trainer in trainers.items():
            results[who][table.name] = mean(trainer(table.task, *part) for part in parts)
    return results


def recorded(path: Path, tables: list[Public]) -> Results:
    """Return the results of the peers that have one for each of these tables."""
    results: Results = defaultdict(dict)
    for line in csv.DictReader(path.read_text("utf-8").splitlines() if path.exists() else []):
        line.setdefault("score", line.get("accuracy"))
        figures = {key: float(line[key]) for key in COLUMNS if key in line}
        results[f"{line['peer']} (recorded)"][line["table"]] = figures
    names = {table.name for table in tables}
    return {
        who: {name: own[name] for name in names}
        for who, own in results.items()
        if names <= own.keys()
    }


def report(title: str, results: Results, keys: list[str], beside: str) -> None:
    """Print each table's figures beside one rival's, and then every trainer's means."""
    titles = [COLUMNS[key][0] for key in keys]

    def cells(figures: Figures) -> list[str]:
        return [format(figures[key], COLUMNS[key][1]) if key in figures else "" for key in keys]

    heading("Table", "Trainer", *titles)
    for name in results[OURS]:
        for who in filter(results.__contains__, (OURS, beside)):
            row(name, who, *cells(results[who][name]))
    heading(f"{len(results[OURS])} {title}", *titles)
    for who, tables in results.items():
        size = np.exp(np.mean([np.log(own["leaves"]) for own in tables.values()]))
        row(who, *cells(mean(tables.values()) | {"leaves": size}))


def main() -> None:
    given = options(__doc__, ("classification", "regression", "rare", "small"), has_seed=True)
    data, folds = given.data, partial(by_folds, seed=given.seed)

    def tables_of(task: str, folder: str = "accuracy") -> list[Public]:
        return [table for table in public_tables(data, folder) if table.task == task]

    def with_peers(tables: list[Public], trainers: dict[str, Trainer], name: str) -> Results:
        # The peers' results hold only for the folds that they were recorded on.
        peers = recorded(data / name, tables) if given.seed is None else {}
        return run(tables, {OURS: ours} | trainers, folds) | peers

    live = {"scikit-learn, default": scikit_learn}
    if "classification" in given.only:
        trainers = {"--goal label": partial(ours, goal="label")} | live
        results = with_peers(tables_of("classification"), trainers, "accuracy-peers.csv")
        keys = ["score", "auc", "zeros", "leaves"]
        report("classification tables", results, keys, "c50 (recorded)")
    if "regression" in given.only:
        results = with_peers(tables_of("regression"), live, "accuracy-peers.csv")
        report("regression tables", results, ["score", "leaves"], "rpart_cp0_minxerror (recorded)")
    if "rare" in given.only:
        trainers = {
            "--class-weight balanced": partial(ours, class_weight="balanced"),
            "--goal label": partial(ours, goal="label"),
        }
        tables = tables_of("classification", "rare-class")
        results = with_peers(tables, trainers, "rare-class-peers.csv")
        report("rare-class tables", results, list(COLUMNS), "--class-weight balanced")
    if "small" in given.only:
        trainers = {name: partial(ours, algorithm=name) for name in ("id3", "compact")}
        samples = partial(by_samples, seed=given.seed)
        results = run(tables_of("classification"), {OURS: ours} | trainers, samples)
        report(f"tables, on samples of {SMALL_ROWS} rows", results, ["score", "leaves"], "id3")


if __name__ == "__main__":
    main()
