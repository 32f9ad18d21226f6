import gzip
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_export as dt
from dtree_export.tables import limits
from dtree_export.tables.readers import text
from dtree_export.training.sampling import lots, plan, train
from dtree_export.training.sampling.plan import quotas
from tests.training.loans import loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def claims(rows=20_000, seed=0, risks=(0.002, 0.05, 0.7)):
    """Fraud is rare, but for large amounts, and above all for those by phone."""
    rng = np.random.default_rng(seed)
    amount, by = rng.integers(0, 1000, rows), rng.choice(["web", "shop", "phone", "post"], rows)
    risk = np.where(amount < 950, risks[0], np.where(by == "phone", risks[2], risks[1]))
    age = np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 90, rows))
    fraud = np.where(rng.random(rows) < risk, "yes", "no")
    return pl.DataFrame({"amount": amount, "age": age, "by": by, "fraud": fraud}).fill_nan(None)


CLAIMS, LOANS = claims(), loans(4000)
TREE = dt.train(CLAIMS, sample=1000)


def with_cell(frame, row, column, cell):
    cells = frame[column].cast(pl.String).scatter(np.array(row), cell)
    return frame.with_columns(cells)


def recounted(tree, table):
    return tree.refit(table).to_dict()["tree"]


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=30), st.integers(1, 10**6))
def test_quotas_fill_the_sample_and_keep_every_class(totals, size):
    kept, classes = quotas(totals, size), np.count_nonzero(totals)
    assert kept.sum() == min(sum(totals), max(size, classes))
    assert (kept <= totals).all()
    assert (kept >= np.minimum(totals, max(size // (2 * classes or 1), 1))).all()


def test_quotas_are_proportional_but_for_a_rare_class():
    assert quotas([6000, 4000], 100).tolist() == [60, 40]
    assert quotas([9990, 10], 100).tolist() == [90, 10]
    assert quotas([9900, 100], 100).tolist() == [75, 25]


def test_a_rare_class_is_found_and_the_figures_are_the_whole_tables():
    assert [x.name for x in TREE.model.used] == ["amount", "by"] and TREE.leaves == 3
    frauds = (CLAIMS["fraud"] == "yes").sum()
    assert TREE.model.root.stats == ({"no": 20_000 - frauds, "yes": frauds}, None, None, None)
    assert TREE.predict_proba(CLAIMS)[:, 1].mean() == pytest.approx(frauds / 20_000, rel=0.03)
    assert TREE.model.training["sample"] == 1000 and TREE.model.training["rows"] == 20_000
    assert "from 20,000 rows" in TREE.summary
    assert "Grown on a sample of 1,000 rows, with every row of 'yes'." in TREE.summary
    assert f"Training accuracy: {TREE.evaluate(CLAIMS).accuracy:.1%}" in TREE.summary
    assert "In the sample, read as missing" in TREE.summary


def test_a_risk_that_only_the_kept_rows_show_is_split_on_and_noise_is_not():
    # An even sample of this size would have four frauds.
    tree = dt.train(claims(100_000, risks=(0.001, 0.02, 0.02)), sample=2000)
    assert tree.leaves == 2 and 930 < tree.model.root.split.threshold < 960
    for seed in range(3):
        assert dt.train(claims(50_000, seed, (0.004,) * 3), sample=2000).leaves == 1


def test_labels_are_not_those_of_the_enriched_sample():
    table = claims(risks=(0.002, 0.15, 0.15))
    assert dt.train(table, sample=1000, goal="label").leaves == 1
    assert "would flag it" in dt.train(table, sample=1000).summary


@pytest.mark.parametrize(
    "options",
    [
        {"cost": {"no": 4}},
        {"class_weight": "balanced", "weight": "age"},
        {"algorithm": "id3", "max_depth": 2},
        {"target": "income", "algorithm": "cart", "max_leaves": 9},
        {"target": "debt", "weight": "age", "max_leaves": 5},
        {"split": "age <= 40", "prune": "cv"},
    ],
)
def test_the_figures_are_those_of_a_refit_and_the_same_data_gives_the_same_bytes(options):
    tree = dt.train(LOANS, sample=500, **options)
    assert tree.leaves > 1 and tree.model.root.stats.size == 4000
    assert tree.to_dict()["tree"] == recounted(tree, LOANS)
    assert not dt.validate(tree.to_dict())
    assert dt.train(LOANS, from_=tree).to_json() == tree.to_json()
    scores = tree.evaluate(LOANS, weight=options.get("weight"))
    figure = f"{scores.r2:.3f}" if scores.accuracy is None else f"{scores.accuracy:.1%}"
    assert f"{' (weighted)' * ('weight' in options)}: {figure} (" in tree.summary


@pytest.mark.parametrize("size", [4000, 10**9])
def test_a_sample_of_every_row_is_the_ordinary_tree(size):
    tree, whole = dt.train(LOANS, sample=size).to_dict(), dt.train(LOANS).to_dict()
    assert tree["training"].pop("sample") == size
    assert tree == whole


def test_every_form_of_a_table_gives_one_tree(tmp_path, monkeypatch, cli):
    CLAIMS.write_csv(csv := tmp_path / "t.csv")
    CLAIMS.write_parquet(tmp_path / "t.parquet", row_group_size=777)
    CLAIMS.write_ndjson(tmp_path / "t.jsonl")
    (tmp_path / "t.gz").write_bytes(packed := gzip.compress(csv.read_bytes(), 1))
    monkeypatch.setattr(text, "HEAD_BYTES", 3000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 30_000)
    monkeypatch.setattr(train, "_CHUNK_CELLS", 9000)
    for table in (*tmp_path.glob("t.*"), CLAIMS, CLAIMS.lazy(), iter(CLAIMS.to_dicts())):
        assert dt.train(table, sample=1000).to_json() == TREE.to_json(), table
    assert cli("train", "-", "--sample", 1000, "--json", stdin=packed).stdout == TREE.to_json()


@pytest.mark.parametrize("order", [["fraud"], ["amount"], ["by", "amount"]])
def test_a_sorted_table_gives_the_same_rules(order, save):
    # The first column would tell the class, and its name does not say that it counts.
    table = CLAIMS.sort(order, maintain_order=True).with_row_index("claim")
    tree = dt.train(save(table.write_csv()), sample=1000)
    assert "Left out as identifiers: 'claim'" in tree.summary
    assert np.mean(np.array(tree.predict(CLAIMS)) == TREE.predict(CLAIMS)) > 0.995


def test_spellings_and_gaps_in_the_target_do_not_change_the_sample(save):
    gaps = CLAIMS[:3000].with_columns(fraud=pl.Series(["?", None, "N/A"] * 1000))
    untidy = with_cell(CLAIMS, (CLAIMS["fraud"] == "no").arg_true()[:500], "fraud", "No ")
    with pytest.warns(dt.DtreeWarning, match="Left out 3,000 rows with no target"):
        tree = dt.train(save(pl.concat([gaps, untidy]).write_csv()), sample=1000)
    assert tree.model.root == TREE.model.root


def test_cells_outside_the_sample_are_read_as_in_any_training(save, small_blocks, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50_000)
    table = with_cell(with_cell(CLAIMS, 15_000, "by", "fax"), 15_001, "by", "Phone.")
    table = with_cell(table, 15_002, "amount", "N/A").with_columns(note=None)
    path = save(with_cell(table, 15_003, "note", "7").write_csv())
    tree, whole = (dt.train(path, target="fraud", sample=size) for size in (1000, None))
    assert tree.features == whole.features
    assert tree.model.used == whole.model.used and tree.model.by_name["by"].open
    coded = save(
        with_cell(
            CLAIMS.with_columns(pl.col("age").cast(int) // 10), 15_000, "age", "07"
        ).write_csv()
    )
    assert "07" in dt.train(coded, sample=1000).model.by_name["age"].values
    for column in ("amount", "age"):
        with pytest.raises(dt.TableError, match=f"line 15002: 'l2' in column '{column}' is not"):
            dt.train(save(with_cell(CLAIMS, 15_000, column, "l2").write_csv()), sample=1000)
    weighed = CLAIMS.with_columns(w=pl.repeat(1, 20_000, eager=True).scatter(15_000, -1))
    with pytest.raises(dt.TableError, match=r"row 15001: .* must be a number, 0 or more"):
        dt.train(weighed, weight="w", sample=1000)


def test_a_value_that_is_single_only_in_the_sample_leaves_a_category_closed():
    table = with_cell(CLAIMS, list(range(0, 20_000, 500)), "by", "fax")
    for size in (400, 500, 600):
        assert not dt.train(table, sample=size, split="by = phone").model.by_name["by"].open


def test_the_whole_table_settles_the_task():
    for rows, problem in ((0, "has no values"), (300, "is nearly empty")):
        with pytest.raises(dt.TableError, match=problem):
            dt.train(with_cell(CLAIMS, range(rows, 20_000), "fraud", None), sample=100)
    table = CLAIMS.with_columns(fraud=(pl.col("amount") // 200).cast(pl.Float64))
    assert dt.train(table, sample=300).classes == [0, 1, 2, 3, 4]
    tree = dt.train(table.with_columns(table["fraud"].clone().scatter(15_000, 0.5)), sample=300)
    assert "has fractions" in tree.summary and not tree.model.root.stats.counts


def test_constraints_and_min_leaf_hold_for_the_whole_table():
    rng = np.random.default_rng(1)
    table = pl.DataFrame({"x": rng.random(5000), "z": rng.random(5000), "y": rng.random(5000)})
    options = {"algorithm": "cart", "max_depth": 4, "sample": 300}
    tree = dt.train(table, increasing="x", **options)
    assert "ruled out" in tree.summary and "x" in tree.model.thresholds
    for z in np.linspace(0, 1, 50):
        assert (np.diff(tree.predict([[x, z] for x in np.linspace(0, 1, 200)])) >= 0).all()
    assert dt.train(table, from_=tree).to_json() == tree.to_json()
    sizes = [node.stats.rows for node in dt.train(table, min_leaf=400, **options).model.nodes]
    assert min(sizes) >= 400 and len(sizes) > 3


def test_held_out_rows_are_not_counted_and_scores_are_the_tables(tmp_path):
    tree = dt.train(CLAIMS, sample=2000, holdout=0.3, cv=3, sizes=True, trace=True)
    assert tree.model.root.stats.size == pytest.approx(14_000, rel=0.02)
    assert tree.model.root.stats.shares == pytest.approx(TREE.model.root.stats.shares, abs=0.002)
    assert tree.evaluation.accuracy == pytest.approx(TREE.evaluate(CLAIMS).accuracy, abs=0.005)
    assert "rows of the sample: " in tree.summary and "3 folds of the sample: " in tree.summary
    assert "split on amount" in tree.trace and "±" in tree.sizes
    tree.save(tmp_path / "page.html")
    assert dt.train(CLAIMS, from_=tree).to_json() == tree.to_json()
    with pytest.raises(dt.OptionError, match="leaves none"):
        dt.train(CLAIMS, sample=2, holdout=0.01)


def test_a_renewal_samples_too_and_follows_only_real_change():
    longer = pl.concat([CLAIMS, claims(2000, seed=1)])
    tree = dt.train(longer, from_=TREE)
    assert "No split changed" in tree.summary and "--sample" not in tree.summary
    assert tree.model.training["grown_on"] == 20_000 and tree.model.root.stats.size == 22_000
    moved = claims(seed=2).with_columns(amount=1000 - pl.col("amount"))
    assert min(dt.train(moved, from_=TREE).model.thresholds["amount"]) < 100
    pinned = TREE.refit(longer, split={1: "age <= 50"})
    assert pinned.to_dict()["tree"] == recounted(pinned, longer) and pinned.leaves > 2


def test_a_table_past_the_limit_of_cells_is_streamed(tmp_path, monkeypatch):
    CLAIMS.write_parquet(path := tmp_path / "t.parquet")
    for module in (limits, plan):
        monkeypatch.setattr(module, "MAX_CELLS", 7000)
    for module in (plan, train):
        monkeypatch.setattr(module, "ALWAYS_FITS", 100)
    for table in (path, CLAIMS.lazy()):
        with pytest.warns(dt.DtreeWarning, match="has 20,000 rows, .* as with sample=1000,"):
            assert dt.train(table).to_json() == TREE.to_json()


def test_memory_does_not_grow_with_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 50_000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 200_000)
    monkeypatch.setattr(lots, "_LOTS_AT_ONCE", 10_000)
    peaks = []
    for rows in (60_000, 240_000):
        pl.concat([CLAIMS] * (rows // 20_000)).write_csv(tmp_path / "t.csv")
        tracemalloc.start()
        dt.train(tmp_path / "t.csv", sample=1000)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")
def test_a_table_too_large_for_the_limit_is_sampled_unasked(tmp_path):
    pl.concat([CLAIMS] * 200).write_csv(tmp_path / "t.csv")
    command = f"ulimit -d 900000; '{sys.executable}' -m dtree_export train t.csv --json --threads 2"
    done = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert "4,000,000 rows, too many to hold in memory" in done.stderr
    assert json.loads(done.stdout)["training"]["sample"] == 1_000_000


def test_rounding_a_small_sample_is_not_called_extra_rows():
    table = pl.DataFrame({"x": range(1000), "y": ["a", "b", "a", "b", "a"] * 200})
    for size in (3, 7, 12):
        assert f"a sample of {size} rows. The counts" in dt.train(table, sample=size).summary
    assert "a sample of 40 rows, with extra rows of 'yes'." in dt.train(CLAIMS, sample=40).summary
