"""A throwaway MariaDB server, on a temporary folder and a socket within it."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from dtree_export.errors import ToolchainError
from dtree_export.model.columns import Value
from dtree_export.verify.runners.base import BaseRunner
from dtree_export.verify.runners.servers import private_folder, serving
from dtree_export.verify.runners.sql_tables import Query, Result, as_loaded

# What standard SQL asks for.
ANSI = "SET sql_mode = 'ANSI,STRICT_ALL_TABLES', collation_connection = utf8mb4_nopad_bin;"
_CSV_TYPES = {"numeric": "double", "boolean": "text"}
_ROWS_AT_ONCE = 1000
_SETTINGS = [
    "--skip-networking",
    "--skip-grant-tables",
    "--innodb=OFF",
    "--default-storage-engine=MyISAM",
    "--max-allowed-packet=1G",
    "--thread-stack=8M",
    # Its usual collation ignores letter case, accents and trailing spaces.
    "--character-set-server=utf8mb4",
]
# Storing the answers, as a dbt model does, makes an error of each warning.
_TRY = """DELIMITER //
BEGIN NOT ATOMIC
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    GET DIAGNOSTICS CONDITION 1 @said = MESSAGE_TEXT;
    SELECT json_quote(@said);
  END;
  EXECUTE IMMEDIATE {store};
  SELECT json_array({columns}) FROM result{number};
END //
DELIMITER ;
SELECT 'end';"""


def results(runner: BaseRunner, queries: Sequence[Query], setup: str = "") -> list[Result]:
    """Load each query's table, and return its rows or its error."""
    script = [setup]
    for number, query in enumerate(queries):
        types, rows = as_loaded(query.table, _CSV_TYPES)
        columns = "".join(f", c{place} {kind}" for place, kind in enumerate(types))
        script.append(f"CREATE TABLE table{number} (n bigint{columns});")
        values = [f"({', '.join(map(_literal, [n, *row]))})" for n, row in enumerate(rows)]
        for start, end in pairwise(range(0, len(values) + _ROWS_AT_ONCE, _ROWS_AT_ONCE)):
            script.append(f"INSERT INTO table{number} VALUES {', '.join(values[start:end])};")
        # As one literal, a faulty query cannot run on into the next.
        store = _literal(f"CREATE TABLE result{number} AS {query.text}")
        answers = ", ".join(["n", *(f"a{place}" for place in range(query.answers))])
        script.append(_TRY.format(store=store, columns=answers, number=number))
    with server(runner) as client:
        printed = client("\n".join(script) + "\n")
    found: list[Result] = []
    for part in printed.split("end\n")[:-1]:
        lines = [json.loads(line) for line in part.split("\n") if line]
        found.append(lines[0] if lines and isinstance(lines[0], str) else lines)
    return found


def _literal(cell: Value | None) -> str:
    if isinstance(cell, str):
        return f"_utf8mb4 X'{cell.encode(errors='surrogateescape').hex()}'"
    if isinstance(cell, float):
        return f"{cell:.17e}"
    return "NULL" if cell is None else str(int(cell))


def programs() -> tuple[str, str]:
    """Return the server and its client."""
    # Debian keeps the server off most users' PATH, beside the client's folder.
    client = shutil.which("mariadb")
    beside = [str(Path(client).parent.with_name("sbin"))] if client else []
    found = shutil.which("mariadbd", path=os.pathsep.join([*os.get_exec_path(), *beside]))
    if client is None or found is None:
        raise ToolchainError(
            "Cannot run the code: mariadbd and mariadb are not on PATH. Install MariaDB's server."
        )
    return str(Path(found).absolute()), str(Path(client).absolute())


@contextlib.contextmanager
def server(runner: BaseRunner) -> Iterator[Callable[[str], str]]:
    """Yield a function that runs a script on a new server, and returns what it printed."""
    mariadbd, mariadb = programs()
    with private_folder("MYSQL", "MARIADB") as owner:
        folder = owner["cwd"]
        socket = ["--no-defaults", f"--socket={Path(folder, 'socket')}"]
        command = [mariadbd, *socket, *_SETTINGS, f"--datadir={folder}", f"--tmpdir={folder}"]
        client = [mariadb, *socket, "--protocol=socket", "--default-character-set=utf8mb4"]
        client += ["--batch", "--raw", "--skip-column-names", "--binary-mode"]
        client += ["--max-allowed-packet=1G"]
        with serving("MariaDB", command, "ready for connections", owner):
            runner.call(client, "CREATE DATABASE verify;", env=owner["env"])
            yield lambda script: runner.call([*client, "verify"], script, env=owner["env"])
