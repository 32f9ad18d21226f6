"""A tree is told how its table was written, so that the cell rule alone reads it again."""

import csv
import random

import pandas as pd
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.model.cells import CellRule
from dtree_export.tables.read import read_table
from tests.tables.support import cells, column

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")

SPELLINGS = [
    ["oak", "Oak", " OAK ", "oak.", "elm", "\xa0elm", "ｅｌｍ", "New  York", "new york"],
    ["Na", "Iron", "iron", "Nan", "NA", "nan", "Unknown", "\xa0"],
    ["AA", "Aa", "aa", " aa"],
    ["Y", "y", "N", "n"],
    ["TRUE", "false", "True", " False"],
    ["Zürich", "Zu\u0308rich", "ZÜRICH", "Bern"],
    ["00501", "00601", "90210"],
    ["2", "3", "5more", "3.0"],
    ["1", "2", "3", "2.0", "-"],
    ["0.5", "1.125", "-3", "1e3", "-999.0", "#DIV/0!", "NA\xa0"],
    ["0,5", "1,125", "1.250", "2.000,5", "-999,0"],
    ["1,125", "1,250", "950"],
    ["1.125", "1.250", "950"],
    ["5%", "12.5 %", "70"],
    ["$1,250.50", "-$5", "$7"],
    ["5 €", "7,5 €", "1.200 €"],
]
OPTIONS = [
    *[{}] * 3,
    {"keep_case": True},
    {"missing": ["-999", "unknown"]},
    {"missing": ["?", "-999.0"]},
    {"decimal": ","},
    {"decimal": "."},
    {"categorical": ["a"]},
]


def random_table(rng, path):
    pools = [
        [*rng.choice(SPELLINGS), *rng.sample(["", " ", "?", "NA", "-999", "unknown"], 1)]
        for _ in "abc"
    ]
    separator = rng.choice(",;\t")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow("abcy")
        writer.writerows([*map(rng.choice, pools), rng.choice(["oui", "non"])] for _ in range(30))
    return separator


def test_raw_training_rows_are_read_as_in_training(tmp_path):
    rng, path, trained = random.Random(0), tmp_path / "table.csv", 0
    for _ in range(60):
        separator, options = random_table(rng, path), rng.choice(OPTIONS) | {"target": "y"}
        try:
            tree = dt.train(path, algorithm=rng.choice(["id3", "cart"]), **options)
        except dt.TableError:
            continue
        trained += 1
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter=separator))
        for typed in read_table(path, options).features:
            rule = CellRule(tree.model.by_name[typed.name])
            assert [rule.read(row[typed.name]) for row in rows] == cells(typed), rule.feature
        assert [tree.classify(row, "error") for row in rows] == tree.predict(path, "error")
        frame = pd.read_csv(path, sep=separator)
        answers = [tree.classify(row, "fallback") for row in frame.to_dict("records")]
        assert answers == tree.predict(frame)
    assert trained > 40


@pytest.mark.parametrize(
    ("written", "options", "keys"),
    [
        (["1.5", "2", "?"], {}, {}),
        (["oak", "Oak", " oak", "elm", "NA"], {}, {}),
        (["TRUE", "false"], {}, {}),
        (["Y", "y", "N"], {}, {}),
        (["oak", "oak", "oak.", "elm"], {}, {"aliases": {"oak.": "oak"}}),
        (["Na", "Iron", "NA"], {}, {"aliases": {"NA": None}}),
        (["AA", "Aa"], {}, {"keep_case": True}),
        (["oak", "elm"], {"keep_case": True}, {"keep_case": True}),
        (["1.5", "2"], {"keep_case": True}, {}),
        (["1.5", "2"], {"missing": ["?", "-999", "none"]}, {"missing": [-999, "none"]}),
        (["1,5", "2"], {}, {"decimal": ","}),
        (["1,500", "2"], {"decimal": "."}, {"decimal": "."}),
        (["1.500", "2"], {}, {}),
        (["5%", "7％"], {}, {"unit": "%"}),
    ],
)
def test_a_feature_has_only_the_keys_that_it_needs(save, written, options, keys):
    document = dt.train(save(column(*written)), header=True, **options).to_dict()
    others = ("name", "type", "values", "blanks", "open", "range")
    assert {k: x for k, x in document["features"][1].items() if k not in others} == keys
    assert "separator" not in document["source"]


def test_the_separator_is_kept_where_it_would_cast_doubt(save):
    path = save(column("1,125", "1,250", "7,500", "1,250").replace("other,", "id,"))
    tree = dt.train(path, decimal=",", ignore=["id"])
    assert (tree.model.source["separator"], tree.predict(path)) == (",", ["p", "q", "p", "q"])


def test_a_frame_s_values_that_differ_in_case_keep_it():
    assert dt.train([["oak", "p"], ["Oak", "q"]]).model.features[0].keep_case


SIZES, ORDER = ["large", "small", "medium", "small"], ["tiny", "small", "medium", "large"]


@pytest.mark.parametrize("algorithm", ["id3", "compact"])
def test_ordered_types_keep_their_order(tmp_path, algorithm):
    enums = pl.DataFrame({"x": pl.Series(SIZES, dtype=pl.Enum(ORDER)), "y": list("pqpq")})
    enums.write_parquet(tmp_path / "a.parquet")
    frame = pd.DataFrame({"x": pd.Categorical(SIZES, ORDER, ordered=True), "y": list("pqpq")})
    for table in (enums, tmp_path / "a.parquet", frame):
        tree = dt.train(table, algorithm=algorithm, min_leaf=1)
        x = tree.model.features[0]
        assert (x.ordered, x.values) == (True, ("small", "medium", "large"))
        assert cells(read_table(table, {}).features[0]) == SIZES
    frame["x"] = pd.Categorical([1, 3, 2, 1], [3, 2, 1], ordered=True)
    assert dt.train(frame, algorithm=algorithm).model.features[0].values == (3, 2, 1)
    assert (
        not dt.train(frame.astype({"x": int}).astype({"x": "category"})).model.features[0].ordered
    )
