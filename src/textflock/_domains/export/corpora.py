"""A cluster's joined text, as parallel files or as TMX."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from textflock._core.checks.arguments import one_of
from textflock._core.checks.inputs import Domains
from textflock._core.checks.languages import spell_tag, tag_for_files
from textflock._core.checks.origins import Origin, Segment, WholeUnit, origins_of
from textflock._core.files.spreadsheets import write_lines
from textflock._core.files.tmx import prop, with_languages, write_tmx, xml_text
from textflock._domains.corpus import SIDES, side_of

CorpusFormat = Literal["text", "tmx"]
FORMATS = get_args(CorpusFormat)


class CorpusWriter:
    def __init__(
        self, domains: Domains, format: str, source_lang: str | None, target_lang: str | None
    ) -> None:
        self._tmx = one_of("corpus format", format, FORMATS) == "tmx"
        kinds = {isinstance(segment, str) for segment in chain.from_iterable(domains.values())}
        if len(kinds) > 1:
            raise ValueError("cannot join (source, target) pairs and plain text in one corpus")
        self._plain = kinds.pop()
        if self._tmx and self._plain:
            raise ValueError("TMX needs (source, target) pairs, but the domains hold plain text")
        if self._tmx:
            origins = [origin for own in domains.values() for origin in origins_of(own)]
            source_lang = source_lang or _commonest([x.source_lang for x in origins])
            target_lang = target_lang or _commonest([x.target_lang for x in origins])
        self._written: dict[tuple[Origin, ...], Counter[Segment]] = defaultdict(Counter)
        self._tags: tuple[str, ...] = SIDES
        if source_lang is not None and target_lang is not None:
            self._tags = tag_for_files(source_lang), tag_for_files(target_lang)
            if self._tags[0].lower() == self._tags[1].lower():
                raise ValueError(f"the source and target languages are both {source_lang!r}")
        elif self._tmx:
            raise ValueError(
                "TMX names its languages, and the input does not: give --source-lang and "
                "--target-lang (source_lang=, target_lang=)"
            )

    def write(self, stem: Path, domains: Domains) -> list[Path]:
        """The files written, whose names are `stem` with a suffix."""
        if self._tmx:
            units = chain.from_iterable(map(self._units, domains, domains.values()))
            write_tmx(path := stem.with_suffix(".tmx"), self._tags[0], units)
            return [path]
        segments = list(chain.from_iterable(domains.values()))
        paths = [stem.with_suffix(f".{tag}") for tag in (["txt"] if self._plain else self._tags)]
        for path, side in zip(paths, SIDES, strict=False):
            write_lines(path, side_of(segments, side))
        return paths

    def _units(self, name: str, segments: list[Segment]) -> Iterator[WholeUnit]:
        """Each segment's own unit, or else its text. Copies of equal ones take theirs in turn."""
        origins, domain = origins_of(segments), prop("x-domain", name)
        whole: dict[Segment, list[WholeUnit]] = defaultdict(list)
        for origin in origins:
            own = zip((origin.source_lang, origin.target_lang), self._tags, strict=True)
            tags = [spell_tag(tag) if tag else usual for tag, usual in own]
            for segment, unit in origin.units() if origin.units else ():
                whole[segment].append(with_languages(unit, tags))
        turns, ranks = Counter[Segment](), {}
        for segment in chain.from_iterable(origin.read for origin in origins if origin.units):
            ranks[id(segment)] = turns[segment]
            turns[segment] += 1
        written = self._written[origins]  # the parts of a split memory share theirs
        for segment in segments:
            if units := whole.get(segment):
                unit = units[ranks.get(id(segment), written[segment]) % len(units)]
                written[segment] += 1
            else:
                plain = WholeUnit({}, "", sides=tuple(map(xml_text, segment)))
                unit = with_languages(plain, self._tags)
            yield unit if domain in unit.content else unit._replace(content=domain + unit.content)


def _commonest(tags: list[str | None]) -> str | None:
    counts = Counter(filter(None, tags))
    return spell_tag(counts.most_common(1)[0][0]) if counts else None
