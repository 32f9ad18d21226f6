"""Generated Python answers files as people saved them, read as people read them."""

import csv
import json

import pandas as pd
import pytest

import dtree_export as dt
from tests.codegen.test_python import module

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def _readings(path, facts, columns, has_header):
    """Yield the rows as pandas gives them, and as `csv.DictReader` does."""
    if facts["format"] == "xlsx":
        yield pd.read_excel(path).to_dict("records")
        return
    separator = facts["separator"].replace("runs of spaces", r"\s+")
    frame = pd.read_csv(
        path,
        sep=separator,
        encoding=facts["encoding"],
        skiprows=facts["skip_lines"],
        header=0 if has_header else None,
        names=columns,
    )
    yield frame.to_dict("records")
    yield [row for _, row in frame.convert_dtypes().iterrows()]
    if len(separator) == 1:
        lines = path.read_text(encoding=facts["encoding"]).splitlines()
        lines = lines[facts["skip_lines"] + has_header :]
        yield list(csv.DictReader(lines, columns, delimiter=separator))


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_predict_py_equals_predict(data_folder, algorithm):
    folder = data_folder / "as-saved"
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))["files"]
    tables = {name: x for name, x in index.items() if x["format"] in ("delimited", "xlsx")}
    assert {"adult.data", "titanic-train.csv", "telco-churn.csv"} < tables.keys()
    for name, facts in tables.items():
        path, right = folder / name, facts["reading"]
        tree = dt.train(path, target=right["target_index"] + 1, algorithm=algorithm)
        predict, expected = module(tree).predict, tree.predict(path)
        has_header = right["column_names"] is not None
        for rows in _readings(path, facts, tree.model.source_columns, has_header):
            assert list(map(predict, rows)) == expected, name


@pytest.mark.parametrize("file", ["predict.py", "predict.mjs", "predict.h"])
def test_verify_runs_adult_data_raw(data_folder, tmp_path, file):
    path = data_folder / "as-saved" / "adult.data"
    tree = dt.train(path)
    tree.save(tmp_path / file)
    verdict = tree.verify(tmp_path / file, path)
    assert (verdict.ok, verdict.untidy, verdict.left_out) == (True, 0, 0)
    assert verdict.rows == tree.verify(tmp_path / file).rows + 820
