"""A Spark frame gives what the same table gives as a file. Spark runs in local mode."""

import os
import shutil
import warnings
from importlib.util import find_spec
from unittest import mock

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.errors import TableError, UnseenValueError
from dtree_export.verify.runners.embedded import spark_session
from tests.codegen import trees
from tests.codegen.test_docs_calls import example
from tests.support import EXAMPLES, loans, need

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")]

ROWS = 6000
CLASSES = {"target": "risk", "ignore": ["loss", "w"]}
AMOUNTS = {"target": "loss", "ignore": ["risk", "w"]}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    need(find_spec("pyspark") and shutil.which("java"), "pyspark with Java")
    with mock.patch.dict(os.environ), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("spark"))
        session = spark_session()
    yield session
    session.stop()


def table(seed):
    """It has a rare class, blanks, codes, a flag, and rows with no target or no weight."""
    rng = np.random.default_rng(seed)
    age, flag = rng.normal(45, 12, ROWS).astype("float32"), rng.random(ROWS) < 0.3
    home, code = rng.choice(["own", "rent", "it's {{a}}"], ROWS), rng.integers(1, 5, ROWS)
    score = (age > 50) + (home == "rent") + flag + (code == 2) + rng.normal(0, 0.4, ROWS)
    risk = np.where((age > 72) & flag, "fraud", np.where(score > 1.6, "high", "low"))
    columns = {"Age.y": age, "home": home, "code": code, "flag": flag, "risk": risk}
    frame = pl.DataFrame(columns | {"loss": 100 * score, "w": rng.integers(0, 4, ROWS) / 2})
    gappy = ["Age.y", "home", "risk", "loss"]
    return frame.with_columns(
        pl.when(pl.Series(rng.random(ROWS) > 0.03)).then(pl.col(name)) for name in gappy
    )


@pytest.fixture
def both(spark, tmp_path):
    """Save a table, and return it as a Spark frame and as a file."""

    def save(frame, name="t"):
        frame.write_parquet(path := tmp_path / f"{name}.parquet")
        return spark.read.parquet(str(path)), path

    return save


def trained(**options):
    return dt.train(table(0), categorical=["code"], max_leaves=12, **options)


