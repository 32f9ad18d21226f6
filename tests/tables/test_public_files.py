"""Tables that other people saved, which the project does not ship."""

import json

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.model.cells import CellRule
from dtree_export.tables.columns import Numbers
from dtree_export.tables.read import read_table
from tests.tables.support import cells


def test_each_saved_table_is_read_as_its_index_says(data_folder):
    index = json.loads((data_folder / "as-saved" / "index.json").read_text(encoding="utf-8"))
    readings = {name: e["reading"] for name, e in index["files"].items() if "rows" in e["reading"]}
    assert len(readings) > 20
    for name, right in readings.items():
        path, target = data_folder / "as-saved" / name, right["target_index"] + 1
        table = read_table(path, {"target": target})
        names = right["column_names"] or [f"col{at + 1}" for at in range(right["columns"])]
        assert (table.source["columns"], table.rows) == (names, right["rows"]), name
        left_out = set(names) - {column.name for column in (*table.features, table.target)}
        assert left_out == {names[at] for at in right["identifier_columns"]}, name
        table = read_table(path, {"target": target, "keep": sorted(left_out)})
        columns = sorted((*table.features, table.target), key=lambda c: names.index(c.name))
        numbers = [at for at, column in enumerate(columns) if isinstance(column, Numbers)]
        assert numbers == right["number_columns"], name
        missing = {str(at): cells(column).count(None) for at, column in enumerate(columns)}
        assert {at: n for at, n in missing.items() if n} == right["missing_by_column"], name
        for column, text in zip(columns, right["first_row"], strict=True):
            assert cells(column)[0] == CellRule(column.as_feature()).read(text), name


@pytest.mark.parametrize("declared", [False, True])
def test_clean_tables_lose_no_feature(data_folder, declared):
    index = json.loads((data_folder / "accuracy" / "index.json").read_text(encoding="utf-8"))
    for name, right in index.items():
        options = {"categorical": right["categorical"]} if declared else {}
        table = read_table(data_folder / "accuracy" / f"{name}.csv", options)
        found = (table.rows, len(table.features), table.target.name)
        assert found == (right["rows"], right["features"], right["target"]), (name, table.notes)
        missing = sum(cells(column).count(None) for column in table.features)
        assert missing == right["missing_cells"], name


def test_a_tree_from_adult_data_scores_adult_test(data_folder):
    tree = dt.train(data_folder / "as-saved" / "adult.data")
    path = data_folder / "as-saved" / "adult.test"
    with pytest.warns(dt.DtreeWarning):
        scores, answers = tree.evaluate(path), tree.predict(path)
    truth = [line.split(", ")[-1].rstrip(".") for line in path.read_text().splitlines()[1:]]
    assert (scores.rows, len(scores.classes)) == (810, 2)
    assert scores.accuracy == np.mean(np.array(truth) == answers) > scores.baseline
