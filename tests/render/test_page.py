import math
import os
import random
import re
import shutil
import string
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import dtree_export as dt
from dtree_export.model import figures
from dtree_export.model.interpreter import answering_node, check_row
from dtree_export.render.page import page as page_module
from dtree_export.render.picture.scene import lines, scene
from dtree_export.render.pictures import render
from dtree_export.support.formatting import visible
from tests import edited_trees as trees
from tests.model.test_rounding import EDGE, tree_at
from tests.predict.test_untidy_cells import as_written, income_tree
from tests.random_trees import random_document, random_row, untidy_row
from tests.support import EXAMPLES, loans, need

LOANS = dt.load(loans())
FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
ANSWER_EACH = """rows => rows.map(row => {
    const form = document.querySelector("form");
    row.forEach((text, index) => (form.elements[index].value = text));
    form.requestSubmit();
    const answer = document.querySelector("#answer"), given = answer.querySelector("b");
    return given ? given.textContent.replace(/^.*? = /, "") : answer.textContent;
})"""
IN_VIEW = """() => {
    const pane = document.querySelector("#view").getBoundingClientRect();
    const cards = [...document.querySelectorAll(".card")].filter(card => {
        const box = card.getBoundingClientRect();
        return box.left >= pane.left && box.right <= pane.right
            && box.top >= pane.top && box.bottom <= pane.bottom;
    });
    const scale = new DOMMatrix(document.querySelector("#cards").style.transform).a;
    return [cards.map(card => card.node.number), 12 * scale];
}"""
BROKEN_WORDS = """all => all.flatMap(each => {
    const texts = document.createTreeWalker(each, NodeFilter.SHOW_TEXT), broken = [];
    for (let text; (text = texts.nextNode()); ) {
        for (const word of text.data.matchAll(/[A-Za-z_]+/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""
DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 700}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program, "chromium")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves all the tests, as a new one takes longer than most of them."""
    context = browser.new_context(offline=True, viewport=DESKTOP, has_touch=True)
    page, troubles = context.new_page(), []
    page.on("pageerror", troubles.append)
    page.on("console", troubles.append)
    page.on("request", lambda sent: sent.url.startswith("file:") or troubles.append(sent))
    return page, troubles


@pytest.fixture
def visit(tab, tmp_path):
    """Open a tree's page offline, and fail on any error in it or request from it."""
    page, troubles = tab
    troubles.clear()

    def open_page(tree, size=DESKTOP, **options):
        tree.save(tmp_path / "tree.html", **options)
        if page.viewport_size != size:
            page.set_viewport_size(size)
        page.goto((tmp_path / "tree.html").as_uri())
        return page

    yield open_page
    assert not troubles


def click(page, selector):
    """Click with the mouse, without Playwright's wait for the page to stand still."""
    page.locator(selector).click(force=True)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def in_view(page):
    """The numbers of the cards that lie whole in the tree's pane, and the size of their text."""
    page.evaluate(FRAME)
    return page.evaluate(IN_VIEW)


def typed(feature, cell):
    """What a person puts in a field. A list's options are places, and -1 is an unseen value."""
    if cell is None:
        return ""
    return str(feature.positions.get(cell, -1)) if feature.values else repr(cell)


def shown_answer(tree, row):
    return figures.answer(tree.model, answering_node(tree.model, row, "fallback"))


def test_its_answers_equal_the_interpreters(visit):
    for seed in range(10):
        tree, document, rng = trees.seeded(seed)
        rows = [
            check_row(tree.model, random_row(rng, document, 0.2), "fallback") for _ in range(40)
        ]
        fields = [[typed(f, row[f.name]) for f in tree.model.used] for row in rows]
        expected = [shown_answer(tree, row) for row in rows]
        assert visit(tree).evaluate(ANSWER_EACH, fields) == expected


def test_a_rounded_threshold_is_in_full_for_a_number_between_the_two(visit):
    page = visit(tree_at(EDGE), data=[{"x": x, "y": "a"} for x in (1, 2, 3)])
    for number, step in (("2.5", "x <= 2.5"), ("2.5000001", f"x <= {EDGE}"), ("3", "x > 2.5")):
        page.evaluate(ANSWER_EACH, [[number]])
        assert texts(page, "#steps li") == [step]
    click(page, ".card >> nth=0")
    assert texts(page, "#node .mark") == ["≤ 2.5"]
    assert "2.50" not in page.locator("#node").text_content()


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
    for seed in range(7):
        rng = random.Random(seed)
        document = random_document(rng, untidy=True)
        tree = dt.load(document)
        rows = [untidy_row(rng, document) for _ in range(60)]
        rows = [{name: as_written(tree, name, x) for name, x in row.items()} for row in rows]
        fields = [[row[feature.name] for feature in tree.model.used] for row in rows]
        expected = [shown_answer(tree, row) for row in rows]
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
    expect(page.locator("#answer b")).to_contain_text("= no")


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
        answer = LOANS.classify(row, "fallback")
        assert texts(visit(LOANS, row=row), "#answer b") == [f"repaid = {answer}"]


