"""Counts the rows on which generated code differs from its tree, in every language.

    python benchmarks/agreement.py --data FOLDER

It trains a default tree on each table of FOLDER/accuracy/, and runs each export on the raw cells
of every row of that table and on the rows that `verify` derives. It exits with 1 if any differs or
cannot run. The last column counts rows that only a table command can tidy, or no field can hold.
"""

import argparse
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import dtree_export as dt
from dtree_export.codegen.generate import emitter_for
from dtree_export.codegen.header import Settings
from dtree_export.codegen.options import DIALECTS
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.verify.runners.base import Job
from dtree_export.verify.table_rows import TableRow, table_rows
from dtree_export.verify.test_rows import derived_rows
from dtree_export.verify.verdict import verify_jobs

TARGETS = [*(language for language in LANGUAGES if language != "sql"), *DIALECTS]
Trained = tuple[str, dt.Tree, list[TableRow]]


def train_all(folder: Path, names: list[str]) -> Iterator[Trained]:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    for name in names or index:
        path, facts = folder / f"{name}.csv", index[name]
        tree = dt.train(path, task=facts["task"], categorical=facts["categorical"])
        rows = list(table_rows(tree.model, path, {}))
        print(f"{name}: {tree.leaves:,} leaves, {len(rows):,} rows", file=sys.stderr)
        yield name, tree, rows


def job(tree: dt.Tree, rows: list[TableRow], target: str, name: str) -> Job:
    if target in DIALECTS:
        options = Settings("sql", dialect=target)
    else:
        options = Settings(target, proba=bool(tree.classes), name=name)
    text = tree.export(options.language, proba=options.proba, dialect=options.dialect, name=name)
    return Job(
        emitter_for(tree.model, options, None), text, derived_rows(tree.model, options), rows
    )


def check(trained: list[Trained], target: str) -> bool:
    """Print one line of the table, and say whether all agreed."""
    try:
        jobs = [job(tree, rows, target, f"tree{n}") for n, (_, tree, rows) in enumerate(trained)]
        verdicts = verify_jobs(jobs)
    except dt.DtreeError as error:
        print(f"{target:<12}{error}", flush=True)
        return False
    rows = sum(verdict.rows for verdict in verdicts)
    mismatches = sum(verdict.mismatches for verdict in verdicts)
    ran = sum(verdict.failure is None for verdict in verdicts)
    untidy = sum(verdict.untidy + verdict.left_out for verdict in verdicts)
    print(f"{target:<12}{ran:>7}{rows:>12,}{mismatches:>12,}{untidy:>12,}", flush=True)
    for (name, _, _), verdict in zip(trained, verdicts, strict=True):
        if not verdict.ok:
            print(f"{name}: {verdict}", file=sys.stderr)
            if verdict.failure:
                break
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--tables", nargs="+", default=[], help="default: all")
    parser.add_argument("--languages", nargs="+", default=TARGETS, choices=TARGETS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dt.DtreeWarning)
    trained = list(train_all(arguments.data / "accuracy", arguments.tables))
    print(f"{len(trained)} tables, {sum(len(rows) for _, _, rows in trained):,} rows of data")
    print(f"{'language':<12}{'trees':>7}{'rows run':>12}{'mismatches':>12}{'too untidy':>12}")
    agreed = [check(trained, target) for target in arguments.languages]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
