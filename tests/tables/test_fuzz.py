"""Damaged files give a valid tree and an answer for their rows, or one of our own errors."""

import bz2
import lzma
import random
from contextlib import suppress

import pytest

import dtree_export as dt
from dtree_export.tables.readers.packing import zstd
from tests.tables.support import CLEAN, ROWS, contents, lines
from tests.tables.test_formats import ARFF, FILES, zipped
from tests.tables.test_layout import FORMS

PIECES = [
    *",;\t| \n\r\"'{}%?#\\-.0\0\xa0é",
    "\n\n",
    ",,",
    "@data\n",
    "sep=",
    "Total",
    "\nSum,1,,\n",
    "\n--|--\n",
    "Note: ",
    ",{2}",
    "00",
    "NA",
    "1e999",
    "１",
]
TEXTS = [form for form in FORMS.values() if isinstance(form, str)]
BINARY = [FILES["workbook"], FILES["Feather"], FILES["Parquet"], zipped(FORMS["comma"])]
BINARY += [pack.compress(FORMS["comma"].encode()) for pack in (bz2, lzma, zstd)]


def damaged(rng, content):
    content = content[: rng.choice([40, 150, 400, 9999])] if isinstance(content, str) else content
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 7])] = rng.choice(PIECES).encode()
    return bytes(data)


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@pytest.mark.parametrize(
    ("samples", "rounds"),
    [(TEXTS, 250), ([ARFF], 100), ([FILES["JSON Lines"], FILES["JSON"]], 100), (BINARY, 100)],
    ids=["text", "ARFF", "JSON", "binary"],
)
def test_no_damage_gives_a_traceback(save, tmp_path, samples, rounds):
    rng, trained = random.Random(0), 0
    clean = dt.train(save(FORMS["comma"]))
    for _ in range(rounds):
        path = save(damaged(rng, rng.choice(samples)))
        with suppress(dt.DtreeError):
            clean.write_predictions(path, tmp_path / "out.csv")
        try:
            tree = dt.train(path, algorithm="cart", max_depth=2)
        except dt.DtreeError:
            continue
        trained += 1
        assert dt.validate(tree.to_dict()) == []
        # Whatever trains can be predicted, and scored on the same rows.
        rows = tree.to_dict()["training"]["rows"]
        if "no target" not in tree.summary:
            assert len(tree.predict(path)) >= rows == tree.evaluate(path).rows
    assert trained or samples is BINARY


INCOMES, RATES = ([row[at] for row in ROWS] for at in (1, 2))
SUMS = [
    f"Total,{sum(INCOMES)},{sum(RATES)},,",
    f"Grand total,{sum(INCOMES)},,,",
    f"All cities,{sum(INCOMES)},{sum(RATES)},,",
    f",{sum(INCOMES)},,,",
    f"Mean,{sum(INCOMES) / 24:.0f},{sum(RATES) / 24:.2f},,",
    f"Min,{min(INCOMES)},{min(RATES)},,",
    "-----,-----,-----,-----,-----",
    "==========",
    ",,,,",
    "",
]
ABOVE = [",EUR,%,,", "Which city?,Your income,Your rate,A member?,Repaid?", "# from the bank"]
BELOW = ["Source: the bank", "Made by hand,,,,", "Note:,rounded,,,", "* in euros", lines()[0]]


def test_any_run_of_rows_around_the_data_is_left_out(read, save):
    rng = random.Random(0)
    for _ in range(150):
        above = rng.sample(ABOVE, rng.randint(0, 2)) + rng.sample(SUMS, rng.choice([0, 0, 2]))
        below = rng.sample(SUMS + BELOW, rng.randint(0, 6))
        content = "\n".join([lines()[0], *above, *lines()[1:], *below])
        content = content.replace(",", rng.choice(",;\t"))
        assert contents(read(content)) == CLEAN, content