def test_the_whole_path_comes_into_view_and_the_last_one_folds_again(visit):
    page = visit(trees.bushy(16), depth=1)
    page.evaluate(ANSWER_EACH, [[cell] * page.locator(".field").count() for cell in ("999", "1")])
    assert {1, 2, 3, 4, 5} <= set(in_view(page)[0])
    assert page.locator(".lit").count() == 5
    click(page, "[type=reset]")
    assert sorted(in_view(page)[0]) == [1, 2, 17]


def test_the_tree_stays_in_view_after_a_deep_path_is_mistyped_or_cleared(visit):
    page = visit(trees.chain(40), row=[99])
    assert 81 in in_view(page)[0]
    page.locator("#field-0").fill("99x")
    assert 81 in in_view(page)[0]
    click(page, "[type=reset]")
    assert 1 in in_view(page)[0]


def test_what_opens_is_in_view_and_legible(visit):
    def assert_legible(*numbers):
        cards, size = in_view(page)
        assert set(numbers) <= set(cards)
        assert size >= 10

    page = visit(trees.chain(40), depth=4)
    page.keyboard.press("-")
    page.keyboard.press("-")
    page.evaluate(FRAME)
    click(page, ".card[aria-expanded=false]")
    assert_legible(9, 10, 11)
    click(page, "#unfold")
    assert_legible(12, 13)
    click(page, "#fit")
    click(page, "#rules-tab")
    click(page, "#rules tr:last-child button")
    assert_legible(81)


def test_on_a_phone_the_page_scrolls_and_zooms_and_the_tree_cannot_be_lost(visit):
    page = visit(LOANS, PHONE)
    device = page.context.new_cdp_session(page)

    def touch(*moves):
        """Move each finger from its first x and y to its second."""
        for step in range(5):
            points = [
                {"id": finger, "x": x + (to_x - x) * step / 4, "y": y + (to_y - y) * step / 4}
                for finger, (x, y, to_x, to_y) in enumerate(moves)
            ]
            kind = "touchMove" if step else "touchStart"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    for _ in range(2):
        touch((370, 500, 20, 500))
    page.evaluate(FRAME)
    boxes = [card.bounding_box() for card in page.locator(".card").all()]
    assert min(box["x"] for box in boxes) < 0
    assert max(box["x"] + box["width"] / 2 for box in boxes) > 30
    touch((170, 500, 60, 500), (220, 500, 330, 500))
    assert page.evaluate("visualViewport.scale") > 1.2
    device.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1})
    before = page.evaluate("scrollY")
    touch((200, 550, 200, 350))
    page.evaluate(FRAME)
    assert page.evaluate("scrollY") > before + 50


def test_words_stay_whole(visit):
    names = ["NumCompaniesWorked", "YearsSinceLastPromotionOrTransfer", "cement"]
    page = visit(trees.bushy(8, names=names), PHONE)
    click(page, "#rules-tab")
    assert page.locator("aside, #rules, #cards").evaluate_all(BROKEN_WORDS) == []
    assert all(name in texts(page, "#rules")[0] for name in names)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert lines(names[1]) == (names[1],)


def test_it_works_by_keyboard(visit):
    page = visit(LOANS)
    cards, focused = page.get_by_role("treeitem"), page.locator(".card:focus > b")
    for _ in range(9):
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
    for key in ("Tab", "Tab", "o"):
        page.keyboard.press(key)
    expect(page.locator("#steps li")).to_have_text(["home = own"])


def test_the_mouse_folds_pans_and_zooms(visit):
    page = visit(LOANS)
    root = page.locator(".card", has_text="home")
    click(page, ".card:has-text('income') .less")
    expect(page.get_by_text("+ 2 leaves")).to_be_visible()
    before = root.bounding_box()
    page.mouse.move(before["x"] + 9, before["y"] + 9)
    page.mouse.down()
    page.mouse.move(before["x"] + 59, before["y"] + 9)
    page.mouse.up()
    page.evaluate(FRAME)
    assert root.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    page.locator("#field-1").focus()
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 9)
    page.mouse.up()
    page.keyboard.press("+")
    page.evaluate(FRAME)
    assert root.bounding_box()["width"] == pytest.approx(before["width"] * 1.25, abs=0.1)
    before = root.bounding_box()
    page.mouse.move(before["x"] + 9, before["y"] + 9)
    unzoomed = page.locator("#cards").get_attribute("style")
    page.mouse.wheel(0, -200)
    expect(page.locator("#cards")).not_to_have_attribute("style", unzoomed)
    assert root.bounding_box()["width"] > before["width"] * 1.2


