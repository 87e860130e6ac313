import csv
import datetime
import json
import random
import re
import unicodedata
import warnings
from itertools import groupby, permutations, takewhile
from pathlib import Path

import pytest

from tests.readers.documents import PAIRS, delimited, jsonl, po, rewritten, tmx, xlsx, xlsx_of
from tests.readers.oversized import cell
from textflock import read_domains, read_texts
from textflock._kernels import cell_lists
from textflock._kernels.cells import add_even_rows
from textflock._readers.delimited import _Body

HEADER = ("domain", "source", "target")
ROWS = [HEADER, ("santé", *PAIRS[2]), ("law", *PAIRS[0]), ("law", *PAIRS[1])]
DOMAINS = {"law": PAIRS[:2], "santé": PAIRS[2:]}
CSV = delimited(ROWS)
TSV = "".join("\t".join(row) + "\n" for row in ROWS)

SAME = {
    "clean.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "excel-unicode.txt": delimited(ROWS, dialect="excel-tab").encode("utf-16"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "no-last-newline.CSV": CSV.rstrip(),
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "sep.csv": "sep=;\n" + delimited(ROWS, delimiter=";"),
    "tabs.csv": TSV,
    "unquoted.tsv": TSV,
    "quoted.tsv": delimited(ROWS, delimiter="\t"),
    "long.tsv": TSV.replace("\n", "\n" * 20_000, 2),
    "quote-all.tsv": delimited(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "spaces.csv": "".join(", ".join(delimited([[c]])[:-1] for c in row) + "\n" for row in ROWS),
    "header-case.csv": delimited([("DOMAIN ", " Source_Text", "Tgt"), *ROWS[1:]]),
    "reversed.csv": delimited(row[::-1] for row in ROWS),
    "empty-rows.csv": "\n" + CSV.replace("\n", "\n,,\n  \n\n"),
    "empty-rows.tsv": TSV.replace("\n", "\n\t\t\n"),
    "trailing-separator.csv": CSV.replace("\n", ",\n"),
    "pandas-index.csv": delimited((n or "", *row) for n, row in enumerate(ROWS)),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "break-in-cell.csv": delimited([c.replace(" ", "\n") for c in row] for row in ROWS),
    "break-in-cell.tsv": delimited(
        ([c.replace(" ", "\n") for c in r] for r in ROWS), delimiter="\t"
    ),
    "clean.jsonl": jsonl(ROWS),
    "array.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS[1:]], indent=1),
    "clean.xlsx": xlsx(ROWS),
    "offset.xlsx": xlsx([[], *([None, *row] for row in ROWS), [], [" "]]),
}
SAME_WITH_A_WARNING = {
    "title.csv": ("Our memories, 2024\n\n" + CSV, "above the header"),
    "details.csv": ("Source;CRM;x\nRows;3;\n" + SAME["semicolons.csv"], "above the header"),
    "title.xlsx": (xlsx([["Our memories"], [], *ROWS]), "above the header"),
    "joined.csv": (delimited([*ROWS[:2], HEADER, *ROWS[2:]]), "the header again"),
    "joined-marks.csv": (delimited(ROWS[:2]) + "\ufeff" + delimited([HEADER, *ROWS[2:]]), "again"),
    "windows.csv": (CSV.encode("cp1252"), "not UTF-8.*--encoding"),
    "sheets.xlsx": (xlsx(Notes=[["Read me"]], Data=ROWS), "one of several sheets.*'Data'"),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_file_reads_as_a_clean_one(write, name):
    domains = read_domains(write(name, SAME[name]))
    assert type(domains) is dict
    assert list(domains.items()) == list(DOMAINS.items())


@pytest.mark.parametrize("name", SAME_WITH_A_WARNING)
def test_what_is_guessed_or_left_out_is_reported(write, name):
    content, message = SAME_WITH_A_WARNING[name]
    with pytest.warns(UserWarning, match=message):
        assert read_domains(write(name, content)) == DOMAINS


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Wrapped"', "a"), ('"Opens', "b"), ("c", "d")],
        [('"Wrapped"', 'said "so"')],
        [('"Yes" he said', '"Sì" disse')],
    ],
)
def test_quotes_in_an_unquoted_file_are_text(write, pairs):
    text = "".join("\t".join(row) + "\n" for row in [HEADER[1:], *pairs])
    assert read_domains(write("m.tsv", text)) == {"m": pairs}


