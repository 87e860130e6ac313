"""A file with a structure of its own is read as that, or refused; never as lines."""

import json

import pandas as pd
import pytest

from tests.cli.running import run, strict
from textflock import read_domains
from textflock._readers.texts import read_texts

TEXTS = ["The printer is out of ink", "My mail does not sync", "The screen stays black"]
UNUSUAL = [{"raw": text} for text in TEXTS]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
QT = '<TS version="2.1">\n<context>\n<message><source>Open</source></message>\n</context>\n</TS>\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app_it.ts", f'<?xml version="1.0"?>\n<!DOCTYPE TS>\n{QT}'),
        ("app.ts", QT),
        ("app.txt", QT),
        ("a.resx", '<root>\n<data name="a"><value>Open</value></data>\n</root>'),
        ("a.html", "<!doctype html>\n<p>Open\n<p>Close"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n"),
        ("a.strings", '/* Menu */\n"open" = "Apri";\n'),
        ("a.lang", "# Menu\n[main]\nmenu.open=Apri\nmenu.close = Chiudi\n"),
        ("a.yml", "it:\n  open: Apri\n"),
        ("a.pox", '# c\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "Apri"\n'),
        ("a.txt", "<TrU>\n<Seg L=EN-US>Open\n</TrU>\n<TrU>\n</TrU>"),
        ("a.txt", "{\\rtf1 Hello\\par\n}"),
    ],
)
def test_another_structure_is_refused(write, name, content):
    for read in (read_domains, read_texts):
        with pytest.raises(ValueError, match=rf"{name}: .*(not plain text|are not read)"):
            read(write(name, content))


def test_so_is_markup_in_parallel_files(write):
    for tag in ("en", "it"):
        path = write(f"news.{tag}", "<refset>\n<seg>a</seg>\n</refset>\n")
    with pytest.raises(ValueError, match="not plain text"):
        read_domains(path.parent, source_lang="en")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.txt", ["<b>Open</b>", "Close", "<b>Quit</b>"]),
        ("a.txt", ["Note: it is late", "Error: no ink"]),
        ("a.log", ["Alice: hello", "Bob: hello"]),
        ("a.txt", ["<html> tags show", "<!-- too"]),
        ("a.txt", ["WEBVTT files fail", "and so do others"]),
        ("a.corpus", ["Note: it is late", "and it is broken"]),
        ("a.corpus", ['["sic"] he said', "{name} left"]),
    ],
)
def test_lines_that_only_resemble_one_are_lines(write, name, lines):
    assert read_texts(write(name, "\n".join(lines))).texts == lines


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize(
    "wrapped",
    [
        {"incidents": RECORDS},
        {"status": "ok", "data": {"items": [*RECORDS, None], "links": [{"next": "b"}]}},
        {"range": "A1:B4", "values": [["id", "text"], *([*x.values()] for x in RECORDS)]},
        {"texts": TEXTS, "version": 1},
        {f"INC{record['id']}": record for record in RECORDS},
        *(
            json.loads(pd.DataFrame(RECORDS).to_json(orient=layout))
            for layout in ("columns", "index", "split", "table")
        ),
        pd.DataFrame(RECORDS).to_dict("list"),
    ],
)
def test_records_are_found_inside_one_object(write, name, wrapped):
    assert read_texts(write(name, json.dumps(wrapped, indent=1))).texts == TEXTS


def test_so_are_pages_of_them(write):
    pages = [{"page": 1, "items": RECORDS[:2]}, {"page": 2, "items": RECORDS[2:]}]
    pages = [{"page": 0, "items": []}, *pages, {"page": 3, "items": []}]
    assert read_texts(write("a.json", json.dumps(pages))).texts == TEXTS
    assert read_texts(write("a.jsonl", "\n".join(map(json.dumps, pages)))).texts == TEXTS


def test_a_title_beside_the_records_is_reported(write):
    path = write("a.json", json.dumps({"text": "For March", "label": "v1", "items": RECORDS}))
    with pytest.warns(UserWarning, match="not the text beside it: 'items'"):
        assert read_texts(path).texts == TEXTS


@pytest.mark.parametrize(
    ("content", "column", "warning"),
    [
        ({"title": "My list", "texts": TEXTS}, None, "not the text beside it"),
        ({"message": "It went well", "data": RECORDS}, None, "not the text beside it"),
        ({"data": UNUSUAL, "warnings": [{"message": "Too old"}]}, None, "lists: 'warnings'"),
        ({"users": [{"title": "A clerk"}] * 9, "data": UNUSUAL}, "raw", "lists: 'users'"),
        ({"meta": [{"name": "a"}], "data": [[1, x] for x in TEXTS]}, "column 2", None),
    ],
)
def test_no_list_is_passed_over_in_silence(write, recwarn, content, column, warning):
    assert read_texts(write("a.json", json.dumps(content)), text_column=column).texts == TEXTS
    assert warning is None or any(warning in str(x.message) for x in recwarn)


@pytest.mark.parametrize("column", ["text", "problem", "fields.text"])
def test_a_record_with_a_list_of_its_own_stays_a_record(write, column):
    own = {"fields": {"text": "It jams"}} if "." in column else {column: "It jams"}
    record = own | {"comments": RECORDS}
    files = {"a.jsonl": record, "a.json": [record], "b.json": own | {"comments": [{"by": "a"}] * 2}}
    for name, content in files.items():
        assert read_texts(write(name, json.dumps(content)), text_column=column).texts == ["It jams"]
    late = [{"comments": RECORDS} | {"problem": x} for x in ("jams", "It jams")]
    with pytest.warns(UserWarning, match="took the column 'problem'"):
        assert read_texts(write("a.json", json.dumps(late))).texts == ["jams", "It jams"]


def test_two_lists_of_records_are_named(write):
    content = {"open": RECORDS, "closed": [{"text": "Done", "label": "a"}]}
    with pytest.raises(ValueError, match="could be in any of open, closed"):
        read_texts(write("a.json", json.dumps(content)))


def test_several_text_columns_are_joined(write):
    path = write("a.csv", "subject,body\nInk,It is empty\nMail,\n,It is black\n")
    table = read_texts(path, text_column=("subject", "Body"))
    assert table.texts == ["Ink\nIt is empty", "Mail", "It is black"]
    assert table.columns["subject"] == ["Ink", "Mail", ""]
    both = ["--text-column", "subject", "--text-column", "body"]
    [found] = strict(run("texts", path, "-k", 1, *both, "--json").stdout)["clusters"]
    assert set(found["keywords"]) == {"ink", "empty", "mail", "black"}


@pytest.mark.parametrize("flag", ["--source-column", "--only", "--sheet", "--target-lang"])
def test_an_option_that_names_one_input_is_not_given_twice(memories_path, flag):
    refused = run("domains", memories_path, flag, "a", flag, "b", code=2)
    assert f"{flag} takes one value" in refused.stderr
