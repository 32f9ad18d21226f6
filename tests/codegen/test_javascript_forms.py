"""What TypeScript, CommonJS and the script for a page add to the JavaScript module."""

import re
import shutil
import subprocess

import pytest

import dtree_export as dt
from dtree_export.errors import OptionError
from tests.codegen import trees
from tests.codegen.running import assert_agree
from tests.codegen.taken_words import words_as_names
from tests.codegen.test_docs_calls import example
from tests.codegen.traits.javascript import TSC
from tests.render.test_page import browser  # noqa: F401
from tests.support import loans, need

TYPED = trees.with_features(
    trees.category("home", ["own", "rent"]),
    trees.category("zip code", ["01", "A2"], open=True),
    trees.category("rooms", [1, 2.5]),
    trees.category("pets", [False, True]),
    trees.number("income") | {"missing": [-999]},
)
TYPED["features"].append(trees.number("idle"))
# Each marked line must be an error, and no other may be.
CALLS = """
import { CLASSES, parseRow, predict, type Label, type Row } from "./tree.mjs";
import * as lenient from "./lenient.mjs";
import { predictProba } from "./loans.mjs";

const row: Row = { home: "own", "zip code": "01", rooms: 2.5, pets: true, income: 1 };
const label: "a" | "b" | "c" | "d" | "e" = predict(row);
const first: Label = CLASSES[0];
predict({ ...row, home: null, income: undefined, rooms: null, idle: 3 });
predict({ ...row, "zip code": "99999" });
lenient.predict({ ...row, home: "boat", rooms: 7 });
const share: number = predictProba({ home: "rent", income: NaN })[1];

// @ts-expect-error A misspelt key.
predict({ hmoe: "own", "zip code": "01", rooms: 2.5, pets: true, income: 1 });
// @ts-expect-error A misspelt key that the tree does not read.
predict({ ...row, idel: 3 });
// @ts-expect-error An absent key.
predict({ home: "own", "zip code": "01", rooms: 2.5, pets: true });
// @ts-expect-error A misspelt value.
predict({ ...row, home: "rnet" });
// @ts-expect-error An unseen number.
predict({ ...row, rooms: 3 });
// @ts-expect-error Text for a number.
predict({ ...row, income: "1" });
// @ts-expect-error A misspelt class.
export const isWrong = predict(row) === "f";
// @ts-expect-error There are two classes.
predictProba({ home: "rent", income: 1 })[2];

interface Fetched { home: string; "zip code": string; rooms: string; pets: string; income: string }
declare const fetched: Fetched, record: Record<string, string>;
// @ts-expect-error Raw cells are parsed first.
predict(record);
export const answers = [label, first, share, predict(parseRow(record)), parseRow(fetched).income];
"""


def run(folder, *command):
    need(shutil.which(command[0]), command[0])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_types_take_right_rows_and_refuse_wrong_ones(tmp_path):
    dt.load(TYPED).save(tmp_path / "tree.mts")
    dt.load(TYPED).save(tmp_path / "lenient.mts", unseen="fallback")
    dt.load(loans()).save(tmp_path / "loans.mts", proba=True)
    (tmp_path / "main.mts").write_text(CALLS)
    run(tmp_path, *TSC, "main.mts")


def test_parse_row_gives_clean_values(tmp_path):
    dt.load(TYPED).save(tmp_path / "tree.mts")
    run(tmp_path, "tsc", "--skipLibCheck", "--target", "es2020", "tree.mts")
    (tmp_path / "main.mjs").write_text("""
        import assert from "node:assert/strict";
        import { parseRow } from "./tree.mjs";
        const raw = { home: " RENT", "zip code": "B7", rooms: "2.50", pets: "no", income: "1,200" };
        const clean = { home: "rent", "zip code": "B7", rooms: 2.5, pets: false, income: 1200 };
        assert.deepEqual(parseRow({ ...raw, id: "x" }), clean);
        const blank = { home: "?", "zip code": "", rooms: "-", pets: NaN, income: "-999" };
        assert.deepEqual(Object.values(parseRow(blank)), Array(5).fill(null));
        assert.throws(() => parseRow({ ...raw, home: "boat" }), RangeError);
        assert.throws(() => parseRow({ ...raw, income: "lots" }), TypeError);
    """)
    run(tmp_path, "node", "main.mjs")


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('return "no";', 'return "No";', "error TS"),
        ("    home: row.home,", "    home: null,", "AnotherAnswerAfterParseRow"),
    ],
)
def test_verify_checks_the_types_and_parse_row(old, new, told, tmp_path):
    need(shutil.which("tsc"), "tsc")
    tree = dt.load(loans())
    (tmp_path / "loans.ts").write_text(tree.export("typescript").replace(old, new))
    verdict = tree.verify(tmp_path / "loans.ts")
    assert not verdict.ok and told in str(verdict)


