"""Training on a table that is larger than memory, and what a sample costs in accuracy."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from measure import COMMAND, heading, process, row

import dtree_export as dt

PIECE = 1_000_000
CAP = 2_000_000_000
SIZES = (None, 1_000_000, 100_000, 10_000)
RECIPES = (
    {"target": "plain"},
    {"target": "label"},
    {"target": "label", "max_leaves": 1000},
    {"target": "rare"},
)
TARGETS = {recipe["target"] for recipe in RECIPES}


def piece(seed: int) -> pl.DataFrame:
    """Four number and two text features, and two noisy targets: one even, and one very rare."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(4, PIECE)).round(3)
    kind, area = rng.integers(0, 5, PIECE), rng.integers(0, 20, PIECE)
    signal = x[0] + x[1] * x[2] + kind % 2 + (area % 3 == 0) * x[3]
    words, answers = pl.Series([f"v{code}" for code in range(20)]), pl.Series(["no", "yes"])
    is_rare = rng.random(PIECE) < 1 / (1 + np.exp(9.3 - signal))
    return pl.DataFrame(
        {
            **{f"number{index}": cells for index, cells in enumerate(x)},
            "kind": words.gather(kind),
            "area": words.gather(area),
            "rare": answers.gather(is_rare.astype(int)),
            "label": answers.gather((signal + rng.normal(0, 0.7, PIECE) > 0.5).astype(int)),
        }
    )


def table(folder: Path, seeds: range) -> Path:
    """Write a table, unless the folder has it from an earlier run."""
    path = folder / f"rows-{seeds.start}-to-{seeds.stop}-million.csv"
    if not path.exists():
        with (part := path.with_suffix(".part")).open("wb") as file:
            for seed in seeds:
                piece(seed).write_csv(file, include_header=seed == seeds.start)
        part.rename(path)
    return path


def capped(folder: Path) -> None:
    path = table(folder, range(50))
    heading("Command", "Rows", "File", "Cap", "Sample", "Time", "Memory")
    with tempfile.TemporaryDirectory() as scratch:
        limited = f'ulimit -v {CAP // 1024} && exec "$@"'
        train = [COMMAND, "train", path, "-o", "tree.json", "--threads", 2]
        start = time.perf_counter()
        memory = process("/bin/sh", "-c", limited, "sh", *train, folder=scratch)
        seconds = time.perf_counter() - start
        record = dt.load(Path(scratch, "tree.json")).to_dict()["training"]
    sizes = [f"{size / 1e6:,.0f} MB" for size in (path.stat().st_size, CAP, memory)]
    rows, sample = (f"{record[key]:,}" for key in ("rows", "sample"))
    row("`train TABLE`", rows, *sizes[:2], sample, f"{seconds:.0f} s", sizes[2])


def with_plain_target(path: Path) -> pl.DataFrame:
    """The other targets have a product of two features, which greedy growth finds only by luck."""
    rows = pl.read_csv(path)
    signal = rows["number0"] + (2 * rows["number1"]).sin() + rows["kind"].is_in(["v1", "v3"])
    noise = np.random.default_rng(rows.height).normal(0, 0.7, rows.height)
    return rows.with_columns(plain=signal + pl.Series(noise) > 0.5)


def accuracy(folder: Path) -> None:
    rows, new_rows = (with_plain_target(table(folder, x)) for x in (range(10), range(100, 102)))
    heading("Target", "Options", "Sample", "Leaves", "Accuracy", "AUC", "Log loss", "Time")
    for recipe in RECIPES:
        shown = f"`--max-leaves {recipe['max_leaves']}`" if "max_leaves" in recipe else ""
        for size in SIZES:
            own, start = rows.drop(TARGETS - {recipe["target"]}), time.perf_counter()
            tree = dt.train(own, sample=size or rows.height, **recipe)
            seconds, scores = time.perf_counter() - start, tree.evaluate(new_rows)
            figures = f"{scores.accuracy:.2%}", f"{scores.auc:.4f}", f"{scores.log_loss:#.4g}"
            sample = f"{size:,}" if size else "All"
            row(recipe["target"], shown, sample, tree.leaves, *figures, f"{seconds:.1f} s")


PARTS = {job.__name__: job for job in (capped, accuracy)}


def main() -> None:
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="keeps the tables, 2.4 GB")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        PARTS[name](given.folder.resolve())


if __name__ == "__main__":
    main()
