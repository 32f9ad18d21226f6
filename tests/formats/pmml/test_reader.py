import codecs
import math
import re

import pytest

import dtree_export as dt
from dtree_export.errors import DtreeWarning, ModelError, UnseenValueError
from dtree_export.formats.pmml import markup
from tests.formats.pmml.files import (
    SAMPLES,
    TRUE,
    apply,
    compound,
    derived,
    field,
    load,
    node,
    one_of,
    pmml,
    ref,
    simple,
    tag,
)

BELOW_2 = simple("x", "lessThan", 2)
FROM_2 = simple("x", "greaterOrEqual", 2)
COLOUR = {"c": field("c", "string", values=["red", "dark red", "grün"])}


def stump(first=BELOW_2, second=TRUE, **attributes):
    return node(TRUE, "root", node(first, "a", id=1), node(second, "b", id=2), **attributes)


def answers(text, *cells, name="x"):
    tree = load(text)
    return [tree.classify({name: cell}, "fallback") for cell in cells]


def beside(number):
    return math.nextafter(number, -math.inf), number, math.nextafter(number, math.inf)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("lessThan", "abb"),
        ("lessOrEqual", "aab"),
        ("greaterThan", "bba"),
        ("greaterOrEqual", "baa"),
        ("equal", "bab"),
        ("notEqual", "aba"),
    ],
)
def test_each_comparison_is_exact(operator, expected):
    assert answers(pmml(stump(simple("x", operator, " 2.45"))), *beside(2.45)) == list(expected)


def test_a_float_field_or_a_cast_rounds_the_cell_first():
    cells = 0.1, 0.1000000052, 0.1000000053
    test = simple("x", "lessOrEqual", 0.1)
    assert answers(pmml(stump(test), {"x": field("x", "float")}), *cells) == list("aab")
    cast = tag("LocalTransformations", derived("f", ref("x"), "float"))
    assert answers(pmml(stump(simple("f", "lessOrEqual", 0.1)), before=cast), *cells) == list("aab")
    assert answers(pmml(stump(test)), *cells) == list("abb")


def test_a_function_compares_in_the_type_of_its_first_argument():
    for arguments, expected in (((ref("x"), 0.1), "a"), ((0.1, ref("x")), "b")):
        flag = derived("d", apply("if", apply("equal", *arguments), 0.0, 9.0))
        before, fields = tag("LocalTransformations", flag), {"x": field("x", "float")}
        text = pmml(stump(simple("d", "lessThan", 1)), fields, before=before)
        assert answers(text, 0.1) == [expected]


def test_a_float_constant_is_rounded_once():
    # As doubles, both are half way between 1 and the next float.
    for text, expected in (("1.0000000596046448", "a"), ("1.00000005960464477", "b")):
        file = pmml(stump(simple("x", "lessOrEqual", text)), {"x": field("x", "float")})
        assert answers(file, 1.0000001) == [expected]


def test_the_first_true_child_wins_whatever_field_it_asks():
    children = [(simple("x", "lessThan", 5), "a"), (BELOW_2, "never")]
    children += [(simple("c", "equal", "red"), "b"), (simple("x", "lessThan", 9), "c"), (TRUE, "d")]
    root = node(TRUE, None, *(node(*child) for child in children))
    tree = load(pmml(root, {"x": field("x")} | COLOUR))
    rows = [[1, "red"], [7, "red"], [7, "grün"], [9, "grün"], [None, None]]
    assert [tree.classify(row) for row in rows] == list("abcdd")
    assert tree.leaves == 4


@pytest.mark.parametrize(
    ("strategy", "second", "expected"),
    [
        ("none", TRUE, "b"),
        ("none", compound("surrogate", FROM_2, TRUE), "b"),
        ("none", compound("or", FROM_2, simple("x", "isMissing")), "b"),
        ("lastPrediction", TRUE, "root"),
        ("defaultChild", TRUE, "a"),
    ],
)
def test_missing_value_strategies(strategy, second, expected):
    text = pmml(stump(second=second, defaultChild=1), missingValueStrategy=strategy)
    assert answers(text, 1, 2, None) == ["a", "b", expected]


