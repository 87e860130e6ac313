"""XLIFF 1.x and 2.x, and the dialects of Trados and memoQ."""

from dataclasses import dataclass, field
from pathlib import Path

from textflock._readers.languages import Units, bilingual
from textflock._readers.reporting import Report
from textflock._readers.xml_stream import TEXT_MARKUP, Attributes, RefusedError, SegmentText
from textflock._validation import limits

_UNITS = ("trans-unit", "segment")
_SIDES = ("source", "seg-source", "target")
_SCOPES = ("file", "group", "unit", "bin-unit", "trans-unit")  # which may say translate="no"


@dataclass
class _Side:
    language: str | None = None
    text: str = ""
    segments: dict[str, str] = field(default_factory=dict)  # by the id of their marker


class Xliff(SegmentText):
    def __init__(self) -> None:
        super().__init__()
        self._pairs: dict[tuple[str | None, str | None], tuple[list[str], list[str]]] = {}
        self._languages: tuple[str | None, str | None] = (None, None)
        self._open: list[tuple[str, bool]] = [("", True)]  # elements, and whether to translate
        self._unit: dict[str, _Side] = {}
        self._side = _Side()
        self._side_depth = 0  # of the open source or target, if there is one
        self._code_depth = 0  # of the outermost open inline code
        self._marker = (0, "", 0)  # depth, id and start of the open segment marker
        self._untranslatable = 0

    def start(self, name: str, attributes: Attributes) -> None:
        parent, translate = self._open[-1]
        if name in _SCOPES and "translate" in attributes:
            translate = attributes["translate"] != "no"
        depth = len(self._open)
        if depth > limits.NESTING:
            raise RefusedError(limits.TOO_DEEP)
        self._open.append((name, translate))
        if self._side_depth:
            if self.listening:
                self._start_inline(name, attributes, depth)
        elif name in _SIDES and parent in _UNITS:  # and so not in a suggested match
            if name not in self._unit:
                self._side = self._unit[name] = _Side(attributes.get("xml:lang"))
                self._side_depth, self.listening = depth, True
        elif name == "xliff":
            self._languages = attributes.get("srcLang"), attributes.get("trgLang")
        elif name == "file" and "source-language" in attributes:
            self._languages = attributes["source-language"], attributes.get("target-language")

    def _start_inline(self, name: str, attributes: Attributes, depth: int) -> None:
        kind = attributes.get("mtype")
        if name not in TEXT_MARKUP or kind == "x-sdl-deleted":
            self._code_depth, self.listening = depth, False
        elif kind == "seg" and not self._marker[0]:
            mid = attributes.get("mid", f"#{len(self._side.segments)}")
            self._marker = depth, mid, len(self.gathered)

    def end(self, name: str) -> None:
        _, translate = self._open.pop()
        depth = len(self._open)
        if depth == self._side_depth:
            self._side.text = self.gathered
            self._side_depth, self.listening, self.gathered = 0, False, ""
        elif depth == self._code_depth:
            self._code_depth, self.listening = 0, True
        elif depth == self._marker[0]:
            _, mid, start = self._marker
            segments = self._side.segments
            segments[mid] = segments.get(mid, "") + self.gathered[start:]
            self._marker = (0, "", 0)
        elif name in _UNITS and not self._side_depth:
            if translate:
                self._add_unit()
            else:
                self._untranslatable += 1
            self._unit = {}

    def _add_unit(self) -> None:
        source, segmented, target = (self._unit.get(name) or _Side() for name in _SIDES)
        languages = self._languages[0] or source.language, self._languages[1] or target.language
        sources, targets = self._pairs.setdefault(languages, ([], []))
        segments = segmented.segments or source.segments
        if segments and (target.segments or not target.text.strip()):
            sources += segments.values()
            targets += [target.segments.get(mid, "") for mid in segments]
        else:
            sources.append(source.text or segmented.text)
            targets.append(target.text)

    def finish(self, path: Path, report: Report) -> list[Units]:
        report.skip_units(path, self._untranslatable, 'marked translate="no"')
        found = [bilingual(path, *languages, *texts) for languages, texts in self._pairs.items()]
        return found or [bilingual(path, *self._languages, [], [])]
