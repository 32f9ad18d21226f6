"""The reader against JPMML. `tests/codegen` holds the writer to it, as it does each language."""

import math
import random

import pytest

from dtree_export.model.interpreter import answering_node
from tests.formats.pmml.files import SAMPLES, jpmml, load
from tests.formats.pmml.random_files import LABELS, RandomFile
from tests.support import EXAMPLES

pytestmark = pytest.mark.slow


def compare(tree, rows, results, shares):
    """Assert our answer wherever JPMML gives one, and return how often it does."""
    answered = [pair for pair in zip(rows, results, strict=True) if pair[1].get("y") is not None]
    for row, result in answered:
        node = answering_node(tree.model, row, "fallback")
        assert node.prediction == result["y"], row
        own = tree.model.probabilities(node) or {}
        for label, name in shares.items():
            assert own.get(label, 0) == pytest.approx(result[name], abs=1e-14), row
    return len(answered)


def test_random_files_get_jpmmls_answers(tmp_path):
    files = [RandomFile(random.Random(seed)) for seed in range(150)]
    trees = [load(file.text) for file in files]
    cases = [(x.text, x.rows(tree.model, 100)) for x, tree in zip(files, trees, strict=True)]
    answered = 0
    for tree, (_, rows), results in zip(trees, cases, jpmml(tmp_path, cases), strict=True):
        answered += compare(tree, rows, results, {x: x for x in LABELS if tree.classes})
    assert answered > 9000


def _rows(model, rng):
    pools = {}
    for feature in model.features:
        edges = model.thresholds.get(feature.name, [0.0])
        near = [math.nextafter(x, way) for x in edges for way in (-math.inf, x, math.inf)]
        unseen = {"string": ["new"], "number": [77], "boolean": []}[feature.kind]
        pools[feature.name] = [*feature.values * 4, *unseen] if feature.values else near
    return [
        {name: None if rng.random() < 0.04 else rng.choice(pool) for name, pool in pools.items()}
        for _ in range(2000)
    ]


def test_files_that_sklearn2pmml_wrote_get_jpmmls_answers(tmp_path):
    texts = [path.read_text(encoding="utf-8") for path in sorted(SAMPLES.glob("sklearn-*.pmml"))]
    trees = list(map(load, texts))
    cases = [(x, _rows(tree.model, random.Random(0))) for x, tree in zip(texts, trees, strict=True)]
    assert len(cases) == 6
    for tree, (_, rows), results in zip(trees, cases, jpmml(tmp_path, cases), strict=True):
        assert compare(tree, rows, results, {x: f"probability({x})" for x in tree.classes}) > 1000


def test_verify_runs_a_file_and_notices_an_edit(cli, tmp_path):
    cli("train", EXAMPLES / "lenses.txt", "-o", "t.json", "-o", "t.pmml")
    assert "agrees with the tree" in cli("verify", "t.json", "t.pmml").stdout
    path = tmp_path / "t.pmml"
    path.write_text(path.read_text().replace('score="soft"', 'score="hard"'))
    assert 'code: "hard"' in cli("verify", "t.json", "t.pmml", status=1).stdout
