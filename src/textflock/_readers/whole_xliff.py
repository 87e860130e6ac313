"""XLIFF once more, with each segment as a unit of TMX that has its codes, its id and its notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder

from textflock._core.checks.origins import WholeUnit
from textflock._core.files.tmx import element, prop, xml_text
from textflock._readers.inline import TEXT_MARKUP, is_deleted, is_space
from textflock._readers.languages import Units
from textflock._readers.reporting import Report
from textflock._readers.xliff import PHRASE_CODE, LanguagePair, Xliff
from textflock._readers.xml_stream import Attributes

_BEGINS, _ENDS = ("bpt", "bx", "sc"), ("ept", "ex", "ec")
_POSITIONS = {"open": "begin", "close": "end"}


class _Code(NamedTuple):
    """`place` is "begin", "end", or empty for a code that stands alone."""

    place: str
    id: str
    kind: str
    content: str


class WholeXliff(Xliff):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._builder = TreeBuilder()
        self._elements: list[Element] = []  # those that are open
        self._defined: dict[str, list[str]] = {}  # a code's content, or that of its two ends
        self._whole: dict[LanguagePair, list[WholeUnit]] = defaultdict(list)

    def start(self, name: str, attributes: Attributes) -> None:
        self._elements.append(self._builder.start(name, attributes))
        super().start(name, attributes)

    def text(self, text: str) -> None:
        self._builder.data(text)
        super().text(text)

    def end(self, name: str) -> None:
        ended = self._builder.end(name)
        super().end(name)
        self._elements.pop()
        if name == "data":
            self._defined[ended.get("id", "")] = [_text(ended)]
        elif name == "tag":  # Trados
            parts = [x for x in ended if x.tag in ("bpt", "ept", "ph", "st")]
            self._defined[ended.get("id", "")] = list(map(_text, parts)) or [""]
        elif name in ("trans-unit", "unit"):
            self._elements[-1].remove(ended)

    def _note_pair(self, languages: LanguagePair, marker: str | None) -> None:
        own = self._elements[-1]
        unit = self._elements[-2] if own.tag == "segment" else own
        marks = {x.get("id", ""): x.findtext("m:content", "") for x in own.iter("m:mark")}
        numbers: dict[str, str] = {}
        sides = [
            _markup(list(self._pieces(side, marks)), numbers)
            for side in (_side(own, "source", marker), _side(own, "target", marker))
        ]
        about = [element("note", {}, xml_text(_text(x))) for x in unit.iter("note")]
        about += [
            prop(f"x-{key}", unit.attrib[key]) for key in ("resname", "name") if unit.get(key)
        ]
        about += [prop(f"x-{x.get('context-type')}", _text(x)) for x in unit.iter("context")]
        ids = unit.get("id"), own.get("id") if unit is not own else marker
        attributes = {"tuid": "/".join(filter(None, ids))} if any(ids) else {}
        self._whole[languages].append(WholeUnit(attributes, "".join(about), sides=tuple(sides)))

    def _pieces(self, parent: Element, marks: dict[str, str]) -> Iterator[str | _Code]:
        yield from self._in_text(parent.text, marks)
        deleted_until = None
        for child in parent:
            name, own = child.tag, child.attrib
            if deleted_until is not None:
                if name != "em" or own.get("startRef") != deleted_until:
                    continue
                deleted_until = None
            elif is_deleted(name, own):
                deleted_until = own.get("id", "") if name == "sm" else None
            elif name in ("g", "pc"):
                yield self._code_of(child, "begin", own.get("dataRefStart"), own.get("equivStart"))
                yield from self._pieces(child, marks)
                yield self._code_of(child, "end", own.get("dataRefEnd"), own.get("equivEnd"))
            elif name.rpartition(":")[2] in TEXT_MARKUP:
                yield from self._pieces(child, marks)
            elif name == "cp":
                yield " " * is_space(own.get("hex", ""))
            elif name not in ("sm", "em"):
                place = "begin" if name in _BEGINS else "end" if name in _ENDS else ""
                shown = _text(child) or own.get("equiv-text") or own.get("equiv") or own.get("disp")
                place = _POSITIONS.get(own.get("pos", ""), place)
                yield self._code_of(child, place, own.get("dataRef"), shown)
            if deleted_until is None:
                yield from self._in_text(child.tail, marks)

    def _code_of(
        self, code: Element, place: str, reference: str | None, shown: str | None
    ) -> _Code:
        id = code.get("rid") or code.get("startRef") or code.get("id", "")
        defined = self._defined.get(reference or id, [""])
        kind = code.get("ctype") or code.get("subType") or code.get("type", "")
        return _Code(place, id, kind, defined[-(place == "end")] or shown or "")

    def _in_text(self, text: str | None, marks: dict[str, str]) -> Iterator[str | _Code]:
        text, done = text or "", 0
        for found in PHRASE_CODE.finditer(text) if self.is_phrase else ():
            place = "begin" if found[0][-1] == ">" else "end" if found[0][0] == "<" else ""
            id = found[0][1:-1]
            yield text[done : found.start()]
            yield _Code(place, id, "", (not place and marks.get(id)) or found[0])
            done = found.end()
        yield text[done:]

    def finish(self, path: Path, report: Report) -> list[Units]:
        found = super().finish(path, report)
        for units, languages in zip(found, self._pairs, strict=False):
            units.whole = self._whole[languages]
        return found


def _text(parent: Element) -> str:
    return "".join(parent.itertext())


def _side(unit: Element, name: str, marker: str | None) -> Element:
    """A source or a target, or the one segment of it that has this marker."""
    sides = [x for x in unit if x.tag in (name, f"seg-{name}")]
    if marker is None:
        return next((x for x in sides if _text(x)), Element(name))
    joined = Element(name)
    for side in sorted(sides, key=lambda x: x.tag == name):
        marked = [x for x in side.iter("mrk") if x.get("mtype") == "seg"]
        for number, segment in enumerate(marked):
            if segment.get("mid", f"#{number}") == marker:
                joined.append(segment)
                segment.tail = None
        if marked:
            break
    return joined


def _markup(pieces: list[str | _Code], numbers: dict[str, str]) -> str:
    """`numbers` gives a code the same number on both sides, as TMX asks."""
    ends = Counter((x.place, x.id) for x in pieces if isinstance(x, _Code))
    markup, seen = [], Counter[tuple[str, str]]()
    for piece in pieces:
        if isinstance(piece, str):
            markup.append(xml_text(piece))
            continue
        place, id, kind, content = piece
        seen[place, id] += 1
        number = numbers.setdefault(f"{id} {seen[place, id]}", str(len(numbers) + 1))
        attributes = {"x": number} | ({"type": kind} if kind else {})
        if not place:
            name = "ph"
        elif ends["begin", id] != ends["end", id]:
            name, attributes = "it", {"pos": place} | attributes
        elif place == "begin":
            name, attributes = "bpt", {"i": number} | attributes
        else:
            name, attributes = "ept", {"i": number}
        markup.append(element(name, attributes, xml_text(content)))
    return "".join(markup)
