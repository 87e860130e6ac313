"""TMX 1.1 to 1.4."""

from collections.abc import Collection
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.languages import language_of, normal_tag, primary
from textflock._readers.inline import SegmentText
from textflock._readers.languages import Units
from textflock._readers.reporting import Report
from textflock._readers.xml_stream import Attributes, RefusedError


class Tmx(SegmentText):
    """Keeps every language until the two are known, and from then on only those."""

    def __init__(self, requested: Collection[str | None]) -> None:
        super().__init__()
        self._wanted = {language_of(tag) for tag in requested if tag} if all(requested) else None
        self._sides: dict[str, list[str]] = {}
        self._side_by_spelling: dict[str, list[str] | None] = {}
        self._side: list[str] | None = None
        self._header_source = ""
        self._unit_sources: set[str] = set()
        self._units = 0
        self._depth = 0
        self._segment_depth = 0  # of the open <seg>, if there is one
        self._repeats = 0

    def start(self, name: str, attributes: Attributes) -> None:
        self._depth = depth = self._depth + 1
        if depth > limits.NESTING:
            raise RefusedError(limits.TOO_DEEP)
        if self._segment_depth:
            self.start_inline(name, attributes, depth)
        elif name == "seg":
            self._segment_depth, self.listening = depth, self._side is not None
        elif name == "tuv":
            spelling = attributes.get("xml:lang") or attributes.get("lang", "")
            try:
                self._side = self._side_by_spelling[spelling]
            except KeyError:
                self._side = self._side_by_spelling[spelling] = self._new_side(spelling)
        elif name == "tu":
            self._units += 1
            self._side = None
            if "srclang" in attributes:
                self._unit_sources.add(attributes["srclang"])
        elif name == "header":
            self._header_source = attributes.get("srclang", "")

    def end(self, name: str) -> None:
        depth = self._depth
        self._depth = depth - 1
        if depth == self._segment_depth:
            side, text, self._segment_depth = self._side, self.take_text(), 0
            if side is None or not text.strip():
                return
            if (behind := self._units - len(side)) > 0:
                if behind > 1:
                    side += [""] * (behind - 1)
                side.append(text)
            elif side:
                self._repeats += text != side[-1]
        elif self._segment_depth:
            self.end_inline(depth)

    def _new_side(self, spelling: str) -> list[str] | None:
        if len(self._side_by_spelling) >= limits.LANGUAGES:
            raise RefusedError(limits.TOO_MANY_LANGUAGES)
        if not (tag := normal_tag(spelling)):
            return None
        side = self._sides.setdefault(tag, [])
        return side if self._is_wanted(tag) else None

    def _is_wanted(self, tag: str) -> bool:
        return self._wanted is None or language_of(tag) in self._wanted

    def finish(self, path: Path, report: Report) -> list[Units]:
        report.skip_units(path, self._repeats, "a second text in one language")
        for tag, side in self._sides.items():
            if self._is_wanted(tag):
                side += [""] * (self._units - len(side))
        return [Units(path, self._sides, self._declared_source())]

    def _declared_source(self) -> str | None:
        for spellings in ([self._header_source], self._unit_sources):
            declared = set(map(normal_tag, spellings)) - {"", "*all*"}
            if len(declared) == 1:
                (source,) = declared
                related = [tag for tag in self._sides if language_of(tag) == language_of(source)]
                if source in related or len(related) == 1:
                    return source if source in related else related[0]
                if related:
                    return primary(source)
        return None
