import pytest

from dtree_export.tables import text
from dtree_export.tables.read import read_table


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read text or bytes as a file to train on."""
    return lambda content, weight=None, **options: read_table(save(content), options, weight)


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file take the paths of a large one."""
    monkeypatch.setattr(text, "HEAD_BYTES", 300)
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
