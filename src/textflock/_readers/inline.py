"""A segment's text, without its inline codes. A code that stands for white space leaves a space."""

import html
import re
from functools import lru_cache
from itertools import starmap

from textflock._core.checks import limits
from textflock._readers.xml_stream import Attributes, RefusedError

# These hold text, and other inline elements hold codes.
TEXT_MARKUP = {"hi", "g", "mrk", "pc", "ins", "insert", "inserted", "insertion"}
# Tools name a tracked deletion as they like: x-sdl-deleted, del, x:trackedDeletion.
_DELETION = re.compile(
    r"(?:^|[-:_ .]|(?<=[a-z])(?=[DR]))(?i:del(?:ete)?$|deleted|deletion|remov(?:ed|al))"
)
_SAYS_HOW = ("type", "action", "change", "revision", "status", "state")  # ends of attributes' names
_CODE_CHARACTERS = 2000  # of a code, which are looked at

# What separates words. TMX and XLIFF name line, page and column breaks; then come tools' own
# names, Word's and OpenDocument's, and the elements that HTML does not lay out within a line.
_BREAK_NAMES = """
    lb pb cb   break linebreak pagebreak newline linefeed lf crlf return softreturn paragraph
    space whitespace nbsp   br cr tab ptab
    address article aside blockquote caption dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6
    header hr li nav ol option p pre section table tbody td tfoot th thead tr ul
"""
_BREAKS = frozenset(_BREAK_NAMES.split())
_KINDS = ("type", "ctype", "subType", "fs:fs")
_EQUIVALENTS = ("equiv-text", "equiv", "equivStart", "equivEnd", "disp")
_TELLING = frozenset([*_KINDS, *_EQUIVALENTS, "hex"])
_ELEMENT = re.compile(r"</?(?:\w++:)?([\w-]++)")
_TAG = re.compile("<[^<>]*+>")
_OTHER_BREAK = re.compile(
    r"""\\(?:par|line|tab|page|column|cell|row|e[mn]space|~|[nrtfv])(?![a-z])  # RTF, and C
    | \\u(?:00[aA]0|000[9aAdD]|0020) | ^%n$ | \[br\]  # Java, and BBCode
    | <text:s\b  # OpenDocument's spaces
    | \bval="\s+"  # memoQ's characters
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def _names_a_break(kind: str) -> bool:
    """Of a name such as lb, xlf:pb, x-html-br or line-break."""
    words = re.split("[-:_ ]", kind.lower())
    if words[-2:] in (["no", "break"], ["width", "space"]):  # which hold a word together
        return False
    return words[-1] in _BREAKS or "".join(words[-2:]) in _BREAKS


@lru_cache(maxsize=4096)
def is_break(code: str) -> bool:
    """Whether a piece of a document's own markup is white space."""
    code = html.unescape(code[:_CODE_CHARACTERS])
    between_tags = _TAG.sub("", code)
    spaced = between_tags != between_tags.strip() and "\\" not in code  # RTF ends a word in a space
    if spaced or _OTHER_BREAK.search(code):
        return True
    return any(map(_names_a_break, _ELEMENT.findall(code)))


def is_deleted(name: str, attributes: Attributes) -> bool:
    """Whether an element marks a tracked deletion. The document's own <del> is only a style."""
    return _names_a_deletion("type", name) or any(starmap(_names_a_deletion, attributes.items()))


@lru_cache(maxsize=4096)
def _names_a_deletion(attribute: str, value: str) -> bool:
    if attribute == "ctype" or "html" in value or not attribute.lower().endswith(_SAYS_HOW):
        return False
    return _DELETION.search(value[-_CODE_CHARACTERS:]) is not None


class SegmentText:
    """The part of a handler that gathers text, from the start of a segment's element to its end.

    `code_breaks` has the attributes and values that refer to white space defined elsewhere.
    """

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.listening = False
        self.code_breaks: set[tuple[str, str]] = set()
        self._size = 0
        self._separated = False  # from the next text, if any follows
        self._code_depth = 0  # of the outermost open code
        self._code = ""
        self._in_code = False
        self._sub_depth = 0  # of text that the code holds, such as a footnote
        self._deleted_until: str | None = None  # the id of an open range of XLIFF 2
        self._break_depths: list[int] = []  # of the open elements that are white space

    def text(self, text: str) -> None:
        if self.listening:
            if self._deleted_until is not None:
                return
            self._size += len(text)
            if self._size > limits.SEGMENT_CHARACTERS:
                raise RefusedError(limits.TOO_LONG)
            if self._separated:
                text, self._separated = " " + text if self.pieces else text, False
            self.pieces.append(text)
        elif self._in_code and not self._sub_depth and len(self._code) < _CODE_CHARACTERS:
            self._code += text[:_CODE_CHARACTERS]

    def take_text(self) -> str:
        text = "".join(self.pieces)
        self.pieces, self.listening, self._size, self._deleted_until = [], False, 0, None
        return text

    def start_inline(self, name: str, attributes: Attributes, depth: int) -> None:
        if not self.listening:
            self._sub_depth = self._sub_depth or depth
            return
        telling = self.code_breaks or not _TELLING.isdisjoint(attributes)
        if telling and self._stands_for_space(name, attributes):
            self._separated = True
            self._break_depths.append(depth)
            if name == "ph" and "id" in attributes:
                self.code_breaks.add(("copyOf", attributes["id"]))
        if name == "sm" and is_deleted(name, attributes):
            self._deleted_until = attributes.get("id", "")
        elif name == "em" and attributes.get("startRef") == self._deleted_until:
            self._deleted_until = None
        if name.rpartition(":")[2] not in TEXT_MARKUP:
            self._code_depth, self.listening = depth, False
            self._in_code = not _names_a_deletion("type", name)
        elif is_deleted(name, attributes):
            self._code_depth, self.listening = depth, False

    def end_inline(self, depth: int) -> None:
        if depth == self._code_depth:
            self._code_depth, self.listening, self._in_code = 0, True, False
            if self._code:
                self._separated |= is_break(self._code)
                self._code = ""
        elif depth == self._sub_depth:
            self._sub_depth = 0
        if self._break_depths and self._break_depths[-1] == depth:
            self._break_depths.pop()
            self._separated = True

    def _stands_for_space(self, name: str, attributes: Attributes) -> bool:
        if name == "cp":
            return is_space(attributes.get("hex", ""))
        for attribute, value in attributes.items():
            if attribute in _KINDS:
                found = name != "mrk" and _names_a_break(value[-_CODE_CHARACTERS:])
            elif attribute in _EQUIVALENTS:
                found = value != value.strip() or is_break(value[:_CODE_CHARACTERS])
            else:
                found = (attribute, value) in self.code_breaks
            if found:
                return True
        return False


def is_space(code_point: str) -> bool:
    """XLIFF 2 writes the characters that XML forbids in hexadecimal."""
    known = re.fullmatch("0{0,4}[0-9a-fA-F]{1,4}", code_point)
    return known is not None and chr(int(code_point, 16)).isspace()
