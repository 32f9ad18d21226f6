"""Runs SQL on a real database that lasts only as long as the check."""

import contextlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dtree_export.codegen.header import read_header
from dtree_export.codegen.targets.sql import Emitter
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.codegen.targets.sql_inline import is_certain
from dtree_export.codegen.targets.sql_select import is_jinja, unescape_jinja
from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Column, Value
from dtree_export.support.names import unused
from dtree_export.verify.runners import mariadb, postgres
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, Outcome, find
from dtree_export.verify.runners.sql_tables import (
    Query,
    Result,
    Table,
    csv_text,
    derived_tables,
    users_table,
)
from dtree_export.verify.table_rows import TableRow
from dtree_export.verify.test_rows import Row

# The database that runs each dialect. ANSI SQL runs on all that are installed.
ENGINES = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "mysql": "MariaDB",
    "spark": "Spark",
}
_MODULES = {"sqlite": "sqlite3", "duckdb": "duckdb", "spark": "pyspark"}


def require(engine: str) -> None:
    """Say so if a database is not installed."""
    if engine not in _MODULES:
        (postgres if engine == "postgres" else mariadb).programs()
    elif importlib.util.find_spec(module := _MODULES[engine]) is None:
        raise ToolchainError(
            f"Cannot run the code: {ENGINES[engine]} needs `pip install {module}`."
        )
    elif engine == "spark" and not os.getenv("JAVA_HOME"):
        find("java", "Spark needs Java 17 or later.")


def _installed() -> Iterator[str]:
    for engine in ENGINES:
        with contextlib.suppress(ToolchainError):
            require(engine)
            yield engine


class Runner(BaseRunner):
    def __init__(self, folder: Path, dialect: str | None = None) -> None:
        super().__init__(folder, dialect)
        self.is_ansi = dialect == "ansi"
        self.engines = list(_installed()) if self.is_ansi else [dialect or "sqlite"]
        self.title = ", ".join(ENGINES[engine] for engine in self.engines)

    def holds(self, feature: Column, row: Row) -> bool:
        if feature.name not in row:
            return False
        cell = row[feature.name]
        if "postgres" in self.engines and "\0" in str(cell):
            return False
        if not self.is_ansi:
            return True
        return super().holds(feature, row) and is_certain(self.rule(feature), cell)

    def handed(self, job: Job, row: TableRow) -> Row | None:
        if self.is_ansi:
            return super().handed(job, row)
        is_held = all(self.holds(feature, row.cells) for feature in job.emitter.model.used)
        return row.cells if is_held else None

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        first, *others = self.engines
        found = self._outcomes_on(first, jobs)
        for engine in others:
            rows = (row for job in jobs for row in job.all_rows)
            for row, one, other in zip(rows, found, self._outcomes_on(engine, jobs), strict=True):
                if one != other:
                    raise CodeFailure(
                        f"For {row!r}, {ENGINES[first]} gives {one.label!r} and "
                        f"{ENGINES[engine]} {other.label!r}."
                        if one.label != other.label
                        else f"For {row!r}, {ENGINES[first]} and {ENGINES[engine]} differ in the "
                        "leaf or the probabilities."
                    )
        return found

    def _outcomes_on(self, engine: str, jobs: Sequence[Job]) -> list[Outcome]:
        parts = [(n, *part) for n, job in enumerate(jobs) for part in self._tables(engine, job)]
        queries = [
            _query(engine, number, jobs[n].text, table, _select_of(jobs[n]))
            for number, (n, _, table) in enumerate(parts)
        ]
        outcomes = {}
        for (n, places, _), rows in zip(parts, self._results(engine, queries), strict=True):
            if isinstance(rows, str):
                raise CodeFailure(f"{ENGINES[engine]}: {rows}" if self.is_ansi else rows)
            if [row[0] for row in rows] != list(range(len(places))):
                raise CodeFailure("It did not give one answer for each row.")
            for place, row in zip(places, rows, strict=True):
                outcomes[n, place] = _outcome(engine, jobs[n], row[1:])
        return [outcomes[key] for key in sorted(outcomes)]

    def _tables(self, engine: str, job: Job) -> Iterator[tuple[Sequence[int], Table]]:
        """Yield each table with the places of its rows in the job's `all_rows`."""
        model = job.emitter.model
        rules = [model.rules[feature.name] for feature in model.used]
        if self.is_ansi:
            # A user's rows have been given the features' own types.
            yield from derived_tables(rules, job.all_rows, engine)
            return
        yield from derived_tables(rules, job.rows, engine)
        if rows := [row.cells for row in job.table]:
            places = range(len(job.rows), len(job.rows) + len(rows))
            yield places, users_table(rules, rows, job.table[0].is_text, engine)

    def answers(
        self, tasks: Sequence[tuple[str, Table]], engine: str | None = None
    ) -> list[list[Value | None] | str]:
        """Run each expression on its table, and return its answers or the database's error."""
        engine = engine or self.engines[0]
        queries = [_query(engine, n, text, table, None) for n, (text, table) in enumerate(tasks)]
        results = self._results(engine, queries)
        return [x if isinstance(x, str) else [answer for _, answer in x] for x in results]

    def _results(self, engine: str, queries: Sequence[Query]) -> list[Result]:
        """Return each query's rows in order, or its error."""
        require(engine)
        # A CASE tries its branches in turn.
        self.seconds += sum(len(x.text) * len(x.table.rows) / 50_000_000 for x in queries)
        if engine == "postgres":
            results = postgres.results(self, queries)
        elif engine == "mysql":
            results = mariadb.results(self, queries, mariadb.ANSI * self.is_ansi)
        else:
            results = self._embedded(engine, queries)
        return [x if isinstance(x, str) else sorted(x, key=lambda row: row[0]) for x in results]

    def _embedded(self, engine: str, queries: Sequence[Query]) -> list[Result]:
        tasks = []
        for number, (text, table, _) in enumerate(queries):
            name, types = f"table{number}", table.types
            if types is None and engine == "sqlite":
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
            names = list(map(DIALECTS[engine].column, [_order(table), *table.names]))
            task = {"table": name, "names": names, "types": types, "query": text}
            tasks.append(task | {"is_ansi": self.is_ansi})
        self.write("tasks.json", json.dumps(tasks))
        script = Path(__file__).with_name("embedded.py")
        self.call([sys.executable, "-P", str(script), _MODULES[engine]])
        results: list[Result] = json.loads((self.folder / "answers.json").read_bytes())
        return results


