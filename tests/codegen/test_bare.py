"""Bare code: its floats, its names, and the small machines that it is for."""

import math
import random
import shutil
import struct
import subprocess
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.codegen import floats
from tests.codegen import trees
from tests.codegen.running import assert_agree, job, verdicts
from tests.codegen.test_agreement import CASES, all_jobs
from tests.codegen.traits import enums
from tests.codegen.traits.c import WARNINGS
from tests.codegen.trees import category, document, leaf, number, threshold, with_features
from tests.support import loans, need
from tests.verify.test_mutants import TREE, mutants

LOANS = dt.load(loans())
AVR = {"CC": "avr-gcc", "CFLAGS": "-std=c99 -Wall -Wextra -Werror"}


def run(folder, *command):
    need(shutil.which(command[0]), command[0])
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_threshold_becomes_the_last_float_on_its_low_side():
    rng = random.Random(0)
    singles = [struct.unpack("f", rng.randbytes(4))[0] for _ in range(500)]
    doubles = [x * rng.choice([1, 1 + 1e-9, 1 - 1e-9]) for x in filter(math.isfinite, singles)]
    for double in [*doubles, *trees.awkward_doubles(), 1e-46, -1e-46, 3.5e38, -3.5e38]:
        below = floats.floor(double)
        with np.errstate(over="ignore"):
            above = float(np.nextafter(np.float32(below), np.float32("inf")))
        assert float(np.float32(below)) == below <= double < above
        if math.isfinite(below):
            text = floats.digits(below)
            # At any precision, the constant parts the two floats.
            assert np.float32(text) == below and Decimal(below) <= Decimal(text) < Decimal(above)


def test_c_gives_the_tree_s_answer_for_the_floats_around_each_threshold(tmp_path):
    """This does not rest on verify's own choice of floats."""
    tree = dt.load(trees.with_numbers([*trees.awkward_doubles(), 2.45, 1e-46, -1e-46]))
    with np.errstate(over="ignore"):
        near = np.array([*tree.model.thresholds["x"], np.inf, -np.inf, np.nan]).astype(np.float32)
        ways = np.float32([[np.inf], [-np.inf]])
        tried = np.concatenate([near, -near, *np.nextafter(near, ways)])
    tree.save(tmp_path / "tree.h", bare=True)
    tried.tofile(tmp_path / "rows")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "tree.h"\n'
        'int main(void) { predict_row row; FILE *rows = fopen("rows", "rb");\n'
        'while (fread(&row, 4, 1, rows)) printf("%a\\n", predict(&row)); }'
    )
    assert run(tmp_path, "cc", "-O2", "main.c").returncode == 0
    found = list(map(float.fromhex, run(tmp_path, str(tmp_path / "a.out")).stdout.split()))
    assert found == [tree.classify([float(x)]) for x in tried]


def test_a_marker_is_missing_as_the_float_that_a_caller_would_write():
    feature = number("x") | {"missing": [-99.9, 1e-60, 1e60]}
    made = job(with_features(feature), "c_bare", rows=[{"x": x} for x in (-99.9, 0.0, math.inf)])
    assert made.text.count("row->x ==") == 1
    assert_agree([made])


def test_verify_says_when_a_float_moves_a_table_s_row_across_a_threshold(save, tmp_path):
    tree = dt.load(document([number("x")], threshold("x", 0.1, leaf("a"), leaf("b"))))
    tree.save(tmp_path / "tree.h", bare=True)
    need(shutil.which("cc"), "cc")
    verdict = tree.verify(tmp_path / "tree.h", save("x\n0.05\n0.1\n0.2\n"))
    assert verdict.ok and verdict.untidy == 1 and "32-bit float" in str(verdict)


def test_members_are_named_for_their_values():
    values = ["<=50K", ">50K", "A+", "A-", "1-5", "15", "1.5", "missing"]
    tree = dt.load(with_features(category("k", values)))
    header, module = (tree.export(language, bare=True) for language in ("c", "rust"))
    for name in ["LE_50K", "GT_50K", "A_PLUS", "A_MINUS", "1_5", "1_POINT_5", "MISSING_2"]:
        assert f"PREDICT_K_{name}" in header
    for name in ["Le50k", "APlus", "Value1_5", "Value15", "Missing"]:
        assert f"    {name}," in module


def test_c_names_are_ascii_and_can_still_be_read():
    text = dt.load(trees.with_names(["größe", "纹理"])).export("c", bare=True)
    assert all(line.split("//")[0].isascii() for line in text.splitlines())
    assert "PREDICT_GROSSE_P" in text and "{ // row->纹理 <= 1.0f" in text


def test_in_c_a_whole_number_or_boolean_is_its_own_member():
    features = category("n", [4, 0, -3], open=True), category("b", [True, False])
    text = dt.load(with_features(*features)).export("c", bare=True)
    for member in ["N_4 = 4", "N_0 = 0", "N_MINUS_3 = -3", "N_MISSING = -4", "B_TRUE = 1"]:
        assert f"PREDICT_{member}," in text


def test_python_is_one_function_that_refuses_what_it_has_not_seen():
    code = {}
    exec(dt.load(trees.TRAPS["a boolean seen one way"]).export(bare=True), code)
    assert code.keys() == {"__builtins__", "predict"}
    assert code["predict"](x=1, unused=3, more=4) == "a"
    exec(LOANS.export(bare=True), code)
    assert [code["predict"](home="rent", income=x) for x in (None, math.nan, 1e5)] == [
        "no",
        "no",
        "yes",
    ]
    with pytest.raises(ValueError, match="has not seen this home: 'Rent'"):
        code["predict"](home="Rent", income=1)