def test_where_pmml_has_no_answer_the_row_stops_and_a_notice_says_so(save):
    path = save(pmml(stump(second=simple("x", "greaterThan", 5))), "t.pmml")
    with pytest.warns(DtreeWarning, match="no answer for some values of 'x'"):
        tree = dt.load(path)
    assert [tree.classify([x]) for x in (1, 3, 6, None)] == ["a", "root", "b", "root"]


@pytest.mark.filterwarnings("error")
def test_rpart_without_surrogates_keeps_its_counts_and_draws_no_notice(save):
    sides = [
        node(one_of("c", '"dark red" grün'), "no", id=2, counts={"no": 30, "yes": 10}),
        node(one_of("c", '"red"'), "yes", id=3, counts={"no": 0, "yes": 60}),
    ]
    root = node(TRUE, "yes", *sides, defaultChild=3, counts={"no": 30, "yes": 70})
    tree = dt.load(save(pmml(root, COLOUR, missingValueStrategy="defaultChild"), "t.xml"))
    assert tree.predict_proba([["grün"], [None]]).tolist() == [[0.75, 0.25], [0, 1]]
    assert tree.to_dict()["counted"].startswith("sha256:")
    with pytest.raises(UnseenValueError):
        tree.classify(["blue"])


def test_intervals_of_a_multiway_split_become_thresholds_whose_counts_add_up():
    middle = compound("surrogate", compound("and", FROM_2, simple("x", "lessThan", 4)), TRUE)
    tests = [
        compound("surrogate", x, "<False/>") for x in (BELOW_2, simple("x", "greaterOrEqual", 4))
    ]
    children = [node(x, y, counts={y: 5}) for x, y in zip([*tests, middle], "acb", strict=True)]
    tree = load(pmml(node(TRUE, "a", *children, counts=dict.fromkeys("abc", 5))))
    assert [tree.classify([x]) for x in (1, 2, 4, None)] == list("abcb")
    assert tree.leaves == 3 and tree.to_dict()["counted"] != "unchecked"


@pytest.mark.parametrize(
    ("mining", "expected"),
    [
        ({}, "baab"),
        ({"missingValueReplacement": 1}, "aaab"),
        ({"invalidValueTreatment": "asMissing"}, "bbab"),
        ({"invalidValueTreatment": "asValue", "invalidValueReplacement": 0}, "baaa"),
        ({"outliers": "asMissingValues", "lowValue": 0, "missingValueReplacement": 3}, "bbab"),
        ({"outliers": "asExtremeValues", "highValue": 1}, "baaa"),
    ],
    ids=str,
)
def test_treatments_of_a_number(mining, expected):
    valid = tag("Interval", closure="closedOpen", leftMargin=0, rightMargin=9)
    data = field("x", "double", valid, tag("Value", value=-999, property="missing"))
    text = pmml(stump(), {"x": data}, {"x": mining})
    assert answers(text, -999, -1, 0, 9) == list(expected)
    assert load(text).model.features[0].range == (0, 9)


@pytest.mark.parametrize(("treatment", "expected"), [("asIs", "a"), ("asMissing", "b")])
def test_a_treatment_of_unseen_values_opens_the_feature(treatment, expected):
    test = simple("c", "notEqual", "red")
    tree = load(pmml(stump(test), COLOUR, {"c": {"invalidValueTreatment": treatment}}))
    assert [tree.classify([x]) for x in ("RED", "grün", "red")] == [expected, "a", "b"]


def test_a_value_that_no_child_takes_stops_below_a_split_on_its_own_field():
    test = compound("or", simple("c", "notEqual", "red"), simple("c", "equal", "grün"))
    inner = node(one_of("c", "red grün"), "stop", node(test, "a"))
    root = node(TRUE, "root", inner, node(TRUE, "b"))
    text = pmml(root, COLOUR, noTrueChildStrategy="returnLastPrediction")
    assert answers(text, "red", "grün", "dark red", name="c") == ["stop", "a", "b"]


