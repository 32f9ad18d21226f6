"""dtree-export beside its peers, taking turns in one run, on two cores.

`--only sklearn_fit` times scikit-learn on the large table, which takes a minute.
"""

import io
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import m2cgen
import numpy as np
import polars as pl
from measure import (
    COMMAND,
    ROOT,
    function_in,
    heading,
    made_up,
    options,
    planted,
    printed,
    program,
    public_tables,
    race,
    to_pandas,
    versus,
)
from peers import lightgbm_tree, pipeline
from sklearn.metrics import roc_auc_score

import dtree_export as dt
from dtree_export.tables.read import read_table

ROWS, DEPTH, CORES = 1_000_000, 10, 2
PEERS = sys.executable, Path(__file__).with_name("peers.py")
LIGHTGBM = "LightGBM, one tree"
# Each side's library is imported before the clock starts.
FIRST_CALL = """
import sys, time, polars, {library}
from peers import lightgbm_tree
frame, start = polars.read_parquet(sys.argv[1]).rechunk(), time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


def whole(data: Path, scratch: Path) -> None:
    for table in (ROOT / "examples" / "lenses.txt", data / "accuracy" / "adult.csv"):
        leaves = dt.train(table).leaves
        ours = program(COMMAND, "train", table, "-o", scratch / "ours.py")
        theirs = program(*PEERS, "generated_code", table, scratch / "theirs.py", leaves)
        work = f"Whole command, `{table.name}` to `predict.py`"
        versus(work, "pandas + scikit-learn + m2cgen", *race(ours, theirs, rounds=9))


def _scores(held_out: pl.DataFrame, tree: dt.Tree, chances: Any, leaves: int) -> str:
    """Score our tree, and a peer's of so many leaves by its chances of a yes."""
    is_yes = (held_out["label"] == "yes").to_numpy()
    own = np.asarray(tree.predict_proba(held_out))[:, tree.classes.index("yes")]
    return " against ".join(
        f"{((each > 0.5) == is_yes).mean():.1%}, {roc_auc_score(is_yes, each):.3f}, {size:,}"
        for each, size in ((own, tree.leaves), (chances, leaves))
    )


def _beside_lightgbm(
    frame: pl.DataFrame, held_out: pl.DataFrame, convert: Callable[[pl.DataFrame], Any]
) -> str:
    booster, encoded = lightgbm_tree(convert(frame), DEPTH)
    chances = booster.predict(encoded(convert(held_out)))
    leaves = booster.dump_model()["tree_info"][0]["num_leaves"]
    return _scores(held_out, dt.train(convert(frame), max_depth=DEPTH), chances, leaves)


