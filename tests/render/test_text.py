import os
import pty
import re
import subprocess
import sys

import pytest

import dtree_export as dt
from dtree_export.model.interpreter import answering_node, check_row
from dtree_export.model.paths import outline
from dtree_export.model.value_sets import contains
from dtree_export.render.text.history import history_text
from dtree_export.support.formatting import percent
from tests import edited_trees as trees
from tests.edited_trees import category, cut, leaf, load, number, split
from tests.random_trees import random_row
from tests.support import EXAMPLES, loans


def rules(tree):
    return [re.split(r"\s{2,}", line)[-1] for line in tree.show(rules=True).splitlines()[1:]]


def test_the_tree_has_conditions_answers_and_counts():
    assert dt.load(loans()).show().splitlines()[:6] == [
        "node                                    repaid  rows  rate of no  counts",
        "   1  all rows                                   400         32%  yes: 270, no: 130",
        "   2  ├─ home = own                     yes      150        6.7%  yes: 140, no: 10",
        "   3  └─ home in {family, rent} *                250         48%  yes: 130, no: 120",
        "   4     ├─ income <= 30000 or missing  no       115         83%  no: 95, yes: 20",
        "   5     └─ income > 30000              yes      135         19%  yes: 110, no: 25",
    ]


@pytest.mark.parametrize(("blanks", "low"), [(0, "age <= 30"), (2, "age <= 30 or missing")])
def test_rules_merge_bounds_and_name_missing_only_after_blanks(blanks, low):
    root = cut("age", 30, leaf("no", 2), cut("age", 45, leaf("yes", 1), leaf("no", 1)))
    tree = load([number("age", blanks=blanks)], root)
    assert rules(tree) == [low, "30 < age <= 45", "age > 45"]


def test_pins_show_in_the_tree_and_in_history():
    document = loans()
    owners, others = document["tree"]["branches"]
    owners["pinned"] = others["pinned"] = True
    tree = dt.load(document)
    assert "home = own (answer pinned)" in tree.show()
    assert "home in {family, rent} * (split pinned)" in tree.show()
    assert [line for line in history_text(tree.model).splitlines() if "pinned" in line] == [
        "answer pinned on home = own",
        "split pinned on home in {family, rent}",
    ]


def test_rules_narrow_sets_and_use_the_shorter_side():
    inner = split("c", ({"in": ["b"]}, leaf("no")), ({"other": True}, leaf("yes")))
    root = split("c", ({"in": ["a"]}, leaf("no")), ({"other": True}, inner))
    assert rules(load([category("c", "abcdefg")], root)) == ["c = a", "c = b", "c not in {a, b}"]
    assert rules(load([category("c", "abcd")], root))[2] == "c in {c, d}"


def test_a_branch_for_missing_values_alone_is_named_without_blanks():
    root = split("x", ({"missing": True}, leaf("no")), ({"other": True}, leaf("yes")))
    for feature in (number("x"), category("x", "ab"), category("x", [True, False])):
        assert rules(load([feature], root)) == ["x is missing", "x is not missing"]


def test_rows_that_no_branch_takes_get_the_answer_of_the_split():
    last = trees.gappy().show().splitlines()[-1]
    assert last.startswith("   1  └─ colour = blue or missing (no branch)  ")
    assert last.split()[-2:] == ["yes", "1"]


def test_a_branch_that_no_row_can_reach_says_so():
    tree = load([number("x")], cut("x", 1, cut("x", 5, leaf("no"), leaf("yes")), leaf("no")))
    assert "x > 5 (never reached)" in tree.show()
    assert rules(tree)[1].startswith("never")


def test_a_value_that_would_read_as_syntax_is_quoted():
    assert rules(trees.fan(["a, b", "missing", " p", "x or missing"])) == [
        'x = "a, b"',
        'x = "missing"',
        'x = " p"',
        'x = "x or missing"',
    ]


@pytest.mark.parametrize("seed", range(60))
def test_each_row_is_in_one_end_which_has_the_interpreters_node(seed):
    tree, document, rng = trees.seeded(seed)
    ends = [place for place in outline(tree.model, every_stop=True) if place.is_end]
    for _ in range(40):
        row = check_row(tree.model, random_row(rng, document, 0.2), "fallback")
        (end,) = (
            e for e in ends if all(contains(cells, row[name]) for name, cells in e.box.items())
        )
        assert end.is_reached
        assert end.node is answering_node(tree.model, row, "fallback")


