"""Each public table's tree keeps its answers through PMML. `benchmarks/agreement.py` runs JPMML."""

import json

import numpy as np
import pytest

import dtree_export as dt
from tests.formats.pmml.files import load

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")]


def test_a_round_trip_keeps_every_rows_answer(data_folder):
    folder = data_folder / "accuracy"
    for name, facts in json.loads((folder / "index.json").read_text(encoding="utf-8")).items():
        path = folder / f"{name}.csv"
        tree = dt.train(path, task=facts["task"], categorical=facts["categorical"])
        back = load(tree.export("pmml"))
        assert back.predict(path) == tree.predict(path), name
        if tree.classes:
            assert np.array_equal(back.predict_proba(path), tree.predict_proba(path)), name