def fit(data: Path, scratch: Path) -> None:
    for table, make in (("", made_up), (", a planted tree", planted)):
        made, held_out = make(ROWS), make(ROWS // 5, seed=1)
        for kind, convert in (("polars", pl.DataFrame.clone), ("pandas", to_pandas)):
            frame = convert(made)
            jobs = partial(dt.train, frame, max_depth=DEPTH), partial(lightgbm_tree, frame, DEPTH)
            work = f"Fit to depth {DEPTH}, {ROWS:,} by 20{table}, {kind} frame"
            versus(work, LIGHTGBM, *race(*jobs), scores=_beside_lightgbm(made, held_out, convert))


def sklearn_fit(data: Path, scratch: Path) -> None:
    frame, held_out = to_pandas(made_up(ROWS)), made_up(ROWS // 5, seed=1)
    train, features = partial(dt.train, frame, max_depth=DEPTH), frame.iloc[:, :-1]
    (ours,), start = race(train), time.perf_counter()
    peer = pipeline(features, max_depth=DEPTH).fit(features, frame.iloc[:, -1])
    theirs = time.perf_counter() - start
    chances = peer.predict_proba(to_pandas(held_out).iloc[:, :-1])[:, 1]
    scores = _scores(held_out, train(), chances, peer[-1].get_n_leaves())
    work = f"Fit to depth {DEPTH}, {ROWS:,} by 20, pandas frame"
    versus(work, "scikit-learn, one-hot", ours, theirs, scores=scores)


def first_call(data: Path, scratch: Path) -> None:
    made_up(ROWS).write_parquet(path := scratch / "table.parquet")
    calls = {
        "dtree_export": f"dtree_export.train(frame, max_depth={DEPTH})",
        "lightgbm": f"lightgbm_tree(frame, {DEPTH})",
    }

    def seconds(library: str) -> float:
        script = FIRST_CALL.format(library=library, call=calls[library])
        return float(printed(sys.executable, "-c", script, path, folder=Path(__file__).parent))

    times = np.median([list(map(seconds, calls)) for _ in range(3)], axis=0)
    versus("The first such fit in a process, polars frame", LIGHTGBM, *times)


def from_csv(data: Path, scratch: Path) -> None:
    made_up(ROWS).write_csv(path := scratch / "table.csv")
    ours = program(COMMAND, "train", path, "--max-depth", DEPTH, "-o", scratch / "tree.json")
    peer = partial(program, *PEERS, "lightgbm_file", path, scratch / "tree.txt", DEPTH)
    own, usual, lean = race(ours, peer(), peer("sklearn", "pandas"), rounds=3)
    work = f"Whole command, a CSV file of {ROWS:,} by 21 to a saved tree of depth {DEPTH}"
    versus(work, "polars + LightGBM", own, usual)
    versus(work, "polars + LightGBM, with no scikit-learn or pandas for it to load", own, lean)


def cart(data: Path, scratch: Path) -> None:
    ours = theirs = 0.0
    for table in public_tables(data):
        frame = to_pandas(table.frame())
        features, target = frame.iloc[:, :-1], frame.iloc[:, -1]
        peer = pipeline(features, table.task == "regression")
        own = partial(dt.train, frame, algorithm="cart", task=table.task)
        times = race(own, partial(peer.fit, features, target), rounds=3)
        ours, theirs = ours + times[0], theirs + times[1]
    versus("Unpruned `cart`, all 42 tables", "scikit-learn, one-hot", ours, theirs)


def predict(data: Path, scratch: Path) -> None:
    frame = to_pandas(made_up(ROWS))
    features, known = frame.iloc[:, :-1], frame[:50_000]
    for name, ordinal in (("one-hot", False), ("ordinal", True)):
        peer = pipeline(features, ordinal=ordinal, max_depth=DEPTH)
        tree = dt.from_sklearn(peer.fit(known.iloc[:, :-1], known.iloc[:, -1]))
        times = race(partial(tree.predict, features), partial(peer.predict, features), rounds=3)
        work = f"`Tree.predict`, {ROWS:,} rows, the same tree of {tree.leaves} leaves"
        versus(work, f"scikit-learn, {name}", *times)


def _with_encoding(peer: Any, numbers: list[str]) -> Callable[[dict[str, Any]], Any]:
    """m2cgen's code, behind about the quickest one-hot step that plain Python allows."""
    score, labels = function_in(m2cgen.export_to_python(peer[-1]), "score"), list(peer.classes_)
    encoder, places, width = peer[0]["text"], [], 0
    for name, values in zip(encoder.feature_names_in_, encoder.categories_, strict=True):
        values = [value if value == value else None for value in values]
        places.append((name, {value: width + at for at, value in enumerate(values)}))
        width += len(values)

    def answer(cells: dict[str, Any]) -> Any:
        inputs = [0.0] * width
        for name, place in places:
            inputs[place[cells[name]]] = 1.0
        inputs += [cells[name] for name in numbers]
        shares = score(inputs)
        return labels[shares.index(max(shares))]

    return answer


def generated(data: Path, scratch: Path) -> None:
    frame = pl.read_csv(data / "accuracy" / "adult.csv")
    rows, pandas = frame[:, :-1].to_dicts(), to_pandas(frame)
    features = pandas.iloc[:, :-1]
    trees = dt.train(frame), dt.train(frame, max_leaves=64)
    pairs = [(f"{tree.leaves} leaves", tree, {"max_leaf_nodes": tree.leaves}) for tree in trees]
    pairs.append(("depth 8", dt.train(frame, algorithm="cart", max_depth=8), {"max_depth": 8}))
    for size, tree, limit in pairs:
        peer = pipeline(features, **limit).fit(features, pandas.iloc[:, -1])
        theirs = _with_encoding(peer, list(features.select_dtypes("number").columns))
        functions = function_in(tree.export(), "predict"), theirs
        times = race(
            *(lambda function=function: list(map(function, rows)) for function in functions)
        )
        work = f"Generated `predict(row)`, adult, {size}"
        versus(work, "m2cgen + encoding", *(1e6 * x / len(rows) for x in times), unit="µs")


def read(data: Path, scratch: Path) -> None:
    made_up(ROWS).write_csv(path := scratch / "table.csv")
    times = race(partial(read_table, path, {}), partial(pl.read_csv, path))
    versus(f"Read and type a CSV file, {ROWS:,} by 21", "bare `polars.read_csv`", *times)


def picture(data: Path, scratch: Path) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from sklearn.tree import plot_tree

    frame = to_pandas(pl.read_csv(data / "accuracy" / "adult.csv"))
    features = frame.iloc[:, :-1]
    peer = pipeline(features, max_leaf_nodes=30).fit(features, frame.iloc[:, -1])
    tree, names = dt.from_sklearn(peer), list(peer[0].get_feature_names_out())
    size = tree.plot()

    def theirs(form: str) -> None:
        figure = FigureCanvasAgg(Figure(size.get_size_inches(), size.dpi)).figure
        plot_tree(peer[-1], feature_names=names, class_names=True, filled=True, ax=figure.gca())
        figure.savefig(io.BytesIO(), format=form)

    for form in ("png", "svg"):
        times = race(partial(tree.save, scratch / f"tree.{form}"), partial(theirs, form))
        versus(f"Draw the same 30 leaves at the same size, {form.upper()}", "`plot_tree`", *times)


JOBS = whole, fit, sklearn_fit, first_call, from_csv, cart, predict, generated, read, picture
PARTS = {job.__name__: job for job in JOBS}


def main() -> None:
    # Both sides, and the programs that they start, size their thread pools by this.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    chosen = options(__doc__, tuple(PARTS), optional=("sklearn_fit",))
    heading("Work", "Peer", "Ours", "Theirs", "Times as fast", "Held-out accuracy, AUC, leaves")
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen.only:
            PARTS[name](chosen.data.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
