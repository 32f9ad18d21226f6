import math
import os
import random
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import dtree_export as dt
from dtree_export.model.columns import as_text
from dtree_export.model.importance import importance
from dtree_export.model.interpreter import check_row
from dtree_export.render.page import page as page_module
from dtree_export.render.picture.scene import scene
from dtree_export.render.pictures import render
from dtree_export.support.formatting import visible
from tests import edited_trees as trees
from tests.predict.test_untidy_cells import as_written, income_tree
from tests.random_trees import random_document, random_row, untidy_row
from tests.support import loans, need

LOANS = dt.load(loans())
FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
ANSWER_EACH = """rows => rows.map(row => {
    const form = document.querySelector("form");
    row.forEach((text, index) => (form.elements[index].value = text));
    form.requestSubmit();
    return document.querySelector("#answer").textContent;
})"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program, "chromium")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a tree's page offline, and fail on any error in it or request from it."""
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 900})
    page, troubles = context.new_page(), []
    page.on("pageerror", troubles.append)
    page.on("console", troubles.append)
    page.on("request", lambda sent: sent.url.startswith("file:") or troubles.append(sent))

    def open_page(tree, **options):
        tree.save(tmp_path / "tree.html", **options)
        page.goto((tmp_path / "tree.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not troubles


def typed(feature, cell):
    """What a person puts in a field. A list's options are places, and -1 is an unseen value."""
    if cell is None:
        return ""
    return str(feature.positions.get(cell, -1)) if feature.values else repr(cell)


def test_its_answers_equal_the_interpreters(visit):
    for seed in range(16):
        tree, document, rng = trees.seeded(seed)
        rows = [
            check_row(tree.model, random_row(rng, document, 0.2), "fallback") for _ in range(40)
        ]
        fields = [[typed(f, row[f.name]) for f in tree.model.used] for row in rows]
        expected = [as_text(tree.classify(row, "fallback")) for row in rows]
        assert visit(tree).evaluate(ANSWER_EACH, fields) == expected


def test_a_category_of_many_values_is_typed(visit):
    tree = trees.halves(3000)
    cells = ["v0", "v2999", "constructor", None]
    found = visit(tree).evaluate(ANSWER_EACH, [[cell or ""] for cell in cells])
    assert found == [tree.classify([cell], "fallback") for cell in cells]
    numbers = visit(trees.fan(range(400))).evaluate(ANSWER_EACH, [["2.0"], [" 3"], ["x"]])
    assert numbers == ["no", "yes", trees.fan(range(400)).classify(["x"], "fallback")]


def test_untidy_cells_get_the_interpreter_s_answers(visit, monkeypatch):
    # Every category is then typed, as one of many values is.
    template = page_module._template
    monkeypatch.setattr(
        page_module,
        "_template",
        lambda name: template(name).replace("OPTIONS = 300", "OPTIONS = 0"),
    )
    for seed in range(10):
        rng = random.Random(seed)
        document = random_document(rng, untidy=True)
        tree = dt.load(document)
        rows = [untidy_row(rng, document) for _ in range(60)]
        rows = [{name: as_written(tree, name, x) for name, x in row.items()} for row in rows]
        fields = [[row[feature.name] for feature in tree.model.used] for row in rows]
        expected = [as_text(tree.classify(row, "fallback")) for row in rows]
        assert visit(tree).evaluate(ANSWER_EACH, fields) == expected


def test_the_form_reads_numbers_as_the_tree_says(visit):
    def answers(*cells, **keys):
        found = visit(income_tree(**keys)).evaluate(ANSWER_EACH, [["2", cell] for cell in cells])
        return [text.removeprefix("income must be a number such as ") for text in found]

    assert answers("52,000", "52.000", "NA", "$5") == ["yes", "no", "no", "1250.5, or empty."]
    assert answers("52.000", "52,000", "52.000 €", decimal=",", unit="€") == ["yes", "no", "yes"]
    assert answers("99999", "99998", missing=[99999]) == ["no", "yes"]
    page = visit(income_tree(decimal=","), row=["rent", 31.125])
    expect(page.get_by_label("income", exact=True)).to_have_value("31,125")
    expect(page.locator("#answer")).to_have_text("no")


def test_the_form_lights_a_path_and_refuses_what_is_not_a_number(visit):
    page = visit(LOANS, depth=1)
    page.get_by_label("home", exact=True).select_option(label="rent")
    page.get_by_label("income", exact=True).fill("41000")
    expect(page.locator(".lit b")).to_have_text(["home", "income", "yes"])
    expect(page.locator("#steps li")).to_have_text(["home in {family, rent}", "income > 30000"])
    page.get_by_label("income", exact=True).fill("41,00")
    expect(page.locator("#answer")).to_contain_text("income must be a number")
    expect(page.locator(".lit")).to_have_count(0)


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
def test_a_given_row_is_already_lit(visit):
    for row in (["own", None], ["boat", math.inf], [None, 30000]):
        expect(visit(LOANS, row=row).locator("#answer")).to_have_text(
            LOANS.classify(row, "fallback")
        )


def test_the_whole_path_comes_into_view_and_the_last_one_folds_again(visit):
    page = visit(trees.bushy(64), depth=1)
    for cell in ("999", "1"):
        page.evaluate(ANSWER_EACH, [[cell] * 6])
        page.evaluate(FRAME)
    expect(page.locator(".lit")).to_have_count(7)
    for card in page.locator(".lit").all():
        expect(card).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Fit").click()
    expect(page.get_by_role("treeitem")).to_have_count(3)


def test_it_works_by_keyboard(visit):
    page = visit(LOANS)
    cards, focused = page.get_by_role("treeitem"), page.locator(".card:focus > b")
    for _ in range(8):
        page.keyboard.press("Tab")
    expect(focused).to_have_text("home")
    for key, title, count in [
        ("ArrowRight", "yes", 5),
        ("ArrowDown", "income", 5),
        ("ArrowLeft", "income", 3),
        ("Enter", "income", 5),
        ("End", "yes", 5),
        ("ArrowLeft", "income", 5),
        ("Home", "home", 5),
    ]:
        page.keyboard.press(key)
        expect(focused).to_have_text(title)
        expect(cards).to_have_count(count)
    boxes = [focused.bounding_box()]
    for key in ("Shift+ArrowLeft", "-"):
        page.keyboard.press(key)
        page.evaluate(FRAME)
        boxes.append(focused.bounding_box())
    assert boxes[1]["x"] == pytest.approx(boxes[0]["x"] + 80, abs=0.1)
    assert boxes[2]["width"] == pytest.approx(boxes[1]["width"] * 0.8, abs=0.1)
    for key in ("Tab", "o"):
        page.keyboard.press(key)
    expect(page.locator("#steps li")).to_have_text(["home = own"])


def test_the_mouse_folds_pans_and_zooms(visit):
    page = visit(LOANS)
    root = page.locator(".card", has_text="home")
    page.locator(".card", has_text="income").click()
    expect(page.get_by_text("+ 2 leaves")).to_be_visible()
    before = root.bounding_box()
    page.mouse.move(before["x"] + 9, before["y"] + 9)
    page.mouse.down()
    page.mouse.move(before["x"] + 59, before["y"] + 9)
    page.mouse.up()
    page.evaluate(FRAME)
    assert root.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    unzoomed = page.locator("#cards").get_attribute("style")
    page.mouse.wheel(0, -200)
    expect(page.locator("#cards")).not_to_have_attribute("style", unzoomed)
    assert root.bounding_box()["width"] > before["width"] * 1.2


def test_the_rules_are_a_table_that_leads_to_the_tree(visit):
    page = visit(LOANS)
    page.get_by_role("tab", name="Rules").click()
    page.get_by_label("Filter the rules").fill("MISSING")
    rule = "home in {family, rent} and (income <= 30000 or missing)"
    expect(page.locator("#rules td")).to_have_text(["4", "no", "115", "83%", rule])
    page.locator("#rules button").click()
    expect(page.locator(".card.lit:focus > b")).to_have_text("no")
    expect(page.locator("#importance th")).to_have_text(["income", "home"])


def test_labels_stay_text(visit):
    page = visit(trees.hostile(), row=[trees.HOSTILE[0]])
    expect(page.locator("#answer")).to_have_text(trees.HOSTILE[0])
    expect(page.locator("#legend li")).to_have_text([visible(x) for x in trees.HOSTILE])
    assert page.evaluate("[window.hacked, document.scripts.length, document.images.length]") == [
        None,
        2,
        0,
    ]


@pytest.mark.parametrize("shape", trees.SHAPES)
def test_nothing_overlaps_or_spills(visit, shape):
    page = visit(trees.SHAPES[shape]())
    measure = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    boxes = page.locator(".card, .tag, .more:visible").evaluate_all(measure)
    assert boxes
    for a, b in combinations(boxes, 2):
        is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    spills = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator(".card > b, .card > small").evaluate_all(spills) == 0


def test_five_thousand_leaves_make_few_elements(visit):
    tree = trees.bushy(5000)
    page = visit(tree)
    page.get_by_role("button", name="Unfold all").click()
    page.evaluate(FRAME)
    page.get_by_role("treeitem").first.press("End")
    expect(page.locator(".card.leaf:focus")).to_be_in_viewport()
    assert page.evaluate(ANSWER_EACH, [["5"] * 6]) == [tree.classify([5] * 6)]
    expect(page.locator(".card.leaf.lit")).to_be_in_viewport()
    expect(page.locator("#range")).to_have_text("1–200 of 5,000")
    assert page.locator("*").count() < 3000


def test_importance_is_the_share_of_the_fall_in_gini_impurity():
    def impurity(no, yes):
        return (no + yes) * dt.gini(["no"] * no + ["yes"] * yes)

    home = impurity(130, 270) - impurity(10, 140) - impurity(120, 130)
    income = impurity(120, 130) - impurity(95, 20) - impurity(25, 110)
    expected = {"home": home / (home + income), "income": income / (home + income)}
    assert importance(LOANS.model)[1] == pytest.approx(expected)


def test_importance_in_regression_is_the_share_of_the_fall_in_squared_error():
    rows = [{"a": a, "b": b, "y": 4.0 * a + 2.0 * b + 0.5} for a in (0, 1) for b in (0, 1)]
    tree = dt.train(rows, algorithm="cart", task="regression")
    assert importance(tree.model)[1] == pytest.approx({"a": 0.8, "b": 0.2})


def test_importance_counts_splits_in_a_tree_with_no_statistics():
    assert importance(trees.no_counts().model) == ("splits", {"a": 0.5, "b": 0.5})


def test_mermaid_draws_the_diagram_text(browser):
    script = Path(os.getenv("MERMAID_JS", "node_modules/mermaid/dist/mermaid.min.js"))
    need(script.is_file(), "mermaid (set MERMAID_JS to its mermaid.min.js)")
    page = browser.new_page(offline=True)
    page.add_script_tag(path=script)
    draw = """async text => {
        document.body.innerHTML = (await mermaid.render("tree", text)).svg;
        return document.body.textContent.replaceAll("\u2060", "");
    }"""
    lists = ["1. first", "- dash", "2) second"]
    for tree in (trees.gappy(), trees.hostile(), trees.fan(range(60), lists), trees.halves(3000)):
        model = tree.model
        written = "".join(page.evaluate(draw, render(model, "mmd").decode()).split())
        for card in scene(model, None, None).cards:
            for lines in filter(None, (card.edge, card.title + card.details)):
                assert "".join("".join(lines).split()) in written
    page.close()
