"""XLIFF 1.x and 2.x, and the dialects of Trados, memoQ and Phrase."""

import re
from collections import Counter
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.languages import language_of, normal_tag
from textflock._readers.catalogue_header import CatalogueHeader
from textflock._readers.inline import SegmentText, is_break, is_space
from textflock._readers.languages import Units, bilingual
from textflock._readers.reporting import Report
from textflock._readers.xml_stream import Attributes, RefusedError

_UNITS = {"trans-unit", "segment"}
_SIDES = {"source", "seg-source", "target"}
_SCOPES = ("file", "group", "unit", "bin-unit", "trans-unit")  # which may say translate="no"
# Elements that define a code apart from the text, by their parent, and what refers to them.
_DEFINITIONS = {
    ("originalData", "data"): ("dataRef", "dataRefStart", "dataRefEnd"),
    ("tag-defs", "tag"): ("id",),  # Trados
    ("m:tunit-metadata", "m:mark"): ("mark",),  # Phrase
}
# Phrase writes its codes as text: {1} alone, {1> and <1} around words, and {b> for a style.
PHRASE_CODE = re.compile(
    r"\{(?:\d{1,4}|j)\}|\{(?:\d{1,4}|[biu^_]{1,5})>|<(?:\d{1,4}|[biu^_]{1,5})\}"
)
# States in which a target that repeats its source is only the tool's copy of it.
_STATES = ("state", "mq:status", "m:confirmed")
_UNTRANSLATED = {"new", "needs-translation", "needs-l10n", "NotStarted", "0"}
_HEADER, _PLURALS = "x-gettext-domain-header", "x-gettext-plurals"

LanguagePair = tuple[str | None, str | None]
# A source or a target: its language, its text, and the pieces of its segments by their markers.
_Side = tuple[str | None, str, dict[str, list[str]]]
_NO_SIDE: _Side = None, "", {}
# An element's name, and what it inherits: whether to translate it, and its kind of resource.
_Open = tuple[str, bool, str | None]