def assert_close(found, expected):
    """Spark adds in another order."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = ([x[key] for key in expected] for x in (found, expected))
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(expected, 1e-9) if type(expected) is float else expected)


def without_digest(tree):
    document = tree.to_dict()
    return document | {"training": document["training"] | {"data": None}}


def noticed(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as said:
        result = call(*arguments, **options)
    notices = (str(x.message) for x in said if x.category is dt.DtreeWarning)
    return result, [text for text in notices if text.startswith(("Left out", "'"))]


def test_the_answers_are_those_for_the_file(both, tmp_path):
    tree, (frame, path) = trained(**CLASSES), both(table(1).with_columns(leaf=pl.lit("mine")))
    tree.write_predictions(path, tmp_path / "out.parquet", proba=True, leaf=True)
    expected = pl.read_parquet(tmp_path / "out.parquet")
    scored = tree.predict(tree.apply(tree.predict_proba(frame)))
    assert scored.columns == expected.columns and "leaf_2" in scored.columns
    assert list(map(tuple, scored.collect())) == expected.rows()


def test_a_regression_s_answers_and_a_lone_leaf_s(both):
    frame, path = both(table(1).head(300))
    for tree in (trained(**AMOUNTS), dt.load(trees.document([], trees.leaf("a")))):
        assert [row.prediction for row in tree.predict(frame).collect()] == tree.predict(path)


def test_untidy_names_and_cells_are_read_as_a_file_s_are(both):
    homes = ["Own.", "ｏｗｎ", " RENT", "boat", "NA", "-", None]
    frame, path = both(pl.DataFrame({" HOME": homes, "cell": 0, "Income": ["1,000"] * 6 + ["-1"]}))
    tree, options = dt.load(loans()), {"missing": ["-", "-1"]}
    (scored, said), (expected, told) = (noticed(tree.apply, x, **options) for x in (frame, path))
    assert [row.leaf for row in scored.collect()] == expected.tolist()
    assert said == told != []


def test_a_refused_row_is_an_error_and_not_null(spark):
    tree = dt.load(loans())
    frame = spark.sql("SELECT 'rent' AS home, '9 kg' AS income, 'no' AS repaid")
    scored = tree.predict(frame)
    with pytest.raises(Exception, match="'9 kg' in column 'income' is not a number"):
        scored.collect()
    for call in (tree.evaluate, tree.refit):
        with pytest.raises(TableError, match="'9 kg' in column 'income' is not a number"):
            call(frame, target="repaid")
    with pytest.raises(UnseenValueError, match="'boat'"):
        tree.predict(spark.sql("SELECT 'boat' AS home, 1 AS income"), "error")
    with pytest.raises(Exception, match="'7' in column 'home' is not a value"):
        tree.predict(spark.sql("SELECT 7 AS home, 1 AS income"), "error").collect()


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("task", [CLASSES, AMOUNTS], ids=["classes", "amounts"])
def test_scores_and_counts_are_those_of_the_file(both, task, weight):
    tree, (frame, path) = trained(**task), both(table(1))
    options = {"weight": weight, "by_leaf": True}
    (found, said), (expected, told) = (noticed(tree.evaluate, x, **options) for x in (frame, path))
    assert_close(found.to_dict(), expected.to_dict())
    assert str(found) == str(expected) and said == told != []
    assert_close(*(without_digest(tree.refit(x, weight=weight)) for x in (frame, path)))


def test_a_refit_keeps_its_precision_far_from_the_old_answers(both):
    tree, (frame, path) = trained(**AMOUNTS), both(table(1).with_columns(pl.col("loss") + 1e9))
    assert_close(*(without_digest(tree.refit(x)) for x in (frame, path)))


def test_a_frame_no_larger_than_a_sample_gives_the_file_s_very_tree(both):
    frame, path = both(table(0).with_columns(day=pl.date(2024, 1, 1) + pl.duration(days="code")))
    assert dt.train(frame, **CLASSES).to_json() == dt.train(path, **CLASSES).to_json()


@pytest.mark.parametrize("task", [CLASSES, AMOUNTS], ids=["classes", "amounts"])
def test_only_a_sample_is_collected_and_every_row_is_counted(both, task, monkeypatch):
    from dtree_export.spark import sample

    fetched, collected = [], sample.collected
    monkeypatch.setattr(sample, "collected", lambda x: fetched.append(collected(x)) or fetched[-1])
    frame, path = both(table(0))
    tree = dt.train(frame, sample=1000, **task)
    (rows,) = fetched
    assert 900 < rows.height < 1100 and rows.width == 5 + 2
    assert_close(tree.to_dict()["tree"], tree.refit(path).to_dict()["tree"])
    assert tree.leaves > 4 and "weighted" not in tree.summary
    if task is CLASSES:
        assert (rows["4"] == "fraud").sum() == (table(0)["risk"] == "fraud").sum() > 0
        assert dt.train(frame, sample=1000, **task).to_json() == tree.to_json()


def test_a_large_frame_is_sampled_unasked(both, monkeypatch):
    monkeypatch.setattr("dtree_export.spark.sample._LARGEST", 2000)
    with pytest.warns(dt.DtreeWarning, match="sample=2000"):
        tree = dt.train(both(table(0))[0], **CLASSES)
    assert tree.model.root.stats.size == table(0)["risk"].count()


def test_held_out_rows_are_not_counted(both):
    frame, _ = both(table(0))
    tree = dt.train(frame, sample=1000, holdout=0.25, **CLASSES)
    assert 0.7 < tree.model.root.stats.size / table(0)["risk"].count() < 0.8
    assert 200 < tree.evaluation.rows < 300


def test_a_saved_tree_is_renewed_as_from_the_file(both):
    tree, (frame, path) = trained(**CLASSES), both(table(1))
    assert dt.train(frame, from_=tree).to_json() == dt.train(path, from_=tree).to_json()
    assert len({tree.refit(x, split={1: "Age.y <= 40"}).to_json() for x in (frame, path)}) == 1


def test_bad_frames_are_named(spark):
    tree = dt.load(loans())
    with pytest.raises(TableError, match="no column 'income'"):
        tree.predict(spark.sql("SELECT 'own' AS home"))
    with pytest.raises(TableError, match="'income' holds arrays"):
        tree.predict(spark.sql("SELECT 'own' AS home, array(1) AS income"))
    frame = spark.sql("SELECT 'own' AS home, 1 AS income, 'no' AS y, -1 AS w")
    with pytest.raises(TableError, match="each weight in 'w'"):
        tree.evaluate(frame, target="y", weight="w")
    with pytest.raises(TableError, match="no row with a true answer"):
        tree.evaluate(frame.limit(0), target="y")
    with pytest.raises(TableError, match="toPandas"):
        tree.write_predictions(frame)
    with pytest.raises(TableError, match="no rows"):
        dt.train(frame.limit(0))


def test_a_stream_is_answered_and_not_counted(spark):
    stream = spark.readStream.format("rate").load().selectExpr("'own' AS home", "value AS income")
    assert dt.load(loans()).predict(stream).isStreaming
    with pytest.raises(TableError, match="streaming"):
        dt.train(stream)


def test_the_page_s_example(spark):
    frame = spark.read.csv(str(EXAMPLES / "loans.csv"), header=True, inferSchema=True)
    names = {"applications": frame}
    exec(example("pyspark", "spark.md"), names)
    assert names["scored"].where("prediction IS NOT NULL").count() == 400
