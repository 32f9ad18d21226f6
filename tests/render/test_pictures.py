import copy
import io
import json
import shutil
import subprocess
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import font_manager
from matplotlib.image import imread
from matplotlib.transforms import Bbox

import dtree_export as dt
from dtree_export.model import figures
from dtree_export.model.interpreter import answering_node, check_row
from dtree_export.outputs import PICTURES
from dtree_export.predict.typed_row import typed_row
from dtree_export.render.picture.compose import compose
from dtree_export.render.picture.fonts import Fonts
from dtree_export.render.picture.palette import INK
from dtree_export.render.picture.scene import scene
from dtree_export.render.pictures import render
from dtree_export.support.alignment import width
from dtree_export.support.files import GENERATED_MARK
from dtree_export.support.formatting import visible
from tests import edited_trees as trees
from tests.random_trees import random_row
from tests.support import EXAMPLES, loans, need

LOANS = dt.load(loans())
# No font has a character that Unicode has not assigned.
UNDRAWABLE = "\U000d0000"


def texts(tree, **options):
    return [text.get_text() for text in tree.plot(**options).axes[0].texts]


def lit_titles(tree, row, depth=None):
    return [" ".join(card.title) for card in scene(tree.model, depth, row).cards if card.is_lit]


def chinese_font():
    found = [path for path in font_manager.findSystemFonts() if "wqy-microhei" in path]
    need(found, "fonts-wqy-microhei")
    return found[0]


def assert_apart(boxes, sheet):
    for box in boxes:
        assert sheet.contains(box.x0, box.y0)
        assert sheet.contains(box.x1, box.y1)
    assert not [pair for pair in combinations(boxes, 2) if pair[0].fully_overlaps(pair[1])]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", trees.SHAPES)
def test_measured_text_neither_overlaps_nor_leaves_its_box(shape):
    tree = trees.SHAPES[shape]()
    figure = tree.plot()
    axes = figure.axes[0]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert_apart(boxes, figure.bbox)
    shown = scene(tree.model, None, None)
    shapes = compose(shown, Fonts(shown.text).measure).rectangles
    frames = [Bbox.from_bounds(r.x, r.y, r.width, r.height) for r in shapes if r.radius]
    inverse = axes.transData.inverted()
    for box in (box.transformed(inverse) for box in boxes):
        around = [frame for frame in frames if frame.fully_overlaps(box)]
        assert not around or any(f.xmin <= box.xmin and box.xmax <= f.xmax for f in around)


@pytest.mark.parametrize("seed", range(25))
def test_no_box_overlaps_another_in_random_trees(seed):
    shown = scene(trees.seeded(seed)[0].model, 4, None)
    sheet = compose(shown, lambda text, style: width(text) * style.size * 0.6)
    boxes = [Bbox.from_bounds(r.x, r.y, r.width, r.height) for r in sheet.rectangles if r.radius]
    assert_apart(boxes, Bbox.from_bounds(0, 0, sheet.width, sheet.height))


def test_it_has_the_users_words_and_the_models_numbers():
    assert {
        *("repaid", "home", "own", "family, rent", "income", "≤ 30000", "or missing", "> 30000"),
        *("#1 · 400 rows", "32% no", "#2 · 150 rows", "6.7% no", "83% no"),
    } <= set(texts(LOANS))


def test_edges_are_as_wide_as_their_rows_and_bars_as_their_classes():
    own, rest = scene(LOANS.model, 1, None).cards[1:]
    assert (own.edge_width - 1) / (rest.edge_width - 1) == pytest.approx(150 / 250)
    assert [share for _, share in own.bar] == [10 / 150, 140 / 150]


def test_the_positive_class_is_warm_and_the_shade_follows_the_rate():
    def warmth(document):
        fills = [card.fill for card in scene(dt.load(document).model, None, None).cards]
        return [int(fill[1:3], 16) - int(fill[5:], 16) for fill in fills]

    # The rates of no are 32%, 7%, 48%, 83% and 19%.
    root, own, rest, poor, rich = warmth(loans())
    assert own < rich < root < rest < 0 < poor
    costly = loans()
    costly["target"]["costs"] = {"no": 9}
    assert [x > 0 for x in warmth(costly)] == [True, False, True, True, True]


