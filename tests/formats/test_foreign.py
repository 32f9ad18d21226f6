import gzip
import importlib
import importlib.util
import json
import pickle
import shutil
import subprocess

import joblib
import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import dtree_export as dt
from tests.support import loans, need

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = np.arange(80.0).reshape(40, 2), np.arange(40) // 20
TREE = DecisionTreeClassifier().fit(X, Y)


def library(name):
    need(importlib.util.find_spec(name.partition(".")[0]), name)
    return importlib.import_module(name)


def assert_named(path, words):
    with pytest.raises(dt.ModelError, match=f"{path.name} is {words}"):
        dt.load(path)


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz", "lzma"])
def test_joblib(tmp_path, compress):
    joblib.dump(TREE, path := tmp_path / "model.bin", compress)
    assert_named(
        path, "a joblib file of a scikit-learn DecisionTreeClassifier.*joblib.load.*from_s"
    )


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
@pytest.mark.parametrize(
    ("model", "words"),
    [
        (make_pipeline(StandardScaler(), TREE), "scikit-learn Pipeline.*from_sklearn"),
        ({"model": TREE}, "scikit-learn DecisionTreeClassifier.*pickle.load"),
        (make_pipeline(RandomForestClassifier()), "scikit-learn RandomForestClassifier, an ens"),
        (HistGradientBoostingClassifier(), "scikit-learn HistGradientBoostingClassifier, an ens"),
        (LogisticRegression(), "scikit-learn LogisticRegression, with no decision tree"),
        (dt.load(loans()), "`dtree_export.Tree`.*model.save"),
    ],
)
def test_a_pickle(save, model, words, protocol):
    assert_named(save(pickle.dumps(model, protocol), "model.pkl"), f"a pickle of a {words}")


def test_drawings_and_packed_trees(save):
    assert_named(save(export_graphviz(TREE), "tree.dot"), "a Graphviz drawing")
    assert_named(save(export_text(TREE), "tree.txt"), "the text of `export_text`")
    assert_named(save(gzip.compress(json.dumps(loans()).encode()), "tree.gz"), "compressed. Unpack")


@pytest.mark.parametrize("name", ["tree.xlsx", "predict.py", "tree.h", "tree.sql"])
def test_our_own_exports_point_back_to_the_tree(tmp_path, name):
    dt.load(loans()).save(path := tmp_path / name)
    assert_named(path, "(code|a workbook) that `export` wrote.*Give the tree's .json")


def test_from_sklearn_gives_the_remedy_for_a_path_and_for_any_ensemble(tmp_path):
    for path in ("model.joblib", tmp_path / "model.pkl"):
        with pytest.raises(dt.ModelError, match=r"a path.*joblib.load"):
            dt.from_sklearn(path)
    with pytest.raises(dt.ModelError, match="HistGradientBoostingClassifier, which is an ensemble"):
        dt.from_sklearn(HistGradientBoostingClassifier())


def test_a_model_that_is_in_memory():
    with pytest.raises(dt.ModelError, match="DecisionTreeClassifier, try `from_sklearn`"):
        dt.load(TREE)


@pytest.mark.slow
def test_lightgbm(save):
    model = library("lightgbm").LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1).fit(X, Y)
    assert_named(save(model.booster_.model_to_string(), "model.txt"), "a LightGBM model")
    assert_named(save(json.dumps(model.booster_.dump_model()), "model.json"), "a LightGBM dump")
    assert_named(save(pickle.dumps(model), "model.pkl"), "a pickle of a LightGBM model")
    with pytest.raises(dt.ModelError, match="LGBMClassifier, which is an ensemble"):
        dt.from_sklearn(model)


@pytest.mark.slow
def test_xgboost(save, tmp_path):
    model = library("xgboost").XGBClassifier(n_estimators=2, n_jobs=1).fit(X, Y)
    for path in (tmp_path / "model.json", tmp_path / "model.ubj"):
        model.save_model(path)
        assert_named(path, "an XGBoost model")
    for form in ("text", "json"):
        model.get_booster().dump_model(path := tmp_path / "dump", dump_format=form)
        assert_named(path, "an XGBoost dump")
    assert_named(save(pickle.dumps(model), "model.pkl"), "a pickle of an XGBoost model")


@pytest.mark.slow
def test_skops(save):
    assert_named(save(library("skops.io").dumps(TREE), "model.skops"), "a skops file.*from_sklearn")


@pytest.mark.slow
def test_r(tmp_path):
    need(shutil.which("Rscript"), "R")
    script = 'fit <- list(1); saveRDS(fit, "a.rds"); saveRDS(fit, "b.rds", compress="xz");'
    subprocess.run(
        ["Rscript", "-e", script + 'save(fit, file="c.RData")'], cwd=tmp_path, check=True
    )
    for name in ("a.rds", "b.rds", "c.RData"):
        assert_named(tmp_path / name, "a file of R's own.*PMML")