def test_a_python_argument_is_never_another_feature_s_name():
    features = [number(name) for name in ("Age", "a-b", "age", "a_b")]
    root = threshold("Age", 1, leaf("a"), leaf("b"))
    text = dt.load(document(features, root)).export(bare=True)
    assert "def predict(*, age_2, **unused):" in text


def test_python_with_32_bit_floats_gives_a_trained_tree_s_answer_for_each():
    """NumPy rounds the threshold to compare it with a float32, as most boards' MicroPython does."""
    rows = [[tenths / 10, tenths + 0.5] for tenths in range(0, 120, 2)]
    tree = dt.train([["x", "y"], *rows * 20], header=True, max_leaves=60)
    code = {}
    exec(tree.export(bare=True), code)
    near = np.float32(tree.model.thresholds["x"])
    assert len(near) > 50
    for x in np.concatenate([near, *np.nextafter(near, np.float32([[np.inf], [-np.inf]]))]):
        assert code["predict"](x=x) == tree.classify([float(x)])


@pytest.mark.parametrize("name", ["loop", "map", "min"])
def test_c_leaves_a_sketch_its_own_names(name):
    with pytest.raises(dt.OptionError, match="needs that word"):
        LOANS.export("c", bare=True, name=name)


@pytest.mark.slow
def test_micropython_gives_the_tree_s_answers():
    assert_agree([made for _, made in all_jobs("python_bare")], PYTHON="micropython")


def test_micropython_takes_a_tree_that_is_too_large_for_one_of_its_functions():
    rows = [{"x": x} for x in (None, *range(0, 5000, 37))]
    assert_agree([job(trees.bushy(5000), "python_bare", rows=rows)], PYTHON="micropython")


def test_micropython_reads_each_number_to_the_last_bit():
    tree = trees.with_numbers([49.7128571428571, 7.806739313040247e-16, 1e23])
    assert_agree([job(tree, "python_bare")], PYTHON="micropython")


def test_micropython_mutants_are_caught():
    made = job(TREE, "python_bare")
    changed = [replace(made, text=text) for text in mutants(made.text)]
    assert len(changed) >= 13
    assert all(verdict.difference for verdict in verdicts(changed, PYTHON="micropython"))


@pytest.mark.slow
def test_an_avr_gives_the_tree_s_answers():
    # The others have numbers or tables that the chip cannot hold.
    names = [*CASES, *trees.READING_TRAPS, *trees.TEXT_TRAPS, "depth 256", "seed 2"]
    assert_agree([made for name, made in all_jobs("c_bare") if name in names], **AVR)


@pytest.mark.slow
def test_avr_mutants_are_caught():
    made = job(TREE, "c_bare")
    changed = [replace(made, text=text) for text in enums.mutants(made.text)]
    assert len(changed) >= 13
    assert all(verdict.difference for verdict in verdicts(changed, CC="avr-gcc", CFLAGS=""))


def test_an_uno_runs_it_as_cpp_with_its_labels_in_flash():
    flags = "-x c++ -std=gnu++11 -mmcu=atmega328p -fno-exceptions -Wall -Wextra -Werror"
    assert_agree([job(LOANS, "c_bare", proba=True, leaf=True)], CC="avr-g++", CFLAGS=flags)


@pytest.mark.parametrize(
    "compiler",
    [
        f"c++ -x c++ -std=c++11 {WARNINGS}",
        f"arm-none-eabi-gcc -mcpu=cortex-m0 -fkeep-inline-functions -Wdouble-promotion {WARNINGS}",
    ],
    ids=["c++", "cortex-m0"],
)
def test_other_compilers_take_every_tree(compiler, tmp_path):
    (tmp_path / "all.c").write_text("".join(made.text for _, made in all_jobs("c_bare")))
    done = run(tmp_path, *compiler.split(), "-c", "all.c")
    assert done.returncode == 0, done.stderr[:3000]


def test_verify_says_that_it_cannot_run_what_a_cross_compiler_makes(tmp_path, monkeypatch):
    need(shutil.which("arm-none-eabi-gcc"), "arm-none-eabi-gcc")
    monkeypatch.setenv("CC", "arm-none-eabi-gcc -mcpu=cortex-m0 --specs=nosys.specs")
    LOANS.save(tmp_path / "tree.h", bare=True)
    with pytest.raises(dt.DtreeError, match="cross-compiler"):
        LOANS.verify(tmp_path / "tree.h")


def test_c_refuses_a_flag_that_would_lose_missing_values(tmp_path):
    LOANS.save(tmp_path / "tree.h", bare=True)
    assert "-fno-finite-math-only" in run(tmp_path, "cc", "-Ofast", "tree.h").stderr
    assert run(tmp_path, "cc", "-Ofast", "-fno-finite-math-only", "tree.h").returncode == 0


def test_ordinary_code_points_a_small_machine_to_bare(tmp_path):
    LOANS.save(tmp_path / "tree.h", tmp_path / "tree.py", proba=True, leaf=True)
    done = run(tmp_path, "avr-gcc", "-mmcu=atmega328p", "tree.h")
    assert "--bare" in next(line for line in done.stderr.splitlines() if "error" in line)
    done = run(tmp_path, "micropython", "tree.py")
    assert "ImportError: For MicroPython, export this tree with --bare" in done.stdout + done.stderr
