"""However a file is laid out, it gives the clean table or a message that names the cause."""

import bz2
import gzip
import json
import pickle
import unicodedata

import pytest

from dtree_export.errors import FileError, OptionError, TableError
from dtree_export.tables.read import read_table
from tests.support import EXAMPLES
from tests.tables.support import CLEAN, NAMES, contents, lines, text


def quote(word):
    return f'"{word}"'


def among(extra, at):
    return "\n".join([*lines()[:at], extra, *lines()[at:]])


def european(number):
    return f"{number:,g}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "comma": text(),
    "tab": text("\t"),
    "semicolon": text(";"),
    "bar": text("|"),
    "comma and space": text(", "),
    "comma, space and quotes": text(", ", word=quote),
    "spaces": text(" ", word=quote),
    "runs of spaces": text("   ", word=quote, end="  \n "),
    "spaces and decimal commas": text(" ", number=european, word=quote),
    "aligned": text(",", number=lambda x: f"{x:9g}", word=lambda x: f"{x!s:>9} "),
    "all in quotes": text(number=lambda x: quote(f"{x:g}"), word=quote),
    "sep line": "sep=;\r\n" + text(";", end="\r\n"),
    "trailing separator": text(end=",\n"),
    "trailing separator on the header": text(names=[*NAMES, ""]),
    "trailing separator on the rows": text(end=",\n").replace(",\n", "\n", 1),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "CRCRLF": text(end="\r\r\n"),
    "no last line end": text().rstrip(),
    "gzip": gzip.compress(text().encode()),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text("\t", end="\r\n").encode("utf-16"),
    "cp1252": text().encode("cp1252"),
    "NFD": unicodedata.normalize("NFD", text()),
    "title": "Loans, by city\n\n" + text(),
    "padded title": "Loans,,,,\n,,,,\n" + text(),
    "export details": "Exported,2024-01-31,,,\nRows,24,,,\n" + text(),
    "comment": "# a, b, c, d, e\n# more\n" + text(),
    "group names": "Who,Money,,,Result\n" + text(),
    "blank rows": among("\n   \n,,,,\n , ,", 20) + "\n,,,,\n\n\n",
    "separator row": among(",,,,", 20),
    "units": among(",EUR,%,,", 1),
    "units in brackets": among("(name),[EUR],(%),(yes/no),(label)", 1),
    "no units": among(",-,-,,", 1),
    "ruled line": among("---,---:,---:,---,---", 1),
    "totals": text() + "Total,302388,33,,\n",
    "totals above": among("Total,302388,33,,", 1),
    "sums with no label": text() + ",302388,33,,\n",
    "one sum": text() + ",302388,,,\n",
    "a run of summaries": text() + "--,--,,,\nSum,302388,,,\nAverage,12599.5,1.4,,\nMax,24249,,,",
    "totals above a footer": text() + "Total:,302388,,,\nSource: the bank,,,,\n",
    "loose footer": text() + "\nMade by hand\nChecked, and signed\n(24 rows)\n",
    "details below": text() + "Exported,2024-01-31,,,\nRows,24,,,\nYear:,2024,,,\n",
    "header below": text() + lines()[0],
    "questions": among("Where do you live?,Your income,Which rate?,A member?,Repaid?", 1),
    "types and roles": among("d,c,c,d,d\nmeta,,,,class", 1),
    "header as a comment": "# " + text(),
    "NumPy's header": "# " + text(" ", word=quote),
    "Markdown": "Here it is:\n\n```markdown\n"
    + "".join(f"| {x} |\n" for x in [lines(" | ")[0], ":-|--:|-|--|:-:", *lines(" | ")[1:]])
    + "```\nAsk if you need more.\n",
    "psql": "\n".join([lines(" | ")[0], "-----+-----+---", *lines(" | ")[1:], "(24 rows)"]),
    "R's row names": "\n".join(
        f'"{at}" {line}' if at else line for at, line in enumerate(lines(" ", word=quote))
    ),
    "decimal comma": text(";", number=european),
    "thousands": text("\t", number=lambda x: f"{x:,g}"),
    "thousands in quotes": text(number=lambda x: quote(f"{x:,g}")),
    "thousands by spaces": text(";", number=lambda x: european(x).replace(".", "\u202f")),
    "typographic minus": text(number=lambda x: f"{x:g}".replace("-", "−")),
    "accountant's minus": text(number=lambda x: f"({-x:g})" if x < 0 else f"{x:g}"),
    "full-width digits": text(number=lambda x: f"{x:g}".replace("5", "５")),
    "currency": text(number=lambda x: f"-${-x:g}" if x < 0 else f"${x:g}"),
    "percent": text(number=lambda x: f"{x:g}%"),
    "exponents": text(number=lambda x: f"{x:e}"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(read, request, form, large):
    if large:
        request.getfixturevalue("small_blocks")
    assert contents(read(FORMS[form])) == CLEAN


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("comma", "The first row is a header."),
        ("title", "Left out 1 line above the table, from 'Loans,by city'."),
        ("separator row", "Left out 1 blank row."),
        ("units", "Left out line 2, which holds units."),
        ("totals", "Left out line 26, which holds totals."),
        ("questions", "Left out line 2, which holds a further header: 'Where do you live?'."),
        ("totals above a footer", "Left out line 27, which holds a note: 'Source: the bank'."),
        ("UTF-16", "Read the text as utf-16. If that is wrong, pass encoding=."),
        ("decimal comma", "Read numbers in the style 1.234,5 in 'income', 'rate'."),
    ],
)
def test_each_decision_is_a_note(read, form, note):
    assert note in read(FORMS[form]).notes


