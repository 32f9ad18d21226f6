"""The workbook as an analyst uses it. The shared tests run its cases, traps and mutants."""

import csv
import datetime
import io
import itertools
import json
import random
import re
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from openpyxl.formula import Tokenizer

import dtree_export as dt
from dtree_export.codegen.generate import prepared
from dtree_export.codegen.targets.xlsx_formulas import number_literal
from dtree_export.errors import ExportError, FileError, OptionError
from dtree_export.support.xlsx import FIRST_SHEET
from tests.codegen import trees
from tests.codegen.running import assert_agree, job
from tests.codegen.traits.xlsx import RULES_SHEET, packed, parts_of
from tests.codegen.trees import category, leaf, number, split, threshold
from tests.support import EXAMPLES, loans, need

LOANS = EXAMPLES / "loans.json"
# Excel 2007 has each of these.
FUNCTIONS = """ABS AND CELL CHAR COLUMN COLUMNS COUNTBLANK EXACT FIND IF IFERROR INDEX INT ISBLANK
ISERROR ISLOGICAL ISNA ISNUMBER ISTEXT LEFT LEN MATCH MAX MID N NA NOT OR RIGHT ROUND ROW SUBSTITUTE
SUMPRODUCT VALUE"""
GERMAN = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale">
<value>de-DE</value></prop></item></oor:items>"""

_BY_RATE = threshold("rate", 7, leaf("=1+1"), leaf("high"), "no rate")
SHOP = trees.document(
    [category("kind", ["a*", "é", "007"], open=True), number("rate") | {"unit": "%"}, number("x")],
    split(
        "kind",
        [
            {"in": ["a*"]} | _BY_RATE,
            {"in": ["é", "007"]} | threshold("x", 0.3, leaf("low"), leaf("high"), "no x"),
        ],
        "other",
    ),
    ["=1+1", "high", "low", "no rate", "no x", "other"],
)
DOUBT = "cannot be read for certain"
# The cells of a row, each perhaps with its format, and the answer or some words of the refusal.
TYPED = [
    (["a*", 7], "=1+1"),
    ([" A*\t", "7.5 %"], "high"),
    (["abc", 7], "other"),
    (["É", None, 0], "other"),
    ([(7, "@"), None, 0.3], "low"),
    (["é", None, (0.2, "#,##0.00 [$€-407]")], "low"),
    (["é", None, (0.2, '_(* #,##0.00_);_(* (#,##0.00);_(* "-"??_);_(@_)')], "low"),
    (["é", None, "=0.1+0.2"], "high"),
    (["a*", (0.07, "0%")], "=1+1"),
    (["a*", (0.0701, "0.0%;[Red]-0.0%")], "high"),
    (["a*", ("=1/3", "0%")], "high"),
    (["a*", 0.08], "=1+1"),
    (["é", None, (0.2, "0%")], "low"),
    (["é", None, "=1/0"], "no x"),
    (["é", None, True], "high"),
    (["é", None, "1,250.5"], "high"),
    (["=NA()", 1], "other"),
    (["NA"], "other"),
    ([], ""),
    (['=""'], ""),
    (["é", None, "0,2"], "x must be a number such as 1250.5"),
    (["é", None, "1/2"], "x must be a number"),
    (["é", "7€", "?"], "rate must be a number such as 1250.5, with no unit but %"),
    (["é", None, "0.30000000000000004"], f"x {DOUBT}"),
    (["é", None, 1e300], f"x {DOUBT}"),
    (["é", None, (datetime.date(2020, 1, 2), "mm-dd-yy")], f"x {DOUBT}"),
    (["é", None, (datetime.date(2020, 1, 2), "yyyy-mm-dd")], f"x {DOUBT}"),
    (["a*", ("=0.07+2^-56", "0%")], f"rate {DOUBT}"),
    ([(datetime.date(2020, 1, 2), "yyyy-mm-dd")], f"kind {DOUBT}"),
    ([(0.05, "0%")], f"kind {DOUBT}"),
    (["=1/0"], f"kind {DOUBT}"),
]


def converted(folder, form, *names, settings=None):
    """Have LibreOffice open some workbooks, and save them in the folder `saved`."""
    need(shutil.which("soffice"), "LibreOffice")
    if settings:
        (folder / "profile/user").mkdir(parents=True)
        (folder / "profile/user/registrymodifications.xcu").write_text(settings)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", "saved", *names]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)


def filled(tree, path, rows):
    """Save a tree, and type rows into its workbook."""
    dt.load(tree).save(path)
    book = openpyxl.load_workbook(io.BytesIO(shortened(path.read_bytes(), len(rows) + 1)))
    for number_, cells in enumerate(rows, 2):
        for place, cell in enumerate(cells, 1):
            value, shown = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(number_, place, value).number_format = shown
    return book


def shortened(content, last):
    """openpyxl is slow to copy a formula to a thousand rows."""
    parts = parts_of(content)
    sheet = re.sub(f'<row r="{last + 1}">.*</sheetData>', "</sheetData>", parts[FIRST_SHEET])
    return packed(parts | {FIRST_SHEET: sheet})


def shown(folder, name):
    with (folder / "saved" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("settings", [None, pytest.param(GERMAN, marks=pytest.mark.slow)])
def test_typed_rows_get_the_answer_or_a_visible_error(tmp_path, settings):
    filled(SHOP, tmp_path / "shop.xlsx", [cells for cells, _ in TYPED]).save(tmp_path / "shop.xlsx")
    swapped = filled(SHOP, tmp_path / "swapped.xlsx", [["a*", 1, 99]])
    swapped.active["B1"], swapped.active["C1"] = "x", "rate"
    swapped.save(tmp_path / "swapped.xlsx")
    # Row 2 is filled down in full, and each later one a column less far.
    part = filled(SHOP, tmp_path / "part.xlsx", [["a*", "9"]] * 14)
    for less, row in enumerate(part.active.iter_rows(min_row=2)):
        for cell in row[len(row) - less :]:
            cell.value = None
    part.save(tmp_path / "part.xlsx")
    utf8 = "csv:Text - txt - csv (StarCalc):44,34,76"
    converted(tmp_path, utf8, "shop.xlsx", "swapped.xlsx", "part.xlsx", settings=settings)

    rows = shown(tmp_path, "shop")
    assert rows[4]["x"] == ("0,3" if settings else "0.3")
    for (cells, expected), row in zip(TYPED, rows, strict=True):
        if expected in ["", *SHOP["target"]["values"]]:
            assert row["prediction"] == expected, cells
        else:
            assert row["prediction"][0] == row["leaf"][0] == "#", cells
            assert row["rule"].startswith(expected), cells
    assert (rows[0]["leaf"], rows[0]["rule"]) == ("3", "kind = a* and rate <= 7")
    assert shown(tmp_path, "swapped")[0]["rule"].startswith("rate must be the heading")
    whole, *rest = shown(tmp_path, "part")
    assert whole["prediction"] == "high"
    assert {row["prediction"][0] for row in rest} == {"#"}
    assert "Fill down" in rest[0]["rule"]


def test_verify_recalculates_on_a_table(cli):
    need(shutil.which("soffice"), "LibreOffice")
    cli("export", LOANS, "-o", "loans.xlsx", "--proba")
    done = cli("verify", LOANS, "loans.xlsx", "--data", EXAMPLES / "loans.csv")
    assert re.fullmatch(r"The code agrees .* on \d{3} rows, run with LibreOffice.\n", done.stdout)


@pytest.mark.slow
def test_verify_takes_a_workbook_that_was_used_and_saved(tmp_path):
    document = trees.with_numbers([0.1, 0.30000000000000004, 1 / 3, 5])
    filled(document, tmp_path / "used.xlsx", [[1], [2], [3]]).save(tmp_path / "used.xlsx")
    converted(tmp_path, "xlsx", "used.xlsx")
    # LibreOffice saves 15 digits of each answer, but the thresholds keep every bit.
    verdict = dt.load(document).verify(tmp_path / "saved/used.xlsx")
    assert verdict.difference.expected.split()[-1] == verdict.difference.found.split()[-1]
    filled(loans(), tmp_path / "loans.xlsx", [["own", 1]] * 3).save(tmp_path / "loans.xlsx")
    converted(tmp_path, "xlsx", "loans.xlsx")
    assert dt.load(LOANS).verify(tmp_path / "saved/loans.xlsx").rows > 100


@pytest.mark.parametrize(
    ("address", "value", "fault"),
    [
        ("C3", "yes", "C3 does not have the formula of C2"),
        ("C4", "=C3", "C4 does not have the formula of C2"),
        ("D1", "probability_yes", "D1 should be 'probability'"),
    ],
)
def test_verify_finds_a_cell_that_was_typed_over(tmp_path, address, value, fault):
    need(shutil.which("soffice"), "LibreOffice")
    book = filled(loans(), tmp_path / "loans.xlsx", [[]] * 3)
    book.active[address] = value
    book.save(tmp_path / "loans.xlsx")
    assert fault in dt.load(LOANS).verify(tmp_path / "loans.xlsx").failure


@pytest.mark.slow
@pytest.mark.parametrize("old", ["home = own", "<v>0.9333333333333333</v>"])
def test_verify_finds_a_changed_rule_or_probability(tmp_path, old):
    need(shutil.which("soffice"), "LibreOffice")
    tree, path = dt.load(LOANS), tmp_path / "loans.xlsx"
    tree.save(path)
    parts = parts_of(path.read_bytes())
    new = old.replace("own", "Own").replace("3<", "2<")
    path.write_bytes(packed(parts | {RULES_SHEET: parts[RULES_SHEET].replace(old, new)}))
    assert tree.verify(path).mismatches


@pytest.mark.slow
def test_text_is_a_number_just_where_the_rule_says_so():
    rng = random.Random(0)
    pieces = [*"0015+-.,,eE $€%\t", "000", "250", "12", "inf", "inity"]
    near = ["".join(x) for x in itertools.product("-+ $", "-+ $1", ["1,250", ".", "e1"], " $-0")]
    jobs = []
    for more in ({}, {"unit": "$"}, {"decimal": ",", "unit": "any"}):
        texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(1500)] + near
        feature = number("x") | more
        rule = dt.load(trees.document([feature], leaf("a"))).model.rules["x"]
        numbers = {x for text in texts if (x := rule.parse(text.strip())) and abs(x) < 1e200}
        assert len(numbers) > 40
        document = trees.with_numbers([0, *numbers]) | {"features": [feature]}
        jobs.append(job(document, "xlsx", rows=[{"x": text} for text in texts]))
    assert_agree(jobs)


def _hardest():
    letters = ["abcdefghijklmnopqrstuvwxyz", " b"]
    hard = {"unit": "%", "missing": [-1, "none"]}
    aliases = dict.fromkeys(letters, 1)
    yield trees.with_features(number("x") | hard, category("k", [1, 2], aliases=aliases, **hard))
    node = leaf("a")
    for level in range(256):
        node = threshold("x", -(level + 1) / 3e100, node, leaf("b"), missing=level % 2)
        node["branches"][0]["<="] = node["branches"][1][">"] = -1e-100 / (level + 3)
    yield trees.document([number(f"f{n}") for n in range(800)] + [number("x")], node)
    yield trees.many_ways(300)
    yield trees.bushy(2000)
    yield trees.many_classes()


@pytest.mark.parametrize("document", list(_hardest()))
def test_formulas_are_within_the_limits_of_excel_2007(document):
    columns = prepared(dt.load(document).model, "xlsx", {}).columns
    for formula in (f"={column.formula}" for column in columns if column.formula):
        assert len(formula) <= 8192
        depth = 0
        for token in Tokenizer(formula).items:
            if token.type == "FUNC":
                depth += 1 if token.subtype == "OPEN" else -1
                assert depth <= 64
                assert token.value == ")" or token.value[:-1] in FUNCTIONS.split()
            elif token.subtype == "TEXT":
                assert len(token.value) <= 255
            elif token.subtype == "NUMBER":
                assert len(re.sub(r"\D", "", token.value.partition("E")[0]).lstrip("0")) <= 15


def test_a_long_number_is_an_exact_sum_of_short_ones():
    for value in trees.awkward_doubles():
        if 1e-280 < abs(value) < 1e280:
            assert eval(number_literal(value)) == value


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (trees.with_texts(["🌳" * 16_384]), "32,767 characters"),
        (trees.many_features(3000), "limit for a spreadsheet is 15,000"),
    ],
)
def test_what_no_sheet_holds_is_refused(tmp_path, document, message):
    with pytest.raises(ExportError, match=message):
        dt.load(document).save(tmp_path / "tree.xlsx")
    assert not list(tmp_path.iterdir())


def test_the_sheets_read_without_any_calculation(tmp_path):
    dt.load(LOANS).save(tmp_path / "loans.xlsx", proba=True)
    book = openpyxl.load_workbook(tmp_path / "loans.xlsx", read_only=True, data_only=True)
    assert book.sheetnames == ["Predict", "Rules", "About", "Lookups"]
    headings, first = itertools.islice(book["Predict"].values, 2)
    results = ("prediction", "probability", "probability_no", "probability_yes")
    assert headings[:8] == ("home", "income", *results, "leaf", "rule")
    assert not any(first)
    assert list(book["Rules"].values)[:2] == [
        ("leaf", *results, "rule", "training rows"),
        (2, "yes", 140 / 150, 10 / 150, 140 / 150, "home = own", 150),
    ]
    book.close()


def test_users_text_is_never_in_a_formula(tmp_path):
    texts = ["=1+1", '")&A1&("', "@x", "<f>"]
    dt.load(trees.with_texts(texts) | {"features": [category("x", texts)]}).save(
        tmp_path / "a.xlsx"
    )
    dt.load(trees.with_names(texts)).save(tmp_path / "b.xlsx")
    for name in ("a.xlsx", "b.xlsx"):
        book = openpyxl.load_workbook(io.BytesIO(shortened((tmp_path / name).read_bytes(), 2)))
        cells = [cell for sheet in book for row in sheet for cell in row]
        assert set(texts) <= {cell.value for cell in cells if cell.data_type == "s"}
        formulas = "".join(cell.value for cell in cells if cell.data_type == "f")
        assert formulas and not any(text in formulas for text in texts)


def test_a_column_keeps_typed_codes_and_offers_its_values(tmp_path):
    sheet = filled(SHOP, tmp_path / "shop.xlsx", [[]]).active
    assert [sheet.column_dimensions[x].number_format for x in "ABC"] == ["@", "@", "General"]
    (choices,) = sheet.data_validations.dataValidation
    title, area = choices.formula1.split("!")
    assert [cell.value for (cell,) in sheet.parent[title][area]] == ["a*", "é", "007"]


def test_an_edited_tree_shows_no_stale_figures(tmp_path):
    document = json.loads(dt.train(EXAMPLES / "loans.csv").to_json())
    document["counted"] = "sha256:00"
    dt.load(document).save(tmp_path / "tree.xlsx")
    book = openpyxl.load_workbook(io.BytesIO(shortened((tmp_path / "tree.xlsx").read_bytes(), 2)))
    assert next(book["Rules"].values) == ("leaf", "prediction", "rule")


def test_only_an_untouched_workbook_is_current_or_replaced(tmp_path):
    tree, path = dt.load(LOANS), tmp_path / "loans.xlsx"
    dt.load(SHOP).save(path)
    assert not tree.is_current(path)
    tree.save(path, proba=True)
    written = path.read_bytes()
    assert {x.date_time for x in zipfile.ZipFile(io.BytesIO(written)).infolist()} == {
        (1980, 1, 1, 0, 0, 0)
    }
    # Another zlib packs the same parts into other bytes.
    path.write_bytes(packed(parts_of(written)))
    assert tree.is_current(path)
    assert not tree.is_current(path, unseen="fallback")
    filled(loans(), tmp_path / "used.xlsx", [["own", 1]]).save(tmp_path / "used.xlsx")
    openpyxl.Workbook().save(tmp_path / "other.xlsx")
    others = [(tmp_path / name).read_bytes() for name in ("used.xlsx", "other.xlsx")]
    for content in [*others, shortened(written, 5), written[:-100], b"a,b\n"]:
        path.write_bytes(content)
        assert not tree.is_current(path, proba=True)
        with pytest.raises(FileError, match="force=True"):
            tree.save(path)
        assert path.read_bytes() == content
    tree.save(path, proba=True, force=True)
    assert path.read_bytes() == written


def test_a_workbook_is_not_text():
    with pytest.raises(OptionError, match=r"ends in \.xlsx"):
        dt.load(LOANS).export("xlsx")
