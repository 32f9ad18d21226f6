"""The limit on threads is kept, and changes no result."""

import os
import subprocess
import sys
import threading

import joblib
import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.sklearn import TreeClassifier
from dtree_export.support import threads
from dtree_export.training.prepare.binning import EXACT_ROWS
from tests.support import EXAMPLES


@pytest.fixture(scope="module")
def frame():
    rng, rows = np.random.default_rng(0), EXACT_ROWS + 10_000
    x, codes = rng.normal(size=(2, rows)), rng.integers(0, 5, rows)
    label = x[0] * x[1] + codes % 2 + rng.normal(size=rows) > 0
    return pl.DataFrame({"a": x[0], "b": x[1], "c": codes.astype(str), "label": label})


@pytest.fixture
def pools(monkeypatch):
    """The sizes of the pools that are used, on a machine of four cores."""
    sizes, real = set(), threads._pool
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 4)
    monkeypatch.setattr(threads, "_pool", lambda pid, size: sizes.add(size) or real(pid, size))
    return sizes


def test_the_limit_is_kept_and_leaves_no_trace_in_the_tree(frame, pools):
    documents = set()
    for most, expected in ((1, set()), (3, {3}), (100, {4}), (None, {4})):
        pools.clear()
        documents.add(dt.train(frame, max_depth=4, threads=most).to_json())
        assert pools == expected
    assert len(documents) == 1
    assert "threads" not in documents.pop()


def test_one_thread_reads_a_file_without_another(frame, tmp_path, monkeypatch):
    frame.write_csv(path := tmp_path / "table.csv")
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread was started."))
    assert dt.train(path, max_depth=1, threads=1).leaves == 2


def test_n_jobs_has_scikit_learn_s_meaning(frame, pools):
    def used(**options):
        pools.clear()
        TreeClassifier(max_depth=1, **options).fit(frame[:, :-1], frame["label"])
        return pools

    assert used() == set()
    assert used(n_jobs=3) == {3}
    assert used(n_jobs=-1) == {min(joblib.cpu_count(), 4)} - {1}
    with joblib.parallel_config(n_jobs=2):
        assert used() == {2}
    for bad in (0, 1.5, "2"):
        with pytest.raises(dt.OptionError, match="n_jobs= must be"):
            used(n_jobs=bad)


def threads_after(code):
    code += "; from dtree_export.support.cores import thread_count; print(thread_count())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    return int(done.stdout.split()[-1])


def test_a_command_limits_polars_too():
    arguments = ["train", str(EXAMPLES / "loans.csv"), "--threads", "1"]
    assert threads_after(f"from dtree_export.cli.main import run; assert not run({arguments})") == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_default_follows_the_cpu_affinity():
    assert threads_after("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])") == 1
