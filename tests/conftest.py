import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from dtree_export.tables.readers import text

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--data", help="a folder with textbook/, as-saved/ and accuracy/ tables")
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("needs --slow")


@pytest.fixture(scope="session")
def data_folder(request):
    """The public tables that the project does not ship."""
    folder = request.config.getoption("--data")
    if not folder:
        pytest.skip("needs --data=FOLDER")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path):
    """Run the real command in `tmp_path`, check its exit status, and return the process."""

    def run(*arguments, status=0, stdin="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "dtree_export", *map(str, arguments)],
            cwd=tmp_path,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=300,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file take the paths of a large one."""
    monkeypatch.setattr(text, "HEAD_BYTES", 300)
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