@pytest.mark.parametrize(
    ("body", "as_text", "as_quoted"),
    [
        ('"a"\tb\nc\td\n', [('"a"', "b"), ("c", "d")], [("a", "b"), ("c", "d")]),
        ('"a,"\tb,\n', [('"a,"', "b,")], [("a,", "b,")]),
        ('"a\tb\nc"\td\n', [('"a', "b"), ('c"', "d")], [("a b c", "d")]),
    ],
)
def test_ambiguous_quotes_name_the_option(write, body, as_text, as_quoted):
    path = write("m.tsv", "source\ttarget\n" + body)
    with pytest.warns(UserWarning, match="--quoted"):
        assert read_domains(path) == {"m": as_text}
    assert read_domains(path, quoted=False) == {"m": as_text}
    assert read_domains(path, quoted=True) == {"m": as_quoted}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.csv", CSV + "law,a, b,c\n", "line 5: this row has 4 cells"),
        ("m.tsv", TSV + "law\ta\nlaw\ta\tb\tc\n", "line 5: this row has 2 cells"),
        ("m.csv", CSV + 'law,"never, closed\nlaw,a,b\n', "line 5: a quote is not closed"),
        ("m.csv", CSV + ",a,b\n", "line 5: this row has nothing in the column 'domain'"),
        ("m.csv", "domain,source\na,b\n", "no target column.*--target-column"),
        ("m.csv", "source,target,Target\na,b,c\n", "could be any of.*--target-column"),
        ("m.csv", "source,target,target\na,b,c\n", "could be any of.*--target-column"),
        ("m.tsv", "cat\tgatto\ndog\tcane\n", "--no-header"),
        ("m.csv", "", "empty"),
        ("m.csv", CSV.replace("é", "e")[:30].encode("utf-16-le"), "--encoding"),
        ("m.jsonl", jsonl(ROWS) + '{"source": \n', "line 4: .*not valid JSON"),
        ("m.jsonl", jsonl(ROWS) + "[1]\n", "line 4: .*object"),
        ("m.xlsx", CSV, "not a workbook"),
        ("m.xlsx", xlsx(A=ROWS, B=ROWS), "sheets A, B: choose one with --sheet"),
        ("m.txt", tmx(prolog="<?xml version='1.0'?>\n"), "give it its suffix"),
        ("m.bak", po(), "give it its suffix"),
        ("m.xls", b"\xd0\xcf\x11\xe0", "damaged"),
        ("m.xlsb", b"PK", "not read"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_names_the_file_and_the_cause(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_domains(write(name, content))


def test_options_settle_what_cannot_be_inferred(write):
    path = write("m.txt", "кот:cat:pets\n".encode("koi8-r"))
    options = {"encoding": "koi8-r", "delimiter": ":", "header": False}
    domains = read_domains(path, source_column=2, target_column="1", domain_column=3, **options)
    assert domains == {"pets": [("cat", "кот")]}
    assert read_domains(write("m.xlsx", xlsx(A=ROWS[:2], B=ROWS)), sheet="b") == DOMAINS


def test_columns_named_for_languages(write):
    expected = {"m": PAIRS}
    table = delimited([("id", "it_IT", "EN"), *((n, b, a) for n, (a, b) in enumerate(PAIRS))])
    assert read_domains(write("m.csv", table), source_lang="en") == expected
    nested = "".join(json.dumps({"translation": {"en": a, "it": b}}) + "\n" for a, b in PAIRS)
    assert read_domains(write("m.jsonl", nested), target_lang="it") == expected


def test_a_table_with_one_side(write):
    path = write("m.csv", "domain,text\na,one\nb,two\n")
    assert read_domains(path) == {"a": ["one"], "b": ["two"]}


def test_names_that_nearly_agree_are_reported(write):
    with pytest.warns(UserWarning, match="'law' and 'Law'"):
        assert list(read_domains(write("m.csv", CSV + "Law,a,b\n"))) == ["Law", "law", "santé"]


def test_only(write):
    path = write("m.csv", CSV)
    assert read_domains(path, only=["sante\u0301"]) == {"santé": PAIRS[2:]}
    with pytest.raises(ValueError, match=r"not in the input: 'laws'; did you mean 'law'\?"):
        read_domains(path, only={"laws", "law"})
    with pytest.raises(ValueError, match="not one string"):
        read_domains(path, only="law")
    with pytest.raises(ValueError, match="names no domains"):
        read_domains(path, only=[])


@pytest.mark.parametrize(
    ("header", "options"),
    [
        (("Italian", "English"), {"source_lang": "en"}),
        (("text_it", "text_en"), {"source_lang": "en"}),
        (("Target (it-IT)", "Source (en-US)"), {}),
    ],
)
def test_other_ways_to_name_a_language(write, header, options):
    path = write("m.xlsx", xlsx([header, *(pair[::-1] for pair in PAIRS)]))
    assert read_domains(path, **options) == {"m": PAIRS}


def test_rows_that_state_their_languages(write):
    path = write("m.csv", "source_lang,target_lang,source,target\nen,it,a,b\nItalian,EN,d,c\n")
    assert read_domains(path, source_lang="en") == {"m": [("a", "b"), ("c", "d")]}
    with pytest.raises(ValueError, match="cannot tell the source language"):
        read_domains(path)


def test_lines_are_counted_across_a_long_file(write):
    path = write("m.tsv", TSV + "a\tb\tc\n" * 9000 + "\n" + "a\tb\tc\n" * 9000 + "\tb\tc\n")
    with pytest.raises(ValueError, match="line 18006: this row has nothing"):
        read_domains(path)


@pytest.mark.parametrize("name", ["quoted.tsv", "unquoted.tsv", "clean.csv", "break-in-cell.tsv"])
def test_a_table_is_parsed_once(write, name, monkeypatch):
    parsed = []
    for way in (_Body.parse_quoted, _Body.parse_literal):
        monkeypatch.setattr(
            _Body, way.__name__, lambda body, way=way: parsed.append(way) or way(body)
        )
    assert read_domains(write(name, SAME[name])) == DOMAINS
    assert len(parsed) == 1


def test_a_blank_line_does_not_hide_a_single_columns_quoting(write):
    assert read_domains(write("m.tsv", 'text\na\n\n"say ""so"""\n')) == {"m": ["a", 'say "so"']}


@pytest.mark.parametrize(
    "header",
    [
        ("sourceString", "targetString"),
        ("SOURCE_SENTENCE", "TARGET_SENTENCE"),
        ("text_src", "text_tgt"),
        ("Original text", "Translated text"),
        ("sourceText", "Translation"),
        ("Source", "Target (it)"),
        ("sourceEn", "targetIt"),
    ],
)
def test_other_names_for_the_sides(write, header):
    assert read_domains(write("m.csv", delimited([header, *PAIRS]))) == {"m": PAIRS}


def test_a_plain_source_column_gives_way_to_a_matching_pair(write):
    rows = [("source", "sourceString", "targetString"), *(("web", *pair) for pair in PAIRS)]
    assert read_domains(write("m.csv", delimited(rows))) == {"m": PAIRS}


def test_a_key_that_is_there_twice_is_refused_only_if_it_matters(write):
    record = '{"source":"a","target":"c","target":"c","x":{"y":1,"y":2}}'
    assert read_domains(write("m.jsonl", record)) == {"m": [("a", "c")]}
    with pytest.raises(ValueError, match=r"m\.jsonl: the target could be any of target, target"):
        read_domains(write("m.jsonl", '{"source":"a","target":"b","target":"c"}'))


def test_a_formula_that_was_never_calculated_is_refused_only_if_it_matters(write):
    rows = [("source", "target", "length"), ("a", "b", "=LEN(A2)"), ("c", "d", "=LEN(A3)")]
    assert read_domains(write("m.xlsx", xlsx(rows))) == {"m": [("a", "b"), ("c", "d")]}
    with pytest.raises(ValueError, match=r"line 4: the formula in the column 'target' has never"):
        read_domains(write("m.xlsx", xlsx([*rows, ("e", "=UPPER(A4)")])))


@pytest.mark.parametrize("name", ["m.csv", "m.xlsx"])
def test_a_table_with_only_a_header_is_named(write, name):
    path = write(name, (xlsx if "x" in name else delimited)([("domain", "source", "target")]))
    with (
        pytest.raises(ValueError, match=f"no usable segment in .*{name}"),
        pytest.warns(match=name),
    ):
        read_domains(path)


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("caf_x00E9_", "café"),
        ("a_x000D__x000a_b", "a b"),
        ("a_x005F_x000D_b", "a_x000D_b"),
        ("_x005F_x005F_", "_x005F_"),
        ("x005F_ _x12_", "x005F_ _x12_"),
        ("caf_x00E9__x12", "café_x12"),
        ("_xD83D__xDE00_ _xD83D_", "😀 \ufffd"),
    ],
)
def test_a_workbooks_escapes_are_decoded_once(write, stored, text):
    rows = [cell("text"), cell(stored), '<c t="s"><v>0</v></c>', '<c t="s"><v>1</v></c>']
    shared = [f"<t>{stored}</t>", f"<r><t>{stored}</t></r><r><t>!</t></r><rPh><t>aid</t></rPh>"]
    book = xlsx_of("".join(f"<row>{row}</row>" for row in rows), shared)
    assert read_domains(write("m.xlsx", book)) == {"m": [text, text, f"{text}!"]}