@pytest.mark.parametrize(
    "word",
    [
        *("Daë Gâtü-Goçsîbâ", "Vutu 👨‍💻 ✅", "32 ℃ № ㎡", "é", "°"),
        # ASCII that looks like UTF-7, HZ, a web page and binary data.
        *("C+AOk-x", "~{<:Ky~}", "<meta charset=koi8-r>", "a\x1b[0m"),
    ],
)
def test_valid_utf8_is_read_as_utf8(read, word):
    assert read(text().replace("Paris", word)).features[0].values[2] == word


def test_utf8_may_first_show_after_the_head(read, small_blocks):
    content = text().replace("ü", "u") + "Łódź,1,2,true,no\n"
    assert read(content).features[0].values[-1] == "Łódź"


def test_the_head_may_end_inside_a_character(read, small_blocks):
    for padding in ("", "x", "xx"):
        table = read(f"a{padding},b\n" + "晴天,是\n多云,否\n" * 40)
        assert table.features[0].values == ("晴天", "多云")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ("słonecznie", "deszczowo", "mgliście")),
        ("cp1251", ("солнечно", "дождливо", "облачно")),
        ("cp1252", ("bewölkt", "schön", "heiß")),
        ("cp1252", ("niño", "niña", "adulto")),
        ("cp1252", ("città", "paese", "più")),
        ("cp1253", ("ηλιοφάνεια", "βροχή", "συννεφιά")),
        ("cp1254", ("güneşli", "yağmurlu", "fırtınalı")),
        ("gb18030", ("天气晴朗", "阴天多云", "下雨")),
        ("big5", ("晴天", "陰天", "下雨")),
        ("cp949", ("맑은 날씨", "흐림", "비가 온다")),
    ],
)
def test_a_legacy_encoding_is_detected(read, encoding, words):
    content = "outlook;play\n" + "".join(f"{word};yes\n{word};no\n" for word in words)
    table = read(content.encode(encoding))
    assert table.features[0].values == words
    assert f", which gives {words[0].split()[0]!r}. If that is wrong" in table.notes[1]


def test_brackets_in_text_or_side_by_side_are_no_nesting(read):
    row = {"text": '\\"' + "[" * 40, "lists": [[1]] * 40, "x": 1, "y": "a"}
    table = read(f"{json.dumps(row)}\n{json.dumps(row | {'x': 2, 'y': 'b'})}", ignore=["lists"])
    assert table.rows == 2


def test_an_encoding_can_be_named(read):
    content = text().replace("Zürich", "Łódź").encode("cp1250")
    assert read(content, encoding="cp1250").features[0].values[0] == "Łódź"


@pytest.mark.parametrize("above", ["", "|1x3 junk\n", "Loans,,,,\n", "# made by hand, at home\n"])
def test_a_file_with_no_header_keeps_its_first_row(read, above):
    table = read(above + text(names=None))
    assert list(contents(table).items()) == [(f"col{n}", CLEAN[x]) for n, x in enumerate(NAMES, 1)]
    assert "names=" in table.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "region,2021,2022,churn\n" + "north,5,7,yes\nsouth,3,9,no\n" * 3,
        "0,1,2\n" + "1.5,2.5,7\n3.5,4.5,8\n" * 3,
        "elm,y\noak,x\noak,x\n",
    ],
)
def test_a_doubtful_header_is_asked_about(read, content):
    with pytest.raises(TableError, match=r"line 1: .*header=True or header=False"):
        read(content)
    assert read(content, header=False).rows == read(content, header=True).rows + 1


def test_a_name_in_an_option_settles_the_header(read):
    table = read("region,2021,churn\n" + "north,5,yes\nsouth,3,no\n" * 3, target="churn")
    assert table.source == {"columns": ["region", "2021", "churn"]}


