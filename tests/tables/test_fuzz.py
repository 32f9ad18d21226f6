"""Damaged files give a valid tree and an answer for their rows, or one of our own errors."""

import random
from contextlib import suppress

import pytest

import dtree_export as dt
from tests.tables.test_formats import ARFF, FILES
from tests.tables.test_layout import FORMS

PIECES = [
    *",;\t| \n\r\"'{}%?#\\-.0\0\xa0é",
    "\n\n",
    ",,",
    "@data\n",
    "sep=",
    "Total",
    "NA",
    "1e999",
    "１",
]
TEXTS = [form for form in FORMS.values() if isinstance(form, str)]


def damaged(rng, content):
    content = content[: rng.choice([40, 150, 400, 9999])] if isinstance(content, str) else content
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 7])] = rng.choice(PIECES).encode()
    return bytes(data)


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@pytest.mark.parametrize(
    "samples", [TEXTS, [ARFF], [FILES["JSON Lines"]]], ids=["text", "ARFF", "JSON"]
)
def test_no_damage_gives_a_traceback(save, tmp_path, samples):
    rng, trained = random.Random(0), 0
    clean = dt.train(save(FORMS["comma"]))
    for _ in range(250):
        path = save(damaged(rng, rng.choice(samples)))
        with suppress(dt.DtreeError):
            clean.write_predictions(path, tmp_path / "out.csv")
        try:
            tree = dt.train(path, algorithm="cart", max_depth=2)
        except dt.DtreeError:
            continue
        trained += 1
        assert dt.validate(tree.to_dict()) == []
    assert trained
