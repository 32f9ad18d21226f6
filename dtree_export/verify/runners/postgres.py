"""A throwaway PostgreSQL server, on a temporary folder and a socket within it."""

import contextlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Value, as_text
from dtree_export.verify.runners.base import BaseRunner, CodeFailure
from dtree_export.verify.runners.servers import private_folder, serving
from dtree_export.verify.runners.sql_tables import Query, Result, as_loaded

# Debian keeps the server's programs off PATH.
_DEBIAN = Path("/usr/lib/postgresql")


def results(runner: BaseRunner, queries: Sequence[Query]) -> list[Result]:
    """Load each query's table, and return its rows or its error."""
    script = []
    for number, query in enumerate(queries):
        types, rows = as_loaded(query.table, {})
        columns = "".join(f", c{place} {kind}" for place, kind in enumerate(types))
        # A function such as json_build_array takes at most 100 arguments.
        cells = "(SELECT json_agg(value) FROM json_each(to_json(result)))"
        gathered = f"SELECT to_json(array_agg({cells})) FROM ({query.text}) AS result"
        script += [
            f"CREATE TABLE table{number} (n bigint{columns});",
            f"COPY table{number} FROM STDIN;",
            *("\t".join([str(n), *map(_copied, row)]) for n, row in enumerate(rows)),
            "\\.",
            "\\set ON_ERROR_STOP off",
            # As one literal, a faulty query cannot run on into the next.
            "SELECT '" + gathered.replace("'", "''") + "' \\gexec",
            "\\if :ERROR",
            "SELECT to_json(:'LAST_ERROR_MESSAGE'::text);",
            "\\endif",
            "\\set ON_ERROR_STOP on",
        ]
    with server(runner) as psql:
        printed = psql("\n".join(script) + "\n")
    return [json.loads(line) for line in printed.split("\n") if line]


def _copied(cell: Value | None) -> str:
    if cell is None:
        return "\\N"
    if not isinstance(cell, str):
        return as_text(cell) if isinstance(cell, bool) else repr(cell)
    return cell.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")


def programs() -> Path:
    found = [Path(path).resolve() for path in [shutil.which("initdb")] if path]
    found += sorted(_DEBIAN.glob("*/bin/initdb"), reverse=True)
    for initdb in found:
        if all(shutil.which(name, path=initdb.parent) for name in ("postgres", "psql")):
            return initdb.parent
    raise ToolchainError(
        "Cannot run the code: PostgreSQL's initdb, postgres and psql are not on PATH. "
        "Install its server."
    )


@contextlib.contextmanager
def server(runner: BaseRunner) -> Iterator[Callable[[str], str]]:
    """Yield a function that runs a script on a new server, and returns what it printed."""
    found = programs()
    with private_folder("PG") as owner:
        folder, env = owner["cwd"], owner["env"] | {"PGCLIENTENCODING": "UTF8"}
        initdb = [str(found / "initdb"), "data", "-U", "verify", "-A", "trust", "-N"]
        try:
            runner.call([*initdb, "-E", "UTF8", "--locale=C"], **owner)
        except CodeFailure as failure:
            raise ToolchainError(f"Cannot start PostgreSQL: {failure}") from None
        settings = ["-D", "data", "-k", folder, "-h", "", "-F", "-c", "jit=off"]
        where = ["-h", folder, "-U", "verify", "-d", "postgres"]
        psql = [str(found / "psql"), *where, "-XAtq", "-v", "ON_ERROR_STOP=1"]
        with serving("PostgreSQL", [str(found / "postgres"), *settings], "ready to accept", owner):
            yield lambda script: runner.call(psql, script, env=env)
