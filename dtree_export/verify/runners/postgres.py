"""A throwaway PostgreSQL server, on a temporary folder and a socket within it."""

import contextlib
import json
import os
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
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, started

_TYPES = {"string": "text", "number": "float8", "boolean": "boolean"}
_START_SECONDS = 60
# Debian keeps the server's programs off PATH.
_DEBIAN = Path("/usr/lib/postgresql")


def answers(runner: BaseRunner, jobs: Sequence[Job], queries: list[str]) -> list[Value | None]:
    """Load each job's table, and return the answers of all the queries."""
    script = []
    for number, (job, query) in enumerate(zip(jobs, queries, strict=True)):
        used = job.emitter.model.used
        columns = "".join(f", c{i} {_TYPES[feature.kind]}" for i, feature in enumerate(used))
        script += [
            f"CREATE TABLE job{number} (n bigint{columns});",
            f"COPY job{number} FROM STDIN;",
        ]
        for n, row in enumerate(job.rows):
            script.append("\t".join([str(n), *(_copied(row[feature.name]) for feature in used)]))
        script += [
            "\\.",
            f"SELECT coalesce(to_json(prediction), 'null') FROM ({query}) AS answers;",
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
