"""A script that runs queries on SQLite, DuckDB or Spark, in memory and in the current folder.

It reads tasks.json and a JSON Lines file for each table, and writes answers.json.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Task = dict[str, Any]
_TYPES = {"string": "STRING", "number": "DOUBLE", "boolean": "BOOLEAN"}


def _columns(task: Task) -> dict[str, str]:
    return {"n": "BIGINT"} | {f"c{i}": _TYPES[k] for i, k in enumerate(task["kinds"].values())}


def _sqlite(tasks: list[Task]) -> Iterator[Any]:
    import sqlite3

    database = sqlite3.connect(":memory:")
    for task in tasks:
        table, names = task["table"], list(task["kinds"]) or ["n"]
        # Columns with no type keep each value as it is given.
        database.execute(f"CREATE TABLE {table} ({', '.join(names)})")
        with Path(f"{table}.jsonl").open() as lines:
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
            database.executemany(insert, ([*json.loads(x).values()][-len(names) :] for x in lines))
        yield from database.execute(task["query"])


def _duckdb(tasks: list[Task]) -> Iterator[Any]:
    import duckdb

    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for task in tasks:
        table = task["table"]
        source = f"read_json('{table}.jsonl', columns = {_columns(task)})"
        database.execute(f"CREATE TABLE {table} AS FROM {source}")
        yield from database.execute(task["query"]).fetchall()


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
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.catalogImplementation": "in-memory",
    }
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def _spark(tasks: list[Task]) -> Iterator[Any]:
    spark = spark_session()
    for task in tasks:
        schema = ", ".join(f"{name} {kind}" for name, kind in _columns(task).items())
        table = spark.read.json(f"{task['table']}.jsonl", schema, mode="FAILFAST")
        table.coalesce(1).createTempView(task["table"])
        yield from spark.sql(task["query"]).collect()
    spark.stop()


def main(module: str) -> None:
    run = {"sqlite3": _sqlite, "duckdb": _duckdb, "pyspark": _spark}[module]
    # What Spark says as it starts would bury the one message that matters.
    complaints = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        answers = [row[0] for row in run(json.loads(Path("tasks.json").read_bytes()))]
    except Exception as error:
        # Each database has errors of its own, and its message says more than a traceback would.
        with complaints:
            complaints.write(f"{type(error).__name__}: {error}")
        sys.exit(1)
    Path("answers.json").write_text(json.dumps(answers, default=float))


if __name__ == "__main__":
    main(sys.argv[1])
