"""A dtree/1 tree reads each cell as the release that saved it did."""

import pytest

import dtree_export as dt
from tests.support import loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def old_tree(values=None, **source):
    """Its answer tells where a cell went: low or the first value, elsewhere, or missing."""
    feature = {"type": "category", "values": values} if values else {"type": "number"}
    first, rest = ({"in": values[:1]}, {"other": True}) if values else ({"<=": 10}, {">": 10})
    branches = [first | {"predict": "first"}, rest | {"predict": "rest"}]
    return {
        "format": "dtree/1",
        "target": {"name": "y", "type": "category", "values": ["first", "rest", "missing"]},
        "features": [{"name": "x"} | feature],
        "source": {"columns": ["x", "y"], **source},
        "tree": {"predict": "missing", "split": "x", "branches": branches},
    }


@pytest.mark.parametrize(
    ("document", "answers"),
    [
        (old_tree(), {"12%": "rest", "$5": "first", "-": "missing"}),
        (old_tree(missing=["-999", "n.k."]), {"-999.0": "missing", "n.k.": "missing"}),
        (old_tree(missing=["-99,9"], decimal=","), {"-99,90": "missing", "1.500": "rest"}),
        (old_tree(["red", "blue"], keep_case=True), {"RED": "rest", " red": "first"}),
        (old_tree(["red", "blue"], missing=["none"]), {"RED": "first", "none": "missing"}),
        (old_tree(["AA", "Bb"]), {"Aa": "rest", "AA": "first"}),
        (old_tree(["Na", "Carbon"]), {"NA": "missing", "na": "first"}),
        (old_tree([1, 2], missing=["9"]), {"9": "missing", "1.0": "first"}),
    ],
)
def test_cells_keep_their_answers_and_classify_now_agrees(document, answers, save):
    tree = dt.load(dt.load(document).to_json())
    path = save("x;y\n" + "".join(f"{cell};first\n" for cell in answers if cell != "$5"))
    assert tree.to_dict()["format"] == "dtree/2"
    assert tree.predict(path) == [answer for cell, answer in answers.items() if cell != "$5"]
    assert {cell: tree.classify([cell], "fallback") for cell in answers} == answers


def test_source_decides_no_answer_in_the_new_format():
    document = old_tree(missing=["-999"], decimal=",") | {"format": "dtree/2"}
    assert dt.load(document).predict([["-999"], ["1.500"]]) == ["first", "first"]


def test_an_old_file_is_held_to_the_old_schema():
    document = loans() | {"format": "dtree/1", "smoothing": 2}
    assert [fault.message for fault in dt.validate(document)] == ["unknown key 'smoothing'."]


def test_every_new_key_is_kept():
    document = loans() | {"smoothing": 2.5, "counted": "sha256:00"}
    document["target"] |= {"positive": "no", "costs": {"no": 10}}
    document["features"][0] |= {"open": True, "ordered": True, "keep_case": True, "missing": ["x"]}
    document["features"][1] |= {"decimal": ",", "unit": "€", "missing": [-1], "range": [0, 9.9]}
    document["tree"]["pinned"] = True
    assert dt.load(dt.load(document).to_json()).to_dict() == document
