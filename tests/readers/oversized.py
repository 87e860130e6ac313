"""Files past each stated limit, and files within the limits that are shaped to be slow."""

import bz2
import gzip
import json
import lzma

from tests.readers import documents
from tests.readers.documents import tmx, tmx_of, tu, xliff1_of, xlsx_of
from textflock._core.checks import limits


def cell(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def sheet(*rows):
    return xlsx_of("".join(f"<row>{row}</row>" for row in rows))


WITH_A_SEGMENT = {
    "m.tmx": lambda text: tmx([("a", text)]),
    "m.xlf": lambda text: documents.xliff1([("a", text)]),
    "m.po": lambda text: f'msgid "a"\nmsgstr ""\n"{text[:99]}"\n"{text[99:]}"\n',
    "m.mo": lambda text: documents.mo([("a", text)]),
    "m.csv": lambda text: f'source,target\na,"{text}"\n',
    "m.tsv": lambda text: f"source\ttarget\na\t{text}\n",
    "m.jsonl": lambda text: documents.jsonl([("source", "target"), ("a", text)]),
    "m.txt": lambda text: f"a\n{text}\n",
    "m.xlsx": lambda text: sheet(cell("text"), cell(text)),
}


def bomb(module, times, repeated=b"a b\n"):
    return module.compress(repeated * 2**21) * int(times * limits.UNPACKED_BYTES / 2**23)


def past_the_limits(times):
    """By limit: what its message says, and for each file a function that gives its content."""
    long, deep = (int(times * n) for n in (limits.SEGMENT_CHARACTERS, limits.NESTING))
    wide, many = (int(times * n) for n in (limits.COLUMNS, limits.LANGUAGES))
    n_sparse = int(times * limits.UNSTORED_CELLS / (limits.COLUMNS - 2))
    tag = "x" * int(times * limits.TAG_BYTES)
    entity = f'<!DOCTYPE tmx [<!ENTITY a "{"x" * int(times * limits.ENTITY_CHARACTERS)}">]>'
    parent = "k" * int(times * limits.PARENT_KEY_CHARACTERS)
    segments = {name: lambda w=w: w("x" * long) for name, w in WITH_A_SEGMENT.items()}
    return {
        "A segment": (
            "longer than the limit of 1,000,000",
            segments
            | {
                "lines.po": lambda: 'msgid "a"\nmsgstr ""\n' + '"words\\n"\n' * (long // 6),
                "escapes.po": lambda: 'msgid "a"\nmsgstr "' + "\\t" * long + '"\n',
                "comments.po": lambda: 'msgid "a"\nmsgstr ""\n' + '"words"\n#\n' * (long // 5),
                "lines.csv": lambda: 'text\n"' + "word\n" * (long // 5) + '"\n',
                "codes.tmx": lambda: tmx_of(tu(("en", "word <ph/>" * (long // 5)))),
                "header.csv": lambda: "x" * long + "\na\n",
                "key.jsonl": lambda: json.dumps({"x" * long: "a"}),
                "array.jsonl": lambda: json.dumps({"text": "a", "b": ["word"] * (long // 8)}),
            },
        ),
        "Nesting": (
            "nesting is deeper",
            {
                "m.tmx": lambda: tmx_of(tu(("en", "<hi>" * deep + "</hi>" * deep))),
                "m.xlf": lambda: xliff1_of("<group>" * deep + "</group>" * deep),
                "objects.jsonl": lambda: '{"a":' * deep + "1" + "}" * deep,
                "arrays.jsonl": lambda: '{"a":' + "[" * deep + "]" * deep + "}",
                "both.jsonl": lambda: '{"a":[' * (deep // 2) + "]}" * (deep // 2),
            },
        ),
        "Decompressed size": (
            "unpacks to more",
            {"blank.txt.bz2": lambda: bomb(bz2, times, b"    ")}
            | {
                f"m.txt.{x}": lambda m=m: bomb(m, times)
                for x, m in [("gz", gzip), ("xz", lzma), ("bz2", bz2)]
            },
        ),
        "One tag": (
            "tag or comment is longer",
            {"m.tmx": lambda: f'<tmx a="{tag}"/>'},
        ),
        "An entity": ("not expanded", {"m.tmx": lambda: tmx(prolog=entity)}),
        "Languages": (
            "more languages",
            {
                "m.tmx": lambda: tmx_of(*(tu((f"x-{n}", "a")) for n in range(many))),
                "m.xlf": lambda: xliff1_of(
                    "".join(
                        f'<trans-unit><target xml:lang="x-{n}"/></trans-unit>' for n in range(many)
                    ),
                    "",
                ),
                "m.csv": lambda: (
                    "source,target,target_lang\n" + "".join(f"a,b,x-{n}\n" for n in range(many))
                ),
            },
        ),
        "Columns": (
            "more (columns|keys) than",
            {
                "commas.csv": lambda: "text" + "," * wide + "\na\n",
                "names.csv": lambda: (",".join(f"c{n}" for n in range(wide)) + "\n") * 5,
                "m.jsonl": lambda: json.dumps(dict.fromkeys(map(str, range(wide)), "a")),
                "m.xlsx": lambda: sheet(cell("a") * wide),
            },
        ),
        "Missing cells": (
            "more missing cells",
            {
                "m.csv": lambda: "source,target" + "," * (limits.COLUMNS - 2) + "\na,b" * n_sparse,
                "m.jsonl": lambda: (
                    json.dumps(dict.fromkeys(map(str, range(limits.COLUMNS)), "a"))
                    + '\n{"0": "a"}' * n_sparse
                ),
                "m.xlsx": lambda: sheet(
                    *(f'<c r="XFD{n + 1}"><v>1</v></c>' for n in range(n_sparse))
                ),
            },
        ),
        "The keys around an object": (
            "keys around an object",
            {"m.jsonl": lambda: json.dumps({parent: dict.fromkeys(map(str, range(5000)), 1)})},
        ),
    }


def awkward(n):
    """Readable files of about n units each. At n = 600,000 they are just within the limits."""
    entry, marks = 'msgid "a"\nmsgstr "b"\n', "\u0301\u0316" * (n // 2)
    marked = '<mrk mtype="seg" mid="1">a</mrk>' * n
    return {
        "comments.po": "# a comment\n" * n + entry,
        "lines.po": 'msgid "a"\nmsgstr ""\n' + '"b"\n' * n,
        "joined.po": 'msgid "a"\nmsgstr "' + "b\\\n" * n + '"\n',
        "headers.po": "# " + "Content-Type: " * (n // 14) + "\n" + entry,
        "codes.tmx": tmx_of(tu(("en", "a<ph/>" * n), ("it", "b"))),
        "markers.xlf": xliff1_of(
            f"<trans-unit><source>a</source><target>{marked}</target></trans-unit>"
        ),
        "marks.txt": f"a{marks}\n",
        "marks.csv": f"domain,text,a{marks}\na{marks},b,c\n",
        "quotes.tsv": "source\ttarget\n" + '"a\tb"\n' * (n // 10),
        "blank.tsv": "source\ttarget\n" + "a\tb\n\n" * n,
    }
