"""A throwaway PostgreSQL server, on a temporary folder and a socket within it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Value, as_text
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, started
from dtree_export.verify.runners.sql_tables import Table

# The type that a user would declare for a CSV column whose cells all fit a pattern.
_CSV_TYPES = {
    "integer": r"[-+]?(0|[1-9][0-9]{0,8})",
    "bigint": r"[-+]?(0|[1-9][0-9]{0,17})",
    "numeric": r"[-+]?((0|[1-9][0-9]*)([.][0-9]*)?|[.][0-9]+)(e[-+]?[0-9]{1,2})?",
    "boolean": "t|f|true|false|y|n|yes|no",
}
_START_SECONDS = 60
# Debian keeps the server's programs off PATH.
_DEBIAN = Path("/usr/lib/postgresql")


def answers(
    runner: BaseRunner, queries: Sequence[tuple[str, Table]]
) -> list[list[Value | None] | str]:
    """Load each query's table, and return its answers or its error."""
    script = []
    for number, (query, table) in enumerate(queries):
        types, rows = table.types, table.rows
        if types is None:
            # COPY takes a CSV file's empty cell for NULL.
            rows = [[cell or None for cell in row] for row in rows]
            types = [_declared_type(column) for column in zip(*rows, strict=True)]
        columns = "".join(f", c{place} {kind}" for place, kind in enumerate(types))
        gathered = f"SELECT json_agg(prediction ORDER BY n) FROM ({query}) AS answers"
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


def _declared_type(cells: Sequence[Value | None]) -> str:
    texts = {str(cell).strip(" ").lower() for cell in cells if cell is not None}
    fitting = (
        kind
        for kind, pattern in _CSV_TYPES.items()
        if texts and all(re.fullmatch(pattern, text) for text in texts)
    )
    return next(fitting, "text")


def _copied(cell: Value | None) -> str:
    if cell is None:
        return "\\N"
    if not isinstance(cell, str):
        return as_text(cell) if isinstance(cell, bool) else repr(cell)
    return cell.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")


def _programs() -> Path:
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
    programs = _programs()
    # PGHOST, PGSERVICE and the like would lead to the user's own database.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    env["PGCLIENTENCODING"] = "UTF8"
    with tempfile.TemporaryDirectory(prefix="dtree-pg-") as folder:
        owner: dict[str, Any] = {"cwd": folder, "env": env} | _unprivileged(folder)
        where = ["-h", folder, "-U", "verify", "-d", "postgres"]
        initdb = [str(programs / "initdb"), "data", "-U", "verify", "-A", "trust", "-N"]
        try:
            runner.call([*initdb, "-E", "UTF8", "--locale=C"], **owner)
        except CodeFailure as failure:
            raise ToolchainError(f"Cannot start PostgreSQL: {failure}") from None
        settings = ["-D", "data", "-k", folder, "-h", "", "-F", "-c", "jit=off"]
        log = Path(folder, "log")
        with (
            log.open("wb") as stream,
            started([str(programs / "postgres"), *settings], stderr=stream, **owner) as process,
        ):
            try:
                _await(process, log)
                psql = [str(programs / "psql"), *where, "-XAtq", "-v", "ON_ERROR_STOP=1"]
                yield lambda script: runner.call(psql, script, env=env)
            finally:
                # Asked to quit, it also ends its workers and frees its shared memory.
                process.send_signal(signal.SIGQUIT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_START_SECONDS)


def _unprivileged(folder: str) -> dict[str, Any]:
    """PostgreSQL will not run as root, so root hands the folder to `nobody`."""
    if os.name != "posix" or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _await(process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while "ready to accept" not in (said := log.read_text(errors="replace")):
        if process.poll() is not None or time.monotonic() > deadline:
            raise ToolchainError(f"Cannot start PostgreSQL: {said.strip()}")
        time.sleep(0.02)
