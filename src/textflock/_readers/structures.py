"""Files that look like lines of text, but have a structure that reading them so would lose."""

import json
import re
from contextlib import suppress
from pathlib import Path

from textflock._core.checks.broken_files import broken

_HEAD = 1 << 14
_ROOT = re.compile(rb"(?>\s*+<!--.*?-->)*+\s*+<([A-Za-z_][\w:.-]*+)[^<>]*+>", re.DOTALL)
_DECLARED = re.compile(rb"(?>\s*+<!--.*?-->)*+\s*+<(?:\?xml|!doctype|tmx\s|xliff\s)", re.I | re.S)
_CATALOGUE = re.compile(rb'(?:#.*\n|\s*\n)*(?:msgctxt ".*\n)?msgid ".*\n(?:".*\n)*msg(?:str|id_pl)')
_JSON = re.compile(rb'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\s*+\[\s*+"')
_STARTS = {
    "subtitles": re.compile(
        rb"\s*(?:WEBVTT[^\n]*+\n\n|(?:\d+\n)?\d\d:\d\d:\d\d[.,]\d+ --> |\[Script Info\])"
    ),
    "RTF": re.compile(rb"\{\\rtf"),
    "Trados Workbench's format": re.compile(rb"<(?:RTF Preamble|TrU)>\n"),
    "PDF": re.compile(rb"%PDF-"),
}
# A key and its value, as in .properties, .strings, .ini, .toml and Fluent.
_ENTRY = re.compile(rb'[ \t]*+(?:"[^"]*+"|[\w.@$/-]++)[ \t]*+=')
_ASIDE = re.compile(rb"\s*+(?:[#;!]|//|/?\*|---|\[[^\]]*+\]\s*+$|$)|[ \t]")


def _is_xml(data: bytes) -> bool:
    """It says so, or one element spans all its lines. Lines that merely have tags do not."""
    if _DECLARED.match(data, 0, _HEAD):
        return True
    if not (root := _ROOT.match(data, 0, _HEAD)):
        return False
    closing = b"</%b>" % root[1]
    return data[-_HEAD:].rstrip().endswith(closing) and data.count(closing) == 1


def is_json(data: bytes) -> bool:
    if not _JSON.match(data):
        return False
    with suppress(ValueError, RecursionError):
        text = data.decode().lstrip()
        rest = text[json.JSONDecoder(strict=False).raw_decode(text)[1] :].lstrip()
        return rest[:1] in ("", "{")
    return False


def refuse_structure(data: bytes, path: Path, odd_suffix: bool) -> None:
    """Only an `odd_suffix` makes "x = 1" a key and its value."""
    head = data[:_HEAD]
    if _CATALOGUE.match(head):
        raise broken(path, "this is not plain text: give it its suffix, .po")
    if _is_xml(data):
        raise broken(
            path,
            "this is not plain text, but XML or HTML. If it is TMX or XLIFF, give it its suffix, "
            ".tmx or .xlf; if not, export it as one of those",
        )
    name = next((name for name, start in _STARTS.items() if start.match(head)), None)
    if name is None and odd_suffix and _lists_keys(head.split(b"\n")):
        name = "keys and their values"
    if name is not None:
        raise broken(path, f"this is not plain text, but {name}: export it as text, XLIFF or PO")


def _lists_keys(lines: list[bytes]) -> bool:
    entries = [bool(_ENTRY.match(x)) for x in lines if _ENTRY.match(x) or not _ASIDE.match(x)]
    return 10 * sum(entries) > 9 * len(entries)
