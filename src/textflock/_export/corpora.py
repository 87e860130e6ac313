"""A cluster's joined text, as parallel files or as TMX."""

import re
from itertools import chain
from pathlib import Path
from typing import Literal, get_args
from xml.sax.saxutils import escape

from textflock import __version__
from textflock._domains.corpus import SIDES, side_of
from textflock._output.tables import write_lines
from textflock._validation.arguments import one_of
from textflock._validation.inputs import Domains
from textflock._validation.languages import tag_for_files

CorpusFormat = Literal["text", "tmx"]
FORMATS = get_args(CorpusFormat)

_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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
        self._tags: tuple[str, ...] = SIDES
        if source_lang is not None and target_lang is not None:
            self._tags = tag_for_files(source_lang), tag_for_files(target_lang)
            if self._tags[0].lower() == self._tags[1].lower():
                raise ValueError(f"the source and target languages are both {source_lang!r}")
        elif self._tmx:
            raise ValueError("TMX names its languages: give the source and the target language")

    def write(self, stem: Path, domains: Domains) -> list[Path]:
        """The files written, whose names are `stem` with a suffix."""
        if self._tmx:
            self._write_tmx(path := stem.with_suffix(".tmx"), domains)
            return [path]
        segments = list(chain.from_iterable(domains.values()))
        paths = [stem.with_suffix(f".{tag}") for tag in (["txt"] if self._plain else self._tags)]
        for path, side in zip(paths, SIDES, strict=False):
            write_lines(path, side_of(segments, side))
        return paths

    def _write_tmx(self, path: Path, domains: Domains) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(
                '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
                f'<header creationtool="textflock" creationtoolversion="{__version__}" '
                'segtype="sentence" o-tmf="textflock" adminlang="en" '
                f'srclang="{self._tags[0]}" datatype="plaintext"/>\n<body>\n'
            )
            for name, segments in domains.items():
                origin = f'<prop type="x-domain">{_xml(name)}</prop>'
                for segment in segments:
                    variants = "".join(
                        f'<tuv xml:lang="{tag}"><seg>{_xml(text)}</seg></tuv>'
                        for tag, text in zip(self._tags, segment, strict=True)
                    )
                    file.write(f"<tu>{origin}{variants}</tu>\n")
            file.write("</body>\n</tmx>\n")


def _xml(text: str) -> str:
    """Characters that XML cannot hold become spaces."""
    return escape(_NOT_XML.sub(" ", text)).replace("\r", "&#13;")
