import json

import pytest
from jsonschema import Draft202012Validator

import dtree_export as dt
from dtree_export.model.interpreter import answering_node, probabilities
from tests.support import cases

ERRORS = {"key": KeyError, "type": TypeError, "unseen": ValueError}
WHOLE_SCHEMA = Draft202012Validator(json.loads(dt.schema()))


def test_the_schema_is_a_schema():
    Draft202012Validator.check_schema(json.loads(dt.schema()))


@pytest.mark.parametrize("unseen", ["auto", "error", "fallback"])
@pytest.mark.parametrize("case", cases("valid"))
def test_valid_trees_give_their_answers(case, unseen):
    WHOLE_SCHEMA.validate(case["tree"])
    tree = dt.load(case["tree"])
    for example in case["rows"]:
        expected = example.get("answer", None if unseen == "error" else example.get(unseen))
        if expected is None:
            with pytest.raises(ERRORS[example["error"]]) as raised:
                tree.classify(example["row"], unseen)
            assert isinstance(raised.value, dt.DtreeError)
            continue
        answer = tree.classify(example["row"], unseen)
        assert (answer, isinstance(answer, bool)) == (expected, isinstance(expected, bool))
        if "proba" in example:
            node = answering_node(tree.model, example["row"])
            assert probabilities(tree.model, node) == example["proba"]


@pytest.mark.parametrize("case", cases("invalid"))
def test_invalid_trees_name_their_fault(case):
    faults = dt.validate(case["tree"])
    assert any(f.path == case["path"] and case["fault"] in f.message for f in faults), faults
    assert WHOLE_SCHEMA.is_valid(case["tree"]) == (case["caught_by"] == "code")