def test_a_title_and_colours_are_taken():
    svg = render(LOANS.model, "svg", title="Who repays", colors=["NO=red", "yes=#0a0"]).decode()
    assert all(x in svg for x in (">Who repays<", ">Predicts repaid", '"#ff0000"', '"#00aa00"'))
    dark = scene(trees.regression().model, None, None, colours={"high": "#000000"}).cards
    assert [(card.fill, card.ink) for card in dark[1:]] == [
        ("#f0f6fc", INK),
        ("#000000", "#ffffff"),
    ]


def test_a_class_gives_way_to_a_colour_like_its_own():
    legend = scene(LOANS.model, None, None, colours={"yes": "#ff4500"}).legend
    assert [(swatch.colour, name) for swatch, name in legend[:2]] == [
        ("#3f90da", "no"),
        ("#ff4500", "yes"),
    ]


@pytest.mark.parametrize(
    ("tree", "colors", "message"),
    [
        (LOANS, {"noo": "red"}, "has no class 'noo'"),
        (LOANS, {"no": "gren"}, "Did you mean 'green'"),
        (LOANS, {"no": '#fff"/>'}, "There is no colour"),
        (LOANS, "red", "each class once"),
        (trees.regression(), {"no": "red"}, "has no classes"),
    ],
)
def test_a_bad_colour_is_refused(tree, colors, message):
    with pytest.raises(dt.DtreeError, match=message):
        tree.plot(colors=colors)


def test_long_names_are_whole():
    assert "W" * 200 in "".join(texts(trees.SHAPES["long names"]()))


def test_thirty_classes_have_thirty_swatches_and_more_share_one():
    thirty, more = (scene(trees.SHAPES[f"{n} classes"]().model, None, None) for n in (30, 200))
    assert len({swatch for swatch, _ in thirty.legend}) == 30
    assert more.legend[-1][1] == "170 other classes"
    assert {card.title[0] for card in more.cards if card.kind == "leaf"} <= {
        name for _, name in more.legend
    }


def test_thirty_leaves_are_drawn_whole_and_a_big_tree_says_what_it_hid():
    for tree in (trees.bushy(30), trees.chain(29)):
        assert [card.kind for card in scene(tree.model, None, None).cards].count("leaf") == 30
    big = scene(trees.bushy(1024).model, None, None)
    assert big.captions[1].startswith("Drawn to depth 5: 1,024 of 1,024 leaves hidden")
    assert [card.title for card in big.cards if card.kind == "hidden"] == [("+ 32 leaves",)] * 32
    assert texts(trees.bushy(1024), depth=1).count("+ 512 leaves") == 2


def test_a_wide_split_keeps_its_largest_branches_and_the_marked_one():
    cards = scene(trees.fan(range(3000)).model, None, [7]).cards
    assert [card.edge[0] for card in cards[1:3]] == ["7", "2976"]
    assert cards[-1].edge == ("2,975 more branches",)


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@pytest.mark.parametrize("seed", range(30))
def test_the_marked_path_ends_in_the_interpreters_answer(seed):
    tree, document, rng = trees.seeded(seed, 6)
    row = random_row(rng, document, 0.2)
    found = tree.explain(row, "fallback")
    *splits, answer = lit_titles(tree, row)
    assert splits == [step.feature for step in found.steps]
    assert answer == figures.answer(tree.model, answering_node(tree.model, row, "fallback"))


def test_the_marked_path_is_drawn_dark():
    assert render(LOANS.model, "svg", row=["rent", 1]).count(f'"none" stroke="{INK}"'.encode()) == 2
    assert f'stroke="{INK}"'.encode() not in render(LOANS.model, "svg")


