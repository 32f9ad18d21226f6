"""dtree-export beside its peers, taking turns in one run."""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import m2cgen
import polars as pl
from measure import (
    COMMAND,
    ROOT,
    function_in,
    heading,
    made_up,
    options,
    program,
    public_tables,
    race,
    to_pandas,
    versus,
)
from peers import lightgbm_tree, pipeline

import dtree_export as dt
from dtree_export.tables.read import read_table

ROWS, DEPTH = 1_000_000, 10


def whole(data: Path, scratch: Path) -> None:
    for table in (ROOT / "examples" / "lenses.txt", data / "accuracy" / "adult.csv"):
        script, leaves = Path(__file__).with_name("peers.py"), dt.train(table).leaves
        ours = program(COMMAND, "train", table, "-o", scratch / "ours.py")
        theirs = program(sys.executable, script, table, scratch / "theirs.py", leaves)
        work = f"Whole command, `{table.name}` to `predict.py`"
        versus(work, "pandas + scikit-learn + m2cgen", *race(ours, theirs, rounds=9))


def fit(data: Path, scratch: Path) -> None:
    polars = made_up(ROWS)
    pandas = to_pandas(polars)
    for kind, frame in (("polars", polars), ("pandas", pandas)):
        jobs = partial(dt.train, frame, max_depth=DEPTH), partial(lightgbm_tree, frame, DEPTH)
        ours, theirs = race(*jobs)
        work = f"Fit to depth {DEPTH}, {ROWS:,} by 20, {kind} frame"
        versus(work, "LightGBM, one tree", ours, theirs)
    features, start = pandas.iloc[:, :-1], time.perf_counter()
    pipeline(features, max_depth=DEPTH).fit(features, pandas.iloc[:, -1])
    versus(work, "scikit-learn, one-hot", ours, time.perf_counter() - start)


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
    for tree in (dt.train(frame), dt.train(frame, max_leaves=64)):
        peer = pipeline(features, max_leaf_nodes=tree.leaves).fit(features, pandas.iloc[:, -1])
        theirs = _with_encoding(peer, list(features.select_dtypes("number").columns))
        functions = function_in(tree.export(), "predict"), theirs
        times = race(
            *(lambda function=function: list(map(function, rows)) for function in functions)
        )
        work = f"Generated `predict(row)`, adult, {tree.leaves} leaves"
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


PARTS = {job.__name__: job for job in (whole, fit, cart, predict, generated, read, picture)}


def main() -> None:
    chosen = options(__doc__, tuple(PARTS))
    heading("Work", "Peer", "Ours", "Theirs", "Times as fast")
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen.only:
            PARTS[name](chosen.data.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
