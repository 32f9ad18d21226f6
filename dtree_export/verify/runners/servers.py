"""What the throwaway database servers share: a private folder, an owner, a start and a stop."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dtree_export.errors import ToolchainError
from dtree_export.verify.runners.base import started

_WAIT_SECONDS = 60


@contextlib.contextmanager
def private_folder(*settings: str) -> Iterator[dict[str, Any]]:
    """Yield the `cwd`, `env` and user for a server's processes.

    Variables that start as `settings` do are left out, as they lead to the user's own database.
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    # A socket's path must be short, so this is not within the runner's folder.
    with tempfile.TemporaryDirectory(prefix="dtree-db-") as folder:
        yield {"cwd": folder, "env": env} | _unprivileged(folder)


def _unprivileged(folder: str) -> dict[str, Any]:
    """A server will not run as root, so root hands the folder to `nobody`."""
    if sys.platform == "win32" or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextlib.contextmanager
def serving(
    title: str, command: Sequence[str], ready: str, owner: dict[str, Any]
) -> Iterator[None]:
    """Run a server from when its log says `ready`."""
    log = Path(owner["cwd"], "log")
    with log.open("wb") as stream, started(command, stderr=stream, **owner) as process:
        try:
            deadline = time.monotonic() + _WAIT_SECONDS
            while ready not in (said := log.read_text(errors="replace")):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise ToolchainError(f"Cannot start {title}: {said.strip()}")
                time.sleep(0.02)
            yield
        finally:
            # Asked to stop, it also ends its workers and frees its shared memory.
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_WAIT_SECONDS)
