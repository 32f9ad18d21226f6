"""Runs SQL on a real database that lasts only as long as the check."""

import importlib.util
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Column, Value
from dtree_export.verify.runners import postgres
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, Outcome, find
from dtree_export.verify.runners.sql_tables import Table, csv_text, derived_tables, users_table
from dtree_export.verify.table_rows import TableRow
from dtree_export.verify.test_rows import Row

_MODULES = {"sqlite": "sqlite3", "duckdb": "duckdb", "spark": "pyspark"}


class Runner(BaseRunner):
    """Query N has a table `tableN`, with a row number `n` and the columns `c0`, `c1`, ..."""

    def __init__(self, folder: Path, dialect: str | None = None) -> None:
        super().__init__(folder, dialect)
        self.rules = DIALECTS[dialect or "sqlite"]
        self.title = self.rules.title

    def holds(self, feature: Column, row: Row) -> bool:
        if feature.name not in row:
            return False
        return not (self.dialect == "postgres" and "\0" in str(row[feature.name]))

    def handed(self, job: Job, row: TableRow) -> Row | None:
        is_held = all(self.holds(feature, row.cells) for feature in job.emitter.model.used)
        return row.cells if is_held else None

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        parts = [(n, *part) for n, job in enumerate(jobs) for part in self._tables(job)]
        results = self.answers([(jobs[n].text, table) for n, _, table in parts])
        outcomes = {}
        for (n, places, _), answers in zip(parts, results, strict=True):
            if isinstance(answers, str):
                raise CodeFailure(answers)
            if len(answers) != len(places):
                raise CodeFailure("It did not give one answer for each row.")
            # SQLite has only 0 and 1 for booleans.
            is_coded = self.rules.is_boolean is None and jobs[n].emitter.label_kind == "boolean"
            for place, answer in zip(places, answers, strict=True):
                label = bool(answer) if is_coded and answer in (0, 1) else answer
                outcomes[n, place] = Outcome(label)
        return [outcomes[key] for key in sorted(outcomes)]

    def _tables(self, job: Job) -> Iterator[tuple[Sequence[int], Table]]:
        """Yield each table with the places of its rows in the job's `all_rows`."""
        model, dialect = job.emitter.model, self.rules.name
        rules = [model.rules[feature.name] for feature in model.used]
        yield from derived_tables(rules, job.rows, dialect)
        if rows := [row.cells for row in job.table]:
            places = range(len(job.rows), len(job.rows) + len(rows))
            yield places, users_table(rules, rows, job.table[0].is_text, dialect)

    def answers(self, tasks: Sequence[tuple[str, Table]]) -> list[list[Value | None] | str]:
        """Run each expression on its table, and return its answers or the database's error."""
        # A CASE tries its branches in turn.
        self.seconds += sum(len(text) * len(table.rows) / 50_000_000 for text, table in tasks)
        queries = [(self._query(n, text, table), table) for n, (text, table) in enumerate(tasks)]
        if self.dialect == "postgres":
            return postgres.answers(self, queries)
        return self._embedded(queries)

    def _query(self, number: int, expression: str, table: Table) -> str:
        """The documented query, over a table that has the features' names."""
        rules = self.rules
        if rules.name == "sqlite":
            # A subquery of SQLite cannot have a column named "true". Its tables have the names.
            return f"SELECT {expression}\nAS prediction FROM table{number}"
        order = "n"
        while rules.identity(order) in map(rules.identity, table.names):
            order += "n"
        columns = [f"c{i} AS {rules.column(name)}" for i, name in enumerate(table.names)]
        source = f"(SELECT {', '.join([f'n AS {order}', *columns])} FROM table{number})"
        return f"SELECT {expression}\nAS prediction, t.{order} AS n FROM {source} AS t"

    def _embedded(self, queries: list[tuple[str, Table]]) -> list[list[Value | None] | str]:
        module = _MODULES[self.rules.name]
        if importlib.util.find_spec(module) is None:
            raise ToolchainError(f"Cannot run the code: {self.title} needs `pip install {module}`.")
        if self.dialect == "spark" and not os.getenv("JAVA_HOME"):
            find("java", "Spark needs Java 17 or later.")
        tasks = []
        for number, (query, table) in enumerate(queries):
            name, types = f"table{number}", table.types
            if types is None and self.rules.name == "sqlite":
                # As `.import --csv` declares them.
                types = ["TEXT"] * len(table.names)
            if types is None:
                self.write(f"{name}.csv", csv_text(table))
            else:
                records = (
                    {"n": n} | {f"c{i}": cell for i, cell in enumerate(row)}
                    for n, row in enumerate(table.rows)
                )
                self.write(f"{name}.jsonl", "".join(json.dumps(r) + "\n" for r in records))
            names = list(map(self.rules.column, table.names))
            tasks.append({"table": name, "names": names, "types": types, "query": query})
        self.write("tasks.json", json.dumps(tasks))
        self.call([sys.executable, "-P", str(Path(__file__).with_name("embedded.py")), module])
        saved = (self.folder / "answers.json").read_bytes()
        results: list[list[Value | None] | str] = json.loads(saved)
        return results