def _select_of(job: Job) -> Emitter | None:
    """Return the emitter of a whole SELECT, in the dialect that it was written for."""
    header = read_header(job.text)
    options = job.emitter.options if header is None else header[0]
    return Emitter(job.emitter.model, options) if options.table else None


def _order(table: Table) -> str:
    """Name the column of the rows' numbers."""
    return unused("n", {name.lower() for name in table.names})


def _query(engine: str, number: int, code: str, table: Table, select: Emitter | None) -> Query:
    """Use the code as documented, on a table that has the features' names."""
    quoted, order = DIALECTS[engine].column, _order(table)
    columns = [f"n AS {order}", *(f"c{i} AS {quoted(x)}" for i, x in enumerate(table.names))]
    source = f"(SELECT {', '.join(columns)} FROM table{number})"
    if engine == "sqlite":
        # A subquery of SQLite cannot have a column named "true". Its tables have the names.
        source = f"table{number}"
    if select is None:
        return Query(f"SELECT t.{order} AS n, {code}\nAS a0 FROM {source} AS t", table, 1)
    # The file may have been saved with CRLF, so the line's end is not looked at.
    before, found, after = code.partition(f"\nFROM {select.relation} AS t")
    if not found:
        raise CodeFailure(f"It does not read FROM {select.relation} AS t, as its header says.")
    if is_jinja(select.relation):
        before, after = unescape_jinja(before), unescape_jinja(after)
    scored = f"{before}\nFROM {source} AS t{after}".rstrip().removesuffix(";")
    answers = [f"scored.{quoted(name)} AS a{place}" for place, name in enumerate(select.added)]
    text = f"SELECT scored.{order} AS n, {', '.join(answers)} FROM (\n{scored}\n) AS scored"
    return Query(text, table, len(answers))


def _outcome(engine: str, job: Job, answers: list[Any]) -> Outcome:
    """Read any probabilities, any leaf, and the label."""
    *shares, label = answers
    leaf = shares.pop() if job.emitter.options.leaf else None
    is_coded = job.emitter.label_kind == "boolean" and not DIALECTS[engine].has_booleans
    label = bool(label) if is_coded and label in (0, 1) else label
    if job.emitter.label_kind == "number" and type(label) is int:
        # An exact decimal stands for its nearest double.
        label = float(label)
    return Outcome(label, tuple(pair for pair in enumerate(shares) if pair[1]), leaf=leaf)