@pytest.mark.parametrize(
    ("name", "rows", "features"),
    [
        ("fish.csv", 5, 2),
        ("lenses.txt", 24, 4),
        ("students.txt", 15, 5),
        ("voice.csv", 8, 2),
        ("watermelon.csv", 17, 6),
    ],
)
def test_the_examples_need_no_options(name, rows, features):
    table = read_table(EXAMPLES / name, {})
    assert (table.rows, len(table.features)) == (rows, features)


def test_quotes_hold_separators_and_line_breaks(read, small_blocks):
    words = ["red, dark", "red", 'a "b"', "two\r\nlines", 'pipe 5"']
    written = ['"red, dark"', "red", '"a ""b"""', '"two\r\nlines"', '"pipe 5"""']
    content = "x,y\n" + "".join(f"{cell},{n % 2}\n" for n, cell in enumerate(written * 20))
    assert contents(read(content))["x"] == words * 20


def test_an_inch_mark_is_no_quote(read):
    assert contents(read('x,y\n5" pipe,1\n6" pipe,2\nrod,3\n'))["x"] == [
        '5" pipe',
        '6" pipe',
        "rod",
    ]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("a,,y\nred,1,p\nblue,3,q\nblue,3,q\nblue,3,q\n", ["red", 1, "p"]),
        ("1,x|y,p\n2,x|y,p\n3,z|w,q\n", [1, "x|y", "p"]),
        ("1,5;2,5;p\n3,5;4,1;p\n1,5;4,2;q\n", [1.5, 2.5, "p"]),
        ("Sales\nNorth\nBy month\na,y\n1,p\n", [1, "p"]),
        ("#fff,1,p\n#fff,2,p\nred,3,q\nred,4,q\n", ["#fff", 1, "p"]),
    ],
)
def test_the_first_row_of_data_is_found(read, content, first):
    assert [cells[0] for cells in contents(read(content)).values()] == first


SMALL = "wind,rain,day\n3,0.5,calm\n12,2.5,storm\n5,4.5,calm\n15,1.5,storm\n"
WORDS = "own,clerk,yes\nrent,chef,no\nown,chef,yes\nrent,clerk,no\n"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("order", [1, -1])
def test_notes_may_outnumber_the_rows(read, separator, order):
    notes = "".join(f"Note {n}: checked, signed\n" for n in range(9))
    table = read("".join([notes, SMALL.replace(",", separator)][::order]))
    assert contents(table)["wind"] == [3, 12, 5, 15]


@pytest.mark.parametrize(
    "rows", ["d,d,d\n,,class\n", "Own a home?,Your job?,Repaid?\n", "--,--,--\n"]
)
def test_a_further_header_above_words_is_no_class(read, rows):
    assert read(f"Q1,Q2,Q3\n{rows}{WORDS}").target.values == ("yes", "no")


@pytest.mark.parametrize("end", ["Total,,12", "Count,12,12", "Source,the bank,checked"])
def test_a_footer_below_words_is_no_class(read, end):
    assert read(f"Q1,Q2,Q3\n{WORDS * 3}{end}").target.values == ("yes", "no")


def test_labelled_rows_below_a_total_are_left_out(read):
    rows = "shop,x,sales\nn,1,15\ns,2,25\nn,7,75\ns,4,45\n"
    assert read(f"{rows}Total,14,160\nTarget,12,200\nShortfall,2,40").rows == 4
    assert read(f"{rows}Total,15,170\nTarget,12,200\nShortfall,2,40").rows == 7


def test_subtotals_are_asked_about(read):
    content = "shop,x,sales\nn,1,15\nn,7,75\nn Total,,90\ns,2,25\ns,4,45\ns Total,,70\n"
    with pytest.raises(TableError, match=r"line 4: 'n Total' looks like a subtotal.*keep="):
        read(content)
    assert read(content, keep=["shop"]).rows == 5


def test_a_doubtful_second_header_is_asked_about(read):
    content = "sky,play\ntext,label\n" + "sun,yes\nrain,no\n" * 3
    with pytest.raises(TableError, match=r"line 2: .*second header or data.*header=True"):
        read(content)
    assert read(content, header=True).rows == 7


@pytest.mark.parametrize(
    "header",
    [
        "Sepal,,Petal,,Species\nlength,width,length,width,",
        "Sepal,,Petal,,\nlength,width,length,width,Species",
        "Sepal,Sepal,Petal,Petal,Species\nlength,width,length,width,Species",
    ],
)
def test_a_header_of_two_rows_is_joined(read, header):
    table = read(header + "\n5.1,3.5,1.4,0.2,setosa\n7,3.2,4.7,1.4,other" * 3)
    names = ["Sepal length", "Sepal width", "Petal length", "Petal width", "Species"]
    assert (table.source["columns"], table.rows) == (names, 6)