def test_dollars_are_not_mathematics():
    def width(label):
        (text,) = (t for t in trees.fan([label]).plot().axes[0].texts if t.get_text() == label)
        return text.get_window_extent().width

    assert width("$5_$10") == pytest.approx(width("55_510"), abs=1)


@pytest.mark.filterwarnings("error")
def test_chinese_uses_an_installed_font(caplog):
    chinese_font()
    one, other = (render(trees.fan([label]).model, "png") for label in "清模")
    assert one != other
    assert render(trees.fan(["清"]).model, "pdf").startswith(b"%PDF")
    assert not caplog.records


def test_a_font_installed_since_matplotlib_listed_them_is_found_as_the_error_says(cli, tmp_path):
    stale = copy.copy(font_manager.fontManager)
    stale.ttflist = [e for e in stale.ttflist if e.fname.startswith(matplotlib.get_data_path())]
    listing = tmp_path / f"fontlist-v{stale.__version__}.json"
    font_manager.json_dump(stale, listing)
    trees.fan(["清"]).save(tmp_path / "tree.json")
    plot = partial(cli, "plot", "tree.json", "-o", "tree.png", env={"MPLCONFIGDIR": str(tmp_path)})
    assert f"delete fontlist-*.json in {tmp_path}" in plot(status=2).stderr
    assert "findfont" not in plot("--font", chinese_font()).stderr
    listing.unlink()
    assert "findfont" not in plot().stderr


def test_a_font_file_keeps_its_style_and_falls_back_for_other_characters():
    chinese_font()
    file = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSerif-BoldItalic.ttf"
    model = trees.fan(["清"]).model
    assert render(model, "png", font=file) != render(model, "png", font="DejaVu Serif")
    assert b"DejaVuSerif-BoldItalic" in render(model, "pdf", font=file)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("label", ["a\u3000b", "a\u200db", "a\u1680b", "a\U000e0041b", "a\u0600b"])
def test_a_space_or_format_character_is_drawn_well_or_refused(label):
    try:
        assert render(trees.fan([label]).model, "png").startswith(b"\x89PNG")
    except dt.DtreeError as error:
        assert ord(label[1]) not in (0x3000, 0x200D), error


def test_a_font_is_taken_by_name_or_file():
    by_file, by_name = (
        render(LOANS.model, "png", font=font) for font in (chinese_font(), "wenquanyi micro hei")
    )
    assert by_file == by_name != render(LOANS.model, "png")
    for font, message in [("DejaVu Snas", "Did you mean"), (__file__, "is not a font")]:
        with pytest.raises(dt.DtreeError, match=message):
            LOANS.plot(font=font)


def test_without_a_font_png_and_pdf_are_refused_and_svg_is_not():
    model = trees.fan([UNDRAWABLE]).model
    for form in ("png", "pdf"):
        with pytest.raises(dt.DtreeError, match=r"U\+D0000.*fonts-wqy-microhei.*font="):
            render(model, form)
    assert UNDRAWABLE in render(model, "svg").decode()


def test_the_users_settings_change_nothing_and_are_not_changed():
    plain = render(LOANS.model, "png")
    settings = {"text.usetex": True, "font.family": "serif", "savefig.bbox": "tight"}
    with matplotlib.rc_context(settings | {"figure.autolayout": True, "axes.facecolor": "k"}):
        before = dict(matplotlib.rcParams)
        assert render(LOANS.model, "png") == plain
        assert dict(matplotlib.rcParams) == before
    assert imread(io.BytesIO(plain))[0, 0].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("tree", "form", "depth", "message"),
    [
        (lambda: trees.bushy(3000), "svg", 20, "over 5,000 boxes"),
        (lambda: trees.chain(256), "png", 256, "legible PNG"),
        (lambda: trees.bushy(300), "mmd", 20, "Mermaid draws at most"),
    ],
)
def test_a_picture_too_large_for_its_form_is_refused(tree, form, depth, message):
    with pytest.raises(dt.DtreeError, match=message):
        render(tree().model, form, depth=depth)


def squeezed(text):
    return "".join(visible(text).split())


