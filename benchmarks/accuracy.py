"""Held-out score and size of the default tree, on each table's own five folds."""

import csv
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from measure import Public, heading, options, public_tables, row, to_pandas
from peers import pipeline
from sklearn.metrics import accuracy_score, r2_score

import dtree_export as dt

OURS, LIVE = "dtree-export", "scikit-learn, default"


def scores(table: Public) -> Iterator[tuple[str, float, int]]:
    """Yield each trainer's score and leaves on each fold."""
    frame, folds = table.frame(), table.folds()
    regression = table.task == "regression"
    score = r2_score if regression else accuracy_score
    pandas = to_pandas(frame)
    for fold in np.unique(folds):
        known, new = frame.filter(folds != fold), frame.filter(folds == fold)
        truth = new[:, -1].to_list()
        tree = dt.train(known, task="regression" if regression else None)
        yield OURS, score(truth, tree.predict(new[:, :-1])), tree.leaves
        features, target = pandas.iloc[:, :-1], pandas.iloc[:, -1]
        peer = pipeline(features, regression).fit(features[folds != fold], target[folds != fold])
        yield LIVE, score(truth, peer.predict(features[folds == fold])), peer[-1].get_n_leaves()


def main() -> None:
    data = options(__doc__).data
    tables = {table.name: table for table in public_tables(data)}
    results = defaultdict(lambda: defaultdict(list))
    with (data / "accuracy-peers.csv").open(encoding="utf-8") as file:
        for line in csv.DictReader(file):
            figures = float(line["score"]), float(line["leaves"])
            results[f"{line['peer']} (recorded)"][line["table"]].append(figures)
    heading("Table", "Score", "Leaves", "C5.0 or rpart: score", "Leaves")
    for name, table in tables.items():
        for trainer, *figures in scores(table):
            results[trainer][name].append(figures)
        peer = "rpart_cp0_minxerror" if table.task == "regression" else "c50"
        pairs = [np.mean(results[who][name], axis=0) for who in (OURS, f"{peer} (recorded)")]
        row(name, *(text for score, size in pairs for text in (f"{score:.4f}", f"{size:.1f}")))
    for task in ("classification", "regression"):
        names = [name for name, table in tables.items() if table.task == task]
        heading(f"{len(names)} {task} tables", "Mean score", "Geometric-mean leaves", "Times ours")
        ours = None
        for trainer in dict.fromkeys([OURS, LIVE, *results]):
            if all(name in results[trainer] for name in names):
                score, leaves = np.array([np.mean(results[trainer][n], axis=0) for n in names]).T
                size = np.exp(np.log(leaves).mean())
                ours = ours or size
                row(trainer, f"{score.mean():.4f}", f"{size:.1f}", f"{size / ours:.1f}")


if __name__ == "__main__":
    main()