@pytest.mark.parametrize("name", ["memory.xls", "memory.ods"])
def test_the_other_kinds_of_workbook(name):
    assert read_domains(Path(__file__).with_name("workbooks") / name) == DOMAINS


def test_a_sheets_cells_read_as_they_were_typed(write):
    day, moment = datetime.date(2026, 3, 4), datetime.datetime(2026, 3, 4, 5, 6)
    cells = [3, 0, 2.5, False, day, moment, "#N/A"]
    path = write("m.xlsx", xlsx([[], [], *([None, value, "x"] for value in cells)]))
    typed = ["3", "0", "2.5", "FALSE", "2026-03-04", "2026-03-04 05:06:00", "#N/A"]
    assert read_texts(path, header=False, text_column=2).texts == typed
    with pytest.raises(ValueError, match="line 4: this row has nothing"):
        read_domains(write("m.xlsx", xlsx([[], [], HEADER, (None, "a", "b")])))


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ('<c r="B2" t="str"><f>A1</f><v>b</v></c>', "b"),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', ""),
        ('<c t="str" r="B2"><f t="shared" si="0"/><v/></c>', ""),
        ('<c r="B2" t="str"><f>A1</f></c>', None),
        ('<c s="0" r="B2"><f t="shared" si="0"/></c>', None),
        ("<c><f>A1</f><v/></c>", None),
    ],
)
def test_a_formula_gives_its_saved_value(write, stored, text):
    rows = [cell("id") + cell("text"), cell("1") + stored, cell("2") + cell("c")]
    path = write("m.xlsx", xlsx_of("".join(f"<row>{row}</row>" for row in rows)))
    if text is None:
        with pytest.raises(ValueError, match="line 2: the formula in the column 'text' has never"):
            read_texts(path)
    else:
        assert read_texts(path).texts == [text, "c"]


