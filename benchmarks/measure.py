"""What the benchmarks share: their options, their clocks and their tables."""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).parent / "dtree-export")
# An installed program has its bytecode cached.
_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


def options(
    description: str | None,
    parts: tuple[str, ...] = (),
    needs_data: bool = True,
    has_seed: bool = False,
    optional: tuple[str, ...] = (),
) -> argparse.Namespace:
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=description)
    if needs_data:
        parser.add_argument("--data", type=Path, required=True, help="a folder that has accuracy/")
    if has_seed:
        parser.add_argument("--seed", type=int, help="deal the rows anew, by this seed")
    if parts:
        usual = [part for part in parts if part not in optional]
        parser.add_argument("--only", nargs="+", choices=parts, default=usual)
    return parser.parse_args()


def race(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Return each job's median seconds. They take turns, after one round to warm up."""
    times = np.empty((rounds + 1, len(jobs)))
    for turn in range(rounds + 1):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[turn, index] = time.perf_counter() - start
    return list(np.median(times[1:], axis=0))


def process(*command: object, folder: Path | str | None = None, ok: tuple[int, ...] = (0,)) -> int:
    """Run a program to its end, and return its peak memory in bytes."""
    # A child's peak starts from its parent's, so a small process stands between.
    launcher = (
        "import os, sys; child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
        "_, status, usage = os.wait4(child, 0);"
        "print(f'\\n{os.waitstatus_to_exitcode(status)} {usage.ru_maxrss}', file=sys.stderr)"
    )
    report = _run([sys.executable, "-S", "-c", launcher, *command], folder).stderr
    status, kilobytes = map(int, report.split()[-2:])
    if status not in ok:
        raise RuntimeError(report)
    return kilobytes * 1024


def program(*command: object, folder: Path | str | None = None) -> Callable[[], None]:
    """Return a job that runs a program. It may exit with 1, which `diff` does."""

    def job() -> None:
        done = _run(list(command), folder)
        if done.returncode > 1 or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr)

    return job


def printed(*command: object, folder: Path | str | None = None) -> str:
    """Run a program, and return its standard output."""
    return subprocess.check_output(list(map(str, command)), cwd=folder, env=_ENVIRONMENT, text=True)


def _run(command: list[object], folder: Path | str | None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=_ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def function_in(source: str, name: str) -> Any:
    """Run generated Python, and return one of its functions."""
    names: dict[str, Any] = {}
    exec(source, names)
    return names[name]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def versus(
    work: str, peer: str, ours: float, theirs: float, unit: str = "s", scores: str = ""
) -> None:
    row(work, peer, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}", f"{theirs / ours:.2f}", scores)


@dataclass(frozen=True)
class Public:
    """One of the accuracy tables. Its target is its last column."""

    name: str
    path: Path
    task: str
    categorical: list[str]

    def frame(self) -> pl.DataFrame:
        text = dict.fromkeys(self.categorical, pl.String)
        return pl.read_csv(self.path, schema_overrides=text, infer_schema_length=None)

    def folds(self) -> Any:
        return np.loadtxt(self.path.with_suffix(".folds"), dtype=int)


def public_tables(data: Path, folder: str = "accuracy") -> Iterator[Public]:
    index = json.loads((data / folder / "index.json").read_text(encoding="utf-8"))
    for name, facts in index.items():
        yield Public(name, data / folder / f"{name}.csv", facts["task"], facts["categorical"])


_TEXT_SIZES = (2, 3, 4, 5, 8, 12, 20, 30, 40, 50)


def made_up(rows: int, seed: int = 0) -> pl.DataFrame:
    """Ten number columns, ten text columns of 2 to 50 values, and a noisy yes-or-no target."""
    rng = np.random.default_rng(seed)
    x, codes = _features(rng, rows)
    signal = x[0] + x[1] * x[2] + np.sin(3 * x[3]) + codes[3] % 2 + (codes[6] % 3 == 0) * x[4]
    return _frame(x, codes, signal + rng.normal(0, 0.7, rows) > 0.5)


def planted(rows: int, seed: int = 0, depth: int = 9, noise: float = 0.1) -> pl.DataFrame:
    """The same columns, labelled by a full random tree, with a share of the labels then flipped.

    The tree is the same for every seed. No path uses a column twice, so no leaf is empty.
    """
    rng, shape = np.random.default_rng(seed), np.random.default_rng(depth)
    x, codes = _features(rng, rows)
    cells, node = np.vstack([x, codes]), np.zeros(rows, int)
    unused = np.ones((1, len(cells)), bool)  # (nodes, columns)
    for _ in range(depth):
        nodes = len(unused)
        column = (shape.random(unused.shape) * unused).argmax(axis=1)
        threshold = shape.uniform(-0.5, 0.5, nodes)
        # Each of a text column's values goes the other way from its neighbour in a pair.
        goes_right = shape.integers(0, 2, (nodes, 25)).repeat(2, axis=1) ^ np.arange(50) % 2
        cell = cells[column[node], np.arange(rows)]
        is_number = column[node] < len(x)
        by_value = goes_right[node, np.where(is_number, 0, cell).astype(int)]
        node = 2 * node + np.where(is_number, cell > threshold[node], by_value)
        unused[np.arange(nodes), column] = False
        unused = unused.repeat(2, axis=0)
    labels = shape.random(2**depth) < 0.5
    return _frame(x, codes, labels[node] ^ (rng.random(rows) < noise))


def _features(rng: np.random.Generator, rows: int) -> tuple[Any, list[Any]]:
    x = rng.normal(size=(10, rows)).round(4)
    return x, [rng.integers(0, size, rows) for size in _TEXT_SIZES]


def _frame(x: Any, codes: list[Any], is_yes: Any) -> pl.DataFrame:
    words = pl.Series([f"val{code}" for code in range(50)])
    columns = {f"number{index}": cells for index, cells in enumerate(x)}
    columns |= {f"text{index}": words.gather(cells) for index, cells in enumerate(codes)}
    return pl.DataFrame(columns | {"label": pl.Series(["no", "yes"]).gather(is_yes.astype(int))})


def to_pandas(frame: pl.DataFrame) -> Any:
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})
