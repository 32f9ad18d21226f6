import numpy as np
import pytest

from dtree_export.model.paths import outline
from dtree_export.training.prepare import binning
from tests.training.tables import train, words


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
@pytest.mark.parametrize("exact_rows", [10, 1000])
def test_the_chosen_candidate_reads_as_its_first_branch_is_shown(
    algorithm, exact_rows, monkeypatch
):
    monkeypatch.setattr(binning, "EXACT_ROWS", exact_rows)
    rng = np.random.default_rng(0)
    number, colour = rng.random(900), rng.integers(0, 8, 900)
    target = words((number > 0.4) + colour % 3)
    number[rng.random(900) < 0.1] = np.nan
    features = [number, [f"a, {x}" if x else None for x in colour]]
    tree = train(features, target, algorithm=algorithm, max_depth=4, trace=True)
    chosen = [line.rpartition("  ")[2] for line in tree.trace.splitlines() if line[:4] == "  * "]
    firsts = {path.parent: path for path in outline(tree.model) if path.position == 0}
    shown = [path.condition for parent, path in firsts.items() if parent]
    assert len(shown) > 4
    assert sorted(chosen) == sorted(shown)
    assert all(condition in tree.show() for condition in chosen)
