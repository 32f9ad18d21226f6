import numpy as np
import pytest
from sklearn import metrics

from dtree_export.evaluate.metrics import LEAST_PROBABILITY, probability_scores


@pytest.mark.parametrize("seed", range(20))
def test_probability_scores_are_scikit_learn_s(seed):
    rng = np.random.default_rng(seed)
    classes = rng.choice([2, 3, 6])
    counts = rng.integers(0, 3, (8, classes)) + np.eye(classes)[rng.integers(0, classes, 8)]
    table = counts / counts.sum(axis=1, keepdims=True)
    truth, stops = rng.integers(0, classes, 200), rng.integers(0, 7, 200)
    weights = rng.random(200) if seed % 2 else np.ones(200)
    nodes = [{code: share for code, share in enumerate(row) if share} for row in table]
    found = probability_scores(truth, stops, nodes, weights if seed % 2 else None)
    chances, is_true = table[stops], np.eye(classes)[truth]
    area = metrics.roc_auc_score(is_true, chances, average="weighted", sample_weight=weights)
    surprise = -np.log(np.maximum(chances[np.arange(200), truth], LEAST_PROBABILITY))
    squares = ((chances - is_true) ** 2).sum(axis=1)
    expected = area, np.average(surprise, weights=weights), np.average(squares, weights=weights)
    assert found == pytest.approx(expected)


def test_there_is_no_auc_with_one_true_class():
    assert probability_scores(np.zeros(3, int), np.zeros(3, int), [{1: 1.0}]).auc is None
