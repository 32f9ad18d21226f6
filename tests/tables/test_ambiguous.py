"""Tables that could lose a row or change a number in silence."""

import enum
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import dtree_export as dt
from dtree_export.errors import TableError
from dtree_export.tables.read import read_table
from tests.tables.support import cells, column

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
PEOPLE = "name,a,b,y\nAnn,1,5,p\nBob,2,6,p\nCy,8,5,q\nDi,9,7,q\n"


def test_a_first_row_with_a_label_is_not_units(read):
    table = read("doors,persons,y\nmore,more,good\n2,2,bad\n3,4,bad\n2,4,ok\n4,2,bad\n")
    assert cells(table.target)[0] == "good"


def test_predict_drops_no_first_row(save):
    tree = dt.train(save(PEOPLE), ignore=["name"])
    with pytest.raises(TableError, match="line 2: 'tbd'"):
        tree.predict(save("name,a,b\nAnn,tbd,tbd\nBob,2,6\nCy,8,4\n"))
    sparse = save("Ann,,\nBob,2,6\nCy,8,4\n")
    with pytest.raises(TableError, match="a title or a row"):
        tree.predict(sparse)
    assert tree.predict(sparse, header=False) == ["p", "p", "q"]


def test_a_first_row_with_a_gap_is_no_title(read):
    rows = "sunny,,no\nrain,high,maybe\nsunny,low,yes\nsunny,low,yes\novercast,low,no\n"
    assert read(rows).rows == 5


@pytest.mark.parametrize("label", ["", "All shops"])
def test_a_last_row_of_sums(read, label):
    rows = "shop,x,sales\nn,1,15\ns,2,25\nn,7,75\ns,4,45\n"
    assert read(f"{rows}{label},14,160\n").rows == 4
    assert read(f"{rows}{label},14,161\n").rows == 5


def test_a_header_that_is_a_name_short(read):
    with pytest.raises(TableError, match=r"line 1.*a name for each column"):
        read("a,y\n1,2,p\n1,3,q\n3,4,p\n", header=True)


def test_files_of_words_that_were_joined(read):
    part = "sky,wind,play\nsun,low,yes\nrain,high,no\nsun,high,no\n"
    with pytest.raises(TableError, match="header="):
        read(part + part)


def test_a_stray_remark_is_no_target(read):
    with pytest.raises(TableError, match=r"nearly empty.*target="):
        read("x,y,\n1,a,check\n" + "2,b,\n3,a,\n" * 4)


def test_codes(read):
    assert "leading zero" in " ".join(read(column("01", "06", "12")).notes)
    assert read(column("3.1", "3.10"), categorical=["x"]).features[1].values == ("3.1", "3.10")


def test_a_frame_s_left_out_column_is_a_warning():
    with pytest.warns(dt.DtreeWarning, match="identifiers: 'day'"):
        dt.train(pd.DataFrame({"day": range(9), "x": 1.5, "y": list("abc") * 3}))


def test_a_list_with_names_in_its_first_row():
    rows = [["x", "y"], [1, "p"], [2, "q"]]
    with pytest.raises(TableError, match="header=True"):
        dt.train(rows)
    assert dt.train(rows, header=True).features == ["x"]


def test_rows_with_names_of_their_own():
    tree = dt.train([[1.5, 5.5, "a"], [9.5, 5.5, "b"]], names=["p", "q", "y"])
    row = namedtuple("Row", "q p")(q=9, p=1)
    module = {}
    exec(tree.export(), module)
    assert tree.classify(row) == module["predict"](row) == "a"
    assert tree.predict([row]) == tree.predict([pd.Series(row._asdict())]) == ["a"]


def test_enums_and_masks():
    colour = enum.Enum("Colour", {"RED": "red"}, type=str)
    assert dt.train([["blue", "a"], ["blue", "a"], ["red", "b"]]).predict([[colour.RED]]) == ["b"]
    masked = np.ma.masked_equal([[1.5, 0], [-9, 1]], -9)
    assert cells(read_table(masked, {}).features[0]) == [1.5, None]


def test_cells_that_an_output_cannot_hold(save, tmp_path):
    tree = dt.train([[1.5, "a"], [2.5, "b"]], names=["x", "y"])
    with pytest.raises(TableError, match="Parquet cannot hold"):
        tree.write_predictions(save('{"x": 1, "n": {}}\n', "a.jsonl"), tmp_path / "out.parquet")
    assert not (tmp_path / "out.parquet").exists()
