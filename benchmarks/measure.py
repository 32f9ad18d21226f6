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
) -> argparse.Namespace:
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=description)
    if needs_data:
        parser.add_argument("--data", type=Path, required=True, help="a folder that has accuracy/")
    if has_seed:
        parser.add_argument("--seed", type=int, help="deal the rows anew, by this seed")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts)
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


def versus(work: str, peer: str, ours: float, theirs: float, unit: str = "s") -> None:
    row(work, peer, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}", f"{theirs / ours:.2f}")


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


def made_up(rows: int) -> pl.DataFrame:
    """Ten number columns, ten text columns of 2 to 50 values, and a noisy yes-or-no target."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, rows)).round(4)
    codes = [rng.integers(0, size, rows) for size in (2, 3, 4, 5, 8, 12, 20, 30, 40, 50)]
    signal = x[0] + x[1] * x[2] + np.sin(3 * x[3]) + codes[3] % 2 + (codes[6] % 3 == 0) * x[4]
    words = pl.Series([f"val{code}" for code in range(50)])
    columns = {f"number{index}": cells for index, cells in enumerate(x)}
    columns |= {f"text{index}": words.gather(cells) for index, cells in enumerate(codes)}
    label = pl.Series(["no", "yes"]).gather((signal + rng.normal(0, 0.7, rows) > 0.5).astype(int))
    return pl.DataFrame(columns | {"label": label})


def to_pandas(frame: pl.DataFrame) -> Any:
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})