def test_svg_is_well_formed_and_its_labels_stay_text():
    root = ElementTree.fromstring(trees.hostile()._repr_svg_())
    assert {child.tag.split("}")[1] for child in root} == {"title", "rect", "path", "text"}
    written = "".join("".join(root.itertext()).split())
    assert all(squeezed(label) in written for label in trees.HOSTILE)


@pytest.mark.parametrize("shape", trees.SHAPES)
def test_graphviz_draws_the_dot_text(shape):
    need(shutil.which("dot"), "graphviz")
    model = trees.SHAPES[shape]().model
    done = subprocess.run(["dot", "-Tsvg"], input=render(model, "dot"), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    written = "".join("".join(ElementTree.fromstring(done.stdout).itertext()).split())
    for card in scene(model, None, None).cards:
        assert squeezed("".join(card.title)) in written
        assert squeezed("".join(card.edge)) in written


def test_each_run_writes_the_same_bytes_and_may_replace_its_own(cli, tmp_path):
    outputs = [part for form in PICTURES for part in ("-o", f"tree.{form}")]
    runs = []
    for seed in "12":
        env = {"PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": seed * 9}
        done = cli("plot", EXAMPLES / "loans.json", *outputs, "--row", "home=own", env=env)
        assert "findfont" not in done.stderr
        runs.append({form: (tmp_path / f"tree.{form}").read_bytes() for form in PICTURES})
    assert runs[0] == runs[1]
    assert all(GENERATED_MARK.encode() in runs[0][form][:1024] for form in ("html", "dot", "mmd"))


def test_plot_writes_only_pictures_and_never_over_its_model(cli, tmp_path):
    (tmp_path / "tree.svg").write_text(json.dumps(loans()))
    assert "is an input" in cli("plot", "tree.svg", "-o", "tree.svg", "--force", status=2).stderr
    assert ".png, .svg" in cli("plot", "tree.svg", "-o", "tree.py", status=2).stderr
    assert json.loads((tmp_path / "tree.svg").read_text()) == loans()


@pytest.mark.parametrize(
    ("typed", "row"),
    [
        (["home=rent,income=41000"], ["rent", 41000]),
        (["home=rent", "income=4.1e4"], ["rent", 41000]),
        ([" Home = 'RENT' income=-5 "], ["rent", -5]),
        (["id=7; home=?; income=; repaid=no"], [None, None]),
        (["home=Own"], ["own", None]),
        (["home=a boat, or so, income=NA"], ["a boat, or so", None]),
        (['{"home": "rent", "income": null}'], ["rent", None]),
    ],
)
def test_a_row_is_read_as_people_type_it(typed, row):
    checked = check_row(LOANS.model, typed_row(LOANS.model, typed), "fallback")
    assert checked == dict(zip(LOANS.features, row, strict=True))


def test_typed_values_get_the_type_of_their_feature():
    for values, text in [
        ([1, 2], "1.0"),
        (["1", "2"], "1"),
        ([True, False], "TRUE"),
        (["a=b"], "a=b"),
    ]:
        tree = trees.fan(values)
        assert tree.explain(typed_row(tree.model, [f"x={text}"])).steps[0].value == values[0]
    assert typed_row(LOANS.model, ['["own", 3]']) == ["own", 3]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("hom=rent", "Did you mean 'home'"),
        ("home=rent,incme=4", "Did you mean 'income'"),
        ("home=rent", "needs 'income'"),
        ("home=rent,income=41,00", "must be a number"),
        ("rent", "name=value pairs"),
        ("{home: rent}", "not valid JSON"),
        ('{"home": "own", "income": "5%"}', "must be a number"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(typed, message):
    with pytest.raises(dt.DtreeError, match=message):
        typed_row(LOANS.model, [typed])


def test_an_unseen_value_in_the_marked_row_is_told():
    with pytest.warns(dt.DtreeWarning, match="Did you mean 'rent'"):
        assert lit_titles(LOANS, ["rnet", 1]) == ["home", "income", "no"]