def test_the_rules_are_a_table_that_leads_to_the_tree(visit):
    page = visit(LOANS, row=["own", 5])
    click(page, "#rules-tab")
    page.get_by_label("Words in the rule").fill("MISSING")
    rule = "home in {family, rent} and (income <= 30000 or missing)"
    expect(page.locator("#rules td")).to_have_text(["4", "no", "115", "83%", rule])
    page.locator("#rules button").click()
    expect(page.locator(".card.lit:focus > b")).to_have_text("no")
    assert page.locator("#field-1").input_value() == "5"
    assert texts(page, "#answer") == ["repaid = yes, as for 93% of 150 training rows"]
    expect(page.locator("#importance span:first-child")).to_have_text(["income", "home"])


def test_many_classes_look_unlike_and_their_rules_are_filtered_and_sorted(visit):
    page = visit(trees.fan(range(52), list(string.ascii_uppercase), name="a"))
    looks = "all => new Set(all.map(each => each.style.background)).size"
    for selector in ("#legend i", "#rules button", "#rules i"):
        assert page.locator(selector).evaluate_all(looks) == 26
    assert page.locator(".leaf b i").count() == page.locator(".leaf").count() > 0
    click(page, "#rules-tab")
    page.locator("#class").select_option(label="A")
    assert texts(page, "#rules td:nth-child(3)") == ["1", "27"]
    click(page, "#columns th:nth-child(3) button")
    assert texts(page, "#rules td:nth-child(3)") == ["27", "1"]
    page.locator("#class").select_option(label="any")
    page.locator("#least").fill("51")
    assert texts(page, "#rules button") == ["Z", "Y"]
    for column in (1, 2, 5):
        click(page, f"#columns th:nth-child({column}) button")
        assert texts(page, "#rules button") == ["Y", "Z"]
    click(page, "#columns th:nth-child(5) button")
    assert texts(page, "#rules button") == ["Z", "Y"]


def test_a_regression_follows_its_legend_and_rounds_its_answers(visit):
    page = visit(trees.regression(), row=[1], data=[{"x": x, "y": x * x} for x in range(9)])
    fills = "all => all.map(each => each.style.background)"
    legend = page.locator("#legend i").evaluate_all(fills)
    assert set(page.locator(".leaf").evaluate_all(fills)) == {legend[0], legend[-1]}
    assert texts(page, "#answer") == ["y = 0.333333, from 30 training rows"]
    assert texts(page, "#columns th") == ["Node", "Answer", "Rows", "Rule"]
    click(page, "#rules-tab")
    page.locator("#lowest").fill("1")
    assert texts(page, "#rules button") == ["1234568"]
    click(page, "#evidence-tab")
    assert texts(page, "#evidence .scores td:first-child") == ["R²", "MAE", "RMSE"]


def test_it_says_what_it_predicts_and_gives_notes_counts_ranges_and_whole_sets(visit):
    values = [f"v{index}" for index in range(80)]
    low, high = trees.leaf("no", 7) | {"note": "Agreed\nin May"}, trees.leaf("yes", 3)
    inner = trees.cut("n", 1, high, high)
    root = trees.split("x", ({"in": values[:40]}, low), ({"other": True}, inner))
    number = trees.number("n", range=[0.5, 90], decimal=",")
    tree = trees.load([trees.category("x", values), number, trees.number("age")], root)
    page = visit(tree, title="Churn", colors={"yes": "red"})
    assert texts(page, "h1, #stale, #fields small") == ["Churn", "", "0,5 to 90"]
    assert texts(page, "#about") == [
        "This tree predicts y (no or yes) from x, n. It ignores age. A percentage, and a box's "
        "shade, give the share of its training rows with y = yes."
    ]
    expect(page.locator("#legend i").nth(1)).to_have_css("background-color", "rgb(255, 0, 0)")
    click(page, ".card:has(.noted)")
    note, counts, whole = texts(page, "#node :is(.note, .counts, .values)")
    assert (note, counts) == ("Note: Agreed\nin May", "Training rows: no:\xa07")
    assert whole.endswith(": " + ", ".join(values[:40]))
    page.keyboard.press("ArrowDown")
    assert texts(page, "#node .values")[0].endswith(": " + ", ".join(values[40:]))


