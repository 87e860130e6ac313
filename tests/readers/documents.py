"""Writers of small documents in each format."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import polib
from openpyxl.xml.constants import SHARED_STRINGS

PAIRS = [
    ("The court, sitting today", "La corte è riunita oggi"),
    ('He said "no" twice', 'Ha detto "no" più volte'),
    ("The fever is high", "La febbre è già alta"),
]


def tu(*variants):
    tuvs = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in variants)
    return f"<tu>{tuvs}</tu>\n"


def tmx_of(*units, source="en", prolog=""):
    header = f'<tmx version="1.4"><header srclang="{source}"/><body>\n'
    return f"{prolog}{header}{''.join(units)}</body></tmx>\n"


def tmx(pairs=PAIRS, source="en", target="it", prolog=""):
    units = (tu((source, escape(a)), (target, escape(b))) for a, b in pairs)
    return tmx_of(*units, source=source, prolog=prolog)


def xliff1_of(body, languages='source-language="en" target-language="it"'):
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return f"{root}<file {languages}><body>\n{body}</body></file></xliff>"


def xliff2_of(body):
    root = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0"'
    return f'{root} srcLang="en" trgLang="it"><file id="f">\n{body}</file></xliff>'


def sides(source, target):
    return f"<source>{escape(source)}</source><target>{escape(target)}</target>"


def xliff1(pairs=PAIRS):
    return xliff1_of("".join(f"<trans-unit>{sides(*pair)}</trans-unit>\n" for pair in pairs))


def xliff2(pairs=PAIRS):
    return xliff2_of("".join(f"<unit><segment>{sides(*p)}</segment></unit>\n" for p in pairs))


def catalogue(pairs, charset):
    entries = polib.POFile(encoding=charset)
    entries.metadata = {"Language": "it", "Content-Type": f"text/plain; charset={charset}"}
    for number, (source, target) in enumerate(pairs):
        entries.append(polib.POEntry(msgctxt=f"{number:06}", msgid=source, msgstr=target))
    return entries


def po(pairs=PAIRS, charset="UTF-8"):
    return str(catalogue(pairs, charset)).encode(charset)


def mo(pairs=PAIRS, charset="UTF-8"):
    return catalogue(pairs, charset).to_binary()


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def jsonl(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


def xlsx(rows=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in (sheets or {"Sheet": rows}).items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def rewritten(workbook, change):
    """A workbook in which `change(name, content)` has replaced each part."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(packed, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name).decode()))
    return packed.getvalue()


def xlsx_of(rows_xml, shared=()):
    """With these `row` elements, and these contents of shared strings."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    sheet = f"<worksheet {main}><sheetData>{rows_xml}</sheetData></worksheet>"
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts = {
        "xl/worksheets/sheet1.xml": sheet,
        "xl/sharedStrings.xml": f"<sst {main}>{''.join(f'<si>{x}</si>' for x in shared)}</sst>",
    }
    book = io.BytesIO(xlsx([["a"]]))
    with zipfile.ZipFile(book, "a") as archive:
        if "xl/sharedStrings.xml" not in archive.namelist():
            archive.writestr("xl/sharedStrings.xml", "")
    return rewritten(
        book.getvalue(), lambda name, old: parts.get(name) or old.replace("</Types>", listed)
    )
