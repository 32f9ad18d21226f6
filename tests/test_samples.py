"""Trees saved by a release must open, whole, in every later one. Add samples; never edit them."""

import json
from pathlib import Path

import pytest

import dtree_export as dt

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@pytest.mark.parametrize(
    "path",
    sorted(SAMPLES.glob("*/*.tree.json")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_saved_tree_opens_whole_and_gives_its_answers(path):
    tree = dt.load(path)
    saved, opened = json.loads(path.read_text(encoding="utf-8")), tree.to_dict()
    assert dt.load(opened) == tree
    if saved["format"] != opened["format"]:
        # A migration may add to the features, and must lose nothing.
        pairs = zip(saved["features"], opened["features"], strict=True)
        saved |= {key: opened[key] for key in ("format", "counted") if key in opened}
        saved |= {"features": [new | old for old, new in pairs]}
    assert opened == saved
    answers = path.with_name(path.name.replace(".tree.json", ".answers.jsonl"))
    examples = [json.loads(line) for line in answers.read_text(encoding="utf-8").splitlines()]
    assert examples
    for example in examples:
        assert tree.classify(example["row"], "fallback") == example["answer"]
    assert tree.predict([example["row"] for example in examples]) == [x["answer"] for x in examples]
    for example in (each for each in examples if "proba" in each):
        assert tree.predict_proba([example["row"]]).tolist() == [example["proba"]]
