import json
import os
import pickle
import random

import numpy as np
import pytest

import dtree_export as dt
from tests.support import EXAMPLES, loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
PYTHON_2 = b"(dp0\nS'\\xe6\\x88\\xbf'\np1\n(dp2\nI0\nS'no'\np3\nsI1\nS'\\xe6\\x98\\xaf'\np4\nss."


@pytest.fixture
def load(tmp_path):
    def run(content):
        path = tmp_path / "classifierStorage.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return dt.load(path)

    return run


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(FISH),
        repr(FISH),
        "\ufeff" + repr(FISH).replace("'no", "u'no") + "\r\n",
        repr({"no surfacing": {np.int64(0): np.str_("no"), 1: FISH["no surfacing"][1]}}),
        *(pickle.dumps(FISH, protocol) for protocol in range(6)),
    ],
)
def test_each_form_gives_the_same_tree(load, content):
    with pytest.warns(dt.DtreeWarning, match="'no surfacing', 'flippers'"):
        tree = load(content)
    assert tree.to_textbook() == FISH
    assert [tree.classify(row) for row in ([1, 1], [1, 0], [None, 1])] == ["yes", "no", "no"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_python_2_pickle_holds_utf_8(load, line_end):
    assert load(PYTHON_2.replace(b"\n", line_end)).to_textbook() == {"房": {0: "no", 1: "是"}}


def test_a_dict_as_python_2_and_powershell_print_it(load):
    assert load(r"{'\xe6\x88\xbf': {0: 'no'}}").features == ["房"]
    assert load(repr(FISH).encode("utf-16")).to_textbook() == FISH
    with pytest.raises(dt.DtreeError, match="Save it as UTF-8"):
        load("{'房': {0: 'no'}}".encode("gbk"))


def test_the_trees_that_people_saved(data_folder):
    index = json.loads((data_folder / "as-saved" / "index.json").read_text(encoding="utf-8"))
    saved = {name: facts["reading"] for name, facts in index["files"].items() if "Storage" in name}
    assert len(saved) == 4
    for name, reading in saved.items():
        tree = dt.load(data_folder / "as-saved" / name)
        assert json.loads(tree.export("dict")) == reading["tree"]
        assert tree.model.features[0].values == (0, 1)


@pytest.mark.parametrize(
    "textbook",
    [
        {"x": {"<= 2.45": "a", "> 2.45": {"x": {"<= 5": "b", "> 5": "c"}}}},
        {"colour = green": {"yes": 1, "no": {"colour = red": {"yes": 2, "no": 3}}}},
        {"legs = 4": {"yes": "dog", "no": "bird"}},
        {"green": {"yes": "a", "no": "b"}},
        {"zip": {"007": "a", "7": "b"}},
        {"windy": {True: "no", False: "yes"}},
        {"format": {"dtree/2": "a", "csv": "b"}},
        {"x": {"<= 1": 0.5, "> 1": 2.25}},
    ],
)
def test_a_textbook_tree_comes_back_as_it_went_in(load, textbook):
    assert dt.load(textbook).to_textbook() == textbook
    assert load(json.dumps(textbook)).to_textbook() == textbook


def test_a_lone_leaf_is_its_label(load):
    assert load(dt.train([["p", "a"], ["q", "a"]]).export("dict")).classify({}) == "a"


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_nested_dicts_answer_as_the_tree_does(load, algorithm):
    table = EXAMPLES / "watermelon.csv"
    tree = dt.train(table, algorithm=algorithm)
    assert load(tree.export("dict")).predict(table) == tree.predict(table)


def test_what_nested_dicts_would_lose_is_refused():
    sets = loans()
    sets["features"][0]["values"].append("boat")
    sets["tree"]["branches"][0]["in"].append("boat")
    for document, reason in ((loans(), "missing values"), (sets, "a set of values")):
        with pytest.raises(dt.DtreeError, match=f"{reason}.*algorithm=.id3"):
            dt.load(document).to_textbook()


class Runs:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_that_names_a_function_is_refused_unrun(load, tmp_path, protocol):
    with pytest.raises(dt.DtreeError, match="names a class or function"):
        load(pickle.dumps({"x": {0: Runs(tmp_path / "ran")}}, protocol))
    assert not (tmp_path / "ran").exists()


def test_a_printed_dict_is_not_run(load, tmp_path):
    with pytest.raises(dt.DtreeError):
        load(f"{{'x': {{0: __import__('os').mkdir({str(tmp_path / 'ran')!r})}}}}")
    assert not (tmp_path / "ran").exists()


def test_a_pickle_that_refers_to_itself_or_unfolds_is_refused(load):
    circle = {"x": {}}
    circle["x"][0] = circle
    bomb = "leaf"
    for _ in range(60):
        bomb = {"x": {"p": bomb, "q": bomb}}
    wordy = {"x": dict.fromkeys(range(1000), "é" * 100_000)}
    for data, message in ((circle, "refers to itself"), (bomb, "unfolds"), (wordy, "unfolds")):
        with pytest.raises(dt.DtreeError, match=message):
            load(pickle.dumps(data))
    with pytest.raises(dt.DtreeError, match="past the limits"):
        load(pickle.dumps(loans() | {"meta": bomb}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"x": {"a": 1, "a": 2}}', "repeated"),
        ("{'x': {'a': 1, 'a': 2}}", "repeats a key"),
        ("{'x': {'a': 1, 'b': 'c'}}", "labels are not all of one type"),
        ("{'x': {'a': 1, 2: 1}}", "values of 'x'"),
        ("{'x': {'a': None}}", "NoneType"),
        ("{'x': {}}", "one feature"),
        ("{}", "one feature"),
    ],
)
def test_faults_in_a_textbook_tree(load, content, message):
    with pytest.raises(dt.DtreeError, match=message):
        load(content)


@pytest.mark.parametrize(
    "sample",
    [
        json.dumps(loans()).encode(),
        repr(FISH).encode(),
        PYTHON_2,
        pickle.dumps(FISH, 2),
        pickle.dumps(loans()),
    ],
    ids=["document", "printed", "python 2", "protocol 2", "pickled document"],
)
def test_damaged_files_load_or_are_refused(load, sample):
    rng, refused = random.Random(0), 0
    for _ in range(600):
        content = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(content))
            source = rng.choice([rng.randbytes(2), sample[rng.randrange(len(sample)) :]])
            content[start : start + rng.randint(0, 3)] = source[: rng.randint(0, 6)]
        try:
            assert load(bytes(content)).to_json()
        except dt.DtreeError:
            refused += 1
    assert 300 < refused < 600
