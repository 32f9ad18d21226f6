import math
from collections import defaultdict
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import dtree_export as dt
from tests.support import loans

TREE = dt.load(loans())


@pytest.mark.parametrize(
    ("income", "answer"),
    [
        (np.float32(30000.5), "yes"),
        (np.int64(30000), "no"),
        (Decimal("30000.01"), "yes"),
        (math.inf, "yes"),
        (-math.inf, "no"),
        (10**400, "yes"),
        *((missing, "no") for missing in (None, math.nan, np.float32("nan"), pd.NA, pd.NaT, "")),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_numbers_of_any_library(income, answer):
    assert TREE.classify({"home": np.str_("rent"), "income": income}) == answer


@pytest.mark.parametrize("income", ["high", "3.5%", [1], np.array([1, 2]), b"1", 1j])
def test_what_is_not_a_number(income):
    with pytest.raises(TypeError, match="'income' must be a number"):
        TREE.classify({"home": "rent", "income": income})


@pytest.mark.parametrize(
    "row", [["rent", 5e4], ("rent", 5e4), pd.Series({"income": 5e4, "home": "rent"})]
)
def test_kinds_of_row(row):
    assert TREE.classify(row) == "yes"


@pytest.mark.parametrize("row", ["ab", ["rent"], None, {"rent", 1}])
def test_what_is_not_a_row(row):
    with pytest.raises(dt.DtreeError):
        TREE.classify(row)


def test_a_misspelt_key_is_not_a_missing_value_even_in_a_defaultdict():
    row = defaultdict(lambda: None, home="own", Income=1)
    with pytest.raises(KeyError, match="no 'income'"):
        TREE.classify(row)
    assert "income" not in row


def test_an_unseen_value_names_itself_and_the_option():
    with pytest.raises(ValueError, match=r"'boat'.*fallback"):
        TREE.classify(["boat", 1])
    with pytest.raises(dt.DtreeError, match="unseen= must be one of"):
        TREE.classify(["own", 1], "ignore")
