"""Time and memory of each command, on small and large inputs."""

import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from measure import COMMAND, ROOT, heading, made_up, options, process, program, race, row

import dtree_export as dt

ROWS = 1_000_000
# TREE and OTHER are two trees, and OLD is a default one from most of the TABLE. PART is the table's
# first tenth. TREE.py and TREE.pmml are exported beforehand.
VIEWS = (
    "validate TREE",
    "show TREE",
    "show TREE --rules",
    "show TREE --importance",
    "validate TREE.pmml",
    "plot TREE -o out.html",
    "plot TREE -o out.png",
    "diff TREE OTHER",
)
CODE = (
    "export TREE -o out.py",
    "export TREE -o out.py --bare",
    "export TREE -o out.h --bare",
    "export TREE -o out.rs --bare",
    "export TREE -o out.go --proba --leaf --package scoring",
    "export TREE -o out.ts",
    "export TREE -o out.cjs",
    "export TREE -o out.cs",
    "export TREE -o out.sql --dialect postgres",
    "export TREE -o out.sql --dialect mysql --table loans --proba --leaf",
    "export TREE -o out.xlsx",
    "export TREE -o out.pmml",
    "export TREE -o TREE.py --check",
    "verify TREE TREE.py",
)
SCORING = (
    "predict TREE TABLE -o out.csv",
    "predict TREE TABLE --explain --leaf -o out.csv",
    "predict TREE PART -o out.xlsx",
    "evaluate TREE TABLE",
    "evaluate TREE TABLE --by-leaf",
    "plot TREE --data TABLE -o out.html",
    "diff TREE OTHER --data TABLE",
)
TRAINING = (
    "train TABLE",
    "train TABLE --threads 1",
    "train TABLE --sample TENTH",
    "train TABLE --holdout 0.3 --cost no=5 --decreasing NUMBER",
    "train PART --sizes",
    "train TABLE --from OLD",
    "refit TREE TABLE",
    "refit OLD TABLE --split SPLIT",
)


@cache
def inputs(scratch: Path) -> list[dict[str, str]]:
    """Write the small and the large inputs, and return what each word stands for in them."""
    small = pl.read_csv(ROOT / "examples" / "loans.csv", infer_schema=False)
    large = made_up(ROWS)
    for size, frame in (("small", small), ("large", large)):
        (folder := scratch / size).mkdir()
        frame.write_csv(folder / "TABLE")
        frame[: frame.height // 10].write_csv(folder / "PART")
        frame[: frame.height * 19 // 20].write_csv(folder / "MOST")
        dt.train(folder / "MOST").save(folder / "OLD", to="json")
    for name, depth, leaves in (("TREE", None, 10_000), ("OTHER", 1, 9_000)):
        dt.train(scratch / "small/TABLE", max_depth=depth).save(scratch / "small" / name, to="json")
        tree = dt.train(large[: ROWS * 3 // 25], algorithm="cart", max_leaves=leaves)
        tree.save(scratch / "large" / name, to="json")
    return [
        {"TENTH": str(frame.height // 10), "NUMBER": number, "SPLIT": f"2: {number} <= {cut}"}
        for frame, number, cut in ((small, "income", 40_000), (large, "number0", -1))
    ]


def commands(jobs: tuple[str, ...], scratch: Path) -> None:
    meanings, baseline = inputs(scratch), import_time()
    folders = scratch / "small", scratch / "large"
    heading("Command", "Small", "Share of that import", "Large", "Large: memory")
    for job in jobs:
        small, large = ([COMMAND, *(own.get(x, x) for x in job.split())] for own in meanings)
        for name in (word for word in job.split() if word.startswith("TREE.")):
            for path in (folder / name for folder in folders if not (folder / name).exists()):
                dt.load(path.with_name("TREE")).save(path)
        (quick,) = race(program(*small, folder=folders[0]), rounds=3)
        slow, memory = once(*large, folder=folders[1], ok=(0, 1) if "diff" in job else (0,))
        row(f"`{job}`", f"{quick:.2f} s", f"{quick / baseline:.0%}", slow, memory)
        for path in scratch.glob("*/out.*"):
            path.unlink()


@cache
def import_time() -> float:
    (seconds,) = race(program(sys.executable, "-c", "import sklearn.tree"), rounds=3)
    print(f"\n`import sklearn.tree` takes {seconds:.2f} s.")
    return seconds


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


GROUPS = {"views": VIEWS, "code": CODE, "scoring": SCORING, "training": TRAINING}
PARTS = {name: partial(commands, jobs) for name, jobs in GROUPS.items()}
PARTS |= {"growth": growth, "shapes": shapes}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in options(__doc__, tuple(PARTS), needs_data=False).only:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()