def test_an_array_has_quotes_and_escapes():
    test = one_of("c", 'plain\n"two words" "say \\"hi\\"" "a\\b" no\xa0break')
    tree = load(pmml(stump(test), {"c": field("c", "string")}))
    assert tree.model.features[0].values == (
        "plain",
        "two words",
        'say "hi"',
        "a\\b",
        "no\xa0break",
    )


def test_an_ordinal_field_compares_by_its_declared_order():
    data = field("x", "string", values=["low", "mid", "high"], optype="ordinal")
    text = pmml(stump(simple("x", "lessOrEqual", "mid")), {"x": data})
    assert answers(text, "low", "mid", "high") == list("aab")


def test_a_scaled_field_gets_the_very_threshold():
    scaled = derived("z", apply("/", apply("-", ref("x"), 0.3), -1.7))
    text = pmml(stump(simple("z", "lessOrEqual", 0.9)), before=tag("LocalTransformations", scaled))
    cells = beside(load(text).model.thresholds["x"][0])
    assert answers(text, *cells) == ["a" if (x - 0.3) / -1.7 <= 0.9 else "b" for x in cells]
    assert answers(text, *cells) == list("bba")


def test_a_target_rescales_and_may_have_a_default():
    own = tag("TargetValue", defaultValue=1)
    target = tag("Target", own, field="y", max=4, rescaleFactor=10, rescaleConstant=0.5)
    root = node(TRUE, None, node(BELOW_2, 2), node(FROM_2, 9))
    text = pmml(root, before=tag("Targets", target), target="double")
    assert answers(text, 1, 2, None) == [20.5, 40.5, 10.5]


def test_probabilities_outrank_counts_and_the_score_outranks_both():
    shares = [
        tag("ScoreDistribution", value=label, recordCount=rows, probability=share)
        for label, rows, share in (("a", 9, 0.75), ("b", 0, 0.25))
    ]
    tree = load(pmml(node(TRUE, "b", *shares)))
    assert tree.classify([0]) == "b" and tree.model.root.stats.size == 9
    assert tree.model.probabilities(tree.model.root) == {"a": 0.75, "b": 0.25}


def test_an_inner_node_without_a_score_gets_its_leaves():
    root = node(TRUE, None, node(BELOW_2, 1, recordCount=3), node(FROM_2, 5, recordCount=1))
    assert answers(pmml(root, target="double"), None) == [2]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("sklearn-*.pmml")), ids=lambda path: path.stem)
def test_what_sklearn2pmml_wrote_can_be_saved(path):
    tree = load(path.read_bytes())
    assert tree.leaves >= 8 and dt.load(tree.to_json()).to_dict() == tree.to_dict()


def _derived(expression):
    return pmml(
        stump(simple("d", "lessThan", 1)),
        {"x": field("x"), "z": field("z")},
        before=tag("LocalTransformations", derived("d", expression)),
    )


def _chain(depth):
    tests = [simple("x", "greaterThan", n) for n in range(depth)]
    opened = "".join(f'<Node score="a">{test}' for test in [TRUE, *tests])
    return pmml(opened + "</Node>" * (depth + 1), noTrueChildStrategy="returnLastPrediction")


def _unfolding(depth):
    fields = {f"x{n}": field(f"x{n}") for n in range(depth)}
    opened = "".join(f'<Node score="a">{simple(name, "notEqual", 1)}' for name in fields)
    return pmml(node(TRUE, "a", opened + "</Node>" * depth), fields)


