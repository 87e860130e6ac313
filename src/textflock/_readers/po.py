"""PO files, by the grammar of GNU gettext's `msgfmt`.

A few things that `msgfmt` refuses have one clear meaning, and are read: an unknown escape, which
stays as it is, a repeated entry, a comment within an entry, and a last entry with no translation.

Neither Babel nor polib decodes the escaped bytes of `msgcat --escape`, and both are slower.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken

_STRING = r'"[^"\\\n]*+(?>\\.[^"\\\n]*+)*+"'
_TOKEN = re.compile(
    rf"""[ \t\n\r\f\v]*+(?:
        (?P<strings>(?>{_STRING}[ \t\n\r\f\v]*+){{1,4096}}+)
        | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr|domain)(?![\w$])
          (?:\s*+\[\s*+(?P<form>[0-9]{{1,9}})\s*+\])?
          (?:[ ]"(?P<plain>[^"\\\n\0]{{0,4096}}+)")?  # the usual first string, which saves a token
        | \#[,!](?P<flags>.*+)
        | \#=(?P<more_flags>.*+)
        | \#~[ \t]*+(?P<obsolete>msgid)(?!_).*+
        | (?P<comments>\#.*+(?>\n\#(?![,!=~]).*+)*+)
        | (?P<end>\Z)
        | (?P<junk>.)
    )""",
    re.VERBOSE | re.ASCII,
)
_ONE_STRING = re.compile(_STRING)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))")
_LETTERS = dict(zip('ntbrfva\\"', '\n\t\b\r\f\v\a\\"', strict=True))
_AFTER = {
    "msgctxt": ("start",),
    "msgid": ("start", "msgctxt"),
    "msgid_plural": ("msgid",),
    "msgstr": ("msgid", "msgid_plural", "msgstr"),
    "domain": ("start",),
}


@dataclass
class Entry:
    """`sources` has a second text if it is plural. Escaped bytes above 127 are lone surrogates."""

    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    context: str | None = None
    comments: str = ""
    fuzzy: bool = False
    obsolete: bool = False

    @property
    def is_header(self) -> bool:
        return self.sources == [""] and self.context is None


def po_entries(source: str, path: Path) -> Iterator[Entry]:
    # A backslash at the end of a line joins it to the next, wherever it stands.
    text = source.replace("\\\n", "")

    def refused(cause: str, position: int) -> ValueError:
        for joint in re.finditer(r"\\\n", source):
            if joint.start() > position:
                break
            position += 2
        return broken(path, cause, source.count("\n", 0, position) + 1)

    entry, last, comments = Entry(), "start", ""
    flags: dict[str, str] = {}
    pieces: list[str] | None = None  # of the last keyword, until the next
    start = size = 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "strings" and pieces is not None:
            pieces.append(_unquote(token[kind]))
            if (size := size + len(pieces[-1])) > limits.SEGMENT_CHARACTERS:
                raise refused(limits.TOO_LONG, start)
        elif kind in ("flags", "more_flags"):  # of several lines of one kind, the last counts
            flags[kind] = token[kind]
        elif kind == "comments":
            comments += token[kind] + "\n"
        elif kind == "obsolete":
            flags, comments = {}, ""
            yield Entry(obsolete=True)
        elif kind in ("plain", "keyword", "form", "end"):
            if pieces == []:
                raise refused(f"{last} needs a string in quotes", start)
            if last.startswith(("msgid", "msgstr")):
                (entry.targets if last == "msgstr" else entry.sources).append("".join(pieces or ()))
            elif last == "msgctxt":
                entry.context = "".join(pieces or ())
            keyword = token["keyword"]
            if last == "domain" or (last == "msgstr" and keyword != "msgstr") or kind == "end":
                if entry.sources:
                    yield entry
                entry, last = Entry(), "start"
            if kind == "end":
                return
            plain, start = token["plain"], token.start("keyword")
            pieces, size = ([], 0) if plain is None else ([plain], len(plain))
            if last not in _AFTER[keyword] or not _is_next_form(token, entry):
                raise refused(f"this is not valid PO syntax: {keyword} is out of place", start)
            if last == "start":
                entry.fuzzy = "fuzzy" in " ".join(flags.values()).replace(",", " ").split()
                entry.comments, flags, comments = comments, {}, ""
            last = keyword
        else:
            unclosed = kind == "junk" and token[kind] == '"'
            cause = "a quote is not closed" if unclosed else "this is not valid PO syntax"
            raise refused(cause, token.start(kind or 0))


def _is_next_form(token: re.Match[str], entry: Entry) -> bool:
    if token["keyword"] != "msgstr":
        return token["form"] is None
    if len(entry.sources) == 1:
        return token["form"] is None and not entry.targets
    return token["form"] is not None and int(token["form"]) == len(entry.targets)


def _unquote(strings: str) -> str:
    if strings.count('"') == 2 and "\\" not in strings and "\0" not in strings:
        return strings.split('"')[1]
    pieces = [string[1:-1] for string in _ONE_STRING.findall(strings)]
    if "\\" not in strings and "\0" not in strings:
        return "".join(pieces)
    if strings.count("\\") - strings.count("\\\\") > limits.SEGMENT_CHARACTERS:
        return strings  # too long whatever it spells, and slow to spell out
    return "".join(_ESCAPE.sub(_unescape, piece).partition("\0")[0] for piece in pieces)


def _unescape(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, escape[0])
    byte = int(octal, 8) & 0xFF if octal else int(hexadecimal[-2:], 16)
    return bytes([byte]).decode("ascii", "surrogateescape")