def test_cells_that_lie_too_far_apart_are_refused(write):
    corners = '<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(ValueError, match=r"m\.xlsx.*too large"):
        read_domains(write("m.xlsx", xlsx_of(corners)))


def test_a_cell_may_be_wrapped_for_its_line_break_alone(write):
    path = write("m.tsv", 'source\ttarget\nsay "so"\tb\n"c\nd"\te\n')
    assert read_domains(path) == {"m": [('say "so"', "b"), ("c d", "e")]}


def test_a_strict_workbook(write):
    def strict(_, content):
        usual = r"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
        return re.sub(usual, r"http://purl.oclc.org/ooxml/\1/", content)

    assert read_domains(write("m.xlsx", rewritten(xlsx(ROWS), strict))) == DOMAINS


@pytest.mark.parametrize("delimiter", ["§", "，"])
def test_a_delimiter_beyond_ascii(write, delimiter):
    for text in (TSV.replace("\t", delimiter), delimited(ROWS, delimiter=delimiter)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "quotes")
            assert read_domains(write("m.csv", text), delimiter=delimiter) == DOMAINS
    plain = write("m.csv", "source,target\né,b\n".replace(",", delimiter))
    assert read_domains(plain, delimiter=delimiter) == {"m": [("é", "b")]}


@pytest.mark.parametrize("title", [[], [("Our memory",)]])
@pytest.mark.parametrize("n_lists", [1, 2])
@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize(("own", "other"), [x for x in permutations("\t,;|", 2) if x[1] != "\t"])
def test_a_cell_that_lists_languages_is_no_header(write, own, other, place, n_lists, title):
    pairs = [("a day", "un giorno"), ("the hour", "l'ora"), ("next week", "la settimana prossima")]
    lists = [("de fr es pt", "quattro lingue"), ("red green blue grey", "quattro colori")]
    pairs[place:place] = [(source.replace(" ", other), x) for source, x in lists[:n_lists]]
    text = "".join(own.join(row) + "\n" for row in [*title, ("source", "target"), *pairs])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "left out the rows above")
        assert read_domains(write("m.csv", text)) == {"m": pairs}