def test_wide_characters_line_up():
    lines = trees.fan(["清晰", "e\u0301", "abc"], ["是", "no"], name="纹理").show().splitlines()[2:]
    assert [line[6:].split("%")[0][:-3].rstrip() for line in lines] == [
        "├─ 纹理 = 清晰  是     1",
        "├─ 纹理 = e\u0301     no     2",
        "└─ 纹理 = abc   是     3",
    ]


@pytest.mark.parametrize("as_rules", [False, True])
@pytest.mark.parametrize("shape", trees.SHAPES)
def test_colour_adds_only_colour_and_no_control_character_is_raw(shape, as_rules):
    tree = trees.SHAPES[shape]()
    plain, coloured = (tree.show(rules=as_rules, colour=colour) for colour in (False, True))
    assert all(line.isprintable() for line in plain.split("\n"))
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain != coloured


@pytest.mark.parametrize("shape", ["depth 256", "3,000 values"])
def test_deep_trees_and_large_sets_stay_on_the_screen(shape):
    assert max(map(len, trees.SHAPES[shape]().show().splitlines())) < 120


def test_a_large_set_counts_what_it_leaves_out():
    assert rules(trees.halves(3000))[0].endswith("v58, … 1,470 more}")


def test_other_kinds_of_tree_show_the_figures_that_they_have():
    assert trees.no_counts().show(rules=True).splitlines()[:2] == [
        "node  y    rule",
        "   2  no   a = p",
    ]
    assert trees.regression().show(rules=True).splitlines() == [
        "node  y         rows  rule",
        "   2  0.333333    30  x <= 2.5",
        "   3  1234568     10  x > 2.5",
    ]
    assert "yes 10 25% x <= 1" in " ".join(trees.weighted().show(rules=True).split())
    assert rules(trees.SHAPES["one leaf"]()) == ["always"]


def test_depth_says_what_it_hid():
    text = trees.bushy(16).show(depth=1)
    assert text.count("… 8 leaves") == 2
    assert "Shown to depth 1 of 4" in text
    with pytest.raises(dt.DtreeError, match="0 or more"):
        trees.bushy(16).show(depth=-1)


def test_only_all_is_a_hundred_percent():
    assert [percent(x) for x in (0, 1e-6, 0.9999, 1)] == ["0%", "1%", "99%", "100%"]


def test_the_command_is_plain_when_piped(cli):
    tree = dt.load(loans())
    assert cli("show", EXAMPLES / "loans.json").stdout == tree.show() + "\n"
    assert cli("show", "-", "--rules", stdin=tree.to_json()).stdout == tree.show(rules=True) + "\n"


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_the_command_has_colour_on_a_terminal(no_color, is_coloured):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "dtree_export", "show", EXAMPLES / "loans.json"]
    env = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(command, stdout=terminal, env=env, check=True)
    os.close(terminal)
    assert (b"\x1b[" in os.read(screen, 4096)) is is_coloured
    os.close(screen)


def test_views_that_need_no_heavy_library_load_none():
    script = f"""
import sys, dtree_export as dt
from dtree_export.render.pictures import render
tree = dt.load({str(EXAMPLES / "loans.json")!r})
tree.show(), tree.diff(tree), tree.explain(["own", 1])
[render(tree.model, form) for form in ("html", "dot", "mmd")]
print(sorted({{"numpy", "polars", "matplotlib", "rich.console"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_note_is_shown_under_its_node():
    document = loans()
    document["tree"]["branches"][0]["note"] = "legal requires this"
    lines = dt.load(document).show().splitlines()
    assert "home = own" in lines[2]
    assert "note: legal requires this" in lines[3]


def test_regression_leaves_have_their_spread_and_digits_that_tell_them_apart():
    document = trees.regression().to_dict()
    low, high = document["tree"]["branches"]
    low |= {"predict": 48.137421, "spread": 0.012345}
    high |= {"predict": 48.137384, "spread": 2}
    assert [line.split()[1:5] for line in dt.load(document).show(rules=True).splitlines()[1:]] == [
        ["48.13742", "30", "±", "0.0123"],
        ["48.13738", "10", "±", "2"],
    ]


def test_the_rate_is_that_of_the_positive_class_and_costs_are_named():
    document = loans()
    document["target"] |= {"positive": "yes", "costs": {"yes": 2.5}}
    lines = dt.load(document).show().splitlines()
    assert "rate of yes" in lines[0]
    assert [line.split("%")[0].split()[-1] for line in lines[1:6]] == ["68", "93", "52", "17", "81"]
    assert lines[-1] == "Answers weigh the cost of missing each class: yes 2.5."