TWO = {"x": field("x"), "z": field("z")}
BOTH = BELOW_2, simple("z", "lessThan", 1)
BLANK = {"x": field("x", "string", values=["", "p"])}
REFUSED = {
    "surrogate splits.*maxsurrogate = 0": pmml(stump(compound("surrogate", *BOTH)), TWO),
    "compound predicate on several fields, 'x', 'z'": pmml(stump(compound("and", *BOTH)), TWO),
    "ensemble.*single decision tree": pmml(stump()).replace("TreeModel", "MiningModel"),
    "'Scorecard', not a TreeModel": pmml(stump()).replace("TreeModel", "Scorecard"),
    "no model that is meant for scoring": pmml(stump(), isScorable="false"),
    "'weightedConfidence'.*lastPrediction": pmml(
        stump(), missingValueStrategy="weightedConfidence"
    ),
    "models of their own": pmml(node(TRUE, "a", "<Regression/>")),
    "the function 'ln'.*raw columns": _derived(apply("ln", ref("x"))),
    "of two fields": _derived(apply("+", ref("x"), ref("z"))),
    "division by a field": _derived(apply("/", 1, ref("x"))),
    "refers to itself": _derived(ref("d")),
    "of the type 'date'": pmml(stump(), {"x": field("x", "date")}),
    "fractions in the integer field": pmml(
        stump(), {"x": field("x", "integer")}, {"x": {"invalidValueTreatment": "asMissing"}}
    ),
    "an empty 'x' from a missing one": pmml(stump(simple("x", "equal", "")), BLANK),
    "several targets": pmml(stump(), mining={"x": {"usageType": "target"}}),
    "'q', which is no input": pmml(stump(simple("q", "lessThan", 1))),
    "'many' where a value of the type double": pmml(stump(simple("x", "lessThan", "many"))),
    "SimplePredicate elements has no value": pmml(stump(simple("x", "lessThan"))),
    "has no predicate": pmml(stump("")),
    "leaves has no score": pmml(node(TRUE, None)),
    "root element is 'html'": "<html/>",
    "not valid XML: .*line 1": pmml(stump())[:-9],
    "DOCTYPE.*Remove": '<!DOCTYPE PMML [<!ENTITY e "a">]>' + pmml(stump()).replace('"b"', '"&e;"'),
    "has a DOCTYPE": '<!DOCTYPE PMML SYSTEM "absent.dtd">' + pmml(stump()),
    "read as klingon text": '<?xml version="1.0" encoding="klingon"?><PMML/>',
    "limit of 256 splits": _chain(257),
    "nested past the limit": "<PMML>" * 100_000,
    "limit of 1,000 classes": pmml(node(TRUE, "0", counts=dict.fromkeys(range(1001), 1))),
    "unfold to over 20,000": _unfolding(40),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_a_tree_cannot_say_is_refused_by_name(cause):
    with pytest.raises(ModelError, match=f"^t.pmml cannot be read as a PMML tree: .*{cause}"):
        load(REFUSED[cause])


def test_the_deepest_tree_is_read_and_written():
    tree = load(_chain(256))
    assert tree.depth == load(tree.export("pmml")).depth == 256


def test_a_flood_of_elements_is_refused(monkeypatch):
    monkeypatch.setattr(markup, "MAX_ELEMENTS", 1000)
    with pytest.raises(ModelError, match="limit of 1,000 XML elements"):
        load("<PMML>" + "<a/>" * 1000)


def _declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n'


GREEN = pmml(stump(simple("c", "equal", "grün")), COLOUR).replace("><", ">\n<")
AS_SAVED = {
    "BOM and CRLF": codecs.BOM_UTF8 + (_declared("UTF-8") + GREEN).replace("\n", "\r\n").encode(),
    "blank lines first": ("\n \n" + _declared("UTF-8") + GREEN).encode(),
    "UTF-16 that says UTF-8": (_declared("UTF-8") + GREEN).encode("utf-16"),
    "UTF-16 with no BOM": (_declared("UTF-16") + GREEN).encode("utf-16-be"),
    "UTF-8 that says UTF-16": (_declared("utf-16") + GREEN).encode(),
    "Latin-1": (_declared("ISO-8859-1") + GREEN).encode("latin-1"),
    "GBK": (_declared("GBK") + GREEN).encode("gbk"),
    "a prefix": re.sub("<(/?)", r"<\1p:", GREEN).replace("xmlns", "xmlns:p").encode(),
    "PMML 3": GREEN.replace("4_4", "3_1").replace("4.4", "3.1").encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert load(AS_SAVED[form]).to_dict() == load(GREEN).to_dict()
