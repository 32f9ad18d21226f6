import pytest

from dtree_export.support.options import checked
from dtree_export.tables.options import TableOptions
from dtree_export.tables.read import read_table


@pytest.fixture
def read(save):
    """Read text or bytes as a file to train on."""
    return lambda content, weight=None, **options: read_table(
        save(content), checked(TableOptions, options), weight
    )
