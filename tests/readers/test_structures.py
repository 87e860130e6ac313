"""A file with a structure of its own is read as that, or refused; never as lines."""

import json

import pandas as pd
import pytest

from tests.cli.running import run, strict
from textflock import read_domains
from textflock._readers.texts import read_texts

TEXTS = ["The printer is out of ink", "My mail does not sync", "The screen stays black"]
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
        {"message": "ok", "count": 3, "data": {"items": RECORDS, "links": [{"next": "b"}]}},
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
    assert read_texts(write("a.json", json.dumps(pages))).texts == TEXTS
    assert read_texts(write("a.jsonl", "\n".join(map(json.dumps, pages)))).texts == TEXTS


def test_a_record_with_a_list_of_its_own_stays_a_record(write):
    record = {"text": TEXTS[0], "comments": RECORDS[1:]}
    assert read_texts(write("a.jsonl", json.dumps(record))).texts == TEXTS[:1]
    assert read_texts(write("a.json", json.dumps([record] * 2))).texts == TEXTS[:1] * 2


def test_two_lists_of_records_are_named(write):
    with pytest.raises(ValueError, match="could be in any of open, closed"):
        read_texts(write("a.json", json.dumps({"open": RECORDS, "closed": RECORDS})))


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