def test_repeated_names_are_numbered(read):
    table = read(text(names=["a", "b", "a", "a_2", "a"]))
    assert list(contents(table)) == ["a", "b", "a_3", "a_2", "a_4"]
    assert "Two columns are named 'a'. The later is now 'a_3'." in table.notes


@pytest.mark.parametrize("last", ["Max,5,", "Zoe,,12", "Zoe,8,6", "Total,100,9"])
def test_a_last_row_that_sums_up_nothing_is_data(read, last):
    assert (
        read(
            f"name,a,b\nAl,9,7\nBo,7,5\nCy,8,6\nDi,8,6\n{last}",
            target="a" if last[-1] == "," else "b",
        ).rows
        == 5
    )


BAD = {
    "short row": (among("Paris,1,2,true", 22), "line 23: .* 4 cells, and the others have 5"),
    "long row": (among("Paris,1,2,true,no,x", 22), "line 23: .* 6 cells"),
    "short last row": (text() + "Paris,1", "line 26: .* 2 cells"),
    "short header": (text(names=NAMES[1:]), "line 1: .* 4 cells"),
    "short first row": ("Paris,1\n" + text(names=None), "line 1: .* 2 cells"),
    "open quote": (among('Paris,1,2,true,"no', 22), "line 23: a cell opens with a quote"),
    "empty": ("\n\n", "is empty"),
    "header only": ("a,b,c\n", "no rows"),
    "one column": ("a\n1\n2\n", "1 column.*separator="),
    "binary": (bytes(range(256)) * 9, "binary"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0", "a picture"),
    "PDF": (b"%PDF-1.7\n1 0 obj\n", "a PDF document"),
    "SQLite": (b"SQLite format 3\0" + bytes(99), "an SQLite database"),
    "pickle": (pickle.dumps([1]), "a pickle"),
    "HTML": ("<table><tr><td>1</td></tr></table>", "HTML document"),
    "cut-off bzip2": (bz2.compress(text().encode())[:-20], "damaged or cut-off"),
    "damaged bzip2": (bz2.compress(text().encode())[:30] + bytes(300), "damaged or cut-off"),
    "cut-off gzip": (FORMS["gzip"][:-20], "damaged or cut-off"),
    "cut-off workbook": (b"PK\x03\x04" + bytes(50), "damaged or cut-off"),
    "cut-off old workbook": (b"\xd0\xcf\x11\xe0" + bytes(50), "cannot be read as a workbook"),
    "cut-off Parquet": (b"PAR1" + bytes(50), "cannot be read as Parquet"),
    "JSON": ("[[1, 2], [3, 4]]", "other than an array of objects"),
    "fenced JSON": ('```json\n[{"a": 1, "b": 2}]\n```', "cannot be read as JSON.*line 1"),
    "cut-off JSON": ('[{"a": 1, "b": 2}, {"a"', "cannot be read as JSON"),
    "deep JSON": ('{"a":' * 100_000, "JSON"),
    "deep JSON in a row": ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "JSON"),
    "nested JSON": ('{"a":' * 500 + "1" + "}" * 500, "nested over 32 deep"),
    "cut-off JSON Lines": ('{"a": 1, "b": 2}\n{"a": 1, "b', "line 2: Unterminated string"),
    "NaN in JSON Lines": ('{"a": 1, "b": 2}\n{"a": NaN, "b": 2}', "line 2: JSON has no NaN"),
    "comment in JSON Lines": ('// loans\n{"a": 1, "b": 2}', "line 1: .*JSON Lines"),
    "header again": (text() + text(), "line 26: 'income' in column 'income' is not a number"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("kind", BAD)
def test_bad_files_get_one_message(read, request, kind, large):
    if large:
        request.getfixturevalue("small_blocks")
    content, message = BAD[kind]
    with pytest.raises(TableError, match=f"table.csv.*{message}"):
        read(content)


def test_bytes_that_do_not_decode_name_the_option(read, small_blocks):
    with pytest.raises(TableError, match=r"not utf-8 text near .*K.ln.*encoding="):
        read(text().encode() + b"K\xf6ln,1,2,true,no\n")


def test_a_path_is_never_a_pattern(save, tmp_path):
    assert read_table(save(text(), "a[1]*.csv"), {}).rows == 24
    with pytest.raises(FileError, match="no such file"):
        read_table(tmp_path / "*.csv", {})


@pytest.mark.parametrize(
    "option", [{"separator": "ab"}, {"encoding": "klingon"}, {"encoding": "hex"}, {"decimal": ";"}]
)
def test_options_that_cannot_work_are_refused(read, option):
    with pytest.raises(OptionError, match=next(iter(option))):
        read(text(), **option)
