import copy
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import dtree_export as dt
from dtree_export.formats.dtree.schema import schema_faults
from tests.random_trees import random_document
from tests.support import EXAMPLES, chain, loans

WHOLE_SCHEMA = Draft202012Validator(json.loads(dt.schema()))
ODD = [
    None,
    True,
    False,
    0,
    -1,
    1.5,
    2.0,
    2**60,
    "",
    "x",
    "number",
    [],
    [1, 1.0],
    ["a", 1],
    {},
    {"": 1},
]
KEYS = ["in", "<=", ">", "other", "missing", "predict", "split", "branches", "counts", "rows", "x"]


def mutate(rng, document):
    """Change, add or remove one member anywhere in a document."""
    containers, stack = [], [document]
    while stack:
        containers.append(part := stack.pop())
        members = part.values() if isinstance(part, dict) else part
        stack += [member for member in members if isinstance(member, dict | list)]
    part = rng.choice([container for container in containers if container])
    keys = list(part) if isinstance(part, dict) else list(range(len(part)))
    action, key = rng.random(), rng.choice(keys)
    if action < 0.25:
        del part[key]
    else:
        key = rng.choice(KEYS) if action < 0.5 and isinstance(part, dict) else key
        part[key] = copy.deepcopy(rng.choice(ODD))
    return document


@given(st.integers())
def test_a_document_survives_loading_and_printing(seed):
    document = random_document(random.Random(seed))
    tree = dt.load(document)
    assert tree.to_dict() == document == json.loads(tree.to_json())
    assert dt.load(json.loads(tree.to_json())).to_json() == tree.to_json()


@pytest.mark.parametrize("seed", range(400))
def test_checking_by_shapes_agrees_with_the_whole_schema(seed):
    rng = random.Random(seed)
    document = mutate(rng, random_document(rng, depth=2))
    assert WHOLE_SCHEMA.is_valid(document) == (not list(schema_faults(document)))
    if not dt.validate(document):
        assert dt.load(document).show()


def test_the_layout_keeps_rules_and_statistics_on_separate_lines():
    text = (EXAMPLES / "loans.json").read_text(encoding="utf-8")
    assert dt.load(loans()).to_json() == text
    assert not any('"predict"' in line and '"counts"' in line for line in text.splitlines())


def test_what_people_add_is_kept_and_not_shared():
    document = {"$schema": "dtree.schema.json"} | loans() | {"meta": {"by": ["Ada"]}}
    document["tree"]["note"] = "checked"
    tree = dt.load(document)
    before = copy.deepcopy(document)
    document["meta"]["by"].clear()
    tree.to_dict()["meta"]["by"].clear()
    assert json.loads(tree.to_json()) == before


def test_the_depth_limit(tmp_path):
    dt.load(chain(256)).save(tmp_path / "deep.json")
    tree = dt.load(tmp_path / "deep.json")
    assert (tree.depth, tree.classify([255.5])) == (256, "b")
    for depth in (257, 5000):
        with pytest.raises(dt.DtreeError, match="256"):
            dt.load(chain(depth))


def test_the_class_limit():
    document = chain(1)
    document["target"]["values"] += [f"c{index}" for index in range(999)]
    assert "limit is 1,000" in dt.validate(document)[0].message


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"<=": 30000,', '"<=": 30000, "<=": 1,', 'branches[0]["<="]: this key is repeated'),
        ("30000", "Infinity", "finite"),
        ("30000", "NaN", "finite"),
        ('"no": 130, "yes": 270', '"no": 1e308, "yes": 1e308', "adds up"),
        ('"other": true', '"other": false', "be left out"),
        ("30000", "1e999", "finite"),
        ("30000", "9" * 400, "finite"),
        ('"rent"', '"\\ud83c"', "surrogate"),
    ],
)
def test_what_json_readers_let_through_is_a_fault(tmp_path, old, new, fault):
    path = tmp_path / "tree.json"
    path.write_text((EXAMPLES / "loans.json").read_text().replace(old, new))
    assert fault in str(dt.validate(path)[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tree_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "tree.json"
    path.write_text((EXAMPLES / "loans.json").read_text(), encoding=encoding, newline="\r\n")
    assert dt.load(path).to_dict() == loans()


def test_a_dict_that_holds_itself_is_refused():
    document = loans()
    document["tree"]["branches"].append(document["tree"])
    with pytest.raises(dt.DtreeError, match="past the limits"):
        dt.load(document)