class Xliff(SegmentText):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.is_phrase = ".mxliff" in path.name.lower()
        self._untranslated = False  # by the state of the open unit
        self._copied: set[str | None] = set()  # its segments that Trados filled with their source
        self._pairs: dict[LanguagePair, tuple[list[str], list[str]]] = {}
        self._languages: LanguagePair = (None, None)
        self._open: list[_Open] = [("", True, None)]
        self._depth = 0
        self._unit: dict[str, _Side] = {}
        self._side_depth = 0  # of the open source or target, if there is one
        self._side_language: str | None = None
        self._segments: dict[str, list[str]] = {}
        self._marker = (0, "", 0)  # depth, id and first piece of the open segment marker
        self._definition: tuple[int, list[tuple[str, str]]] = (0, [])  # depth, and references
        self._header = CatalogueHeader("")
        self._forms: list[tuple[list[str], int]] = []  # where an open plural's sources are
        self._left_out: Counter[str] = Counter()
        self._contradicted: set[str] = set()

    def start(self, name: str, attributes: Attributes) -> None:
        self._depth = depth = self._depth + 1
        if depth > limits.NESTING:
            raise RefusedError(limits.TOO_DEEP)
        if self._side_depth:
            if attributes.get("mtype") == "seg" and self.listening and not self._marker[0]:
                mid = attributes.get("mid", f"#{len(self._segments)}")
                self._marker = depth, mid, len(self.pieces)
            self.start_inline(name, attributes, depth)
            return
        parent, translate, kind = self._open[-1]
        is_side = name in _SIDES and parent in _UNITS  # and so not in a suggested match
        if attributes and (is_side or name in _UNITS):
            states = {"initial"} if name == "segment" else _UNTRANSLATED
            self._untranslated |= not states.isdisjoint(map(attributes.get, _STATES))
        if is_side:
            self._side_language = attributes.get("xml:lang")
            self._side_depth, self.listening = depth, True
            return
        if attributes and name in _SCOPES:
            translate = attributes.get("translate", "yes" if translate else "no") != "no"
            kind = attributes.get("restype") or attributes.get("type") or kind
        self._open.append((name, translate, kind))
        if name not in _UNITS:
            self._start_other(name, parent, attributes)
        elif name == "trans-unit" and self.is_phrase:
            self.code_breaks.clear()

    def _start_other(self, name: str, parent: str, attributes: Attributes) -> None:
        if references := _DEFINITIONS.get((parent, name)):
            own = attributes.get("id", "")
            self._definition = self._depth, [(attribute, own) for attribute in references]
            self.listening = True
        elif name == "cp" and self._definition[0] and is_space(attributes.get("hex", "")):
            self.text(" ")
        elif name == "unit":
            self.code_breaks.clear()
        elif name == "sdl:seg" and attributes.get("conf", "Draft") == "Draft":
            if attributes.get("origin") == "source":
                self._copied.add(attributes.get("id"))
        elif name == "xliff":
            self._languages = attributes.get("srcLang") or None, attributes.get("trgLang") or None
            self.is_phrase |= "memsource.com/mxlf" in attributes.get("xmlns:m", "")
        elif name == "file":
            self.code_breaks.clear()
            if attributes.keys() & {"source-language", "target-language"}:
                self._languages = (
                    attributes.get("source-language") or None,
                    attributes.get("target-language") or None,
                )

    def end(self, name: str) -> None:
        depth = self._depth
        self._depth = depth - 1
        if depth == self._side_depth:
            side = self._side_language, self.take_text(), self._segments
            self._side_depth, self._segments = 0, {}
            if self._unit.setdefault(name, side) is not side:
                self._left_out["a second text in one language"] += 1
        elif self._side_depth:
            self.end_inline(depth)
            if depth == self._marker[0]:
                _, mid, start = self._marker
                self._segments.setdefault(mid, []).extend(self.pieces[start:])
                self._marker = (0, "", 0)
        else:
            _, translate, kind = self._open.pop()
            if depth == self._definition[0]:
                if is_break(self.take_text()):
                    self.code_breaks.update(self._definition[1])
                self._definition = 0, []
            elif name in _UNITS:
                self._end_unit(translate, kind)
                self._unit, self._untranslated = {}, False
                self._copied.clear()
            elif name == "group" and self._forms:
                self._match_forms()

    def _end_unit(self, translate: bool, kind: str | None) -> None:
        unit = self._unit
        source_language, source, source_segments = unit.get("source", _NO_SIDE)
        _, segmented, segments = unit.get("seg-source", _NO_SIDE)
        target_language, target, target_segments = unit.get("target", _NO_SIDE)
        if kind == _HEADER:
            self._header = CatalogueHeader(target or source)
            return
        if not translate:
            self._left_out['marked translate="no"'] += 1
            return
        languages = self._languages
        if source_language is not None or target_language is not None:
            languages = (
                self._chosen(languages[0], source_language),
                self._chosen(languages[1], target_language),
            )
        sources, targets = self._pairs.get(languages) or self._new_pair(languages)
        segments = segments or source_segments
        found: list[tuple[str | None, str, str]]
        if segments and (target_segments or not target.strip()):
            found = [
                (m, "".join(x), "".join(target_segments.get(m, ()))) for m, x in segments.items()
            ]
        else:
            found = [(None, source or segmented, target)]
        for marker, original, translation in found:
            is_new = self._untranslated or marker in self._copied
            if is_new and original.split() == translation.split():
                self._left_out["marked as untranslated, and a copy of its source"] += 1
                continue
            if self.is_phrase:
                original, translation = map(self._without_phrase_codes, (original, translation))
            if kind == _PLURALS and marker is None:
                self._forms.append((sources, len(sources)))
            sources.append(original)
            targets.append(translation)
            self._note_pair(languages, marker)

    def _note_pair(self, languages: LanguagePair, marker: str | None) -> None:
        """The open unit, or its segment with this marker, has just become a pair."""

    def _without_phrase_codes(self, text: str) -> str:
        def gap(code: re.Match[str]) -> str:
            return " " * (code[0] == "{j}" or ("mark", code[0][1:-1]) in self.code_breaks)

        return PHRASE_CODE.sub(gap, text)

    def _new_pair(self, languages: LanguagePair) -> tuple[list[str], list[str]]:
        if len(self._pairs) >= limits.LANGUAGES:
            raise RefusedError(limits.TOO_MANY_LANGUAGES)
        return self._pairs.setdefault(languages, ([], []))

    def _chosen(self, of_file: str | None, own: str | None) -> str | None:
        """The file's tag, unless the text's own names another language."""
        if not (own and of_file):
            return of_file or own
        stated = language_of(normal_tag(own))
        if not stated or stated == language_of(normal_tag(of_file)):
            return of_file
        self._contradicted.add(f"{own} in a file of {of_file}")
        return own

    def _match_forms(self) -> None:
        """A converter gives the first form the singular source, though it may be that for zero."""
        forms, self._forms = self._forms, []
        singular, _ = self._header.forms
        if 0 < singular < len(forms):
            (first, i), (other, j) = forms[0], forms[singular]
            first[i], other[j] = other[j], first[i]

    def finish(self, path: Path, report: Report) -> list[Units]:
        for why, count in self._left_out.items():
            report.skip_units(path, count, why)
        for place in sorted(self._contradicted):
            report.note("some texts give their own language, which counts", f"{path} ({place})")
        found = [bilingual(path, *languages, *texts) for languages, texts in self._pairs.items()]
        return found or [bilingual(path, *self._languages, [], [])]