def test_a_stale_tree_says_so_on_the_screen_and_on_paper(visit):
    tree = dt.load(LOANS.to_dict() | {"counted": "sha256:" + "0" * 16})
    page = visit(tree, row=["own", 1], data=EXAMPLES / "loans.csv")
    assert texts(page, "#answer")[0].endswith("counted before the rules were edited")
    with printed(page):
        assert "edited after its rows were counted" in page.locator("body").inner_text()
        assert "so it predicts no rates" in page.locator("#report").inner_text()


def test_the_evidence_is_that_of_evaluate(visit):
    table = EXAMPLES / "loans.csv"
    page, scores = visit(LOANS, data=table), LOANS.evaluate(table, by_leaf=True)
    click(page, ".card:has-text('income')")
    assert texts(page, "#node .mark") == ["≤ 30000"]
    sizes = [int(re.search(r": (\d+) row", text)[1]) for text in texts(page, "#node .bin title")]
    assert sum(sizes) == sum(leaf.rows for leaf in scores.leaves if leaf.node > 3)
    click(page, "#evidence-tab")
    assert texts(page, "#evidence .scores td")[:3] == ["accuracy", "78.5%", "59.5%"]
    assert texts(page, "#evidence .matrix td") == [str(x) for row in scores.confusion for x in row]
    assert texts(page, "#evidence .leaves td:last-child") == [leaf.rule for leaf in scores.leaves]
    assert page.locator("#evidence polyline, #evidence circle").count() == 1 + 3


@contextmanager
def printed(page):
    """Lay the page out for paper, as wide as A4 is within its margins."""
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})
    page.wait_for_selector("#report section")
    try:
        yield
    finally:
        page.emulate_media(media="null")


@pytest.mark.parametrize(
    "tree",
    [trees.bushy(95), trees.fan(range(40), ["no", "yes", "M" * 120], "N" * 150)],
    ids=["deep", "wide"],
)
def test_print_has_the_whole_tree_a_legend_every_rule_and_the_evidence(visit, tree):
    rows = [dict.fromkeys(tree.features, x) | {"y": ("no", "yes")[x % 2]} for x in range(40)]
    page = visit(tree, data=rows, depth=1)
    page.evaluate("""() => {
        document.querySelector("#least").value = 99;
        document.querySelector("#filters").oninput();
    }""")
    faults = """frames => frames.flatMap(frame => {
        const room = frame.getBoundingClientRect(), cards = [...frame.querySelectorAll(".card")];
        const boxes = cards.map(card => card.getBoundingClientRect());
        const joined = [...frame.querySelectorAll("path")].every((path, at) => {
            const [start, end] = [0, path.getTotalLength()].map(length =>
                path.getPointAtLength(length).matrixTransform(path.getScreenCTM()));
            const meets = (point, x, box) =>
                Math.hypot(point.x - x, point.y - box.top - box.height / 2) < 1.5;
            return meets(end, boxes[at + 1].left, boxes[at + 1])
                && boxes.some(box => meets(start, box.right, box));
        });
        return [
            !joined && "an edge misses its box",
            boxes.some(box => box.right > room.right || box.bottom > room.bottom) && "cut off",
            (room.right > 703 || room.height > 960) && "larger than a page",
            boxes[0].width / cards[0].offsetWidth < 0.6 && "too small",
        ].filter(Boolean);
    })"""
    with printed(page):
        assert page.locator(".frame").evaluate_all(faults) == []
        assert page.locator("#report .card.leaf").count() == tree.leaves
        assert page.locator("#report .rules tbody tr").count() == tree.leaves
        assert page.locator("#report .leaves tbody tr").count() == tree.leaves
        assert page.locator("#legend").is_visible()
        expect(page.locator("#report .leaf").first).to_have_css("print-color-adjust", "exact")
        assert page.evaluate("document.documentElement.scrollWidth") == 703


def test_a_pdf_of_the_page_is_the_report(visit):
    page = visit(LOANS, data=EXAMPLES / "loans.csv")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) in (2, 3)
    assert texts(page, "#report h2")[:3] == ["Rules", "Feature importance", "Evidence"]
    assert sorted(in_view(page)[0]) == [1, 2, 3, 4, 5]


def test_labels_stay_text(visit):
    tree = trees.hostile()
    data = [{tree.features[0]: x, tree.model.target.name: x} for x in trees.HOSTILE]
    page = visit(tree, row=[trees.HOSTILE[0]], data=data, title=trees.HOSTILE[1])
    page.locator("#view").press("Home")
    click(page, "#evidence-tab")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.title() == trees.HOSTILE[1]
    assert texts(page, "#node .bin span:first-child") == [visible(x) for x in trees.HOSTILE]
    expect(page.locator("#answer b")).to_contain_text(f" = {trees.HOSTILE[0]}")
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
            for part in filter(None, (card.edge, card.title + card.details)):
                assert "".join("".join(part).split()) in written
    page.close()
