"""A script that runs queries on SQLite, DuckDB or Spark, in memory and in the current folder.

It reads tasks.json and a CSV or JSON Lines file for each table. It writes answers.json, which
has each task's rows or the database's error. A query gives each row's number first.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Task = dict[str, Any]
# Loads a task's table and runs its query.
Database = Callable[[Task], list[Any]]


def _columns(task: Task) -> dict[str, str]:
    return {"n": "BIGINT"} | {f"c{place}": kind for place, kind in enumerate(task["types"])}


def _sqlite() -> Database:
    import sqlite3

    database = sqlite3.connect(":memory:")

    def run(task: Task) -> list[Any]:
        table = task["table"]
        columns = list(map(" ".join, zip(task["names"], ["", *task["types"]], strict=True)))
        database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        with Path(f"{table}.jsonl").open() as lines:
            rows = ([*json.loads(line).values()] for line in lines)
            marks = ", ".join("?" * len(columns))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        return database.execute(task["query"]).fetchall()

    return run


def _duckdb() -> Database:
    import duckdb

    database = duckdb.connect(config={"autoinstall_known_extensions": False})

    def run(task: Task) -> list[Any]:
        table = task["table"]
        if task["types"] is None:
            layout = "header = true, delim = ',', quote = '\"', escape = '\"'"
            # With a sample, a late marker in a column of numbers would stop the load.
            source = f"read_csv('{table}.csv', {layout}, sample_size = -1)"
        else:
            types = (f"{name}: $type${kind}$type$" for name, kind in _columns(task).items())
            source = f"read_json('{table}.jsonl', columns = {{{', '.join(types)}}})"
        database.execute(f"CREATE TABLE {table} AS FROM {source}")
        return database.execute(task["query"]).fetchall()

    return run


def spark_session() -> Any:
    """Start Spark in local mode, with its files in the current folder."""
    # The user's own settings might name a cluster or a metastore.
    for name in [name for name in os.environ if name.startswith(("SPARK_", "PYSPARK_", "HADOOP_"))]:
        del os.environ[name]
    here = str(Path.cwd())
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_CONF_DIR=here, TMPDIR=here)
    from pyspark.sql import SparkSession

    settings: dict[str, Any] = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": "-Djava.io.tmpdir=. -XX:TieredStopAtLevel=1",
        "spark.sql.shuffle.partitions": "2",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.catalogImplementation": "in-memory",
        # Compiling a query takes several times as long as interpreting it on these few rows.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def _spark() -> Database:
    spark = spark_session()

    def run(task: Task) -> list[Any]:
        name = task["table"]
        if task["types"] is None:
            layout = {"header": True, "multiLine": True, "escape": '"'}
            table = spark.read.csv(f"{name}.csv", inferSchema=True, **layout)
        else:
            schema = ", ".join(map(" ".join, _columns(task).items()))
            table = spark.read.json(f"{name}.jsonl", schema, mode="FAILFAST")
        table.createTempView(name)
        spark.conf.set("spark.sql.ansi.doubleQuotedIdentifiers", task["is_ansi"])
        return list(spark.sql(task["query"]).collect())

    return run


def _result(database: Database, task: Task) -> list[Any] | str:
    try:
        return database(task)
    except Exception as error:
        # Each database has errors of its own, and its message says more than a traceback would.
        lines = f"{type(error).__name__}: {error}".splitlines()
        return "\n".join(line[:200] for line in lines[:20])


def main(module: str) -> None:
    start = {"sqlite3": _sqlite, "duckdb": _duckdb, "pyspark": _spark}[module]
    # What Spark says as it starts would bury the one message that matters.
    complaints = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        database = start()
    except Exception as error:
        with complaints:
            complaints.write(f"{type(error).__name__}: {error}")
        sys.exit(1)
    results = [_result(database, task) for task in json.loads(Path("tasks.json").read_bytes())]
    Path("answers.json").write_text(json.dumps(results, default=float))


if __name__ == "__main__":
    main(sys.argv[1])
