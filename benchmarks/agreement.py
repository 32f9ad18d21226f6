"""Counts the rows on which generated code differs from its tree, in every language.

    python benchmarks/agreement.py --data FOLDER

It trains a default tree on each table of FOLDER/accuracy/, and runs each export on the raw cells
of every row of that table and on the rows that `verify` derives. It exits with 1 if any differs or
cannot run. Bare code gets each row tidied. The last column counts rows that only a table command
can tidy, that no field can hold, or that rounding to a 32-bit float moves across a threshold.
"""

import argparse
import json
import math
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import dtree_export as dt
from dtree_export.codegen.generate import honoured, prepared
from dtree_export.codegen.header import text_of
from dtree_export.codegen.options import DIALECTS, CodeOptions
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.codegen.targets.xlsx_book import workbook
from dtree_export.verify.runners.base import Job
from dtree_export.verify.table_rows import TableRow, table_rows
from dtree_export.verify.test_rows import derived_rows
from dtree_export.verify.verdict import verify_jobs


class Form(NamedTuple):
    """One way to write a tree and to run it."""

    language: str
    options: CodeOptions
    environment: dict[str, str]
    # The most rows of each table to run, spread evenly through it.
    most_rows: int = sys.maxsize
    # The most leaves times classes for which the code has probabilities.
    most_shares: int = sys.maxsize


def forms() -> dict[str, Form]:
    found = {}
    for language in LANGUAGES:
        if language != "sql":
            found[language] = Form(language, {}, {})
        if "bare" in honoured(language):
            found[f"{language}-bare"] = Form(language, {"bare": True}, {})
    # One process holds all the trees, which its usual heap cannot.
    found["micropython"] = Form("python", {"bare": True}, {"PYTHON": "micropython -X heapsize=64M"})
    # A simulated chip has 128 KB of flash, for the code and for a few hundred rows at a time.
    found["avr"] = Form("c", {"bare": True}, {"CC": "avr-gcc"}, most_rows=300, most_shares=1000)
    for dialect in DIALECTS:
        found[dialect] = Form("sql", {"dialect": dialect}, {})
        found[f"{dialect}-select"] = Form("sql", {"dialect": dialect, "table": "t"}, {})
    return found


Trained = tuple[str, dt.Tree, list[TableRow]]


def train_all(folder: Path, names: list[str]) -> Iterator[Trained]:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    for name in names or index:
        path, facts = folder / f"{name}.csv", index[name]
        tree = dt.train(path, task=facts["task"], categorical=facts["categorical"])
        rows = list(table_rows(tree.model, path, {}))
        print(f"{name}: {tree.leaves:,} leaves, {len(rows):,} rows", file=sys.stderr)
        yield name, tree, rows


def job(tree: dt.Tree, rows: list[TableRow], form: Form, name: str) -> Job:
    """The code has every function that its form can have."""
    has_extras = form.language != "sql" or "table" in form.options
    has_room = 0 < tree.leaves * len(tree.classes) <= form.most_shares
    wanted = {"name": name, "proba": has_extras and has_room, "leaf": has_extras}
    options = {key: x for key, x in wanted.items() if key in honoured(form.language)}
    options |= form.options
    emitter = prepared(tree.model, form.language, options)
    spread = rows[:: math.ceil(len(rows) / form.most_rows)]
    if form.language == "xlsx":
        text = text_of(workbook(tree.model, options))
    else:
        text = tree.export(form.language, **options)
    return Job(emitter, text, derived_rows(tree.model, emitter.options), spread)


def check(trained: list[Trained], target: str, form: Form) -> bool:
    """Print one line of the table, and say whether all agreed."""
    try:
        jobs = [job(tree, rows, form, f"tree{n}") for n, (_, tree, rows) in enumerate(trained)]
        with mock.patch.dict(os.environ, form.environment):
            verdicts = verify_jobs(jobs)
    except dt.DtreeError as error:
        print(f"{target:<16}{error}", flush=True)
        return False
    rows = sum(verdict.rows for verdict in verdicts)
    mismatches = sum(verdict.mismatches for verdict in verdicts)
    ran = sum(verdict.failure is None for verdict in verdicts)
    untidy = sum(verdict.untidy + verdict.left_out for verdict in verdicts)
    print(f"{target:<16}{ran:>7}{rows:>12,}{mismatches:>12,}{untidy:>12,}", flush=True)
    for (name, _, _), verdict in zip(trained, verdicts, strict=True):
        if not verdict.ok or verdict.untidy:
            print(f"{name}: {verdict}", file=sys.stderr)
            if verdict.failure:
                break
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--tables", nargs="+", default=[], help="default: all")
    parser.add_argument("--languages", nargs="+", default=[*forms()], choices=[*forms()])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dt.DtreeWarning)
    trained = list(train_all(arguments.data / "accuracy", arguments.tables))
    print(f"{len(trained)} tables, {sum(len(rows) for _, _, rows in trained):,} rows of data")
    print(f"{'language':<16}{'trees':>7}{'rows run':>12}{'mismatches':>12}{'excused':>12}")
    agreed = [check(trained, target, forms()[target]) for target in arguments.languages]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