def test_every_kind_of_white_space_is_collapsed():
    for char in map(chr, range(0x3100)):
        for text in (f"{char}a", f"a{char}", f"a {char}b", char, "a" * 70 + char + "b"):
            assert cell_lists.collapse_spaces([text]) == [" ".join(text.split())]
            assert cell_lists.is_blank([char]) == char.isspace()


@pytest.mark.parametrize("seed", range(10))
def test_the_passes_over_cells_give_what_python_does(seed):
    rng = random.Random(seed)
    kinds = ["", " ", "\u3000", "\0", "a", " a", "é b", "😀\n", "a" * 4096, "a " * 2048, "b" * 5000]
    one, two = ([rng.choice(kinds) + rng.choice(["", "", "a"]) for _ in range(300)] for _ in "12")
    pairs = [(" ".join(a.split()), " ".join(b.split())) for a, b in zip(one, two, strict=True)]
    for sides, units in (((one, two), pairs), ((one,), [a for a, _ in pairs])):
        left_out = [n for n, unit in enumerate(units) if not (unit and all(unit))]
        kept = [unit for n, unit in enumerate(units) if n not in left_out]
        assert cell_lists.usable_segments(*sides) == (kept, left_out)
    assert list(cell_lists.distinct(one * 2)) == list(dict.fromkeys(one))
    assert cell_lists.runs_of(one) == [(cell, len([*run])) for cell, run in groupby(one)]
    found = [n for n, cell in enumerate(one) if not cell.strip() or cell in ("aa", "é b")]
    assert cell_lists.places_of_blanks_or(one, ("aa", "é b")) == found
    for row in (one[n : n + 3] for n in range(301)):
        assert cell_lists.extent(row) == max([n + 1 for n, x in enumerate(row) if x.strip()] or [0])


def test_cells_that_share_their_ends_stay_apart_and_equal_ones_are_stored_once():
    cells = [f"the same{n:04}ends too" for n in range(3000)] + [*map(str, range(3000))] + ["xy"] * 2
    add_even_rows("\n".join(cells).encode(), 0, 9, 100, columns := [[]])
    assert columns == [cells]
    assert columns[0][-1] is columns[0][-2]


@pytest.mark.parametrize("seed", range(20))
def test_the_kernel_splits_rows_as_python_does(seed):
    rng = random.Random(seed)
    width = rng.randint(1, 4)
    rows = [rng.choices(["", "a", "ab", "è", "猫😀"], k=width) for _ in range(rng.randint(1, 6))]
    rows[-1] += ["x"] * (seed % 5 == 0)
    text = "\n".join(map("\t".join, rows)) + "\n"
    columns = [[] for _ in range(width)]
    even = [*takewhile(lambda row: len(row) == width and row != [""], rows)]
    stop = sum(len("\t".join(row).encode()) + 1 for row in even)
    assert add_even_rows(text.encode(), 0, 9, 100, columns) == (len(even), stop)
    assert list(zip(*columns, strict=True)) == [*map(tuple, even)]
