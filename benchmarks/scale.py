"""Time and memory of each command, on small and large inputs."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from measure import COMMAND, ROOT, heading, made_up, options, process, program, race, row

import dtree_export as dt

ROWS = 1_000_000
JOBS = (
    "validate TREE",
    "show TREE",
    "show TREE --rules",
    "export TREE -o out.py",
    "export TREE -o out.sql --dialect postgres",
    "plot TREE -o out.html",
    "plot TREE -o out.png",
    "diff TREE OTHER",
    "verify TREE out.py",
    "predict TREE TABLE -o out.csv",
    "predict TREE TABLE --explain -o out.csv",
    "evaluate TREE TABLE",
    "train TABLE",
)


def commands(scratch: Path) -> None:
    small, frame = ROOT / "examples" / "loans.csv", made_up(ROWS)
    frame.write_csv(scratch / "large.csv")
    dt.train(small).save(scratch / "small.json")
    dt.train(small, max_depth=1).save(scratch / "small-other.json")
    dt.train(frame[:120_000], algorithm="cart", max_leaves=10_000).save(scratch / "large.json")
    dt.train(frame[:120_000], algorithm="cart", max_leaves=9_000).save(scratch / "large-other.json")
    (baseline,) = race(program(sys.executable, "-c", "import sklearn.tree"))
    print(f"\n`import sklearn.tree` takes {baseline:.2f} s.")
    heading("Command", "Small", "Share of that import", "Large", "Large: memory")
    for job in JOBS:
        runs = []
        for size, table in (("small", small), ("large", "large.csv")):
            names = {"TREE": f"{size}.json", "OTHER": f"{size}-other.json", "TABLE": table}
            runs.append(
                [
                    COMMAND,
                    *(
                        names.get(word, word)
                        for word in job.replace("out.", f"{size}-out.").split()
                    ),
                ]
            )
        (quick,) = race(program(*runs[0], folder=scratch))
        slow, memory = once(*runs[1], folder=scratch, ok=(0, 1))
        row(f"`{job}`", f"{quick:.2f} s", f"{quick / baseline:.0%}", slow, memory)


def once(*command: object, **options: object) -> tuple[str, str]:
    start = time.perf_counter()
    memory = process(*command, **options)
    return f"{time.perf_counter() - start:.1f} s", f"{memory / 1e6:,.0f} MB"


def growth(scratch: Path) -> None:
    heading("Command", "Rows", "File", "Time", "Memory")
    for rows in (ROWS, 10 * ROWS):
        made_up(rows).write_csv(path := scratch / "table.csv")
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        for job in (
            "train table.csv --max-depth 10",
            "train table.csv -o tree.json",
            "predict tree.json table.csv",
        ):
            row(f"`{job}`", f"{rows:,}", size, *once(COMMAND, *job.split(), folder=scratch))


def shapes(scratch: Path) -> None:
    rng = np.random.default_rng(0)

    def wide(columns: int) -> pl.DataFrame:
        x = rng.random((2000, columns))
        return pl.DataFrame(x).with_columns(y=x[:, 0] + x[:, 1] + rng.random(2000) > 1.5)

    def values(count: int) -> pl.DataFrame:
        codes, x = rng.integers(0, count, 10 * count), rng.random(10 * count)
        label = codes % 2 + x + rng.random(len(x)) > 1.5
        return pl.DataFrame({"x": x, "shop": pl.Series(codes).cast(pl.String), "y": label})

    def classes(count: int) -> pl.DataFrame:
        x = rng.random((100 * count, 10))
        label = (x[:, 0] * count + rng.normal(0, 0.3, len(x))).clip(0, count - 1).astype(int)
        return pl.DataFrame(x).with_columns(y=pl.Series(label).cast(pl.String))

    heading("Shape", "Cells", "`train` from a frame", "For a million cells")
    for name, make, full in (
        ("columns", wide, 5000),
        ("values", values, 50_000),
        ("classes", classes, 500),
    ):
        for size in (full // 5, full):
            frame = make(size)
            (seconds,) = race(partial(dt.train, frame), rounds=1)
            cells = frame.height * frame.width
            row(
                f"{size:,} {name}",
                f"{cells:,}",
                f"{seconds:.2f} s",
                f"{1e6 * seconds / cells:.2f} s",
            )


PARTS = {job.__name__: job for job in (commands, growth, shapes)}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in options(__doc__, tuple(PARTS), needs_data=False).only:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()
