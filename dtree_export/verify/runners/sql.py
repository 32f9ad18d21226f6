"""Runs SQL on a real database that lasts only as long as the check."""

import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from dtree_export.codegen.targets.sql_dialects import DIALECTS, Dialect
from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Column, Value
from dtree_export.verify.runners import postgres
from dtree_export.verify.runners.base import BaseRunner, Job, Outcome, find
from dtree_export.verify.test_rows import Row

_MODULES = {"sqlite": "sqlite3", "duckdb": "duckdb", "spark": "pyspark"}


class Runner(BaseRunner):
    """Job N has a table `jobN`, with a row number `n` and the columns `c0`, `c1`, ..."""

    def __init__(self, folder: Path, dialect: str | None = None) -> None:
        super().__init__(folder, dialect)
        self.rules = DIALECTS[dialect or "sqlite"]
        self.title = self.rules.title

    def holds(self, feature: Column, row: Row) -> bool:
        if feature.name not in row:
            return False
        cell = row[feature.name]
        if self.rules.is_dynamic and (isinstance(cell, str) or feature.kind == "string"):
            return True
        return super().holds(feature, row) and not (
            self.dialect == "postgres" and "\0" in str(cell)
        )

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        # A flat CASE tries its branches in turn.
        self.seconds += sum(len(job.text) * len(job.rows) / 50_000_000 for job in jobs)
        queries = [_query(self.rules, number, job) for number, job in enumerate(jobs)]
        if self.dialect == "postgres":
            answers = postgres.answers(self, jobs, queries)
        else:
            answers = self._embedded(jobs, queries)
        # SQLite has only 0 and 1 for booleans.
        is_coded = [
            self.rules.is_dynamic and job.emitter.label_kind == "boolean"
            for job in jobs
            for _ in job.rows
        ]
        return [
            Outcome(bool(answer) if coded and answer in (0, 1) else answer)
            for answer, coded in zip(answers, is_coded, strict=False)
        ]

    def _embedded(self, jobs: Sequence[Job], queries: list[str]) -> list[Value | None]:
        module = _MODULES[self.dialect or "sqlite"]
        if importlib.util.find_spec(module) is None:
            raise ToolchainError(f"Cannot run the code: {self.title} needs `pip install {module}`.")
        if self.dialect == "spark" and not os.getenv("JAVA_HOME"):
            find("java", "Spark needs Java 17 or later.")
        tasks = []
        for number, (job, query) in enumerate(zip(jobs, queries, strict=True)):
            used = job.emitter.model.used
            records = (
                {"n": n} | {f"c{i}": row[f.name] for i, f in enumerate(used)}
                for n, row in enumerate(job.rows)
            )
            self.write(f"job{number}.jsonl", "".join(json.dumps(r) + "\n" for r in records))
            kinds = {self.rules.name(feature.name): feature.kind for feature in used}
            tasks.append({"table": f"job{number}", "kinds": kinds, "query": query})
        self.write("tasks.json", json.dumps(tasks))
        self.call([sys.executable, "-P", str(Path(__file__).with_name("embedded.py")), module])
        answers: list[Value | None] = json.loads((self.folder / "answers.json").read_bytes())
        return answers


def _query(rules: Dialect, number: int, job: Job) -> str:
    """The documented query, over a table that has the features' names."""
    used = job.emitter.model.used
    if rules.is_dynamic:
        # A subquery of SQLite cannot have a column named "true". Its tables have the names.
        return f"SELECT {job.text}\nAS prediction FROM job{number}"
    order = "n"
    while rules.identity(order) in {rules.identity(feature.name) for feature in used}:
        order += "n"
    columns = [f"n AS {order}", *(f"c{i} AS {rules.name(f.name)}" for i, f in enumerate(used))]
    table = f"(SELECT {', '.join(columns)} FROM job{number})"
    return f"SELECT {job.text}\nAS prediction FROM {table} AS t ORDER BY t.{order}"