def test_a_file_of_declarations_cannot_hold_code(tmp_path):
    with pytest.raises(OptionError, match="only declarations"):
        dt.load(loans()).save(tmp_path / "loans.d.ts")


def test_commonjs_can_be_required_and_imported_by_name(tmp_path):
    dt.load(loans()).save(tmp_path / "loans.cjs", leaf=True)
    call = 'console.log(predictLeaf({home: "own", income: 1}))'
    (tmp_path / "a.cjs").write_text(f'const {{ predictLeaf }} = require("./loans.cjs"); {call}')
    (tmp_path / "b.mjs").write_text(f'import {{ predictLeaf }} from "./loans.cjs"; {call}')
    assert [run(tmp_path, "node", name) for name in ("a.cjs", "b.mjs")] == ["2\n"] * 2


@pytest.mark.parametrize("form", ["commonjs", "browser"])
def test_a_js_file_may_hold_another_form(form, tmp_path):
    need(shutil.which("node"), "node")
    tree = dt.load(loans())
    tree.save(tmp_path / "loans.js", to=form)
    assert "export function" not in (tmp_path / "loans.js").read_text()
    assert tree.verify(tmp_path / "loans.js").ok
    with pytest.raises(OptionError, match=f"no name for {form}"):
        tree.save(tmp_path / "loans.mjs", to=form)


@pytest.mark.parametrize("name", ["a.b", "Map", "class", "top"])
def test_the_global_needs_a_free_name(name):
    with pytest.raises(OptionError, match="package="):
        dt.load(loans()).export("browser", package=name)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["javascript", "typescript", "commonjs", "browser"])
def test_any_word_of_the_code_works_as_a_name_or_is_refused(form):
    assert_agree(words_as_names(TYPED, form, "name"))


@pytest.fixture
def page_of(browser, tmp_path):  # noqa: F811
    """Open some HTML from a file, and return the page and its errors."""
    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(error.message))

    def visit(html):
        (tmp_path / "page.html").write_text(f"<!doctype html>{html}", encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page, errors

    yield visit
    page.close()


@pytest.mark.slow
@pytest.mark.parametrize("is_inline", [False, True])
def test_text_stays_text_on_a_page_in_any_encoding(is_inline, page_of, tmp_path):
    texts = ["</script><p>", "</SCRIPT >", "<!--<script>", "-->", "&lt;", "é", "清", "🌳", "\u2028"]
    document = trees.with_texts(texts)
    priced = trees.number("纹理") | {"unit": "€"}
    document["features"].append(priced)
    document["tree"] = trees.threshold("纹理", 5, document["tree"], trees.leaf("é"), "é")
    dt.load(document).save(tmp_path / "tree.js", to="browser")
    script = f">{(tmp_path / 'tree.js').read_text()}" if is_inline else ' src="tree.js">'
    page, errors = page_of(f'<meta charset="windows-1252"><script{script}</script><b>end</b>')
    ask = 'texts => texts.map(x => dtree.predict({x, "纹理": "4 €"}))'
    assert page.evaluate(ask, texts) == texts
    assert (page.inner_html("body"), errors) == ("<b>end</b>", [])


@pytest.mark.slow
def test_a_script_declares_one_global_and_hides_no_other_tree(page_of, tmp_path):
    dt.load(loans()).save(tmp_path / "a.js", to="browser", proba=True, leaf=True)
    dt.load(TYPED).save(tmp_path / "b.js", to="browser", package="homes")
    dt.load(TYPED).save(tmp_path / "c.js", to="browser")
    words = sorted(set(re.findall(r"[A-Za-z]\w*", (tmp_path / "a.js").read_text())) | {"homes"})
    declared = "words => words.filter(word => { try { (0, eval)(word); return true } catch {} })"
    before = page_of("")[0].evaluate(declared, words)
    page, errors = page_of("".join(f'<script src="{name}.js"></script>' for name in "abc"))
    assert set(page.evaluate(declared, words)) - set(before) == {"dtree", "homes"}
    assert page.evaluate("[dtree.TARGET, homes.TARGET]") == ["repaid", "answer"]
    assert page.evaluate('dtree.predictLeaf({home: "own", income: 1})') == 2
    assert len(errors) == 1 and "'dtree' has already been declared" in errors[0]


def test_the_call_in_the_docs_in_typescript(tmp_path):
    dt.load(loans()).save(tmp_path / "loans.ts", proba=True)
    (tmp_path / "main.ts").write_text(example("typescript"))
    run(tmp_path, "tsc", "--strict", "--skipLibCheck", "--module", "node16", "main.ts")
    assert run(tmp_path, "node", "main.js").startswith("yes 0.8148")


@pytest.mark.slow
def test_the_page_in_the_docs(page_of, tmp_path):
    dt.load(loans()).save(tmp_path / "loans.js", to="browser", package="loans")
    page, errors = page_of(example("html"))
    assert (page.title(), errors) == ("yes", [])
